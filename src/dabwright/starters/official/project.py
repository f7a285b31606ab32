"""Rendering a template's folder into a project in memory."""

from __future__ import annotations

import posixpath
import re
from collections import deque
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from dabwright.host.console import Console
from dabwright.host.git import find_work_tree
from dabwright.model.checks import NEWER_CLI
from dabwright.model.diagnostics import WARNING, Place, diagnose, failure
from dabwright.model.origins import Location
from dabwright.model.tree import Node
from dabwright.starters.definition import OFFICIAL_DEFINITION
from dabwright.starters.official.engine import GoEngine
from dabwright.starters.official.helpers import helpers
from dabwright.starters.official.schema import complete_answers, given_answers, read_schema
from dabwright.starters.questions import Ask, require_known
from dabwright.starters.workspace import AskedWorkspace
from dabwright.starters.writing import NewFile, Rendered, inside
from dabwright.version import MATCHED_RELEASE

_SUFFIX = ".tmpl"
_LENT = Path(__file__).with_name("lent.tmpl")


def render_official(
    folder: Path,
    boundary: Path,
    given: Mapping[str, str],
    saved: Mapping[str, str],
    workspace: AskedWorkspace,
    ask: Ask | None,
    console: Console,
) -> Rendered:
    """`saved` are a file's answers. One file may serve several templates, so it may hold more than is asked."""
    boundary = boundary.resolve()
    if (repository := find_work_tree(folder)) and boundary.is_relative_to(repository):
        boundary = repository
    schema = read_schema(_within(boundary, folder / OFFICIAL_DEFINITION))
    _warn_of_release(schema, console)
    source = _within(boundary, folder / schema.text("template_dir"), schema.get("template_dir")).resolve()
    if not (source / "template").is_dir():
        hint = "put the project's files in a folder named template."
        raise failure("starter", f"{source.name} has no folder template/", schema.get("template_dir"), hint=hint)
    require_known(given.keys() - {"default_catalog"}, schema.entries("properties"))
    workspace.assumed_catalog = {**saved, **given}.get("default_catalog")
    answers = given_answers(schema, {**saved, **given})
    walk = _Walk(source / "template", boundary)
    library = [_LENT, *(_within(boundary, path) for path in _library(source))]
    engine = walk.engine = GoEngine({**helpers(workspace), "skip": walk.skip}, library, answers)
    if welcome := _message(engine, schema.get("welcome_message")):
        console.say(welcome)
    complete_answers(schema, answers, engine, workspace, ask)
    files, subfolders = walk.render()
    return Rendered("", files, _message(engine, schema.get("success_message")), subfolders)


def _warn_of_release(schema: Node, console: Console) -> None:
    """A patch release adds no helper and no field."""
    if not (least := schema.get("min_databricks_cli_version")) or not least.value:
        return
    if not (found := re.match(r"v(\d{1,9})(?:\.(\d{1,9}))?\b", least.value)):
        raise failure("starter", f'"{least.value}" is not a version', least, hint="write it like v1.13.0.")
    if (int(found[1]), int(found[2] or 0)) > MATCHED_RELEASE:
        release = ".".join(map(str, MATCHED_RELEASE))
        summary = f"the template asks for the official CLI {least.value}, and dabwright matches its release {release}"
        hint = "upgrade dabwright. Until then, run `dabwright validate` on the new project."
        console.show(diagnose(NEWER_CLI.id, WARNING, summary, least, hint=hint))


def _message(engine: GoEngine, node: Node | None) -> str:
    return engine.text(node.value, node.location).strip("\n") if node else ""


def _library(source: Path) -> list[Path]:
    """In a checkout of the official CLI, its templates also share the library in `common`."""
    shared = source.parent / "common" / "library"
    folders = [shared] if (shared / "agents.tmpl").is_file() else []
    return [path for it in (*folders, source / "library") for path in sorted(it.glob("[!.]*")) if path.is_file()]


def _within(boundary: Path, path: Path, place: Place = None) -> Path:
    """A link could copy any of the user's files into a project that is about to be committed."""
    real = path.resolve()
    if not real.is_relative_to(boundary) or ".git" in real.relative_to(boundary).parts:
        summary = f"{path.name} leads out of the template's repository"
        raise failure("starter", summary, place, hint="put the file or folder itself in the template.")
    return path


class _Walk:
    """A folder's files come before its subfolders, so that a subfolder which they skip is never rendered."""

    engine: GoEngine

    def __init__(self, top: Path, boundary: Path) -> None:
        self._top = top
        self._boundary = boundary
        self._current = "."
        self._skipped: list[list[str]] = []

    def skip(self, pattern: str) -> str:
        """The pattern starts at the folder of the file that calls it."""
        pattern = self.engine.text(posixpath.normpath(f"{self._current}/{pattern}"), None)
        # Go negates a class with ^, and escapes with a backslash.
        pattern = re.sub(r"\\(.)|\[\^", lambda found: f"[{found[1]}]" if found[1] else "[!", pattern)
        self._skipped.append(pattern.split("/"))
        return ""

    def render(self) -> tuple[dict[str, NewFile], list[str]]:
        found: list[tuple[str, Path, NewFile]] = []
        subfolders: list[str] = []
        pending = deque([self._top])
        while pending:
            folder = pending.popleft()
            self._current = folder.relative_to(self._top).as_posix()
            if self._is_skipped(name := self._name(folder)):
                continue
            subfolders.append(_normalized(name, folder))
            for path in sorted(_within(self._boundary, folder).iterdir(), key=lambda path: path.name):
                if not path.is_dir():
                    found.append((self._name(path), path, self._file(_within(self._boundary, path))))
                elif path.is_symlink():
                    raise failure("starter", f"{path.name} is a link to a folder", hint="put the folder itself there.")
                else:
                    pending.append(path)
        files: dict[str, NewFile] = {}
        for name, path, file in found:
            if not posixpath.basename(name) or self._is_skipped(name):
                continue
            if files.setdefault(_normalized(name, path), file) is not file:
                raise failure("starter", f"two files would both be named {name}", Location(str(path), 1))
        return files, subfolders

    def _name(self, path: Path) -> str:
        name = self.engine.text(path.relative_to(self._top).as_posix(), _place(path))
        return name.removesuffix(_SUFFIX) if path.name.endswith(_SUFFIX) and path.is_file() else name

    def _file(self, path: Path) -> NewFile:
        content = self.engine.file(path) if path.name.endswith(_SUFFIX) else path.read_bytes()
        return NewFile(content, path.stat().st_mode & 0o777 | 0o200)

    def _is_skipped(self, name: str) -> bool:
        parts = name.split("/")
        return any(len(parts) == len(pattern) and all(map(fnmatchcase, parts, pattern)) for pattern in self._skipped)


def _place(path: Path) -> Location:
    return Location(str(path), 1)


def _normalized(name: str, source: Path) -> str:
    """A folder whose name comes out empty drops out of the path."""
    return inside(posixpath.normpath(f"./{name}"), _place(source))
