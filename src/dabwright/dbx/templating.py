"""Rendering a deployment file by dbx's Jinja rules, or by those of the usual home-made script."""

from __future__ import annotations

import glob
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import chdir
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import yaml
from jinja2 import Undefined

from dabwright.dbx.dialect import DBX_YAML
from dabwright.dbx.template_inputs import TemplateInputs, newest_file
from dabwright.host.files import read_text
from dabwright.host.isolation import as_script
from dabwright.model.bundle import Bundle
from dabwright.model.checks import DBX_OCTAL, DBX_UNDEFINED
from dabwright.model.diagnostics import failure
from dabwright.model.environment import visible_to_bundle
from dabwright.model.origins import Layer, Location
from dabwright.sources.templates.output import Piece, TemplateSource, describe_turn
from dabwright.sources.templates.rendering import run_rendering
from dabwright.sources.templates.sandbox import Sandbox
from dabwright.sources.templates.variable_files import read_variable_file
from dabwright.sources.yaml_reader import read_yaml

_CUSTOM_FUNCTIONS = ".dbx/_custom_jinja_functions.py"
_LAYER = Layer("template")
_Render = Callable[[Bundle, TemplateInputs], TemplateSource]


def render_as_dbx(bundle: Bundle, path: Path, inputs: TemplateInputs, text: str | None = None) -> TemplateSource:
    """`text`, if given, stands in for the content of the file."""
    variables = Path(bundle.options.jinja_variables_file or "")
    has_python = variables.suffix == ".py" or (bundle.root / _CUSTOM_FUNCTIONS).is_file()
    return _render(bundle, partial(_as_dbx, path=path, text=text), inputs, has_python)


def render_home_made(bundle: Bundle, path: Path, variables: Path, inputs: TemplateInputs) -> TemplateSource:
    return _render(bundle, partial(_home_made, path=path, variables=variables), inputs, variables.suffix == ".py")


def _render(bundle: Bundle, render: _Render, inputs: TemplateInputs, has_python: bool) -> TemplateSource:
    work = partial(_in_project if has_python else _noting, render=render, inputs=inputs)
    source, noted = run_rendering(bundle, work, has_python)
    vars(inputs).update(vars(noted))
    return source


def _noting(bundle: Bundle, render: _Render, inputs: TemplateInputs) -> tuple[TemplateSource, TemplateInputs]:
    return render(bundle, inputs), inputs


def _in_project(bundle: Bundle, render: _Render, inputs: TemplateInputs) -> tuple[TemplateSource, TemplateInputs]:
    """The project's own functions run while a template renders. They open relative paths, and may print."""
    with chdir(bundle.root), as_script([bundle.root], bundle.environment):
        return _noting(bundle, render, inputs)


def _as_dbx(bundle: Bundle, inputs: TemplateInputs, path: Path, text: str | None) -> TemplateSource:
    def get_last_modified_file(directory: str, extension: str) -> str:
        pattern = f"{glob.escape(Path(directory).as_posix())}/*.{extension}"
        name = newest_file(bundle.root, pattern) or pattern  # The build may still make it.
        inputs.newest_files[name] = pattern
        return name

    sandbox = _sandbox(bundle, path)
    if text is not None:
        sandbox.texts[path] = text
    sandbox.globals["dbx"] = SimpleNamespace(get_last_modified_file=get_last_modified_file)
    names = {
        "env": _WatchedEnvironment(visible_to_bundle(bundle.environment), inputs.variables),
        "var": _read_var(bundle),
    }
    if (custom := bundle.root / _CUSTOM_FUNCTIONS).is_file():
        sandbox.globals["custom"] = SimpleNamespace(**read_variable_file(bundle, custom))
        inputs.python_files.append(custom)
    pieces = sandbox.render(path, names)
    for name, place in _undefined(pieces).items():
        hint = "define it, or give it a `| default(...)`. Put Databricks' own {{...}} inside {% raw %}."
        bundle.report(DBX_UNDEFINED, f"{name} is undefined, so it renders as empty text, as in dbx", place, hint=hint)
    return TemplateSource(str(path), _LAYER, pieces)


def _home_made(bundle: Bundle, inputs: TemplateInputs, path: Path, variables: Path) -> TemplateSource:
    names = read_variable_file(bundle, variables, dialect=DBX_YAML)
    pieces = _sandbox(bundle, path, trim_blocks=True, lstrip_blocks=True).render(path, names)
    inputs.python_files += [variables] if variables.suffix == ".py" else []
    inputs.undefined |= _undefined(pieces)
    return TemplateSource(str(path), _LAYER, pieces)


def _sandbox(bundle: Bundle, path: Path, **options: bool) -> Sandbox:
    return Sandbox([path.parent], bundle.root if path.is_relative_to(bundle.root) else path.parent, **options)


class _WatchedEnvironment(Mapping[str, str]):
    """Notes which variables a template asks for, whether they are set or not."""

    def __init__(self, values: Mapping[str, str], asked: dict[str, None]) -> None:
        self._values = values
        self._asked = asked

    def __getitem__(self, name: str) -> str:
        if isinstance(name, str):
            self._asked[name] = None
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


def _read_var(bundle: Bundle) -> Any:
    if not bundle.options.jinja_variables_file:
        return {}
    path = bundle.root / bundle.options.jinja_variables_file
    names = read_variable_file(bundle, path, dialect=DBX_YAML)
    if path.suffix not in (".yml", ".yaml"):
        return names
    for _, node in read_yaml(path, dialect=DBX_YAML).walk():
        if node.spelling and node.spelling.isdecimal():
            summary = f"{node.spelling} is an octal number here, so templates see {node.value}, as in dbx"
            bundle.report(DBX_OCTAL, summary, node, hint=f'quote it: "{node.spelling}".')
    # The file is now known to be sound. Read as dbx reads it, its keys may be numbers and its values dates.
    try:
        return yaml.load(read_text(path), yaml.CSafeLoader) or {}
    except (yaml.YAMLError, ValueError) as error:
        place = Location(str(path), getattr(getattr(error, "problem_mark", None), "line", 0) + 1)
        summary = f"{path.name} cannot be read: {getattr(error, 'problem', error)}"
        hint = "keep it to one YAML document, and quote odd values."
        raise failure("variable-file", summary, place, hint=hint) from None


def _undefined(pieces: Sequence[Piece]) -> dict[str, Location]:
    """Each name that was printed while undefined, with the first place."""
    places: dict[str, Location] = {}
    for piece in pieces:
        # `{{ x if y }}` is meant to print nothing, and has no name.
        if isinstance(piece.value, Undefined) and (name := piece.value._undefined_name) is not None:
            places.setdefault(f'"{name}"', Location(piece.file.path, piece.line, 1, describe_turn(piece.turn)))
    return places
