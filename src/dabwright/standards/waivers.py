"""Waivers: the only way to be excused from a standard."""

from __future__ import annotations

from datetime import date
from fnmatch import fnmatchcase

from dabwright.model.bundle import Bundle
from dabwright.model.checks import EXPIRED_WAIVER, UNSCOPED_WAIVER, UNUSED_WAIVER
from dabwright.model.diagnostics import did_you_mean
from dabwright.model.outcomes import Waiver, waived_pattern
from dabwright.model.schema import type_named
from dabwright.model.tree import Node, Resource
from dabwright.standards.reach import is_named, is_own, reaches


class Waivers:
    """Those that reach one target, and which of them were needed."""

    def __init__(self, bundle: Bundle, active_standards: set[str]) -> None:
        self._bundle = bundle
        self._by_standard: dict[str, list[Waiver]] = {}
        self._used: set[Node] = set()
        for node in bundle.settings.items("waivers"):
            waiver = Waiver(node.text("standard"), node.text("reason"), node.text("until"), node)
            if waiver.expired and is_named(bundle.name, node.items("bundles")):
                summary = f'the waiver of "{waiver.standard}" expired on {waiver.until}'
                hint = "meet the standard and remove the waiver, or agree on a later date."
                bundle.report(EXPIRED_WAIVER, summary, node.get("until"), hint=hint)
            if reaches(bundle, node) and waiver.standard in active_standards:
                self._by_standard.setdefault(waiver.standard, []).append(waiver)

    def exist_for(self, standard: str) -> bool:
        return standard in self._by_standard

    def claim(self, standard: str, resource: Resource) -> Waiver | None:
        """The waiver for a resource that needs one. It is an expired one only if there is no other."""
        covering = [waiver for waiver in self._by_standard.get(standard, ()) if waiver.covers(resource)]
        self._used.update(waiver.node for waiver in covering)
        return min(covering, key=lambda waiver: waiver.expired) if covering else None

    def report_unused(self) -> None:
        bundle = self._bundle
        for waiver in (waiver for waivers in self._by_standard.values() for waiver in waivers):
            name, node = f'the waiver of "{waiver.standard}"', waiver.node
            if waiver.expired or node in self._used:
                continue
            if any(map(waiver.covers, bundle.resources())):
                hint = "remove it. If another target needs it, name that one under targets."
                bundle.report(UNUSED_WAIVER, f"{name} is not needed in target {bundle.target}", node, hint=hint)
            else:
                self._report_unmatched(name, node)

    def _report_unmatched(self, name: str, node: Node) -> None:
        bundle, pattern = self._bundle, node.items("resources")[0]
        summary = f"{name} matches no resource of {bundle.name}"
        if is_own(bundle, node) or node.items("bundles"):
            hint = did_you_mean(waived_pattern(pattern), (f"{it.type}.{it.key}" for it in bundle.resources()))
            bundle.report(UNUSED_WAIVER, summary, pattern, hint=hint or "remove it.")
        else:
            hint = "remove it, or name the bundles that it is for under bundles."
            bundle.report(UNSCOPED_WAIVER, summary, pattern, hint=hint)


def check_waiver(bundle: Bundle, node: Node) -> None:
    standards, name = bundle.settings.entries("standards"), node.value["standard"]
    if name.value not in standards:
        hint = did_you_mean(name.value, standards) or "name a standard of this file, or one that it inherits."
        bundle.error("settings", f'there is no standard "{name.value}" to waive', name, hint=hint)
    types = type_named("Resources").fields
    for pattern in node.items("resources"):
        type_name, dot, _ = waived_pattern(pattern).partition(".")
        if not any(fnmatchcase(known, type_name) for known in types):
            hint = (dot and did_you_mean(type_name, types)) or f"write the type first, as in jobs.{pattern.value}."
            bundle.error("settings", f'"{type_name}" is not a resource type', pattern, hint=hint)
    if until := node.get("until"):
        try:
            date.fromisoformat(until.value)
        except ValueError:
            bundle.error("settings", f'"{until.value}" is not a date', until, hint="write it as YYYY-MM-DD.")
