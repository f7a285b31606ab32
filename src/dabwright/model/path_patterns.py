"""Where a written path leads: `*` for every item or key, `*` inside a key, and `[KEY]` for an item of a list."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache

from dabwright.model.diagnostics import did_you_mean, failure
from dabwright.model.key_paths import ItemKey, format_path
from dabwright.model.list_keys import NAMING_FIELDS, item_key
from dabwright.model.schema import Type
from dabwright.model.tree import KeyPath, Node, PathStep


def is_pattern(step: PathStep) -> bool:
    return isinstance(step, str) and "*" in step


@cache
def key_test(pattern: str) -> Callable[[str], object]:
    """Letter case does not count in a pattern, or `db_password` would slip past `*_PASSWORD`."""
    first, *middle, last = map(re.escape, pattern.split("*"))
    # Taking the first place of each part for good keeps many stars from taking exponential time.
    return re.compile(first + "".join(f"(?>.*?{it})" for it in middle) + f".*{last}", re.I | re.S).fullmatch


def children_at(node: Node, step: PathStep) -> list[tuple[PathStep, Node]]:
    """The children that one step names, each with its key or position."""
    if step == "*":
        return list(node.children())
    if not isinstance(step, str) or (type(node.value) is not list and "*" not in step):
        return [(step, child)] if (child := node.get(step)) is not None else []
    test = key_test(step) if "*" in step else step.__eq__
    if type(node.value) is list:
        return [(index, item) for index, item in enumerate(node.value) if test(item_key(item) or item.text())]
    return [(key, child) for key, child in node.entries().items() if test(key)]


def select(node: Node, pattern: KeyPath, path: KeyPath = ()) -> list[tuple[KeyPath, Node]]:
    found = [(path, node)]
    for step in pattern:
        found = [((*at, key), child) for at, each in found for key, child in children_at(each, step)]
    return found


def named_steps(top: Node, path: KeyPath) -> KeyPath:
    """A path with keys in place of positions, which still holds when a list is sorted or gains an item."""
    steps: list[PathStep] = []
    node = top
    for step in path:
        holder, node = node, node.get(step) or Node(None)
        key = item_key(node) if type(step) is int else ""
        # A list such as `health.rules` may have two items of one name.
        is_first = key and next(it for it in holder.items() if item_key(it) == key) is node
        steps.append(ItemKey(key) if is_first else step)
    return tuple(steps)


def typed_path(written: Node, path: KeyPath, top: Type, owner: str) -> tuple[KeyPath, Type]:
    """The steps as the schema reads them, and the type that they lead to. `owner` is a plural, such as "jobs"."""
    steps, expected = list(path), top
    for depth, step in enumerate(steps):
        if expected.kind == "map" and expected.item.kind == "str":  # The rest is one key, dots and all.
            return (*steps[:depth], ".".join(map(str, steps[depth:]))), expected.item
        if expected.kind != "list":
            steps[depth] = step = str(step)
        elif type(step) is str and step.isdecimal():
            steps[depth] = step = int(step)
        if (found := _type_at(expected, step)) is None:
            summary = f"{owner} have no field {format_path(steps[: depth + 1])}"
            raise failure("settings", summary, written, hint=_hint(steps, depth, expected))
        expected = found
    return tuple(steps), expected


def _type_at(parent: Type, step: PathStep) -> Type | None:
    if parent.kind == "list" and step != "*" and type(step) is not int:
        return parent.item if type(step) is ItemKey and _has_keys(parent) else None
    if parent.kind == "struct" and is_pattern(step):
        types = [it for key, it in parent.fields.items() if key_test(str(step))(key)]
        return types[0] if len({it.name for it in types}) == 1 else None
    return parent.at(step)


def _has_keys(listed: Type) -> bool:
    return listed.item.kind == "str" or not listed.item.fields.keys().isdisjoint(NAMING_FIELDS)


def _hint(steps: list[PathStep], depth: int, parent: Type) -> str:
    above, step, rest = format_path(steps[:depth]), steps[depth], steps[depth + 1 :]
    if parent.kind == "list":
        if step not in parent.item.fields and _has_keys(parent):
            return f"{above} is a list: write {format_path([*steps[:depth], ItemKey(step), *rest])}."
        every = [*steps[:depth], "*", *([step] if step in parent.item.fields else []), *rest]
        return f"{above} is a list: write {format_path(every)}."
    if parent.kind != "struct":
        return f"{above} is a single value."
    if is_pattern(step):
        return "a pattern must match fields of one type."
    if parent.name == "compute.ClusterSpec" and (depth, step) == (0, "new_cluster"):
        return f"the path starts inside the cluster: write {format_path(rest)}."
    return did_you_mean(str(step), parent.fields) or "`dabwright schema` lists every field."
