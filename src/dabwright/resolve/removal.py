"""`remove` in dabwright.yml: what a target drops of what it inherits, before its own overrides."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from dabwright.model.bundle import Bundle
from dabwright.model.checks import UNMATCHED_NAME
from dabwright.model.diagnostics import Note, did_you_mean, failure
from dabwright.model.dynamic_values import DYNAMIC_VALUE, names_in
from dabwright.model.key_paths import ItemKey, format_path, parse_path
from dabwright.model.list_keys import item_key, merging_lists
from dabwright.model.origins import Layer
from dabwright.model.path_patterns import children_at, is_pattern, named_steps, select, typed_path
from dabwright.model.references import has_reference, resource_fields_in
from dabwright.model.schema import type_named
from dabwright.model.tree import KeyPath, Node, Resource
from dabwright.sources.interpolation import Interpolator
from dabwright.standards.reach import check_names, is_named

REMOVABLE_SETTINGS = ("permissions", "run_as", "presets", "artifacts", "sync")
_NAMED_BY_TASKS = {"job_cluster_key": "job_clusters", "environment_key": "environments"}


class _Gone(NamedTuple):
    node: Node
    entry: Node  # The line of `remove`.

    @property
    def note(self) -> Note:
        return Note("removed", self.entry.location)


class Removal:
    def __init__(self) -> None:
        self.gone: dict[KeyPath, list[_Gone]] = {}  # By path, with items named by key. Items of one key merge later.

    def apply(self, bundle: Bundle) -> None:
        """A slip is reported whichever target is being resolved."""
        chosen = []
        for name, entries in bundle.settings.entries("remove").items():
            pattern = Node(name, entries.key_mark)
            check_names(bundle, [pattern], bundle.targets, "target")
            for entry in entries.items():
                with bundle.recording_errors():
                    path = _path_of(entry)
                    chosen += [(entry, path)] if is_named(bundle.target, [pattern]) else []
        # All are found before any is taken out, so that entries may overlap and positions do not shift.
        found = [
            (named_steps(bundle.config, at), bundle.config.get(*at[:-1]), at[-1], _Gone(node, entry))
            for entry, path in chosen
            for at, node in _places(bundle, entry, path)
        ]
        for named, holder, step, gone in found:
            assert holder is not None
            layer = Layer("target", bundle.target)
            if type(step) is str:
                holder.remove(step, layer, gone.entry.mark)
            else:
                name = item_key(gone.node) or gone.node.text() or str(step)
                holder.remove_item(gone.node, name, layer, gone.entry.mark)
                named = (*named[:-1], ItemKey(name))
            self.gone.setdefault(named, []).append(gone)

    def settle(self, bundle: Bundle) -> None:
        """Once the target's overrides are in, since they may bring something back or refer to it."""
        lost = {path: gone for path, gone in self.gone.items() if not select(bundle.config, path)}
        for resource in bundle.resources() if lost else ():
            if resource.type == "jobs":
                _reconnect_tasks(bundle, resource, lost)
            for path, node in resource.node.walk(resource.path):
                for named in _named_in(resource, path, node):
                    if start := next((named[:end] for end in range(1, len(named) + 1) if named[:end] in lost), None):
                        _report_reference(bundle, node, path, start, lost[start][0])


def _path_of(entry: Node) -> KeyPath:
    steps = parse_path(entry.value)
    if not steps or steps[0] not in ("resources", *REMOVABLE_SETTINGS):
        steps = ("resources", *steps)
    if steps[0] != "resources":
        return typed_path(entry, steps, type_named("Root"), "bundles")[0]
    types = type_named("Resources").fields
    if len(steps) < 3 or steps[1] not in types:
        hint = did_you_mean(str(steps[1]), types) if len(steps) > 2 else ""
        summary = f'"{entry.value}" names no resource'
        raise failure("settings", summary, entry, hint=hint or "write the type and the key, as in jobs.export.")
    inside, _ = typed_path(entry, steps[3:], types[str(steps[1])].item, str(steps[1]))
    keyed = merging_lists(str(steps[1])).get(str(inside[0])) if inside[1:] else None
    if keyed and keyed.sorted and type(inside[1]) is int:
        summary = f"{inside[0]} are sorted later, so a position could remove another than the one meant"
        raise failure("settings", summary, entry, hint=f"name it by its {keyed.key}, as in {inside[0]}[KEY].")
    return (*steps[:2], str(steps[2]), *inside)


def _places(bundle: Bundle, entry: Node, path: KeyPath) -> list[tuple[KeyPath, Node]]:
    found: list[tuple[KeyPath, Node]] = [((), bundle.config)]
    for depth, step in enumerate(path):
        for _, node in found:
            if has_reference(node.value):
                summary = f"{entry.value} leads into {node.value}, whose parts cannot be removed"
                bundle.error("remove", summary, entry, node, hint="give the variable another value in this target.")
                return []
        holders, found = found, [((*at, key), it) for at, node in found for key, it in children_at(node, step)]
        if not found:
            children = (child for _, node in holders for child in node.children())
            known = [key if type(key) is str else item_key(it) or it.text() for key, it in children]
            summary = f"target {bundle.target} inherits no {format_path(path[: depth + 1]).removeprefix('resources.')}"
            hint = did_you_mean(str(step), known) or "only what YAML defines outside the target can be removed."
            if any(map(is_pattern, path)):
                bundle.report(UNMATCHED_NAME, summary, entry, hint=hint)
            else:
                bundle.error("remove", summary, entry, hint=hint)
            break
    return found


def _reconnect_tasks(bundle: Bundle, job: Resource, lost: dict[KeyPath, list[_Gone]]) -> None:
    """What waited for a removed task waits for what that one waited for."""
    tasks, references = (*job.path, "tasks"), Interpolator(bundle)
    for index, task in enumerate(job.node.items("tasks")):
        edges = task.items("depends_on")
        if not any((*tasks, it.text("task_key")) in lost for it in edges):
            continue
        path, kept, seen = (*tasks, index, "depends_on"), list[Node](), set[tuple[str, str]]()
        pending = [(task, edge) for edge in reversed(edges)]
        while pending:
            waiting, edge = pending.pop()
            name = edge.text("task_key")
            if (name, edge.text("outcome")) in seen:
                continue
            seen.add((name, edge.text("outcome")))
            if not (removed := lost.get((*tasks, name))):
                kept.append(edge)
            elif edge.set_by.kind == "target":
                _report_reference(bundle, edge.value["task_key"], path, (*tasks, ItemKey(name)), removed[0])
            elif gate := _gate(waiting, edge, removed):
                summary = f'removing the task "{name}" would change when "{task.text("task_key")}" runs'
                hint = "remove that task too, or remove its depends_on and give it new ones in the target."
                bundle.error("remove", summary, removed[0].entry, path=path, hint=hint, notes=[gate])
            else:
                for gone in removed:
                    if own := gone.node.get("depends_on"):
                        references.resolve(own, type_named("jobs.Task").fields["depends_on"], path)
                    pending += ((gone.node, it) for it in reversed(gone.node.items("depends_on")))
        listed, layer = task.value["depends_on"], Layer("target", bundle.target)
        for edge in edges:
            if removed := lost.get((*tasks, edge.text("task_key"))):
                mark = removed[0].entry.mark
                listed.remove_item(edge, edge.text("task_key"), layer, mark)
        listed.arrange([it if it in edges else Node.of(it.plain(), layer, mark) for it in kept])
        if not kept:
            task.remove("depends_on", layer, mark)


def _gate(waiting: Node, edge: Node, removed: list[_Gone]) -> Note | None:
    for task in (waiting, *(it.node for it in removed)):
        if task.text("run_if") not in ("", "ALL_SUCCESS"):
            return Note("run_if is set", task.value["run_if"].location)
    edges = (edge, *(it for gone in removed for it in gone.node.items("depends_on")))
    return next((Note("outcome is set", it.value["outcome"].location) for it in edges if it.text("outcome")), None)


def _named_in(resource: Resource, path: KeyPath, node: Node) -> Iterator[KeyPath]:
    """The paths of what a value refers to."""
    text = node.text()
    if "{" in text:
        yield from (("resources", it.type, it.key, *it.field) for it in resource_fields_in(text))
        for names in map(names_in, re.finditer(DYNAMIC_VALUE, text)):
            if names[:1] == ("tasks",):
                yield (*resource.path, "tasks", names[1])
            elif names[:2] == ("job", "parameters"):
                yield (*resource.path, "parameters", ".".join(names[2:]))
    elif text and path[3:4] == ("tasks",) and (listed := _NAMED_BY_TASKS.get(str(path[-1]))):
        yield (*resource.path, listed, text)


def _report_reference(bundle: Bundle, node: Node, path: KeyPath, lost: KeyPath, gone: _Gone) -> None:
    is_item = len(lost) == 5 and lost[3] in ("tasks", "parameters", *_NAMED_BY_TASKS.values())
    name = format_path((*lost[:-1], ItemKey(lost[-1])) if is_item else lost).removeprefix("resources.")
    summary = f"this refers to {name}, which target {bundle.target} removes"
    hint = "remove what refers to it too, or override this value in the target."
    bundle.error("remove", summary, node, path=named_steps(bundle.config, path), hint=hint, notes=[gone.note])
