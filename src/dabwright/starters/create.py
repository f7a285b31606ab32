"""Making a project from a starter. Every file is rendered before the first is written, and none is ever replaced."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from dabwright.host.files import write_atomically
from dabwright.model.diagnostics import failure
from dabwright.model.origins import Location
from dabwright.model.wording import counted
from dabwright.starters.definition import Starter, fetched, read_starter
from dabwright.starters.questions import Ask, collect_answers
from dabwright.starters.rendering import render_file, render_text

_TEMPLATE_SUFFIX = ".jinja"  # Not .j2, so that a starter can hold a bundle's own templates.


class Created(NamedTuple):
    folder: Path
    files: list[str]
    message: str  # The starter's advice on what to do next.


class _File(NamedTuple):
    content: bytes
    executable: bool


def create_project(
    starter: str,
    parent: str | os.PathLike[str] = ".",
    answers: Mapping[str, str] | None = None,
    *,
    ask: Ask | None = None,
    subfolder: str = "",
    revision: str = "",
) -> Created:
    """`starter` is a built-in name, a folder or a Git URL. Without `ask`, unanswered questions take their defaults."""
    with fetched(starter, subfolder=subfolder, revision=revision) as (source, boundary):
        definition = read_starter(source, boundary)
        values = collect_answers(definition, answers or {}, ask)
        files = _render_files(definition, values)
        name, message = (_setting(definition, key, values) for key in ("folder", "message"))
    folder = Path(parent, _inside(name, None))
    if taken := [name for name in files if _is_taken(folder / name)]:
        others = f", like {counted(len(taken) - 1, 'other file')}" if len(taken) > 1 else ""
        summary = f"{folder / taken[0]} already exists{others}"
        raise failure("starter-exists", summary, hint="choose another name, or another folder with --output-dir.")
    for name, file in files.items():
        write_atomically(folder / name, file.content, 0o777 if file.executable else 0o666)
    return Created(folder, sorted(files), message)


def _setting(starter: Starter, key: str, answers: Mapping[str, Any]) -> str:
    node = starter.settings.get(key)
    return render_text(starter, node.value, node.location, answers) if node else ""


def _render_files(starter: Starter, answers: Mapping[str, Any]) -> dict[str, _File]:
    """A file is left out if a part of its path, or all of its template, comes out empty."""
    sources = {}
    for folder in starter.file_folders:
        for path in sorted(folder.rglob("*")):
            parts, place = path.relative_to(folder).parts, Location(str(path), 1)
            if path.is_symlink() or folder.is_symlink():
                raise failure("starter", f"{path.name} is a symbolic link", hint="put the file itself in the starter.")
            names = [render_text(starter, part.removesuffix(_TEMPLATE_SUFFIX), place, answers) for part in parts]
            if path.is_file() and all(names) and "__pycache__" not in parts:
                sources[_inside("/".join(names), place)] = path
    files = {}
    for name, path in sources.items():
        is_template = path.name.endswith(_TEMPLATE_SUFFIX)
        content = render_file(starter, path, answers).encode() if is_template else path.read_bytes()
        if content.strip() or not is_template or not path.stat().st_size:
            files[name] = _File(content, bool(path.stat().st_mode & 0o100))
    if not files:
        raise failure("starter", "the starter yields no files", hint="put them in a folder named files.")
    return files


def _inside(name: str, place: Location | None) -> str:
    path = PureWindowsPath(name)  # It knows both kinds of slash.
    if path.anchor or {"..", ".git"} & {part.lower() for part in path.parts}:
        hint = "use a plain name, with no leading slash, .. or .git in it."
        raise failure("starter", f"{name} is not a path inside the new project", place, hint=hint)
    return name


def _is_taken(path: Path) -> bool:
    return os.path.lexists(path) or any(folder.is_file() for folder in path.parents)
