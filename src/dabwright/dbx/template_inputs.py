"""What a deployment file's template read. It is apart from the rendering, so that a plain file needs no Jinja."""

from __future__ import annotations

import glob
from pathlib import Path

from dabwright.host.confinement import require_readable
from dabwright.model.origins import Location


class TemplateInputs:
    def __init__(self) -> None:
        self.variables: dict[str, None] = {}  # The environment variables that it asked for, in order.
        self.newest_files: dict[str, str] = {}  # Each answer of `dbx.get_last_modified_file`, with its pattern.
        self.python_files: list[Path] = []
        self.undefined: dict[str, Location] = {}  # What a home-made template printed although nothing defines it.


def newest_file(root: Path, pattern: str) -> str | None:
    names = sorted(glob.glob(pattern, root_dir=root), reverse=True)
    for name in (pattern, *names):
        require_readable(root / name, written=pattern)
    newest = max(names, key=lambda name: (root / name).stat().st_mtime_ns, default=None)
    return newest and Path(newest).as_posix()
