"""Which variable a value came from. A complex variable that holds a cluster is a size preset."""

from __future__ import annotations

from collections.abc import Iterator

from dabwright.model.references import variable_in
from dabwright.model.rule import holds
from dabwright.model.tree import KeyPath, Node, Resource
from dabwright.policies.places import is_built_in

SIZE_FIELDS = ("node_type_id", "driver_node_type_id", "instance_pool_id", "num_workers", "autoscale")


def source_variables(resource: Resource, path: KeyPath) -> Iterator[tuple[str, Node]]:
    """Each variable that gave the value at a path or a block around it, with its part of the value. Nearest first."""
    inside = path[len(resource.path) :]
    for depth in range(len(inside), -1, -1):
        node, names = resource.node.get(*inside[:depth]), []
        while node is not None and node.via and node.via[0].whole:
            text, node, _ = node.via[0]
            if text.startswith("${var.") and (part := node.get(*inside[depth:])):
                names.append((variable_in(text), part))
        yield from reversed(names)


def departures(node: Node, preset: Node) -> list[KeyPath]:
    """Where a value has been changed since it was copied. Additions are free, unless they resize a cluster."""
    if type(node.value) is not dict or type(preset.value) is not dict:
        return [] if node.value == preset.value or _only_rewritten(node, preset) else [()]
    changed: list[KeyPath] = []
    for key, child in node.value.items():
        if (original := preset.value.get(key)) is None:
            if key in SIZE_FIELDS and not is_built_in(child):
                changed.append((key,))
        elif child.value != original.value:
            changed += [(key, *path) for path in departures(child, original)]
    removed = (node.removed or {}).items()
    return changed + [(key,) for key, gone in removed if key in preset.value and gone.set_by.kind != "default"]


def _only_rewritten(node: Node, preset: Node) -> bool:
    """Converted to the field's type, or made a workspace path."""
    if type(node.value) is list and type(preset.value) is list:
        same_length = len(node.value) == len(preset.value)
        return same_length and not any(map(departures, node.value, preset.value))
    if node.set_by.kind in ("path", "standard"):
        node = node.history()[0]
    return holds(node.plain(), preset.plain()) or preset.value in (None, "")
