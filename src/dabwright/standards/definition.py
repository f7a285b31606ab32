"""Reading a standard. Whatever would make it silently match nothing is an error."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

from dabwright.model.bundle import Bundle, Options
from dabwright.model.checks import NUMBER_AS_TEXT
from dabwright.model.diagnostics import ERROR, WARNING, DabwrightError, Severity, did_you_mean, failure
from dabwright.model.key_paths import format_path, last_key, parse_path
from dabwright.model.path_patterns import is_pattern, typed_path
from dabwright.model.references import has_reference, is_reference
from dabwright.model.regexes import pattern_error
from dabwright.model.rule import (
    RULE_KINDS,
    Caseless,
    Rule,
    RuleKind,
    VersionBound,
    as_number,
    as_version,
    compared,
    spelled,
)
from dabwright.model.scalars import as_written
from dabwright.model.schema import Type, type_named
from dabwright.model.tree import KeyPath, Node
from dabwright.sources.coercion import coerce
from dabwright.sources.shapes import misfits
from dabwright.standards.settings_schema import CONDITION_RULES

_SUBJECT_TYPES = {"tasks": "jobs.Task", "job_clusters": "compute.ClusterSpec", "targets": "Root"}
_CONTAINERS = ("struct", "map", "list")
_VERSION_FIELDS = ("spark_version", "environment_version", "client")
_KEPT_UNDER_BUNDLE = ("mode", "git", "cluster_id")  # Where these settings of a target are, once it is resolved.
_FILLED_SETTINGS = ("workspace", "permissions", "presets", "run_as")


class Clause(NamedTuple):
    """Rules about one path: a standard's own, or one line of its `when` or `unless`."""

    path: KeyPath
    type: Type  # Of the value at the path.
    node: Node  # A map with a key for each rule.
    section: str = ""  # "when" or "unless".
    of_job: bool = False  # The path starts at the job that holds the task or cluster.

    @property
    def written(self) -> dict[str, Node]:
        return {key: node for key, node in self.node.value.items() if key in RULE_KINDS}

    def rule(self) -> Rule:
        """Raises if the values do not fit the field or each other. References in them are left for a later call."""
        limits = {key: _limit(self, RULE_KINDS[key], node) for key, node in self.written.items()}
        # Another spelling must not be a way out of a standard.
        for key in ("fixed", "allow", "contains") if self.section == "when" else ("deny",):
            limits[key] = _caseless(limits.get(key))
        rule = Rule(self.path, self.node, **limits)
        _check_consistent(rule)
        return rule


class Standard(NamedTuple):
    name: str
    node: Node
    scopes: tuple[str, ...]
    clause: Clause
    conditions: tuple[Clause, ...]

    def __str__(self) -> str:
        return f'standard "{self.name}"'

    @property
    def path(self) -> KeyPath:
        return self.clause.path

    @property
    def severity(self) -> Severity:
        return WARNING if self.node.text("severity") == "warning" else ERROR

    @property
    def fills(self) -> list[str]:
        """The keys of its rules that fill in."""
        return [key for key in self.clause.written if RULE_KINDS[key].fills]

    def rule(self) -> Rule:
        rule = self.clause.rule()
        for key in self.fills:
            others = {other: it for other, it in rule.limits.items() if key != "add" or RULE_KINDS[other].each_item}
            value = rule.limits.get(key)
            if value is not None and (found := Rule((), self.node, **others).objection(value)) and found.certain:
                summary = f"{self} refuses its own {key}, {spelled(value)}"
                raise failure("settings", summary, self.node.get(key), hint=f"{found.advice(key)}.")
        return rule


def read_standards(bundle: Bundle) -> list[Standard]:
    """A faulty one is reported and left out."""
    standards = []
    for name, node in bundle.settings.entries("standards").items():
        try:
            standards.append(_read_standard(name, node))
        except DabwrightError as error:
            bundle.diagnostics += (found._replace(paths=(f"standards.{name}",)) for found in error.diagnostics)
    return standards


def _read_standard(name: str, node: Node) -> Standard:
    scopes = tuple(dict.fromkeys(scope.value for scope in node.items("for") or [node.value["for"]]))
    if "targets" in scopes and len(scopes) > 1:
        raise failure(
            "settings", "targets have other fields than resources", node.get("for"), hint="write one for each."
        )
    if not (rules := _rule_keys(node)):
        hint = f"add one of {', '.join(RULE_KINDS)}."
        raise failure("settings", f'the standard "{name}" has no rule', node.key_location, hint=hint)
    if "path" not in node.value and (rules != ["from_variable"] or "targets" in scopes):
        hint = "name the field that it is about, such as tags.owner."
        raise failure("settings", f'the standard "{name}" has no path', node.key_location, hint=hint)
    conditions = tuple(
        _read_condition(scopes, section, Node(text, written.key_mark), written)
        for section in ("when", "unless")
        for text, written in _conditions_in(node, section).items()
    )
    standard = Standard(name, node, scopes, Clause(*_path(scopes, node.get("path") or Node("")), node), conditions)
    _check_fillable(standard)
    standard.rule()
    for condition in conditions:
        condition.rule()
    return standard


def _rule_keys(node: Node) -> list[str]:
    return [key for key, kind in RULE_KINDS.items() if key in node.value and (kind.takes != "flag" or node.read(key))]


def _conditions_in(standard: Node, section: str) -> dict[str, Node]:
    if (node := standard.get(section)) and not node.value:
        raise failure("settings", f"{section} must not be empty", node, hint="give it a condition, or remove it.")
    return dict(standard.entries(section))


def _read_condition(scopes: tuple[str, ...], section: str, key: Node, written: Node) -> Clause:
    of_job = key.value.startswith("job.") and set(scopes) <= {"tasks", "job_clusters"}
    path, expected = _path(("jobs",), Node(key.value[4:], key.mark)) if of_job else _path(scopes, key)
    is_map = type(written.value) is dict
    if not is_map or (expected.kind in ("struct", "map") and written.value.keys().isdisjoint(RULE_KINDS)):
        # A plain value. Where the field is a list, it need only be in it.
        rule = "contains" if expected.kind == "list" else "fixed"
        return Clause(path, expected, Node({rule: written}, written.mark), section, of_job)
    if errors := list(misfits("settings", written, CONDITION_RULES, (key.value,))):
        raise DabwrightError(*errors)
    if not _rule_keys(written):
        hint = "write `required: true` for a field that is set, and `forbidden: true` for one that is not."
        raise failure("settings", f"the condition on {key.value} has no rule", written, hint=hint)
    return Clause(path, expected, written, section, of_job)


def _path(scopes: tuple[str, ...], written: Node) -> tuple[KeyPath, Type]:
    steps = parse_path(written.value)
    if "targets" in scopes and steps:
        if steps[0] in ("resources", "targets", "environments", "include"):
            hint = "name a setting such as workspace.root_path, or write a standard for the resource's type."
            raise failure("settings", f"{steps[0]} is not a setting of a target", written, hint=hint)
        if steps[0] == "variables" and steps[1:]:
            return (*steps[:2], "value", *steps[2:]), type_named("any")
        steps = ("bundle", *steps) if steps[0] in _KEPT_UNDER_BUNDLE else steps
    (path, expected), *others = (
        typed_path(written, steps, type_named(_SUBJECT_TYPES.get(it, it)), it) for it in scopes
    )
    if any(other.kind != expected.kind for _, other in others):
        summary = f"{format_path(path)} is not the same kind of field in {' and '.join(scopes)}"
        raise failure("settings", summary, written, hint="write one standard for each.")
    return path, expected


def _check_fillable(standard: Standard) -> None:
    if "default" in standard.fills and is_pattern(standard.path[-1]) and standard.path[-1] != "*":
        summary = f"{format_path(standard.path)} names only what is set, so a default has nothing to fill in"
        raise failure("settings", summary, standard.node.get("default"), hint="name one key.")
    if "targets" in standard.scopes and standard.path[0] not in _FILLED_SETTINGS:
        for key in set(standard.fills) - {"fixed"}:
            summary = f"a standard cannot fill in a target's {standard.node.text('path')}"
            raise failure("settings", summary, standard.node.get(key), hint="use required, allow or contains.")


def fills_target(standard: Standard) -> bool:
    return "targets" in standard.scopes and standard.path[0] in _FILLED_SETTINGS


def _limit(clause: Clause, kind: RuleKind, node: Node) -> Any:
    """A rule's value, converted to the field's type as if it were written in a resource."""
    field, name = clause.type, format_path(clause.path)
    each = field.item if field.kind == "list" else field
    if kind.takes == "items" and not kind.each_item and field.kind not in ("list", "any"):
        hint = "use default or fixed, which fill in a map key by key." if kind.fills else "use match, allow or fixed."
        raise failure("settings", f"{kind.key} cannot apply to {name}, which is not a list", node, hint=hint)
    if kind.takes in ("flag", "names") or is_reference(node.value):
        return [node.value] if kind.takes == "items" else node.plain()
    if kind.takes in ("pattern", "bound"):
        if each.kind in _CONTAINERS or (each.kind == "bool" and kind.takes == "bound"):
            summary = f"{kind.key} cannot apply to {name}, which is not text or a number"
            raise failure("settings", summary, node.key_location, hint="name one of its fields in path.")
        return _pattern(node) if kind.takes == "pattern" else _bound(clause, kind.key, node, each)
    if kind.takes == "items" and type(node.value) is not list:
        node.arrange([node.snapshot()])
    _coerce(node, field if kind.takes == "value" else type_named(f"[{each.name}]"))
    if each.values:
        _check_spelling(name, node, each.values)
    return node.plain()


def _pattern(node: Node) -> str:
    if error := pattern_error(node.value) if type(node.value) is str else "it is not text":
        raise failure("settings", "match is not a regular expression", node, hint=f"{error}.")
    return str(node.value)


def _bound(clause: Clause, key: str, node: Node, field: Type) -> Any:
    text, is_number = as_written(node), as_number(node.value) is not None
    is_version = last_key(clause.path) in _VERSION_FIELDS
    if (is_version or (field.kind in ("str", "any") and not is_number)) and as_version(text):
        return VersionBound(text)
    if is_version or not is_number:
        raise failure("settings", f"{key} must be " + ('a version, such as "15.4"' if is_version else "a number"), node)
    return node.value


def _caseless(value: Any) -> Any:
    if type(value) is list:
        return list(map(_caseless, value))
    if type(value) is dict:
        return {key: _caseless(it) for key, it in value.items()}
    return Caseless(value) if type(value) is str else value


def _check_spelling(name: str, node: Node, known: tuple[str, ...]) -> None:
    """The API gains values, so only one that is close to a known one is taken for a slip."""
    for item in node.items() or [node]:
        text = item.text()
        if text not in known and not has_reference(text) and (hint := did_you_mean(text.upper(), known)):
            raise failure("settings", f'"{text}" is not a value of {name}', item, hint=hint)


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


def _check_consistent(rule: Rule) -> None:
    clashes = [("forbidden", key) for key in rule.limits if key != "forbidden" and rule.forbidden]
    clashes += (("fixed", key) for key in ("default", "add") if rule.fixed is not None and key in rule.limits)
    if (compared(rule.min, rule.max) or 0) > 0:
        clashes.append(("min", "max"))
    if clashes:
        (first, second), hint = clashes[0], "nothing could meet it as it is. Remove or change one of them."
        raise failure(
            "settings", f"{first} contradicts {second}", rule.node.get(second), rule.node.get(first), hint=hint
        )
