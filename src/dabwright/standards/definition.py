"""Reading a standard. Whatever would make it silently match nothing is an error."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from dabwright.model.bundle import Bundle, Options
from dabwright.model.checks import NUMBER_AS_TEXT
from dabwright.model.diagnostics import ERROR, WARNING, DabwrightError, Severity, did_you_mean, failure
from dabwright.model.key_paths import format_path, parse_path
from dabwright.model.references import has_reference, is_reference
from dabwright.model.rule import Rule, as_number, pattern_error, spelled
from dabwright.model.schema import Type, type_named
from dabwright.model.tree import KeyPath, Node
from dabwright.sources.coercion import coerce

VALUE_RULES = ("default", "fixed", "allow", "deny", "match", "min", "max")
_RULES = (*VALUE_RULES, "required", "forbidden", "from_variable")
_SUBJECT_TYPES = {"tasks": "jobs.Task", "job_clusters": "compute.ClusterSpec"}
_CONTAINERS = ("struct", "map", "list")


class Standard(NamedTuple):
    name: str
    node: Node
    scopes: tuple[str, ...]
    path: KeyPath
    type: Type  # Of the value at the path.

    def __str__(self) -> str:
        return f'standard "{self.name}"'

    @property
    def severity(self) -> Severity:
        return WARNING if self.node.text("severity") == "warning" else ERROR

    def rule(self) -> Rule:
        """Raises if the values do not fit the field or each other. References in them are left for a later call."""
        for key in VALUE_RULES:
            if (node := self.node.get(key)) and not is_reference(node.value):
                _fit(self, key, node)
        values = {key: self.node.read(key) for key in VALUE_RULES}
        for key in ("allow", "deny"):
            if type(values[key]) is str:
                values[key] = [values[key]]
        values |= {key: bool(self.node.read(key)) for key in ("required", "forbidden")}
        rule = Rule(self.path, self.node, **values)
        _check_consistent(self, rule)
        return rule


def read_standards(bundle: Bundle) -> list[Standard]:
    """A faulty one is reported and left out."""
    read = (_read_standard(bundle, name, node) for name, node in bundle.settings.entries("standards").items())
    return [standard for standard in read if standard]


def _read_standard(bundle: Bundle, name: str, node: Node) -> Standard | None:
    scopes = tuple(dict.fromkeys(scope.value for scope in node.items("for") or [node.value["for"]]))
    try:
        rules = [key for key in _RULES if key in node.value and (key in VALUE_RULES or node.read(key))]
        if not rules:
            hint = f"add one of {', '.join(_RULES)}."
            raise failure("settings", f'the standard "{name}" has no rule', node.key_location, hint=hint)
        if "path" not in node.value and rules != ["from_variable"]:
            hint = "name the field that it is about, such as tags.owner."
            raise failure("settings", f'the standard "{name}" has no path', node.key_location, hint=hint)
        (path, expected), *others = (_resolve_path(scope, node.get("path") or Node("")) for scope in scopes)
        if any(other.kind != expected.kind for _, other in others):
            summary = f"{format_path(path)} is not the same kind of field in {' and '.join(scopes)}"
            raise failure("settings", summary, node.get("path"), hint="write one standard for each.")
        standard = Standard(name, node, scopes, path, expected)
        standard.rule()
    except DabwrightError as error:
        bundle.diagnostics += (found._replace(paths=(f"standards.{name}",)) for found in error.diagnostics)
        return None
    return standard


def _resolve_path(scope: str, written: Node) -> tuple[KeyPath, Type]:
    steps, expected = list(parse_path(written.value)), type_named(_SUBJECT_TYPES.get(scope, scope))
    for depth in range(len(steps)):
        if expected.kind == "map" and expected.item.kind == "str":  # The rest is one key, dots and all.
            key = ".".join(map(str, steps[depth:]))
            if "*" in key and key != "*":
                hint = f"name one key, or write {format_path(steps[:depth])}.* for all."
                raise failure("settings", "* stands for a whole key, not part of one", written, hint=hint)
            return (*steps[:depth], key), expected.item
        if expected.kind == "list" and str(steps[depth]).isdecimal():
            steps[depth] = int(steps[depth])
        step = steps[depth]
        found = None if expected.kind == "list" and step != "*" and type(step) is not int else expected.at(step)
        if found is None:
            hint = _path_hint(scope, steps, depth, expected)
            raise failure("settings", f"{scope} have no field {format_path(steps[: depth + 1])}", written, hint=hint)
        expected = found
    return tuple(steps), expected


def _path_hint(scope: str, steps: list[str | int], depth: int, parent: Type) -> str:
    above = format_path(steps[:depth])
    if parent.kind == "list":
        return f"{above} is a list: write {format_path([*steps[:depth], '*', *steps[depth:]])}."
    if parent.kind != "struct":
        return f"{above} is a single value."
    if scope == "job_clusters" and steps[0] == "new_cluster":
        return f"the path starts inside the cluster: write {format_path(steps[1:])}."
    return did_you_mean(str(steps[depth]), parent.fields) or "`dabwright schema` lists every field."


def _fit(standard: Standard, key: str, node: Node) -> None:
    """Convert a rule's value to the field's type, as if it were written in a resource."""
    each = standard.type.item if standard.type.kind == "list" else standard.type
    if key in ("default", "fixed"):
        _coerce(node, standard.type)
    elif key in ("allow", "deny"):
        _coerce(node, type_named(f"[{each.name}]"))
    elif each.kind in _CONTAINERS or (each.kind == "bool" and key != "match"):
        summary = f"{key} cannot apply to {format_path(standard.path)}, which is not text or a number"
        raise failure("settings", summary, node.key_location, hint="name one of its fields in path.")
    elif key == "match" and (error := pattern_error(node.value) if type(node.value) is str else "it is not text"):
        raise failure("settings", "match is not a regular expression", node, hint=f"{error}.")
    elif key != "match" and as_number(node.value) is None:
        raise failure("settings", f"{key} must be a number", node)
    if each.values and key in ("default", "fixed", "allow", "deny"):
        _check_spelling(standard, node, each.values)


def _check_spelling(standard: Standard, node: Node, known: tuple[str, ...]) -> None:
    """The API gains values, so only one that is close to a known one is taken for a slip."""
    for item in node.items() or [node]:
        text = item.text()
        if text not in known and not has_reference(text) and (hint := did_you_mean(text.upper(), known)):
            raise failure("settings", f'"{text}" is not a value of {format_path(standard.path)}', item, hint=hint)


def _coerce(node: Node, expected: Type) -> None:
    """In a resource a misfit is a warning that can be turned off. Here it would empty a rule, so it is an error."""
    strict = Bundle(Path(), Options(ignore=frozenset([NUMBER_AS_TEXT.id])), {})
    coerce(strict, node, expected, ())
    errors = []
    for found in strict.diagnostics:
        hint = found.hint if found.hint.endswith("?") else "make it fit the field that path names."
        errors.append(found._replace(id="settings", severity=ERROR, hint=hint))
    if errors:
        raise DabwrightError(*errors)


def _check_consistent(standard: Standard, rule: Rule) -> None:
    node, hint = standard.node, "nothing could meet it as it is. Remove or change one of them."
    clashes = [
        ("forbidden", key)
        for key in _RULES
        if key != "forbidden" and rule.forbidden and node.read(key) not in (None, False)
    ]
    if rule.fixed is not None and rule.default is not None:
        clashes.append(("fixed", "default"))
    low, high = as_number(rule.min), as_number(rule.max)
    if low is not None and high is not None and low > high:
        clashes.append(("min", "max"))
    if clashes:
        first, second = clashes[0]
        raise failure("settings", f"{first} contradicts {second}", node.get(second), node.get(first), hint=hint)
    for key, value in (("default", rule.default), ("fixed", rule.fixed)):
        if value is not None and (objection := rule.objection(value)) and objection.certain:
            summary = f"{standard} refuses its own {key}, {spelled(value)}"
            raise failure("settings", summary, node.get(key), hint=f"{objection.advice(key)}.")
