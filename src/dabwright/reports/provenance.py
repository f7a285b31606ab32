"""Reading a value's history: each layer that set it, and the variables that it came through."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dabwright.model.bundle import Bundle
from dabwright.model.list_keys import item_key
from dabwright.model.origins import Layer, Location
from dabwright.model.references import variable_in
from dabwright.model.tree import KeyPath, Node, PathStep
from dabwright.policies.effective import effective_clusters

WRITTEN_KINDS = ("file", "include")  # The layers that need no name: the location says it all.
_DEEPEST = 8  # References within references that are followed.


class Origin(NamedTuple):
    """The line to edit to change a value."""

    layer: Layer
    location: Location | None
    variable: str = ""

    @property
    def label(self) -> str:
        parts = [f"var.{self.variable}"] if self.variable else []
        return ", ".join(parts if self.layer.kind in WRITTEN_KINDS else [*parts, str(self.layer)])


class Setting(NamedTuple):
    """One layer's say in a value."""

    node: Node
    layer: Layer
    written: object  # As that layer gave it, with any `${...}`. None if it removed the value.
    sources: Sequence[Derivation] = ()
    alias: Location | None = None  # Where a YAML alias brought it in.


class Derivation(NamedTuple):
    reference: str
    settings: Sequence[Setting]


def effective_config(bundle: Bundle) -> Node:
    """The tree with what policies fill in. Only the nodes above a filled cluster are copied."""
    filled = [(it.cluster.path, it.node) for it in effective_clusters(bundle) if it.node is not it.cluster.node]
    return _grafted(bundle.config, filled)


def _grafted(node: Node, grafts: list[tuple[KeyPath, Node]]) -> Node:
    below: dict[PathStep, list[tuple[KeyPath, Node]]] = {}
    for path, graft in grafts:
        if not path:
            return node.holding(graft.value)
        below.setdefault(path[0], []).append((path[1:], graft))
    children = node.value.copy()
    for step, inner in below.items():
        children[step] = _grafted(children[step], inner)
    return node.holding(children)


def origin_of(node: Node, holder: Node | None = None, inside: KeyPath = ()) -> Origin:
    """`holder` is the nearest node above that a complex variable filled, and `inside` the path from it."""
    if node.via and node.via[0].whole and not (node.layer and node.layer.kind in ("standard", "mutator", "policy")):
        definition = node.definition
        if variable := variable_in(node.via[0].text):
            return Origin(definition.set_by, definition.location or node.location, variable)
    if holder is not None and _is_copy(node, holder.via[0].target.get(*inside)):
        return Origin(node.set_by, node.location, variable_in(holder.via[0].text))
    return Origin(node.set_by, node.location)


def is_filled_by_variable(node: Node) -> bool:
    return bool(node.via) and node.via[0].whole and type(node.value) in (dict, list)


def settings_of(top: Node, path: KeyPath, depth: int = 0) -> list[Setting]:
    """Every layer that set the value at a path, oldest first. Some did so by setting a map or list above it."""
    above = [node for length in range(len(path)) if (node := top.get(*path[:length]))]
    node = top.get(*path) or (above[-1].removed or {}).get(str(path[-1]))
    versions = node.history() if node and len(above) == len(path) else []
    earlier: list[Setting] = []
    for length, holder in enumerate(above):
        rest = path[length:]
        for old in holder.history()[:-1]:
            if (replaced := _follow(old, holder, rest)) and not any(_is_copy(replaced, it) for it in versions):
                earlier.append(_setting(replaced, depth))
        if is_filled_by_variable(holder) and versions and depth < _DEEPEST:
            copied = source.history() if (source := holder.via[0].target.get(*rest)) else []
            own = [version for version in versions if not any(_is_copy(version, it) for it in copied)]
            if len(own) < len(versions):
                inner = settings_of(holder.via[0].target, rest, depth + 1)
                used = Setting(holder, holder.set_by, holder.template, [Derivation(holder.via[0].text, inner)])
                return [*earlier, used, *(_setting(version, depth) for version in own)]
    settings = [_setting(version, depth) for version in versions]
    if settings and (alias := next(filter(None, map(_alias_location, [*above, versions[0]])), None)):
        settings[0] = settings[0]._replace(alias=alias)
    return [*earlier, *settings]


def references_behind(node: Node) -> Iterator[str]:
    """Every `${...}` that went into a value, directly or through others."""
    pending, seen = [node], {node}
    while pending:
        current = pending.pop()
        # A name that got a prefix still holds what its earlier self referred to.
        kept = current.replaced and type(current.value) is str and current.replaced.text() in current.value
        for earlier in [*(reference.target for reference in current.via), *([current.replaced] if kept else [])]:
            if earlier and earlier not in seen:
                seen.add(earlier)
                pending.append(earlier)
        yield from (reference.text for reference in current.via)


def _setting(node: Node, depth: int) -> Setting:
    references = {it.text: it.target for it in reversed(node.via)} if depth < _DEEPEST else {}
    sources = [Derivation(text, settings_of(target, (), depth + 1)) for text, target in reversed(references.items())]
    # A preset's own line is the setting's. Only one with a story of its own is worth a second look.
    told = [s for s in sources if len(s.settings) > 1 or s.settings[0].sources or s.reference.startswith("$")]
    return Setting(node, node.set_by, node.template or node.plain(), told)


def _is_copy(node: Node, other: Node | None) -> bool:
    return other is not None and node.mark is other.mark and node.layer == other.layer


def _follow(old: Node, current: Node, path: Sequence[PathStep]) -> Node | None:
    """The place in an earlier version of a node that a path means in the current one."""
    found: Node | None = old
    for step in path:
        current = current.get(step) or Node(None)
        if found is not None and type(step) is int and (key := item_key(current)):
            found = next((item for item in found.items() if item_key(item) == key), None)
        elif found is not None:
            found = found.get(step)
    return found


def _alias_location(node: Node) -> Location | None:
    mark, key = node.mark, node.key_mark
    is_alias = mark and key and (mark.line, mark.column) in mark.name.anchors and key.line > mark.line
    return node.key_location if is_alias else None
