"""The names that a YAML, JSON or Python file gives to templates."""

from __future__ import annotations

import runpy
from collections.abc import Iterator
from pathlib import Path
from traceback import walk_tb
from typing import Any

from dabwright.host.confinement import require_readable
from dabwright.host.fileset import FileSet
from dabwright.host.git import find_work_tree
from dabwright.host.isolation import as_script
from dabwright.host.processes import require_code_allowed
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import Place, failure
from dabwright.model.origins import Location
from dabwright.model.secrets import looks_secret
from dabwright.model.tree import Node
from dabwright.sources.coercion import kind_name
from dabwright.sources.yaml_reader import BUNDLE_YAML, Dialect, read_yaml


class SpeltNumber:
    """A number that is written out as it was spelt, such as 0123 or 3.10."""

    spelling: str

    def __str__(self) -> str:
        return self.spelling


class _SpeltInt(SpeltNumber, int):
    pass


class _SpeltFloat(SpeltNumber, float):
    pass


def template_data(node: Node) -> Any:
    """A tree as plain data in which numbers keep their spelling."""
    if type(node.value) is dict:
        return {key: template_data(child) for key, child in node.value.items()}
    if type(node.value) is list:
        return [template_data(child) for child in node.value]
    if node.spelling is None:
        return node.value
    number = _SpeltInt(node.value) if type(node.value) is int else _SpeltFloat(node.value)
    number.spelling = node.spelling
    return number


def read_variable_file(
    bundle: Bundle, path: Path, named_at: Place = None, dialect: Dialect = BUNDLE_YAML
) -> dict[str, Any]:
    """The top-level keys of a YAML or JSON file, or the public names of a Python file, which is run.

    A Python file can be read only inside `run_rendering`.
    """
    require_readable(path, named_at)
    if not path.is_file():
        raise failure("missing-file", f"the variable file {path} does not exist", named_at, hint="check its path.")
    if path.suffix not in (".yml", ".yaml", ".json", ".py"):
        hint = "name a .yml, .yaml, .json or .py file."
        raise failure("variable-file", f"{path.name} is not a kind of variable file", named_at, hint=hint)
    bundle.files.append(path)
    if path.suffix == ".py":
        require_code_allowed(bundle, path.name, named_at)
    names = _run_python(path, bundle) if path.suffix == ".py" else _read_data(path, dialect)
    if not _is_committed(path, bundle.root):
        bundle.file_secrets.update(_secrets_in(names))
    return names


def _is_committed(path: Path, root: Path) -> bool:
    """As far as its place tells: it is in the project, and Git does not ignore it."""
    top, path = (find_work_tree(root) or root).resolve(), path.resolve()
    return path.is_relative_to(top) and path.relative_to(top).as_posix() in FileSet(top, repository=top)


def _secrets_in(names: dict[str, Any]) -> Iterator[tuple[str, str]]:
    pending: list[tuple[str, Any]] = [("", names)]
    seen = set()  # Python data may hold itself.
    while pending:
        key, value = pending.pop()
        if isinstance(value, str) and looks_secret(key, value):
            yield value, key
        elif isinstance(value, dict | list) and id(value) not in seen:
            seen.add(id(value))
            pending += ((str(k), v) for k, v in value.items()) if isinstance(value, dict) else ((key, v) for v in value)


def _read_data(path: Path, dialect: Dialect) -> dict[str, Any]:
    content = read_yaml(path, dialect=dialect)
    if content.value is not None and type(content.value) is not dict:
        summary = f"{path.name} holds {kind_name(content.value)}, not a map"
        raise failure("variable-file", summary, content, hint="put it under a key, which is its name in templates.")
    return template_data(content) or {}


def _run_python(path: Path, bundle: Bundle) -> dict[str, Any]:
    try:
        with as_script([path.parent, bundle.root], bundle.environment):
            names = runpy.run_path(str(path), run_name=path.stem)
    except (Exception, SystemExit) as error:
        lines = [line for frame, line in walk_tb(error.__traceback__) if frame.f_code.co_filename == str(path)]
        line = lines[-1] if lines else getattr(error, "lineno", None) or 1
        summary = f"{path.name} failed with {type(error).__name__}: {error}"
        hint = "it runs in dabwright's own Python, with the environment of this command."
        raise failure("variable-file", summary, Location(str(path), line), hint=hint) from None
    return {name: value for name, value in names.items() if not name.startswith("_")}
