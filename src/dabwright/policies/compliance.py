"""Holding each cluster of a bundle to its policy, and saying where to edit.

A workspace that answers is the authority, since it will judge the deploy. Offline, the bundles and files named under
`policies` come before saved facts: they are what the workspace is about to have. With `-r`, so is a sibling's
policy online, since that bundle is deployed first.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from dabwright.client.saved_facts import facts_path
from dabwright.host.files import read_text
from dabwright.model.bundle import Bundle, LoadBundle
from dabwright.model.checks import POLICY_DEFAULTS, POLICY_DEFINITION, POLICY_FIT, POLICY_VIOLATION
from dabwright.model.diagnostics import Note, failure
from dabwright.model.jobs import Cluster
from dabwright.model.origins import BUILT_IN, FILE, Layer, Position, Source
from dabwright.model.path_patterns import named_steps
from dabwright.model.policy import Policy, Verdict, Violation
from dabwright.model.references import (
    key_with_id,
)
from dabwright.model.rule import Rule
from dabwright.model.tree import Node
from dabwright.model.wording import counted
from dabwright.policies.cost import Pricing
from dabwright.policies.definition import read_policy
from dabwright.policies.evaluation import DEFAULTS_FLAG, evaluate
from dabwright.policies.filled_values import supplied_value
from dabwright.policies.places import edit_hint, enclosing_variable, nearest_written
from dabwright.sources.yaml_reader import read_yaml

_VARIABLE = r"\$\{var\.([^.}]+)\}"
# What the client adds where a cluster is silent, and the attributes through which a policy decides the same thing.
_CLIENT_DEFAULTS = {
    ("num_workers",): ("num_workers", "autoscale.min_workers", "autoscale.max_workers"),
    ("autotermination_minutes",): ("autotermination_minutes",),
    ("workload_type", "clients", "jobs"): ("workload_type.clients.jobs",),
    ("workload_type", "clients", "notebooks"): ("workload_type.clients.notebooks",),
}
_RULE_FIELDS = {
    "fixed": "value",
    "allow": "values",
    "deny": "values",
    "match": "pattern",
    "min": "minValue",
    "max": "maxValue",
}


def check_clusters(bundle: Bundle, clusters: list[Cluster], load_bundle: LoadBundle) -> None:
    sources, pricing = PolicySources(bundle, load_bundle), Pricing(bundle)
    for own in sources.own.values():
        _report_flaws(bundle, own)
    verdicts: dict[tuple[str, str], Verdict] = {}
    missing: dict[str, list[Cluster]] = {}
    for cluster in clusters:
        policy_id = cluster.node.text("policy_id")
        if (policy := sources.find(policy_id)) is None:
            missing.setdefault(policy_id, []).append(cluster)
            continue
        _drop_client_defaults(cluster.node, policy)
        plain = cluster.node.plain()
        key = cluster.type, repr(plain)
        if (verdict := verdicts.get(key)) is None:
            verdict = verdicts[key] = evaluate(policy, plain, cluster.type, pricing)
        bundle.verdicts[cluster.node] = verdict
        _report(bundle, cluster, policy, verdict)
    for policy_id, unchecked in missing.items():
        _report_missing(bundle, sources.looked_up_name(policy_id) or policy_id, unchecked)


def _drop_client_defaults(cluster: Node, policy: Policy) -> None:
    for path, attributes in _CLIENT_DEFAULTS.items():
        if (node := cluster.get(*path)) is None or node.set_by != BUILT_IN:
            continue
        for attribute in attributes:
            rule = policy.rules.get(attribute)
            if rule and (
                supplied_value(rule, cluster.read(DEFAULTS_FLAG) is True) is not None
                or (rule.forbidden and rule.path == path)
            ):
                (cluster.get(*path[:-1]) or cluster).remove(path[-1], Layer("policy", policy.name), rule.node.mark)


def _report_flaws(bundle: Bundle, policy: Policy) -> None:
    for flaw in policy.flaws:
        bundle.report(flaw.check, flaw.summary, flaw.node, hint=flaw.hint)
    if policy.node.read("definition") and policy.node.read("policy_family_id"):
        hint = "move its rules to policy_family_definition_overrides."
        summary = f"{policy} has both a definition and a family"
        bundle.report(POLICY_DEFINITION, summary, policy.node.get("policy_family_id"), hint=hint)


def _report(bundle: Bundle, cluster: Cluster, policy: Policy, verdict: Verdict) -> None:
    for violation in verdict.violations:
        _report_violation(bundle, cluster, policy, violation, verdict)
    named_at = cluster.node.value["policy_id"].location if verdict.doubts or verdict.unknown or policy.gaps else None
    at = named_steps(bundle.config, cluster.path) if named_at or verdict.missed_defaults else cluster.path
    if verdict.missed_defaults:
        summary = (
            f"{policy} has a default for {', '.join(verdict.missed_defaults)}, which this cluster does not ask for"
        )
        notes = [_rule_note("default", rule, "defaultValue") for rule in verdict.missed_defaults.values()]
        place = cluster.node.get(DEFAULTS_FLAG) or cluster.node.value["policy_id"].location
        hint = f"add `{DEFAULTS_FLAG}: true` to the cluster."
        bundle.report(POLICY_DEFAULTS, summary, place, path=at, hint=hint, notes=notes)
    for summary, rule, hint in verdict.doubts:
        bundle.report(POLICY_FIT, summary, named_at, path=at, hint=hint, notes=[_rule_note("rule", rule)])
    if bundle.severity_of(POLICY_VIOLATION):
        for summary, _, hint in verdict.unknown:
            bundle.not_checked("policy", summary, named_at, path=at, hint=hint)
        for gap in policy.gaps:
            hint = "run `dabwright facts pull`, logged in." if "family" in gap else ""
            bundle.not_checked("policy", f"{policy}: {gap}", named_at, path=at, hint=hint)


def _report_violation(bundle: Bundle, cluster: Cluster, policy: Policy, violation: Violation, verdict: Verdict) -> None:
    attribute, path, rule, objection = violation
    node = cluster.node.get(*path)
    if attribute == "cluster_type":
        hint = f"use a policy that is meant for {cluster.type} clusters."
    elif attribute == "dbus_per_hour":
        hint = "change the number of workers or the node types. The driver counts, and so does every possible worker."
    elif path in verdict.filled:
        hint = f"the value is the policy's own. Correct the policy, or {objection.advice(attribute)}."
    elif attribute in verdict.missed_defaults:
        hint = f"add `{DEFAULTS_FLAG}: true` to take the policy's default, or set {attribute}."
    else:
        hint = f"{edit_hint(objection, attribute, node)}."
    bundle.report(
        POLICY_VIOLATION,
        objection.summary(attribute, str(policy)),
        node.location if node and attribute == "cluster_type" else nearest_written(cluster.node, path),
        path=named_steps(bundle.config, (*cluster.path, *path)),
        hint=hint,
        notes=[
            *enclosing_variable(cluster.node, path),
            _rule_note("rule", rule, _RULE_FIELDS.get(objection.demand, "type")),
        ],
    )


def _rule_note(what: str, rule: Rule, field: str = "type") -> Note:
    location = (rule.node.get(field) or rule.node).definition.location
    return Note(f"{what} set", location) if location else Note(f"{what} set in the workspace's policy")


def _report_missing(bundle: Bundle, name: str, clusters: list[Cluster]) -> None:
    if bundle.facts.online:
        cause, hint = "the workspace does not list it", "check the id, and that you may use the policy."
    else:
        cause = "its definition is not known"
        hint = "name its bundle or file under `policies` in dabwright.yml, or run `dabwright facts pull`."
    if bundle.severity_of(POLICY_VIOLATION):
        first = clusters[0]
        summary = f'{counted(len(clusters), "cluster")} under policy "{name}": {cause}'
        place = first.node.value["policy_id"].location
        bundle.not_checked(
            "policy", summary, place, path=(*named_steps(bundle.config, first.path), "policy_id"), hint=hint
        )


class PolicySources:
    def __init__(self, bundle: Bundle, load_bundle: LoadBundle) -> None:
        self._bundle = bundle
        self._load_bundle = load_bundle
        self._found: dict[str, Policy | None] = {}
        self.own = {resource.key: self._read(resource.node) for resource in bundle.resources("cluster_policies")}

    def find(self, policy_id: str) -> Policy | None:
        if policy_id not in self._found:
            own = key_with_id(policy_id, "cluster_policies", "policy_id")
            self._found[policy_id] = self.own.get(own) if own else self._search(policy_id)
        return self._found[policy_id]

    def looked_up_name(self, policy_id: str) -> str:
        """The name of the policy, if a lookup gave this id or is yet to."""
        unresolved = re.fullmatch(_VARIABLE, policy_id)
        for key, variable in self._bundle.config.entries("variables").items():
            is_source = key == unresolved[1] if unresolved else variable.text("value") == policy_id
            if is_source and (name := variable.text("lookup", "cluster_policy")):
                return name
        return ""

    def _search(self, policy_id: str) -> Policy | None:
        name, listed, declared = self.looked_up_name(policy_id), self._listed(), self._declared()
        siblings = self._bundle.siblings.policies(self._bundle) if name else ()
        is_online = self._bundle.facts.online
        for node in chain(siblings, listed, declared) if is_online else chain(declared, siblings, listed):
            if node.text("policy_id") == policy_id or (name and node.text("name") == name):
                return self._read(node if node.mark or self._bundle.facts.online else self._placed_in_facts(node))
        return None

    def _placed_in_facts(self, policy: Node) -> Node:
        """A saved policy, with the line of its definition."""
        own, definition = facts_path(self._bundle), json.dumps(policy.text("definition"), ensure_ascii=False)
        for path in sorted(own.parent.glob("*.json"), key=lambda path: path != own):
            before, found, _ = read_text(path).partition(definition)
            if found:
                return Node.of(policy.plain(), mark=Position(Source(str(path)), before.count("\n")))
        return policy

    def _read(self, node: Node) -> Policy:
        families = self._bundle.facts.objects("policy_families") if node.text("policy_family_id") else None
        return read_policy(node, families)

    def _listed(self) -> Iterator[Node]:
        yield from map(Node.of, self._bundle.facts.objects("cluster_policies") or ())

    def _declared(self) -> Iterator[Node]:
        yield from (policy.node for policy in self.own.values())
        for entry in reversed(self._bundle.settings.items("policies")):  # The nearest settings file first.
            path = (entry.get("path") or entry).path_from_file()
            if path.is_file():
                yield from _policies_in_file(path, entry)
            elif not os.path.samefile(path, self._bundle.root):
                yield from self._policies_in_bundle(path, entry)

    def _policies_in_bundle(self, directory: Path, entry: Node) -> Iterator[Node]:
        """Those of the target that the entry names. Otherwise of our target's namesake, the default, then the rest."""
        chosen = entry.text("target")
        first = self._load_bundle(directory, chosen or self._bundle.target)
        names = sorted(
            first.targets, key=lambda name: (name != self._bundle.target, not first.targets[name].read("default"))
        )
        for name in [chosen] if chosen else names or [""]:
            other = first if name == (chosen or self._bundle.target) else self._load_bundle(directory, name or None)
            if not other.failed:
                yield from (resource.node for resource in other.resources("cluster_policies"))
            elif chosen or not names or name == names[0]:
                cause = other.errors[0]
                summary = f"cannot read the policies of {directory.name}"
                note = Note(cause.summary, cause.locations[0] if cause.locations else None)
                raise failure("policy-source", summary, entry, notes=[note], hint="validate that bundle first.")


def _policies_in_file(path: Path, entry: Node) -> Sequence[Node]:
    """What the API gives for one policy or for the list, or else a bare definition, which the entry names."""
    content = read_yaml(path)
    if type(content.value) is list or content.items("policies"):
        return content.items() or content.items("policies")
    if type(content.value) is not dict:
        raise failure("policy-source", f"{path.name} holds no policy", entry, hint="save the policy's JSON in it.")
    if not {"definition", "policy_family_id"} & content.value.keys():
        content = Node.of({"name": path.stem, "definition": content}, mark=content.mark)
    for key in ("name", "policy_id"):
        if given := entry.text(key):
            content.put(key, given, FILE)
    return [content]
