"""Comparing a resource field by field: as last deployed (old), as configured (new) and as it is (remote)."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import translate
from functools import cache
from typing import Any, Literal, NamedTuple

from dabwright.deploy.state.format import EMBEDDED_LIST
from dabwright.model.plain_data import JsonObject
from dabwright.model.resource_types.row import FieldRule
from dabwright.model.schema import Type, type_named

Action = Literal["skip", "resize", "update", "update_id", "create", "recreate", "delete"]
WEAKEST_FIRST: tuple[Action, ...] = ("skip", "resize", "update", "update_id", "create", "recreate", "delete")

UNWATCHED = "changed_locally"  # The reason for an update to a field in which drift is not looked for.
UNREAD = "immutable_unread"  # The reason for a recreate over a field that a read leaves out.

_ANY = type_named("any")


class KeyedItem(NamedTuple):
    """A step into a list whose items are matched by a field."""

    field: str
    value: str


FieldPath = tuple[str | int | KeyedItem, ...]
# Whether a cluster policy, given by its id, supplies an attribute such as "custom_tags.team".
PolicyFills = Callable[[str, str], bool]


class FieldChange(NamedTuple):
    path: FieldPath
    old: Any
    new: Any
    remote: Any
    action: Action
    reason: str = ""

    @property
    def is_drift(self) -> bool:
        """The configuration is as it was, and someone changed the resource."""
        return bool(self.action != "skip" and self.old == self.new)

    def skipped(self, reason: str) -> FieldChange:
        return self._replace(action="skip", reason=reason)


class _Meaning(NamedTuple):
    """What the rules say about one field."""

    recreate: bool
    rename: bool
    ignore_remote: bool
    ignore_local: bool
    trailing_slash: bool
    defaults: tuple[str, ...]  # The values that the server may fill in. "" is any.
    item_keys: tuple[str, ...]


class _Place(NamedTuple):
    path: FieldPath
    pattern: str  # The path with dots, and * for each list item.
    type: Type
    # Inside a cluster: its policy's id, and where its own fields start in `pattern`.
    policy: tuple[str, int] | None = None

    def field(self, name: str) -> _Place:
        pattern = f"{self.pattern}.{name}" if self.pattern else name
        return _Place((*self.path, name), pattern, self.type.at(name) or _ANY, self.policy)

    def item(self, step: int | KeyedItem) -> _Place:
        return _Place((*self.path, step), f"{self.pattern}.*", self.type.item, self.policy)

    def known(self, fields: Iterable[str]) -> Iterable[str]:
        """A field that the server has and the schema lacks cannot be configured, so it is no drift."""
        return (name for name in fields if name in self.type.fields) if self.type.kind == "struct" else fields


class Differ:
    """The differences of one type of resource."""

    def __init__(
        self, shape: Type, rules: Sequence[FieldRule], id_fields: Sequence[str], policy_fills: PolicyFills
    ) -> None:
        self._root = _Place((), "", shape)
        self._rules = rules
        self._id_fields = id_fields
        self._policy_fills = policy_fills
        self._meanings: dict[str, _Meaning] = {}

    def changes(self, old: JsonObject, new: JsonObject, remote: JsonObject) -> list[FieldChange]:
        found: list[FieldChange] = []
        self._compare_fields(self._root, old, new, remote, found)
        return found

    def without_defaults(self, remote: JsonObject) -> JsonObject:
        """A read, less what nobody chose: fields that cannot be set, are empty, or have the server's one default."""
        chosen: JsonObject = self._chosen(self._root, remote)
        return chosen

    def _chosen(self, place: _Place, value: Any) -> Any:
        if type(value) is list:
            return [self._chosen(place.item(index), item) for index, item in enumerate(value)]
        if type(value) is not dict or place.type.kind != "struct":
            return value
        kept = {}
        for name in place.known(value):
            meaning, inner = self._meaning(place.field(name).pattern), self._chosen(place.field(name), value[name])
            is_said = bool(inner) or inner == "" or name in ("num_workers", "min_workers")
            if is_said and not (meaning.ignore_remote or (inner and str(inner) in meaning.defaults)):
                kept[name] = inner
        return kept

    def _compare(self, place: _Place, old: Any, new: Any, remote: Any, found: list[FieldChange]) -> None:
        kind = type(new)
        if new and kind in (dict, list) and kind in (type(old), type(remote)):
            old_items, remote_items = (it if type(it) is kind else kind() for it in (old, remote))
            if kind is dict:
                return self._compare_fields(place, old_items, new, remote_items, found)
            if items := self._matched_items(place, old_items, new, remote_items):
                for step, (was, wanted, actual) in items.items():
                    if not was == wanted == actual:
                        self._compare(place.item(step), was, wanted, actual, found)
                return None
        return found.append(FieldChange(place.path, old, new, remote, *self._classify(place, old, new, remote)))

    def _compare_fields(
        self, place: _Place, old: JsonObject, new: JsonObject, remote: JsonObject, found: list[FieldChange]
    ) -> None:
        if "policy_id" in remote and "policy_id" in new:
            place = place._replace(policy=(remote["policy_id"], len(place.pattern) + bool(place.pattern)))
        for name in dict.fromkeys((*new, *old, *place.known(remote))):
            was, wanted, actual = old.get(name), new.get(name), remote.get(name)
            if not was == wanted == actual:
                self._compare(place.field(name), was, wanted, actual, found)

    def _matched_items(self, place: _Place, *lists: list[Any]) -> dict[int | KeyedItem, list[Any]]:
        """The old, new and remote form of each item. Empty if the lists cannot be lined up."""
        matched: dict[int | KeyedItem, list[Any]] = {}
        if keys := self._meaning(place.pattern).item_keys:
            steps: dict[str, KeyedItem] = {}
            for side, items in enumerate(lists):
                for item in items:
                    field = next((key for key in keys if key in item), keys[0])
                    value = str(item.get(field, ""))
                    # The workspace ignores case in the names of principals.
                    step = steps.setdefault(
                        value.lower() if place.pattern == EMBEDDED_LIST else value, KeyedItem(field, value)
                    )
                    sides = matched.setdefault(step, [None, None, None])
                    if sides[side] is not None:
                        return {}
                    sides[side] = item
        elif all(len(items) in (0, len(lists[1])) for items in lists) and (lists[2] or lists[0] == lists[1]):
            for index in range(len(lists[1])):
                matched[index] = [items[index] if items else None for items in lists]
        return matched

    def _classify(self, place: _Place, old: Any, new: Any, remote: Any) -> tuple[Action, str]:
        meaning, is_edited = self._meaning(place.pattern), old != new
        # A read of such a field proves nothing, so an edit is sent even where the read agrees with it.
        is_unproven = meaning.ignore_remote and (not new or (is_edited and old is not None and not meaning.recreate))
        if remote == new and not is_unproven:
            return "skip", "remote_already_set"
        if is_empty(old) and is_empty(new) and is_empty(remote):
            # A written 0 or false need not be the default. It is sent once, since a read may never show it.
            is_added = old is None and remote is None and _holds_zero(new)
            is_removed = (
                new is None and _holds_zero(old) and _holds_zero(remote) and str(remote) not in meaning.defaults
            )
            if meaning.recreate or not (is_added or is_removed):
                return "skip", "empty"
        if new is None and remote == {} and not is_unproven:  # How a read shows a block that is gone there too.
            return "skip", "remote_already_set"
        if meaning.ignore_local if is_edited else meaning.ignore_remote:
            return "skip", "ignored"
        if place.pattern in self._id_fields:
            if not is_edited:  # It was just read by this id, so the server has only spelt the name its own way.
                return "skip", "id_field"
            return "update_id" if meaning.rename else "recreate", "id_field"
        # What the bundle never set is no reason to destroy a resource.
        if is_unset(old) and is_unset(new) and (meaning.recreate or self._is_filled_in(place, remote)):
            return "skip", "backend_default"
        if type(new) is str and type(remote) is str:
            if meaning.trailing_slash and new.rstrip("/") == remote.rstrip("/"):
                return "skip", "uc_strips_trailing_slash"
            if place.policy and new.startswith("auto:") and not is_edited:
                return "skip", "alias"
        if meaning.recreate:
            return "recreate", UNREAD if remote is None and meaning.ignore_remote else "immutable"
        return "update", UNWATCHED if meaning.ignore_remote else ""

    def _is_filled_in(self, place: _Place, remote: Any) -> bool:
        """Whether the server, or the cluster's policy, accounts for all of a value that the bundle does not set."""
        meaning = self._meaning(place.pattern)
        if "" in meaning.defaults or str(remote) in meaning.defaults or meaning.ignore_remote or is_empty(remote):
            return True
        if type(remote) is dict:
            return all(self._is_filled_in(place.field(name), remote[name]) for name in place.known(remote))
        if type(remote) is list:
            return all(self._is_filled_in(place.item(index), item) for index, item in enumerate(remote))
        return place.policy is not None and self._policy_fills(place.policy[0], place.pattern[place.policy[1] :])

    def _meaning(self, pattern: str) -> _Meaning:
        if pattern not in self._meanings:
            rules = [rule for rule in self._rules if _covered_by(rule).match(pattern)]
            effects = {rule.effect for rule in rules}
            self._meanings[pattern] = _Meaning(
                recreate="recreate" in effects,
                rename="rename" in effects,
                ignore_remote="ignore_remote" in effects or "write_only" in effects,
                ignore_local="ignore_local" in effects,
                trailing_slash="trailing_slash" in effects,
                defaults=tuple(
                    "" if it.value is None else str(it.value) for it in rules if it.effect == "server_default"
                ),
                item_keys=tuple(it.value for it in rules if it.effect == "keyed"),
            )
        return self._meanings[pattern]


def is_unset(value: Any) -> bool:
    return value is None or value in ([], {})


def is_empty(value: Any) -> bool:
    """A read may leave these out."""
    return all(map(is_empty, value.values())) if type(value) is dict else not value


def _holds_zero(value: Any) -> bool:
    return any(map(_holds_zero, value.values())) if type(value) is dict else value == 0


def strongest(changes: Iterable[FieldChange]) -> Action:
    return max({"skip", *(change.action for change in changes)}, key=WEAKEST_FIRST.index)


def format_field(path: FieldPath, shape: Type) -> str:
    """As the official plan spells it: `tasks[task_key='a'].libraries[0]`, or `tags['team']`."""
    text = ""
    for step in path:
        if isinstance(step, KeyedItem):
            text += f"[{step.field}={_quoted(step.value)}]"
        elif isinstance(step, int):
            text += f"[{step}]"
        elif step != EMBEDDED_LIST:
            text += f"[{_quoted(step)}]" if shape.kind == "map" else f".{step}"
        shape = (shape.at(step) if isinstance(step, str) else shape.item) or _ANY
    return text.removeprefix(".")


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


@cache
def _covered_by(rule: FieldRule) -> re.Pattern[str]:
    below = () if rule.effect == "keyed" else (f"{pattern}.*" for pattern in rule.patterns)
    return re.compile("|".join(map(translate, (*rule.patterns, *below))))
