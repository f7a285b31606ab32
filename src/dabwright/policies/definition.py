"""Reading a cluster policy into rules. A workspace stores a malformed definition without complaint, so we look."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any

from dabwright.model.checks import POLICY_DEFINITION, POLICY_RULE, Check
from dabwright.model.diagnostics import did_you_mean
from dabwright.model.origins import Position
from dabwright.model.plain_data import JsonObject
from dabwright.model.policy import Flaw, Policy
from dabwright.model.references import has_reference
from dabwright.model.regexes import pattern_error
from dabwright.model.rule import Rule, as_number
from dabwright.model.schema import Type, type_named
from dabwright.model.secrets import MASK
from dabwright.model.tree import KeyPath, Node
from dabwright.policies.runtimes import is_alias

TEXT_MAPS = ("spark_conf", "custom_tags", "spark_env_vars")
LOG_ALIASES = ("cluster_log_conf.type", "cluster_log_conf.path", "cluster_log_conf.region")
VIRTUAL = ("cluster_type", "dbus_per_hour")

_LIMITING = ("defaultValue", "isOptional")
# The fields of each type of rule. Those that it cannot do without end in "!".
_FIELDS = {
    "fixed": ("value!",),
    "forbidden": (),
    "allowlist": ("values!", *_LIMITING),
    "blocklist": ("values!", *_LIMITING),
    "regex": ("pattern!", *_LIMITING),
    "range": ("minValue", "maxValue", *_LIMITING),
    "unlimited": _LIMITING,
}
_SCALARS = (str, int, float, bool)
_MAX_INDEX = 1000


def read_policy(node: Node, families: Sequence[JsonObject] | None = None) -> Policy:
    """A policy as the API lists it, or as a bundle declares it."""
    policy = Policy(node.text("name") or node.text("policy_id"), node)
    family_id, written = node.text("policy_family_id"), {}
    # The API lists a family's policy with the whole of its definition.
    if node.read("definition"):
        written = _entries(policy, node.value["definition"])
    elif family_id:
        family = next((it for it in families or () if it.get("policy_family_id") == family_id), None)
        if family is None:
            policy.gaps.append(f'the rules of its family "{family_id}"')
        else:
            written = _entries(policy, Node.of(family.get("definition") or {}))
        if node.read("policy_family_definition_overrides"):
            written |= _entries(policy, node.value["policy_family_definition_overrides"])
    for attribute, entry in written.items():
        if MASK in repr(entry.plain()):
            policy.gaps.append(f"its rule for {attribute}, which holds a secret that was not saved")
        elif rule := _read_rule(policy, attribute, entry):
            policy.rules[attribute] = rule
        else:
            policy.unread.append(attribute)
            policy.gaps.append(f"its rule for {attribute}")
    return policy


def attribute_path(attribute: str) -> KeyPath:
    head, _, rest = attribute.partition(".")
    if head in TEXT_MAPS and rest:
        return head, rest
    return tuple(int(step) if re.fullmatch("[0-9]{1,9}", step) else step for step in attribute.split("."))


def attribute_type(path: KeyPath) -> Type | None:
    return type_named("compute.ClusterSpec").at(*path) or type_named("pipelines.PipelineCluster").at(*path)


def _entries(policy: Policy, definition: Node) -> dict[str, Node]:
    written: Any = definition.value
    hint = "write a map from each attribute to its rule."
    if type(written) is str:
        try:
            written = _parse_text(definition.definition, written)
        except (ValueError, RecursionError) as error:
            hint = f"it is not valid JSON: {error}."
    if type(written) is dict:
        return dict(written)
    policy.gaps.append("its definition")
    if not has_reference(written) and written != MASK:
        policy.flaws.append(Flaw(POLICY_DEFINITION, f"the definition of {policy} cannot be read", definition, hint))
    return {}


def _parse_text(holder: Node, text: str) -> Any:
    """JSON text as nodes. In a block of several lines, each rule is placed on its own line."""
    rules, start = json.loads(text), holder.mark
    if type(rules) is not dict:
        return rules
    marks: dict[str, Position] = {}
    if start is not None and "\n" in text.strip() and not start.name.path.endswith(".json"):
        for number, line in enumerate(text.split("\n"), start.line + 1):
            marks |= {key: Position(start.name, number) for key in re.findall(r'"([^"]+)"\s*:', line)}
    return {key: Node.of(rule, mark=marks.get(key, start)) for key, rule in rules.items()}


def _read_rule(policy: Policy, attribute: str, node: Node) -> Rule | None:
    def flaw(check: Check, complaint: str, at: Node, hint: str = "") -> None:
        policy.flaws.append(Flaw(check, f"the rule for {attribute} in {policy} {complaint}", at, hint))

    kind, path = node.text("type"), attribute_path(attribute)
    if kind not in _FIELDS:
        hint = did_you_mean(kind, _FIELDS) or f"set type to one of {', '.join(_FIELDS)}."
        flaw(POLICY_DEFINITION, "has no known type", node.get("type") or node, hint)
        return None
    fields = {field.removesuffix("!"): field.endswith("!") for field in _FIELDS[kind]}
    for field, child in node.entries().items():
        if field not in (*fields, "type", "hidden"):
            hint = did_you_mean(field, fields) or "remove it."
            flaw(POLICY_RULE, f"has {field}, which a {kind} rule does not take", child, hint)
    given = {field: value for field in fields if (value := node.read(field)) is not None}
    for field, needed in fields.items():
        if (needed or field in given) and (wanted := _misfit(field, given.get(field))):
            flaw(POLICY_DEFINITION, f"needs {wanted} as its {field}", node.get(field) or node)
            return None
    if "pattern" in given and (error := pattern_error(given["pattern"])):
        hint = f"{error}. A workspace may still accept it."
        flaw(POLICY_RULE, "has a pattern that Python cannot read", node.value["pattern"], hint)
        return None
    if attribute not in (*VIRTUAL, *LOG_ALIASES) and (hint := _unknown_attribute(path)):
        flaw(POLICY_RULE, "names no attribute of a cluster", node, hint)
        return None
    rule = _as_rule(path, node, kind, given)
    objection = rule.objection(rule.default)
    if rule.default is not None and not is_alias(rule.default) and objection and objection.certain:
        flaw(POLICY_RULE, "refuses its own default", node.value["defaultValue"], f"{objection.advice('it')}.")
    return rule


def _as_rule(path: KeyPath, node: Node, kind: str, given: JsonObject) -> Rule:
    return Rule(
        path,
        node,
        default=given.get("defaultValue"),
        fixed=given.get("value"),
        required=kind not in ("fixed", "forbidden") and given.get("isOptional") not in (True, "true"),
        forbidden=kind == "forbidden",
        allow=given["values"] if kind == "allowlist" else None,
        deny=given["values"] if kind == "blocklist" else None,
        match=given.get("pattern"),
        min=given.get("minValue"),
        max=given.get("maxValue"),
    )


def _misfit(field: str, value: Any) -> str:
    """What the field needs, if the value is not that."""
    if field == "values":
        return "" if type(value) is list and all(type(item) in _SCALARS for item in value) else "a list of values"
    if field == "pattern":
        return "" if type(value) is str else "text"
    if field in ("minValue", "maxValue"):
        return "" if as_number(value) is not None or has_reference(value) else "a number"
    return "" if type(value) in _SCALARS else "text, a number, true or false"


def _unknown_attribute(path: KeyPath) -> str:
    """A hint, if no cluster has this path."""
    for depth, step in enumerate(path):
        parent = attribute_type(path[:depth])
        if parent is None or attribute_type(path[: depth + 1]) is None:
            known = [*parent.fields, *VIRTUAL] if parent else []
            return did_you_mean(str(step), known) or "check its spelling."
        if parent.kind == "list" and step != "*" and not (type(step) is int and step < _MAX_INDEX):
            return f"write {path[depth - 1]}.*, or a position such as {path[depth - 1]}.0."
    return ""
