"""Databricks' file systems as folders on this machine: /Workspace, /Volumes and DBFS."""

import builtins
import io
import os
import posixpath
import sys

from dabwright.local.task.channel import Unsupported

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_ROOTS = ("/Workspace", "/Volumes", "/dbfs")
_ONE_PATH = "open stat lstat listdir scandir mkdir remove unlink rmdir chdir access chmod utime"


class Paths:
    def __init__(self, storage: str, workspace: str, fetch: "Callable[[str], object]") -> None:
        self.workspace = workspace
        self._storage = storage
        self._fetch = fetch
        volumes, dbfs = os.path.join(storage, "volumes"), os.path.join(storage, "dbfs")
        self._folders = {"/Workspace": workspace, "/Volumes": volumes, "/dbfs": dbfs}
        # macOS mounts its disks here. Those keep their meaning.
        self._disks = os.listdir("/Volumes") if sys.platform == "darwin" else []

    def of_file(self, path: str) -> str:
        """Where a path that Python's own file functions would take on a cluster is here."""
        if not path.startswith(_ROOTS) or path.startswith(self._storage):
            return path
        _, root, *parts = posixpath.normpath(path).split("/")
        folder = self._folders.get(f"/{root}")
        if folder is None or (root == "Volumes" and parts and parts[0] in self._disks):
            return path
        local = os.path.join(folder, *parts)
        if root == "Workspace":
            if not os.path.isfile(local):
                self._fetch("/".join(["", root, *parts]))
        else:
            # A real workspace would have the volume already.
            os.makedirs(os.path.join(folder, *parts[: 3 if root == "Volumes" else 0]), exist_ok=True)
        return local

    def of_uri(self, uri: str) -> str:
        """The same for Spark and `dbutils.fs`, to which a path with no scheme is in DBFS."""
        if uri.startswith("file:"):
            path = uri.removeprefix("file:")
            return self.of_file("/" + path.lstrip("/") if path.startswith("/") else path)
        if "://" in uri and not uri.startswith("dbfs:"):
            raise Unsupported(f"{uri} is in remote storage, which a local run does not reach")
        if uri.startswith(self._storage + os.sep) and os.pardir not in uri.split(os.sep):
            return uri
        path = posixpath.normpath("/" + uri.removeprefix("dbfs:").lstrip("/"))
        return self.of_file(path if f"{path}/".startswith(("/Volumes/", "/Workspace/")) else f"/dbfs{path}")

    def shown(self, text: str) -> str:
        """Text with the folders on this machine under their Databricks names."""
        for root, folder in self._folders.items():
            text = text.replace(folder, root)
        return text

    def redirect_python(self) -> None:
        """Make `open`, `os`, `pathlib`, `shutil` and `sys.path` take the Databricks names."""
        builtins.open = io.open = _Redirected(io.open, self, 1)
        for names, count in ((_ONE_PATH, 1), ("rename replace", 2)):
            for name in names.split():
                setattr(os, name, _Redirected(getattr(os, name), self, count))
        sys.path_hooks.insert(0, self._finder)

    def _finder(self, entry: str) -> "Any":
        local = self.of_file(entry)
        if local == entry:
            raise ImportError(entry)
        import pkgutil

        return pkgutil.get_importer(local)


class _Redirected:
    """An object and not a function, so that it stays unbound in a class, as the built-in does."""

    def __init__(self, function: "Any", paths: Paths, count: int) -> None:
        self.__wrapped__ = function
        self.__name__ = function.__name__
        self.__module__ = "io" if function is io.open else "os"
        self._paths = paths
        self._count = count
        for capable in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            if function in capable:
                capable.add(self)

    def __call__(self, *arguments: "Any", **options: "Any") -> "Any":
        for name in ("file", "path", "src", "dst"):
            if name in options:
                options[name] = self._local(options[name])
        return self.__wrapped__(*map(self._local, arguments[: self._count]), *arguments[self._count :], **options)

    def __reduce__(self) -> "Any":
        return self.__name__  # Pickled by name, as the built-in is, for functions sent to Spark.

    def _local(self, path: "Any") -> "Any":
        text = os.fspath(path) if isinstance(path, os.PathLike) else path
        if not isinstance(text, str):
            return path
        portable = text.replace(os.sep, "/")
        local = self._paths.of_file(portable)
        return path if local is portable else local
