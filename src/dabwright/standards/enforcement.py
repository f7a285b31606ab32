"""Applying standards to one target: filling in before the mutators, and checking after them."""

from __future__ import annotations

from typing import NamedTuple

from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import ERROR, NOT_CHECKED, DabwrightError, Note, diagnose
from dabwright.model.key_paths import format_path
from dabwright.model.origins import Layer
from dabwright.model.outcomes import StandardOutcome, Subject, Touch
from dabwright.model.rule import Demand, Objection, Rule
from dabwright.model.schema import type_named
from dabwright.model.tree import KeyPath, Node
from dabwright.policies.places import comes_from_identity, edit_hint, enclosing_variable, is_built_in, nearest_written
from dabwright.policies.size_presets import departures, source_variables
from dabwright.sources.interpolation import Interpolator
from dabwright.standards.deferred import AsDeployed, is_new_id
from dabwright.standards.definition import VALUE_RULES, Standard, read_standards
from dabwright.standards.reach import check_names, is_own, reaches
from dabwright.standards.subjects import RIVALS, Subjects, filling_order, is_empty, nodes_at
from dabwright.standards.waivers import Waivers

_LIMITS: tuple[Demand, ...] = ("fixed", "allow", "deny", "match", "min", "max")


class _Active(NamedTuple):
    standard: Standard
    outcome: StandardOutcome


class Enforcement:
    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self._interpolator = Interpolator(bundle)
        self._rules: dict[str, Rule | None] = {}
        every = [_Active(it, StandardOutcome(it.name, it.node)) for it in read_standards(bundle)]
        bundle.standards = [it.outcome for it in every]
        self._active = [it for it in every if reaches(bundle, it.standard.node)]
        self.waivers = Waivers(bundle, {it.standard.name for it in self._active})

    def fill(self) -> None:
        """Fixed values go first. Of two defaults the nearer file's wins, as a value in the resource itself would."""
        subjects = Subjects(self._bundle.resources())
        fixed = [(it, "fixed") for it in self._active if "fixed" in it.standard.node.value]
        defaults = [(it, "default") for it in reversed(self._active) if "default" in it.standard.node.value]
        ordered = sorted(fixed + defaults, key=lambda it: filling_order(it[0].standard.scopes, it[0].standard.path))
        for (standard, outcome), key in ordered:
            found, rest = subjects.reached(standard.scopes, standard.path, leaving_choices=True)
            if found and rest and self._rule(standard):
                filler = _Filler(standard.node.value[key], rest, Layer("standard", standard.name))
                self._fill(filler, outcome, found)

    def check(self) -> None:
        subjects = Subjects(map(AsDeployed(self._bundle.config).of, self._bundle.resources()))
        for standard, outcome in self._active:
            lenient = not standard.node.read("required")
            outcome.subjects, outcome.path = subjects.reached(standard.scopes, standard.path, leaving_choices=lenient)
            if outcome.subjects and (rule := self._rule(standard)):
                if rule.required or rule.forbidden or rule.limits_value:
                    self._check_values(_Active(standard, outcome), rule)
                if standard.node.items("from_variable"):
                    self._check_origins(_Active(standard, outcome))

    def _rule(self, standard: Standard) -> Rule | None:
        """References are resolved on first use: a bundle with no jobs need not declare what their standards use."""
        if standard.name not in self._rules:
            bundle, already = self._bundle, len(self._bundle.diagnostics)
            for key in standard.node.value.keys() & VALUE_RULES:
                path = ("standards", standard.name, key)
                self._interpolator.resolve(standard.node.value[key], type_named("any"), path)
            try:
                failed = any(found.severity == ERROR for found in bundle.diagnostics[already:])
                self._rules[standard.name] = None if failed else standard.rule()
            except DabwrightError as error:
                bundle.diagnostics += error.diagnostics
                self._rules[standard.name] = None
        return self._rules[standard.name]

    def _fill(self, filler: _Filler, outcome: StandardOutcome, found: list[Subject]) -> None:
        wanting = filler.with_room(found)
        if self.waivers.exist_for(outcome.name):
            wanting = [subject for subject in wanting if not self._excuse(outcome, subject, filler.path)]
        filler.fill(wanting)
        outcome.filled, outcome.filled_path = wanting, filler.path

    def _excuse(self, outcome: StandardOutcome, subject: Subject, path: KeyPath) -> bool:
        waiver, at = self.waivers.claim(outcome.name, subject.resource), subject.path + path
        if waiver is None or waiver.expired:
            return False
        outcome.notable[at] = Touch(subject.resource, at, "waived", waiver)
        return True

    def _check_values(self, active: _Active, rule: Rule) -> None:
        path, if_absent = active.outcome.path, rule.objection(None)
        required, forbidden, limited = rule.required, rule.forbidden, rule.limits_value
        judged: dict[object, Objection | None] = {}  # Most subjects share a few values.
        for subject, node in zip(active.outcome.subjects, nodes_at(active.outcome.subjects, path), strict=True):
            if node is None or node.value is None or (required and (is_empty(node) or is_built_in(node))):
                objection = if_absent
            elif forbidden:
                objection = None if node.value == [] or is_built_in(node) else rule.objection(node.plain())
            elif not limited:
                continue
            else:
                value = node.value
                key = (repr(node.plain()) if type(value) in (dict, list) else value, node.template, node.layer)
                if key not in judged:
                    judged[key] = self._judge(rule, node)
                objection = judged[key]
            if objection is not None:
                self._object(active, subject, path, objection)

    def _judge(self, rule: Rule, node: Node) -> Objection | None:
        value = [it.plain() for it in node.value if not is_built_in(it)] if type(node.value) is list else node.plain()
        objection = rule.objection(value)
        if objection and (unprefixed := _before_mode_prefix(node)):
            node, objection = unprefixed, rule.objection(unprefixed.value)
        if self._bundle.facts.assumed_user and node.set_by.kind != "standard" and comes_from_identity(node):
            demand = next(it for it in _LIMITS if getattr(rule, it) is not None)
            return Objection(demand, getattr(rule, demand), node.template, certain=False)
        if objection and objection.demand in ("fixed", "allow") and is_new_id(objection.value):
            return objection._replace(certain=True)
        return objection

    def _check_origins(self, active: _Active) -> None:
        listed, path = active.standard.node.items("from_variable"), active.outcome.path
        names = [it.value for it in listed]
        if is_own(self._bundle, active.standard.node):
            check_names(self._bundle, listed, self._bundle.config.entries("variables"), "variable")
        for subject in active.outcome.subjects:
            node = subject.node.get(*path)
            if node is None or is_empty(node) or is_built_in(node):
                continue
            sources = source_variables(subject.resource, subject.path + path)
            source = next((value for name, value in sources if name in names), None)
            if source is None:
                self._object(active, subject, path, Objection("from_variable", names, None))
                continue
            for changed in departures(node, source):
                self._object(active, subject, path + changed, Objection("from_variable", names, True))

    def _object(self, active: _Active, subject: Subject, path: KeyPath, objection: Objection) -> None:
        (standard, outcome), at = active, subject.path + path
        if self._excuse(outcome, subject, path):
            return
        waiver = self.waivers.claim(standard.name, subject.resource)  # An expired one, if any.
        outcome.notable[at] = Touch(subject.resource, at, "broken" if objection.certain else "not-checked", waiver)
        inside = at[len(subject.resource.path) :]
        name = format_path(inside[-max(len(standard.path), len(path), 1) :]) or subject.resource.key
        notes = enclosing_variable(subject.resource.node, inside) if objection.demand != "from_variable" else []
        notes.append(Note("rule set", standard.node.value[objection.demand].key_location))
        if waiver:
            notes.append(Note(f"a waiver expired on {waiver.until}", waiver.node.location))
        if outcome.why:
            notes.append(Note(f"why: {outcome.why}"))
        found = diagnose(
            f"standard/{standard.name}",
            standard.severity if objection.certain else NOT_CHECKED,
            objection.summary(name, str(standard)),
            nearest_written(subject.resource.node, inside),
            path=at,
            hint=f"{edit_hint(objection, name, subject.node.get(*path))}." if objection.certain else "",
            notes=notes,
        )
        self._bundle.diagnostics.append(found)


def _before_mode_prefix(node: Node) -> Node | None:
    """A naming standard is about the name that was written, not the "[dev someone] " before it."""
    written = node.replaced
    is_text = written is not None and type(node.value) is type(written.value) is str
    return written if written and is_text and node.set_by.kind == "mode" and written.value in node.value else None


class _Filler:
    """Anything that someone set stays, whether in the resource, a preset or the mode. A built-in default gives way."""

    def __init__(self, value: Node, path: KeyPath, layer: Layer) -> None:
        self.path = path
        self._layer = layer
        self._key = str(path[0])
        self._branch = value.copy()
        for step in reversed(path[1:]):
            self._branch = Node({step: self._branch}, value.mark)
        for _, node in self._branch.walk():
            node.layer, node.key_mark = layer, None

    def with_room(self, subjects: list[Subject]) -> list[Subject]:
        key, uncontested = self._key, self._key not in RIVALS
        return [
            subject
            for subject in subjects
            if type(own := subject.node.value) is dict
            and ((uncontested and key not in own) or _has_room(own, key, self._branch))
        ]

    def fill(self, subjects: list[Subject]) -> None:
        for subject in subjects:
            self._fill(subject.node, self._key, self._branch)

    def _fill(self, holder: Node, key: str, branch: Node) -> None:
        own = holder.value.get(key)
        if own is None:
            holder.attach(key, branch.copy())
        elif type(own.value) is type(branch.value) is dict:
            for inner_key, inner in branch.value.items():
                if _has_room(own.value, inner_key, inner):
                    self._fill(own, inner_key, inner)
        else:
            filled = holder.put(key, branch.copy(), self._layer)
            if key == "permissions" and all(it.text("level") != "IS_OWNER" for it in filled.items()):
                filled.extend(own.items())  # The deployer's own entry.
        if key in RIVALS:
            for rival in RIVALS[key]:
                holder.remove(rival, self._layer, branch.mark)


def _has_room(entries: dict[str, Node], key: str, branch: Node) -> bool:
    own = entries.get(key)
    if own is not None and type(own.value) is type(branch.value) is dict:
        return any(_has_room(own.value, inner_key, inner) for inner_key, inner in branch.value.items())
    if key in RIVALS and not all(_is_open(entries.get(rival)) for rival in RIVALS[key]):
        return False
    return _is_open(own)


def _is_open(node: Node | None) -> bool:
    return node is None or is_empty(node) or is_built_in(node)
