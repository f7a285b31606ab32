"""A folder as an AI Runtime task's `code_source_path`. It is packed, and then goes up like any artifact."""

from __future__ import annotations

import hashlib
import io
import os
import stat
from pathlib import Path

from dabwright.host.files import create_cache_folder, relative_path, write_atomically
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import failure
from dabwright.model.jobs import tasks_of
from dabwright.model.libraries import is_local_path
from dabwright.model.tree import Node, Resource
from dabwright.sync.libraries import UPLOADED
from dabwright.sync.local_files import stamps

_CACHE = "code-sources"
_YEAR_2000 = 946684800


def pack_code_folders(bundle: Bundle) -> None:
    """Put the path of its archive in place of each folder."""
    archives: dict[Path, Path] = {}
    for job in bundle.resources("jobs"):
        for _, task in tasks_of(job):
            node = task.get("ai_runtime_task", "code_source_path")
            if node is None or not node.text() or not is_local_path(node.value):
                continue
            if (folder := Path(os.path.normpath(bundle.sync_root / node.value))).is_dir():
                _require_usable(bundle, job, node, folder)
                archives[folder] = archives.get(folder) or _pack(bundle, node, folder)
                node.assign(relative_path(archives[folder], bundle.sync_root), UPLOADED)
    for old in {*(bundle.cache_dir / _CACHE).glob("*.tar.gz")}.difference(archives.values()) if archives else ():
        old.unlink(missing_ok=True)


def _require_usable(bundle: Bundle, job: Resource, node: Node, folder: Path) -> None:
    if not folder.is_relative_to(bundle.sync_root):
        summary = f"{node.value} is outside the files that the bundle uploads"
        raise failure("path-outside-bundle", summary, node, hint="add its folder to sync.paths.")
    if job.node.entries("git_source"):
        summary = f"{job.key} takes its code from Git, so it cannot have a local code_source_path"
        raise failure("code-source", summary, node, hint="remove git_source, or name an archive in the workspace.")


def _pack(bundle: Bundle, node: Node, folder: Path) -> Path:
    """It holds the files that a sync takes, under the folder's name. The same files give the same name anywhere."""
    import gzip
    import tarfile

    synced = (bundle.sync_root / path for path in sorted(stamps(bundle)))
    files = [file for file in synced if file.is_relative_to(folder) and not file.name.startswith("._")]
    if not files:
        hint = "check that .gitignore, sync.paths and sync.exclude leave its files in."
        raise failure("code-source", f"{node.value} has no files to upload", node, hint=hint)
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        for file in files:
            entry, data = tarfile.TarInfo(f"{folder.name}/{file.relative_to(folder).as_posix()}"), file.read_bytes()
            entry.size, entry.mtime = len(data), _YEAR_2000
            entry.mode = 0o755 if file.stat().st_mode & stat.S_IXUSR else 0o644
            archive.addfile(entry, io.BytesIO(data))
    packed = bundle.cache_dir / _CACHE / f"{folder.name}_{hashlib.sha256(content.getbuffer()).hexdigest()[:16]}.tar.gz"
    if not packed.exists():
        create_cache_folder(bundle)
        packed.parent.mkdir(exist_ok=True)
        write_atomically(packed, gzip.compress(content.getbuffer(), 6, mtime=0))
    return packed
