"""Carrying a change that was made to plain data back into the tree, so that untouched values keep their origin."""

from __future__ import annotations

from typing import Any

from dabwright.model.list_keys import KEY_FIELDS
from dabwright.model.origins import Layer, Mark
from dabwright.model.tree import Node


def patch(node: Node, before: Any, after: Any, layer: Layer, mark: Mark | None) -> None:
    """Apply the difference between `before` and `after`. What the node has beyond `before` stays."""
    if before == after and type(before) is type(after):
        return
    if type(before) is type(after) is type(node.value) is dict:
        for key in before.keys() - after.keys():
            node.remove(key, layer, mark)
        for key, value in after.items():
            if key in node.value and (key in before or type(value) is dict):
                patch(node.value[key], before.get(key, {}), value, layer, mark)
            elif key not in before or before[key] != value:
                node.put(key, value, layer, mark)
    elif type(before) is type(after) is type(node.value) is list and len(before) == len(node.value):
        node.arrange(_patched_items(node.value, before, after, layer, mark))
    else:
        node.assign(after, layer, mark)


def _patched_items(
    nodes: list[Node], before: list[Any], after: list[Any], layer: Layer, mark: Mark | None
) -> list[Node]:
    unused: dict[str, list[int]] = {}
    for index, item in enumerate(before):
        unused.setdefault(_identity(item, index, len(before) == len(after)), []).append(index)
    items = []
    for index, item in enumerate(after):
        if matches := unused.get(_identity(item, index, len(before) == len(after))):
            patch(nodes[matches[0]], before[matches[0]], item, layer, mark)
            items.append(nodes[matches.pop(0)])
        else:
            items.append(Node.of(item, layer, mark))
    return items


def _identity(item: Any, index: int, same_length: bool) -> str:
    """What makes an item the same one after the change: its key, or else its place or its whole value."""
    if type(item) is not dict:
        return repr(item)
    for key in KEY_FIELDS:
        if key in item:
            return f"{key}={item[key]}"
    return f"#{index}" if same_length else repr(item)
