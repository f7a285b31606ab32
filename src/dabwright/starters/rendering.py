"""Jinja as starters have it: sandboxed and strict. Values are pasted as text, into any kind of file."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined

from dabwright.model.diagnostics import DabwrightError
from dabwright.model.origins import Location
from dabwright.model.scalars import format_scalar
from dabwright.sources.templates.databricks_references import PassThroughSandbox
from dabwright.starters.definition import Starter


class _StarterSandbox(PassThroughSandbox):
    def __init__(self, starter: Starter, texts: Mapping[Path, str]) -> None:
        options = {"trim_blocks": True, "lstrip_blocks": True, "keep_trailing_newline": True}
        folders = [folder.parent for folder in reversed(starter.file_folders)]
        super().__init__(folders, starter.boundary, undefined=StrictUndefined, **options)
        self.filters["tojson"] = lambda value: json.dumps(value, ensure_ascii=False, default=str)
        self.texts.update(texts)

    def substitute(self, value: Any) -> tuple[str, Any]:
        return format_scalar(value) if type(value) is bool else str(value), value


def render_file(starter: Starter, path: Path, answers: Mapping[str, Any]) -> str:
    return "".join(piece.text for piece in _StarterSandbox(starter, {}).render(path, answers))


def render_text(starter: Starter, text: str, place: Location | None, answers: Mapping[str, Any]) -> str:
    """A short template, such as a default or a file's name. An error points at `place`."""
    if "{" not in text:
        return text
    path = Path("<text>")
    try:
        return "".join(piece.text for piece in _StarterSandbox(starter, {path: text}).render(path, answers))
    except DabwrightError as error:
        raise DabwrightError(error.diagnostics[0]._replace(locations=(place,) if place else ())) from None
