"""Waivers: the only way to be excused from a standard."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date
from fnmatch import fnmatchcase

from dabwright.model.bundle import Bundle
from dabwright.model.checks import EXPIRED_WAIVER, EXPIRING_WAIVER, UNSCOPED_WAIVER, UNUSED_WAIVER
from dabwright.model.diagnostics import Note, did_you_mean
from dabwright.model.origins import Location
from dabwright.model.outcomes import Waiver, waived_pattern
from dabwright.model.schema import type_named
from dabwright.model.tree import Node, Resource
from dabwright.standards.reach import is_named, is_own, reaches

_DAYS_OF_NOTICE = 14


class Waivers:
    """Those that reach one target, and which of them were needed."""

    def __init__(self, bundle: Bundle, active_standards: set[str]) -> None:
        self._bundle = bundle
        self._by_standard: dict[str, list[Waiver]] = {}
        self.used: set[Location | None] = set()  # By where they are written, which is the same in every target.
        for node in bundle.settings.items("waivers"):
            waiver = Waiver(node.text("standard"), node.text("reason"), node.text("until"), node)
            if waiver.expired and is_named(bundle.name, node.items("bundles")):
                summary = f'the waiver of "{waiver.standard}" expired on {waiver.until}'
                hint = "meet the standard and remove the waiver, or agree on a later date."
                bundle.report(EXPIRED_WAIVER, summary, node.get("until"), hint=hint)
            if reaches(bundle, node) and waiver.standard in active_standards:
                if waiver.until and 0 <= waiver.days_left <= _DAYS_OF_NOTICE:
                    summary = f'the waiver of "{waiver.standard}" ends on {waiver.until}'
                    hint = "after that day the standard applies again. Meet it, or agree on a later date."
                    bundle.report(EXPIRING_WAIVER, summary, node.get("until"), hint=hint)
                self._by_standard.setdefault(waiver.standard, []).append(waiver)

    def exist_for(self, standard: str) -> bool:
        return standard in self._by_standard

    def claim(self, standard: str, resource: Resource) -> Waiver | None:
        """The waiver for a resource that needs one. It is an expired one only if there is no other."""
        covering = [waiver for waiver in self._by_standard.get(standard, ()) if waiver.covers(resource)]
        self.used.update(waiver.node.location for waiver in covering)
        return min(covering, key=lambda waiver: waiver.expired) if covering else None

    def report_unused(self, used_in: Callable[[str], set[Location | None] | None]) -> None:
        """`used_in` gives the waivers that another target needs, or None if that cannot be told."""
        bundle = self._bundle
        target = Resource("targets", bundle.target, bundle.config)
        for waiver in (waiver for waivers in self._by_standard.values() for waiver in waivers):
            name, node = f'the waiver of "{waiver.standard}"', waiver.node
            if waiver.expired or node.location in self.used:
                continue
            others = (it for it in bundle.targets if it != bundle.target and is_named(it, node.items("targets")))
            if any(used is None or node.location in used for used in map(used_in, others)):
                continue
            if any(map(waiver.covers, (target, *bundle.resources()))):
                bundle.report(UNUSED_WAIVER, f"{name} is not needed in any target", node, hint="remove it.")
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


def _file_of(node: Node) -> str:
    return node.mark.name.path if node.mark else ""


def check_waiver(bundle: Bundle, node: Node) -> None:
    standards, name = bundle.settings.entries("standards"), node.value["standard"]
    if name.value not in standards:
        hint = did_you_mean(name.value, standards) or "name a standard of this file, or one that it inherits."
        bundle.error("settings", f'there is no standard "{name.value}" to waive', name, hint=hint)
    standard = standards.get(name.value)
    if standard and standard.read("waivable") is False and _file_of(standard) != _file_of(node):
        note = Note("waivable: false is set", standard.value["waivable"].location)
        hint = "meet the standard, or ask its owners to write the waiver in their file."
        bundle.error("settings", f'the standard "{name.value}" cannot be waived here', name, hint=hint, notes=[note])
    types = [*type_named("Resources").fields, "targets"]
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
