"""Splitting one resource's versions into what they share and what each target adds.

A value that differs becomes `${bundle.target}` or a variable. A key or keyed item that only some have becomes a
target's override. An override can only add, and cannot reach into an item of an ordinary list: there, the whole item
becomes a variable.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from types import MappingProxyType
from typing import Any, NamedTuple

from dabwright.migrate.variables import Variables
from dabwright.model.list_keys import merging_lists
from dabwright.model.tree import KeyPath

_Versions = Mapping[str, Any]  # By target.
_NOTHING = object()
_MERGING = {**merging_lists("jobs"), **merging_lists("pipelines")}


class Split(NamedTuple):
    shared: Any
    overrides: _Versions = MappingProxyType({})


class Factoring:
    def __init__(self, key: str, variables: Variables) -> None:
        self._key = key
        self._variables = variables

    def split(self, versions: _Versions, path: KeyPath = (), *, can_override: bool = True) -> Split:
        first = next(iter(versions.values()))
        if all(value == first for value in versions.values()):
            return Split(first)
        kinds = {type(value) for value in versions.values()}
        if kinds == {dict} and (can_override or all(value.keys() == first.keys() for value in versions.values())):
            return self._split_map(versions, path, can_override)
        if kinds == {list}:
            return self._split_list(versions, path, can_override)
        return Split((kinds == {str} and self._with_target_name(versions)) or self._variable(versions, path))

    def _split_map(self, versions: _Versions, path: KeyPath, can_override: bool) -> Split:
        shared = {}
        overrides: dict[str, dict[str, Any]] = {}
        for key in dict.fromkeys(key for value in versions.values() for key in value):
            having = {target: value[key] for target, value in versions.items() if key in value}
            is_in_all = len(having) == len(versions)
            part = self.split(having, (*path, key), can_override=can_override) if is_in_all else Split(_NOTHING, having)
            if part.shared is not _NOTHING:
                shared[key] = part.shared
            for target, override in part.overrides.items():
                overrides.setdefault(target, {})[key] = override
        return Split(shared or _NOTHING, overrides if shared else versions)

    def _split_list(self, versions: _Versions, path: KeyPath, can_override: bool) -> Split:
        if len(path) == 1 and path[0] in _MERGING and (split := self._split_keyed(versions, str(path[0]))):
            return split
        if len({len(items) for items in versions.values()}) == 1:
            rows = [dict(zip(versions, row, strict=True)) for row in zip(*versions.values(), strict=True)]
            roles = _roles(next(iter(versions.values())))
            parts = (self.split(row, (*path, role), can_override=False) for row, role in zip(rows, roles, strict=True))
            return Split([part.shared for part in parts])
        if not can_override:
            return Split(self._variable(versions, path))
        first = next(iter(versions.values()))
        # Lists are joined, and only the order of permissions does not matter.
        shared = [it for it in first if path == ("permissions",) and all(it in items for items in versions.values())]
        own = {target: [item for item in items if item not in shared] for target, items in versions.items()}
        return (
            Split(shared, {target: items for target, items in own.items() if items}) if shared else Split(_NOTHING, own)
        )

    def _split_keyed(self, versions: _Versions, field: str) -> Split | None:
        if any(type(item) is not dict for items in versions.values() for item in items):
            return None
        key_field, default = _MERGING[field].key, _MERGING[field].default
        by_key = {target: {item.get(key_field, default): item for item in items} for target, items in versions.items()}
        split = self._split_map(by_key, (field,), can_override=True)
        if split.shared is _NOTHING:  # Items that differ in little but their keys are still shared, by position.
            is_alike = len({repr([sorted(item) for item in items]) for items in versions.values()}) == 1
            return None if is_alike else Split(_NOTHING, versions)
        overrides = {
            target: [{key_field: key, **item} for key, item in items.items()]
            for target, items in split.overrides.items()
        }
        return Split(list(split.shared.values()), overrides)

    def _with_target_name(self, versions: _Versions) -> str:
        """One text for all, if they differ only by their target's name. Otherwise ""."""
        for spell in (str, str.upper, str.title):
            patterns = {target: rf"(?<![^\W_]){re.escape(spell(target))}(?![^\W_])" for target in versions}
            parts = {tuple(re.split(patterns[target], text)) for target, text in versions.items()}
            if len(parts) == 1:
                return self._variables.target_name(spell).join(parts.pop())
        return ""

    def _variable(self, versions: _Versions, path: KeyPath) -> str:
        name = "owner" if "owner" in path else next(str(step) for step in reversed(path) if step != 0)
        longer = f"{self._key}_{name}".replace("-", "_")
        return self._variables.holding(versions, longer if name == "name" else name, longer)


def _roles(items: list[Any]) -> Iterator[str | int]:
    """The step for each item of a list, which only serves to name variables: `catalog` after `--catalog`."""
    for before, item in pairwise([None, *items]):
        if type(item) is dict and item.get("level") == "IS_OWNER":
            yield "owner"
        elif flag := re.fullmatch(r"--([\w-]+)=.*", str(item)) or re.fullmatch(r"--([\w-]+)", str(before)):
            yield flag[1].replace("-", "_")
        else:
            yield 0
