"""`standards suggest`: each convention becomes a standard, in the highest folder whose bundles share it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from glob import escape
from itertools import count
from pathlib import Path

from dabwright.adopt.conventions import Convention, Sighting, Survey, with_maps_joined
from dabwright.adopt.suggestions import Fill, Stray, Suggestion, Suggestions
from dabwright.adopt.workbench import Trial, Workbench, blamed, written_out
from dabwright.adopt.written import before_interpolation
from dabwright.editing.file_edits import FileEdits
from dabwright.editing.yaml_editor import LeftAlone
from dabwright.editing.yaml_style import ShortList
from dabwright.model.bundle import Bundle
from dabwright.model.compare import Counterparts
from dabwright.model.diagnostics import WARNING
from dabwright.model.key_paths import format_path
from dabwright.model.origins import Location
from dabwright.model.plain_data import JsonObject
from dabwright.model.secrets import MASK
from dabwright.model.wording import counted
from dabwright.policies.places import is_built_in
from dabwright.standards.findings import shows_secret
from dabwright.standards.steps import SETTINGS_FILE_NAMES
from dabwright.standards.subjects import is_empty

_WAIVER_REASON = "It did not set this when the standard was adopted"


@dataclass(eq=False)
class _Proposal:
    name: str
    file: Path
    convention: Convention
    targets: list[Bundle]  # Those that it is for.
    only_bundles: list[str]  # Set if the file reaches others too.

    @property
    def location(self) -> Location:
        return Location(str(self.file), 1)

    @property
    def subject(self) -> str:
        return f"the standard {self.name}"

    @property
    def standard(self) -> JsonObject:
        field, reach, rules, *_ = self.convention
        bundles = {"bundles": self.only_bundles} if self.only_bundles else {}
        return {"for": field.scope, **bundles, **reach, "path": field.path, **rules}

    def spares(self, stray: Sighting) -> bool:
        could_harm = self.convention.field.kind not in ("tag", "alert") or bool(stray.misspelt_key)
        return stray.node is None and "default" in self.convention.rules and could_harm

    def waivers(self) -> Iterator[JsonObject]:
        spared: dict[tuple[Path, str], list[Bundle]] = {}
        for stray in filter(self.spares, self.convention.strays):
            spared.setdefault((stray.bundle.root, stray.resource), []).append(stray.bundle)
        alike: dict[tuple[Bundle, ...], list[str]] = {}
        for (_, resource), targets in spared.items():
            alike.setdefault(tuple(dict.fromkeys(targets)), []).append(escape(resource))
        for same, resources in alike.items():
            bundles = {"bundles": [escape(same[0].name)]} if same[0].root != self.file.parent else {}
            some = {"targets": [it.target for it in same]} if len(same) < len(same[0].targets) else {}
            waiver = {"standard": self.name, **bundles, **some, "resources": resources, "reason": _WAIVER_REASON}
            yield _on_short_lines(waiver)

    def make(self, edits: FileEdits) -> None:
        if self.file.is_symlink():
            raise LeftAlone("its file is a link, which other folders may share")
        editor = edits.editor(self.file)
        editor.set(("standards", self.name), _on_short_lines(self.standard))
        for waiver in self.waivers():
            editor.append(("waivers",), waiver)


def suggest(bench: Workbench, *, write: bool) -> Suggestions:
    bench.leave_out(unresolved=True)
    proposals = list(_proposals(bench, Survey(bench.targets), bench.start, list(bench.bundles), []))
    kept, (edited, trials) = bench.prove(proposals, _judge)
    fills: dict[_Proposal, list[Fill]] = {proposal: [] for proposal in kept}
    for trial in trials if kept else ():
        for difference in trial.differences():
            fill = Fill(trial.before.root, trial.before.target, format_path(difference.path))
            for proposal in _fillers(difference, _reaching(trial, kept)):
                fills[proposal].append(fill)
    outcome = "No convention was found that is not a standard already."
    if kept:
        filled = len({(fill.bundle, fill.path) for each in fills.values() for fill in each})
        effect = f"the only change is to fill in {counted(filled, 'unset value')}" if filled else "no value changes"
        outcome = f"{counted(len(kept), 'standard')}, tried on {counted(len(trials), 'target')}: {effect}."
    edited = edited._replace(outcome=outcome)
    return Suggestions([_suggestion(it, fills[it]) for it in kept], written_out(edited) if write else edited)


def _proposals(
    bench: Workbench, survey: Survey, folder: Path, roots: list[Path], above: list[_Proposal]
) -> Iterator[_Proposal]:
    """A bundle's own file holds what only that bundle repeats."""
    below: dict[Path, list[Path]] = {}
    for root in roots:
        if root != folder:
            below.setdefault(folder / root.relative_to(folder).parts[0], []).append(root)
    here = list(above)
    if folder in roots or len(below) > 1 or (folder == bench.start and len(roots) > 1):
        here += _proposals_at(bench, survey, folder, roots, above)
        if folder in roots and len(roots) > 1:
            here += _proposals_at(bench, survey, folder, [folder], here)
    yield from here[len(above) :]
    for child, inside in below.items():
        yield from _proposals(bench, survey, child, inside, here)


def _proposals_at(
    bench: Workbench, survey: Survey, folder: Path, roots: list[Path], above: list[_Proposal]
) -> list[_Proposal]:
    above = [it for it in above if all(bench.bundles[root][0] in it.targets for root in roots)]
    firsts = [bench.bundles[root][0] for root in roots]
    conventions = list(with_maps_joined(survey.conventions(firsts, (it.convention for it in above))))
    if not conventions:
        return []
    files = [folder / name for name in SETTINGS_FILE_NAMES]
    file = next((it for it in files if it.exists()), files[0])
    others = [it for it in (*bench.bundles, *bench.outsiders) if it not in roots and it.is_relative_to(folder)]
    is_wider = bool(others) or any(file.resolve() in read for read in bench.outsiders.values())
    only = list(dict.fromkeys(escape(it.name) for it in firsts)) if is_wider else []
    targets = [bundle for root in roots for bundle in bench.bundles[root]]
    inheriting = [it for it in bench.targets if it.root.is_relative_to(folder)]
    taken = {name for bundle in inheriting for name in bundle.settings.entries("standards")} | {it.name for it in above}
    proposals = []
    for convention in conventions:
        words = [convention.field.name, *(names[0] for names in convention.reach.values())]
        words = ["has", *words] if "required" in convention.rules else words
        words = [firsts[0].name, *words] if others and len(roots) == 1 else words
        stem = re.sub(r"[\W_]+", "-", " ".join(words)).lower()
        name = next(it for number in count(1) if (it := f"{stem}-{number}" if number > 1 else stem) not in taken)
        taken.add(name)
        proposals.append(_Proposal(name, file, convention, targets, only))
    return proposals


def _judge(trial: Trial, proposals: list[_Proposal]) -> dict[_Proposal, str]:
    reaching, refused = _reaching(trial, proposals), dict[_Proposal, str]()
    differences = list(trial.differences())
    for difference in differences:
        if not _fillers(difference, reaching):
            same_resource = (it for it in differences if it.path[:3] == difference.path[:3])
            suspects = [proposal for it in same_resource for proposal in _fillers(it, reaching)]
            refused |= blamed(suspects or reaching.values(), trial.would_change(difference.path))
    for found in trial.new_findings():
        own = reaching.get(found.id.removeprefix("standard/"))
        if own and found.severity == WARNING:
            continue  # A stray that was announced.
        nearby = (it for it in differences if any(at.startswith(format_path(it.path[:3])) for at in found.paths))
        suspects = [own] if own else [proposal for it in nearby for proposal in _fillers(it, reaching)]
        refused |= blamed(suspects or _named_in(found.locations, trial, reaching), trial.would_find(found))
    return refused


def _named_in(lines: Sequence[Location], trial: Trial, reaching: dict[str, _Proposal]) -> list[_Proposal]:
    """The proposals whose standard or waiver holds one of these lines. Failing that, all of them."""
    settings = trial.after.settings
    entries = [*settings.entries("standards").items(), *((it.text("standard"), it) for it in settings.items("waivers"))]
    names = {name for name, entry in entries if any(node.location in lines for _, node in entry.walk())}
    return [reaching[name] for name in names & reaching.keys()] or list(reaching.values())


def _reaching(trial: Trial, proposals: list[_Proposal]) -> dict[str, _Proposal]:
    return {it.name: it for it in proposals if trial.before.root.is_relative_to(it.file.parent)}


def _fillers(difference: Counterparts, reaching: dict[str, _Proposal]) -> list[_Proposal]:
    """None unless the difference is only that tags or alerts were filled in."""
    _, before, after = difference
    if after is None or not (before is None or is_empty(before) or is_built_in(before)):
        return []
    layers = {node.set_by for _, node in after.walk() if type(node.value) not in (dict, list)}
    fillers = [reaching[it.name] for it in layers if it.kind == "standard" and it.name in reaching]
    is_harmless = all(it.convention.field.kind in ("tag", "alert") for it in fillers)
    return fillers if is_harmless and len(fillers) == len(layers) else []


def _suggestion(proposal: _Proposal, fills: list[Fill]) -> Suggestion:
    convention = proposal.convention
    alike: dict[object, list[Sighting]] = {}
    for stray in convention.strays:
        alike.setdefault((stray.bundle.root, stray.name, stray.written), []).append(stray)
    strays = []
    for first, *rest in alike.values():
        effect = "warned about" if "required" in convention.rules else "filled in"
        effect = "kept" if first.node else "waived" if proposal.spares(first) else effect
        names = [it.bundle.target for it in (first, *rest)]
        targets = names if len(names) < len(first.bundle.targets) else []
        value = before_interpolation(first.node) if first.node else None
        value = MASK if shows_secret(first.node, str(first.path[-1]).replace(".", "_")) else value
        strays.append(Stray(first.name, first.location, value, targets, effect, first.misspelt_key))
    noun = convention.field.noun or convention.field.scope.removesuffix("s").replace("_", " ")
    support = (convention.holders, convention.population, noun)
    return Suggestion(proposal.name, proposal.file, proposal.standard, *support, strays, fills)


def _on_short_lines(entry: JsonObject) -> JsonObject:
    def is_short(value: object) -> bool:
        return type(value) is list and len(str(value)) < 90 and all(type(item) is str for item in value)

    return {key: ShortList(value) if is_short(value) else value for key, value in entry.items()}
