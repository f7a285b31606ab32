"""The official CLI's local view of the remote files, kept true so that it can take over in the same checkout."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

from dabwright.host.files import write_atomically
from dabwright.model.bundle import Bundle
from dabwright.sync.local_files import LocalFile, remote_name
from dabwright.sync.records import FILE_LIST, FileList, is_inside

_VERSION = "v1"


class Snapshot:
    """The local `deployment.json` and the sync snapshot, which only make sense together."""

    def __init__(self, bundle: Bundle, host: str) -> None:
        self._host = host
        self._remote_path = bundle.workspace_path("file_path")
        name = hashlib.md5((host + self._remote_path).encode(), usedforsecurity=False).hexdigest()[:16]
        self._snapshot = bundle.cache_dir / "sync-snapshots" / f"{name}.json"
        self._file_list = bundle.cache_dir / FILE_LIST

    def seq(self) -> int:
        seq = _read(self._file_list, "seq")
        return seq if isinstance(seq, int) else 0

    def files(self) -> dict[str, bool]:
        """Whether each file is a notebook. The official `sync` lists what it uploads nowhere else."""
        names = _read(self._snapshot, "local_to_remote_names")
        return {path: path != names[path] for path in names if is_inside(path)} if isinstance(names, dict) else {}

    def write(self, file_list: FileList, files: Mapping[str, LocalFile]) -> None:
        names = {path: remote_name(path, file.is_notebook) for path, file in files.items()}
        snapshot = {
            "version": _VERSION,
            "host": self._host,
            "remote_path": self._remote_path,
            "last_modified_times": {path: _timestamp(file.stamp.modified_ns) for path, file in files.items()},
            "local_to_remote_names": names,
            "remote_to_local_names": {name: path for path, name in names.items()},
        }
        write_atomically(self._snapshot, json.dumps(snapshot).encode())
        write_atomically(self._file_list, file_list.encode())

    def remove(self) -> None:
        self._file_list.unlink(missing_ok=True)
        self._snapshot.unlink(missing_ok=True)


def _read(file: Path, key: str) -> object:
    """Both files are caches, so one that cannot be read is as good as none."""
    try:
        return json.loads(file.read_bytes())[key]
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _timestamp(nanoseconds: int) -> str:
    seconds, fraction = divmod(max(nanoseconds, 0), 10**9)
    return f"{datetime.fromtimestamp(seconds, UTC).isoformat()[:19]}.{fraction:09}Z"
