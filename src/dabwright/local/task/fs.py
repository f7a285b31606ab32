"""`dbutils.fs`, on the folders that stand in for volumes and DBFS."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import NamedTuple

from dabwright.local.task.utility import Utility


class FileInfo(NamedTuple):
    path: str
    name: str
    size: int
    modificationTime: int

    def isDir(self) -> bool:
        return self.name.endswith("/")

    def isFile(self) -> bool:
        return not self.isDir()


class FileSystem(Utility):
    absent = ("mount", "mounts", "unmount", "updateMount", "refreshMounts")

    def ls(self, dir: str) -> list[FileInfo]:
        local = self._existing(dir)
        uri = dir if dir.startswith(("dbfs:", "file:")) else f"dbfs:/{dir.lstrip('/')}"
        if local.is_file():
            return [_describe(local, uri.removesuffix(local.name))]
        return [_describe(entry, uri.rstrip("/") + "/") for entry in sorted(local.iterdir())]

    def head(self, file: str, maxBytes: int = 65536) -> str:
        with self._existing(file).open("rb") as stream:
            return stream.read(maxBytes).decode(errors="replace")

    def put(self, file: str, contents: str, overwrite: bool = False) -> bool:
        with self._destination(file).open("wb" if overwrite else "xb") as stream:
            stream.write(contents.encode())
        return True

    def mkdirs(self, dir: str) -> bool:
        self._local(dir).mkdir(parents=True, exist_ok=True)
        return True

    def cp(self, source: str, dest: str, recurse: bool = False) -> bool:
        local = self._existing(source)
        if not local.is_dir():
            shutil.copy(local, self._destination(dest))
        elif recurse:
            shutil.copytree(local, self._destination(dest), dirs_exist_ok=True)
        else:
            raise IsADirectoryError(f"{source} is a folder: pass recurse=True")
        return True

    def mv(self, source: str, dest: str, recurse: bool = False) -> bool:
        if self._local(dest).is_relative_to(self._local(source)):
            raise ValueError(f"cannot move {source} into itself")
        return self.cp(source, dest, recurse) and self.rm(source, recurse)

    def rm(self, dir: str, recurse: bool = False) -> bool:
        local = self._local(dir)
        if not local.exists():
            return False
        if not local.is_dir():
            local.unlink()
        elif recurse:
            shutil.rmtree(local)
        else:
            local.rmdir()
        return True

    def _local(self, uri: str) -> Path:
        return Path(self._task.paths.of_uri(uri))

    def _existing(self, uri: str) -> Path:
        if not (local := self._local(uri)).exists():
            # Code that probes for a path looks for the Java name in the message.
            raise FileNotFoundError(f"java.io.FileNotFoundException: no such file or folder: {uri}")
        return local

    def _destination(self, uri: str) -> Path:
        (local := self._local(uri)).parent.mkdir(parents=True, exist_ok=True)
        return local


def _describe(entry: Path, folder: str) -> FileInfo:
    status = entry.stat()
    name, size = (f"{entry.name}/", 0) if entry.is_dir() else (entry.name, status.st_size)
    return FileInfo(folder + name, name, size, status.st_mtime_ns // 1_000_000)
