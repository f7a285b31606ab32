"""The deployed copy of a bundle, laid out on disk for one run."""

from __future__ import annotations

import json
import posixpath
import threading
from collections.abc import Callable
from pathlib import Path

from dabwright.host.notebooks import EXTENSION_OF, EXTENSIONS, HEADER, Cell, is_jupyter, parse_cells
from dabwright.local.engine.outcomes import TaskFailure, unsupported
from dabwright.local.engine.workspace import DeployedFile, Workspace
from dabwright.local.task.paths import Paths
from dabwright.model.plain_data import JsonObject


class DeployedFiles:
    """Files are copied when first needed. Notebooks never are: as on Databricks, they cannot be imported."""

    def __init__(self, workspace: Workspace, folder: Path, job: JsonObject) -> None:
        self._workspace = workspace
        self._job = job
        self._fetched: set[str] = set()
        self._known: set[str] = set()
        self._notebooks: dict[str, DeployedFile] = {}
        self._lock = threading.Lock()
        self._checkout = ""
        self.paths = Paths(str(workspace.directory), str(folder), self.fetch)

    def fetch(self, path: str) -> None:
        """Copy what is at or below a workspace path."""
        path = _bare(path)
        with self._lock:
            if any(_is_within(path, done) for done in self._fetched):
                return
            for file in self._workspace.files(path):
                if file.path not in self._known:
                    self._known.add(file.path)
                    self._place(file)
            self._fetched.add(path)

    def local(self, path: str) -> Path:
        """The file that a job's settings name, in the workspace, a volume or DBFS."""
        if "://" in path and not path.startswith(("file:", "dbfs:")):
            raise unsupported(f"{path} is in remote storage, which a local run does not reach")
        bare = path.startswith("/") and not path.startswith(("/Volumes/", "/dbfs/"))
        found = Path(self.paths.of_uri(f"/Workspace{_bare(path)}" if bare else path))
        if not found.exists():
            hint = "deploy again, and check that sync.exclude and .gitignore do not leave it out."
            raise TaskFailure(f"{path} is not in the workspace", code="RESOURCE_NOT_FOUND", hint=hint)
        return found

    def bundle_root(self, path: str = "", settings: JsonObject | None = None) -> str:
        """Copy the bundle's files, and those beside `path`. Returns the bundle's folder, or "" for another job."""
        metadata = (settings or self._job).get("deployment", {}).get("metadata_file_path")
        found = self._workspace.files(_bare(metadata)) if metadata else []
        root = json.loads(found[0].content)["config"]["workspace"]["file_path"] if found else ""
        for folder in filter(None, (root, posixpath.dirname(path))):
            self.fetch(folder)
        return self.paths.of_file(f"/Workspace{_bare(root)}") if root else ""

    def check_out(self, repository: str, note: Callable[[str], None]) -> str:
        """Copy the files of the job's `git_source`, once, and return their workspace folder."""
        with self._lock:
            if not self._checkout:
                from dabwright.local.engine.git_sources import read_git_source

                source = read_git_source(self._job.get("git_source", {}), repository)
                for file in source.files:
                    self._place(file)
                note(f"git_source is {source.revision} of your clone, at {source.commit[:7]}, as committed.")
                self._checkout = f"/Workspace{source.root}"
            return self._checkout

    def source_files(self, path: str) -> list[str]:
        """The notebooks, Python files and SQL files at or below a path."""
        self.fetch(path)
        found = (name for name in self._known if name in self._notebooks or name.lower().endswith((".py", ".sql")))
        return sorted(f"/Workspace{name}" for name in found if _is_within(name, _bare(path)))

    def language(self, path: str) -> str:
        """A notebook's, or "" for any other path."""
        found = self._notebook_at(_bare(path))
        return found.language if found else ""

    def _notebook_at(self, path: str) -> DeployedFile | None:
        self.fetch(posixpath.dirname(path))
        stem, extension = posixpath.splitext(path)
        is_file = path in self._known
        return self._notebooks.get(path) or (
            self._notebooks.get(stem) if extension.lower() in EXTENSIONS and not is_file else None
        )

    def notebook(self, path: str) -> tuple[str, str, list[Cell]]:
        """A notebook's workspace path, the name of the file that it came from, and its cells."""
        path = _bare(path)
        found = self._notebook_at(path)
        if not found:
            hint = f'a notebook is an .ipynb file, or starts with the comment "{HEADER}".'
            raise TaskFailure(f"there is no notebook at /Workspace{path}", code="RESOURCE_NOT_FOUND", hint=hint)
        try:
            text = found.content.decode("utf-8-sig")
            cells = parse_cells(text, found.language)
        except ValueError as error:
            raise TaskFailure(f"cannot read the notebook /Workspace{path}: {error}") from None
        name = f"/Workspace{found.path}"
        return name, name + (".ipynb" if is_jupyter(text) else EXTENSION_OF[found.language]), cells

    def _place(self, file: DeployedFile) -> None:
        target = Path(self.paths.workspace + file.path)
        target.parent.mkdir(parents=True, exist_ok=True)
        if file.language:
            self._notebooks[file.path] = file
        else:
            target.write_bytes(file.content)


def _bare(path: str) -> str:
    path = posixpath.normpath("/" + path.lstrip("/"))
    return (path.removeprefix("/Workspace") or "/") if _is_within(path, "/Workspace") else path


def _is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(folder.rstrip("/") + "/")
