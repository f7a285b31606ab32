"""Holding jobs and pipelines to the standards as a workspace has them, with no file and no history behind them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from dabwright.client.live_resources import LiveResource
from dabwright.model.bundle import Bundle
from dabwright.model.identity import as_identifier
from dabwright.model.key_paths import parse_path
from dabwright.model.origins import BUILT_IN, Layer
from dabwright.model.outcomes import Touch
from dabwright.model.references import REFERENCE
from dabwright.model.resource_types import RESOURCE_TYPES
from dabwright.model.secrets import mask, secrets_among
from dabwright.model.tree import Node, Resource
from dabwright.standards.definition import Standard, read_standards
from dabwright.standards.enforcement import Enforcement
from dabwright.standards.reach import is_own

_LIVE = Layer("workspace")
_PERHAPS_THE_SERVERS = Layer("workspace", "default")
_UNRESOLVED = "the standard refers to a value that only the resource's own bundle could give"
_DEVELOPMENT_PREFIX = r"\[dev [^\]]*\] "
_OF_JOBS = ("jobs", "tasks", "job_clusters")


class LiveFinding(NamedTuple):
    standard: str
    status: str  # broken, waived or not-checked.
    severity: str
    summary: str
    path: str = ""  # From the resource.


class AuditedResource(NamedTuple):
    type: str
    id: str
    name: str
    bundle: str | None  # None if it belongs to no bundle, and "" if its bundle's name cannot be read.
    target: str
    findings: list[LiveFinding]

    @property
    def adopt_command(self) -> str:
        kind = self.type.removesuffix("s")
        return f"dabwright generate {kind} --existing-{kind}-id {self.id} --bind" if self.bundle is None else ""


def fields_read_by(bundle: Bundle) -> set[str]:
    """The first step of each path of the standards."""
    return {str(it.path[0]) for each in read_standards(bundle) for it in (each.clause, *each.conditions) if it.path}


def audit(bundle: Bundle, live: Sequence[LiveResource], *, is_theirs: bool) -> list[AuditedResource]:
    """`bundle` gives the standards and the variables. Unless it `is_theirs`, its own waivers are left out."""
    if not is_theirs and (waivers := bundle.settings.get("waivers")):
        waivers.arrange([it for it in waivers.value if not is_own(bundle, it) or not bundle.files])
    prefix = bundle.config.text("presets", "name_prefix") if is_theirs else ""
    resources = [Resource(it.type, _key(it), _as_tree(it, prefix, bundle.mode)) for it in live]
    enforcement = Enforcement(bundle)
    standards = {it.name: it for it in read_standards(bundle)}
    lacking = {name for name, it in standards.items() if not is_theirs and _lacks_a_setting(bundle, it)}
    audited = []
    for each, resource in zip(live, resources, strict=True):  # One at a time, since two may have one key.
        for outcome in bundle.standards:
            outcome.notable.clear()
        enforcement.check([resource], of_target=False)
        findings = []
        for outcome in bundle.standards:
            standard = standards[outcome.name]
            if not enforcement.reaches(outcome.name) or not _is_for(standard, each.type):
                continue
            is_unresolved = outcome.name in lacking or enforcement.has_failed(outcome.name)
            if reason := _UNRESOLVED if is_unresolved else _unknown(standard, each):
                findings.append(LiveFinding(outcome.name, "not-checked", standard.severity, reason))
            else:
                findings += (_finding(standard, it) for it in outcome.notable.values() if _counts(it))
        secrets = secrets_among(each.settings) if findings else ()  # A value may repeat another setting's secret.
        findings = [it._replace(summary=mask(it.summary, secrets)) for it in findings]
        owner = each.owner
        name = str(each.settings.get("name") or "")
        audited.append(
            AuditedResource(each.type, each.id, name, owner and owner.bundle, owner.target if owner else "", findings)
        )
    return audited


def _key(resource: LiveResource) -> str:
    """With none on record, the one that `generate` would give it."""
    return resource.key or as_identifier(str(resource.settings.get("name") or resource.id))


def _as_tree(resource: LiveResource, prefix: str, mode: str) -> Node:
    tree = Node.of(resource.settings, _LIVE)
    usual = {
        pattern.rpartition(".")[2]: rule.usually
        for rule in RESOURCE_TYPES[resource.type].drift
        if rule.effect == "server_default"
        for pattern in rule.patterns
    }
    for _, node in list(tree.walk()):
        for key, child in list(node.entries().items()):
            if child.value == {} or (key, child.value) == ("timeout_seconds", 0):  # So it answers for what is not set.
                node.detach(key)
            elif key in usual and child.value == usual[key]:
                child.layer = _PERHAPS_THE_SERVERS
    for entry in tree.items("permissions"):
        if entry.text("level") == "IS_OWNER":  # Every resource has one, asked for or not.
            for _, node in entry.walk():
                node.layer = BUILT_IN
    pattern = _DEVELOPMENT_PREFIX if mode == "development" and prefix[:5] in ("", "[dev ") else re.escape(prefix)
    if pattern and (found := re.match(pattern, name := tree.text("name"))):
        tree.attach("name", Node(name[found.end() :], layer=_LIVE))
        tree.put("name", name, Layer("preset", "name_prefix"))
    return tree


def _lacks_a_setting(bundle: Bundle, standard: Standard) -> bool:
    """A setting that is not there, such as the name of no bundle, would resolve to empty text."""
    paths = (parse_path(name) for _, node in standard.node.walk() for name in REFERENCE.findall(node.text()))
    return any(path[0] in ("bundle", "workspace") and not bundle.config.read(*path) for path in paths)


def _is_for(standard: Standard, type_name: str) -> bool:
    return any(scope == type_name or (type_name == "jobs" and scope in _OF_JOBS) for scope in standard.scopes)


def _unknown(standard: Standard, resource: LiveResource) -> str:
    fields = {"*", *(it.path[0] for it in (standard.clause, *standard.conditions) if it.path)}
    return "" if fields.isdisjoint(resource.unread) else "this login may not read what the standard is about"


def _counts(touch: Touch) -> bool:
    """A default demands nothing, and what a workspace adds by itself breaks no `forbidden`."""
    demand = touch.objection and touch.objection.demand
    is_the_servers = touch.node is not None and touch.node.layer == _PERHAPS_THE_SERVERS
    return demand != "default" and not (demand == "forbidden" and is_the_servers)


def _finding(standard: Standard, touch: Touch) -> LiveFinding:
    if touch.diagnostic is None:
        return LiveFinding(standard.name, touch.status, standard.severity, str(touch.waiver))
    if touch.objection and touch.objection.demand == "from_variable":
        return LiveFinding(standard.name, "not-checked", standard.severity, "a workspace keeps no variables")
    path = touch.diagnostic.paths[0].removeprefix(".".join(map(str, touch.resource.path))).removeprefix(".")
    return LiveFinding(standard.name, touch.status, standard.severity, touch.diagnostic.summary, path)
