"""The names that a bundle's templates see."""

from __future__ import annotations

from pathlib import Path
from types import ModuleType
from typing import Any

from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import failure
from dabwright.model.environment import RESTRICTION, is_restricted, visible_to_bundle
from dabwright.model.key_paths import parse_path
from dabwright.model.plain_data import map_text
from dabwright.model.references import REFERENCE
from dabwright.model.scalars import read_plain
from dabwright.model.schema import type_named
from dabwright.model.tree import Node
from dabwright.resolve import targets, variables
from dabwright.sources.coercion import coerce
from dabwright.sources.interpolation import Interpolator
from dabwright.sources.templates.bundle_rules import EnvironmentNamespace, Namespace
from dabwright.sources.templates.values import Opaque
from dabwright.sources.templates.variable_files import read_variable_file, template_data

_EARLY = ("var.", "variables.", "bundle.name", "bundle.target", "bundle.environment", "bundle.mode")
_KINDS = {bool: "bool", int: "int", float: "float"}
_LATER = "${later."  # No such root exists, so interpolation leaves these references alone.


def own_names(bundle: Bundle) -> dict[str, Any]:
    early = _resolve_early(bundle)
    # `render` must find each secret again to keep it out of what it writes, so there a template cannot change one.
    secrets = bundle.secrets if bundle.portable else {}
    settings = {"name": early.name, "target": early.target, "mode": early.mode}
    values = {name: _variable(name, node, secrets) for name, node in early.config.entries("variables").items()}
    visible = visible_to_bundle(bundle.environment)
    environment = {name: _guarded(value, name, secrets) for name, value in visible.items()}
    hint = "set it, or add `| default(...)`."
    if is_restricted(bundle.environment):
        hint = f"while {RESTRICTION} is set, templates see only BUNDLE_VAR_*."
    return {
        "bundle": Namespace(settings, "templates cannot see bundle.{}", "write ${{bundle.{}}}, which resolves later."),
        "var": Namespace(values, 'there is no variable "{}"', "declare it under variables, in a plain YAML file."),
        "env": EnvironmentNamespace(environment, "the environment variable {} is not set", hint),
    }


def _resolve_early(bundle: Bundle) -> Bundle:
    """The target's name, mode and variables, worked out on a copy, as far as they go with no workspace."""
    declared = bundle.config.entries("variables")
    given = {name: value for name, value in bundle.options.variables.items() if name in declared}
    early = Bundle(bundle.root, bundle.options._replace(variables=given), bundle.environment)
    early.config = _only(bundle.config, "bundle", "variables")
    early.targets = {name: _only(node, "default", "mode", "variables") for name, node in bundle.targets.items()}
    # A template may declare more variables. One that is still unknown or unset is reported when the bundle is resolved.
    for target in early.targets.values():
        for name in target.entries("variables").keys() - declared.keys():
            target.value["variables"].detach(name)
    targets.select_target(early)
    variables.assign_values(early, required=False)
    for _, node in early.config.walk():
        if type(node.value) is str:
            node.convert(
                REFERENCE.sub(lambda ref: ref[0] if _is_early(ref[1], early) else _LATER + ref[0][2:], node.value),
                node.spelling,
            )
    for variable in early.config.entries("variables").values():
        _type_like_default(variable, early)
    if not early.failed:
        Interpolator(early).resolve(early.config, type_named("Root"), ())
    early.raise_if_failed()
    return early


def _type_like_default(variable: Node, early: Bundle) -> None:
    """--var gives only text, and "false" would be true in a condition."""
    kind, value = _KINDS.get(type(variable.read("default"))), variable.get("value")
    if kind and value and type(text := value.value) is str and coerce(early, value, type_named(kind), ()):
        is_respelt = kind != "bool" and str(value.value) != text and value.value == read_plain(text)
        value.convert(value.value, text if is_respelt else None)


def _is_early(reference: str, early: Bundle) -> bool:
    root, name = (*parse_path(reference), "")[:2]
    return reference.startswith(_EARLY) and (root == "bundle" or name in early.config.entries("variables"))


def _only(node: Node, *keys: str) -> Node:
    kept = {key: child.copy() for key, child in node.entries().items() if key in keys}
    return Node(kept, node.mark, node.key_mark)


def _variable(name: str, declaration: Node, secrets: dict[str, str]) -> Any:
    if (value := declaration.get("value")) is not None:
        return map_text(template_data(value), lambda _, text: _guarded(text, f"var.{name}", secrets))
    reason = "is looked up in the workspace later" if declaration.entries("lookup") else "has no value"
    return Opaque(f"${{var.{name}}}", f"var.{name}, which {reason}")


def _guarded(written: str, name: str, secrets: dict[str, str]) -> str | Opaque:
    text = written.replace(_LATER, "${")
    if any(secret in text for secret in secrets):
        return Opaque(text, f"{name} for `render`, since it holds a secret")
    if name.startswith("var.") and (reference := REFERENCE.search(text)):
        return Opaque(text, f"{name}, since {reference[0]} in it is known only later")
    return text


def data_names(bundle: Bundle, reserved: dict[str, Any]) -> dict[str, Any]:
    """A later file's name replaces an earlier one's."""
    names: dict[str, Any] = {}
    for entry in bundle.settings.items("templates", "data"):
        path = Path(entry.mark.name.base if entry.mark else bundle.root, entry.value)
        for name, value in read_variable_file(bundle, path, entry).items():
            if name in reserved:
                hint = f"rename it there: templates already have {', '.join(reserved)}."
                raise failure("variable-file", f'{path.name} defines the name "{name}"', entry, hint=hint)
            if not isinstance(value, ModuleType):  # An imported `os` would be a way out of the sandbox.
                names[name] = value
    return names
