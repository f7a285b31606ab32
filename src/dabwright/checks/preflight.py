"""Every preflight check, in one pass over the resources. `table` says what is checked where."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import repeat
from typing import Any

from dabwright.checks.dynamic_values import check_dynamic_values
from dabwright.checks.identities import check_production
from dabwright.checks.references import check_references, check_spelling
from dabwright.checks.resources import check_unique_names
from dabwright.checks.scope import Inspection, Scope
from dabwright.checks.synced_files import check_files
from dabwright.checks.table import RULES
from dabwright.model.bundle import Bundle
from dabwright.model.checks import CHECKS, PREFLIGHT
from dabwright.model.diagnostics import did_you_mean
from dabwright.model.references import (
    RESOURCE_START,
    has_reference,
)
from dabwright.model.schema import Type, type_named
from dabwright.model.tree import KeyPath, Node

# Documents with a syntax of their own.
_OPAQUE = ("serialized_dashboard", "serialized_space", "query_text", "definition", "policy_family_definition_overrides")


class _Place(dict[str, "_Place"]):
    """A place in the schema with its rules. The places below it are its items, made when first visited."""

    def __init__(self, expected: Type, fields: tuple[str, ...] = (), rules: Sequence[Inspection] = ()) -> None:
        self.expected = expected
        self.fields = fields  # Those that lead here from the resource, with no positions and no keys of maps.
        self.kind = expected.python_type
        self.rules = (*rules, *RULES.get(expected.name, ()))

    def __missing__(self, step: str) -> _Place:
        expected = self.expected
        fields = (*self.fields, step) if step in expected.fields else self.fields
        self[step] = _Place(expected.fields.get(step, expected.item), fields, RULES.get(f"{expected.name}:{step}", ()))
        return self[step]


def run_preflight(bundle: Bundle) -> None:
    if PREFLIGHT in bundle.options.ignore:
        return
    scope = Scope(bundle)
    for resource in bundle.resources():
        scope.resource = resource
        _visit(scope, [(resource.type, resource.node)], _resource_types())
    check_references(scope)
    check_unique_names(scope)
    check_files(scope)
    check_production(bundle)


def inspect_field(scope: Scope, path: KeyPath, holder: Node, key: str) -> Type:
    """Run the rules that can see one field of the map at a path in the current resource. Returns the field's type."""
    place = _resource_types()[scope.resource.type]
    for step in path:
        place = place[step if isinstance(step, str) else ""]
    for rule in place.rules:
        rule(scope, holder)
    fields = (key, "tasks") if key == "git_source" else (key,)
    _visit(scope, [(field, holder.value[field]) for field in fields if field in holder.value], place)
    return place[key].expected


def check_ids(bundle: Bundle) -> None:
    """A misspelt id in `--ignore` or under `severity` would silently do nothing, so it is an error."""
    rated = bundle.settings.entries("severity")
    standards = bundle.settings.entries("standards")
    for id in sorted({*(bundle.options.ignore - {PREFLIGHT}), *rated} - CHECKS.keys()):
        if id in standards:
            summary = f'"{id}" is a standard, which cannot be turned off or rated here'
            hint = "add a waiver to dabwright.yml."
        else:
            summary = f'there is no check "{id}"' + (" to ignore" if id not in rated else "")
            hint = did_you_mean(id, [*CHECKS, PREFLIGHT]) or (
                "use the id in brackets at the end of a finding, such as task-cycle. "
                "An error that leaves no bundle to deploy, such as invalid YAML, cannot be turned off."
            )
        place = rated[id].key_location if id in rated else None
        bundle.error("unknown-check", summary, place, path=("severity", id) if id in rated else (), hint=hint)


@cache
def _resource_types() -> _Place:
    places = _Place(type_named("any"))
    places.update({name: _Place(group.item) for name, group in type_named("Resources").fields.items()})
    return places


def _visit(scope: Scope, children: Iterable[tuple[str, Node]], parent: _Place) -> None:
    for step, node in children:
        value: Any = node.value
        kind, place = type(value), parent[step]
        if kind is str and "{" in value and not _check_text(scope, node, place.fields):
            continue
        if place.rules and kind is place.kind:
            for rule in place.rules:
                rule(scope, node)
        if kind is dict:
            _visit(scope, value.items(), place)
        elif kind is list:
            _visit(scope, zip(repeat(""), value), place)


def _check_text(scope: Scope, node: Node, fields: tuple[str, ...]) -> bool:
    """For text with a brace in it. False means that part of it is not known yet, so no rule can judge it."""
    text = node.value
    if RESOURCE_START in text:
        scope.references.append((scope.resource, node))
    if fields and fields[-1] not in _OPAQUE:
        check_spelling(scope, node)
        check_dynamic_values(scope, node, fields)
    return not has_reference(text)
