"""Building artifacts, and finding the files that builds and library patterns name."""

from __future__ import annotations

import os
from pathlib import Path

from dabwright.host.console import Console
from dabwright.host.patterns import expand_glob
from dabwright.host.processes import require_code_allowed, run_hook, run_shell
from dabwright.model.bundle import Bundle
from dabwright.sync.wheels import newest_wheels


def build_artifacts(bundle: Bundle, console: Console) -> None:
    """Run `prebuild`, each artifact's `build` in name order, and `postbuild`."""
    if bundle.unpacked:
        return
    run_hook(bundle, "prebuild", console)
    for name, artifact in sorted(bundle.config.entries("artifacts").items()):
        if command := artifact.text("build"):
            require_code_allowed(bundle, f"the build of {name}", artifact.get("build"))
            console.detail(f"Building {name}")
            run_shell(
                command,
                bundle.root / artifact.text("path"),
                bundle.environment,
                console,
                what=f"the build of {name}",
                place=artifact.get("build"),
                shell=artifact.text("executable"),
            )
    run_hook(bundle, "postbuild", console)


def matching_files(root: Path, pattern: str) -> list[Path]:
    """The files that a path or pattern names, in name order, less the older versions of each wheel."""
    path = Path(os.path.normpath(root / pattern))
    if path.is_file():
        return [path]
    found = map(Path, expand_glob(root, str(path)))
    return newest_wheels(file for file in found if file.is_file())
