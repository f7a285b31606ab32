"""Making a project from a starter. Every file is rendered before the first is written, and none is ever replaced."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from dabwright.host.console import Console
from dabwright.model.diagnostics import failure
from dabwright.model.origins import Location
from dabwright.starters.definition import Starter, fetched, is_official, read_starter
from dabwright.starters.questions import Ask, collect_answers
from dabwright.starters.rendering import render_file, render_text
from dabwright.starters.workspace import AskedWorkspace
from dabwright.starters.writing import NewFile, Rendered, inside, write_project

_TEMPLATE_SUFFIX = ".jinja"  # Not .j2, so that a starter can hold a bundle's own templates.


class Created(NamedTuple):
    folder: Path
    files: list[str]
    message: str  # The starter's advice on what to do next.


def create_project(
    starter: str,
    parent: Path,
    answers: Mapping[str, str],
    saved_answers: Mapping[str, str],
    workspace: AskedWorkspace,
    console: Console,
    *,
    ask: Ask | None = None,
    subfolder: str = "",
    revision: str = "",
) -> Created:
    """`starter` is a built-in name, a folder or a Git URL. Without `ask`, unanswered questions take their defaults."""
    with fetched(starter, subfolder=subfolder, revision=revision) as (source, boundary):
        if is_official(source):
            from dabwright.starters.official.project import render_official

            project = render_official(source, boundary, answers, saved_answers, workspace, ask, console)
        else:
            project = _render(read_starter(source, boundary), {**saved_answers, **answers}, ask)
    write_project(parent, project)
    return Created(parent / project.folder, sorted(project.files), project.message)


def _render(starter: Starter, given: Mapping[str, str], ask: Ask | None) -> Rendered:
    answers = collect_answers(starter, given, ask)
    files = _render_files(starter, answers)
    return Rendered(inside(_setting(starter, "folder", answers), None), files, _setting(starter, "message", answers))


def _setting(starter: Starter, key: str, answers: Mapping[str, Any]) -> str:
    node = starter.settings.get(key)
    return render_text(starter, node.value, node.location, answers) if node else ""


def _render_files(starter: Starter, answers: Mapping[str, Any]) -> dict[str, NewFile]:
    """A file is left out if a part of its path, or all of its template, comes out empty."""
    sources = {}
    for folder in starter.file_folders:
        for path in sorted(folder.rglob("*")):
            parts, place = path.relative_to(folder).parts, Location(str(path), 1)
            if path.is_symlink() or folder.is_symlink():
                raise failure("starter", f"{path.name} is a symbolic link", hint="put the file itself in the starter.")
            names = [render_text(starter, part.removesuffix(_TEMPLATE_SUFFIX), place, answers) for part in parts]
            if path.is_file() and all(names) and "__pycache__" not in parts:
                sources[inside("/".join(names), place)] = path
    files = {}
    for name, path in sources.items():
        is_template = path.name.endswith(_TEMPLATE_SUFFIX)
        content = render_file(starter, path, answers).encode() if is_template else path.read_bytes()
        if content.strip() or not is_template or not path.stat().st_size:
            files[name] = NewFile(content, 0o777 if path.stat().st_mode & 0o100 else 0o666)
    if not files:
        raise failure("starter", "the starter yields no files", hint="put them in a folder named files.")
    return files
