"""Putting a standard's value into a resource. Anything that someone set stays, and a built-in default gives way."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable

from dabwright.model.key_paths import ItemKey
from dabwright.model.list_keys import KEY_FIELDS
from dabwright.model.origins import Layer
from dabwright.model.outcomes import Subject
from dabwright.model.path_patterns import children_at
from dabwright.model.rule import stands_for
from dabwright.model.tree import KeyPath, Node
from dabwright.policies.places import is_built_in
from dabwright.standards.subjects import RIVALS, VALUE_FIELDS, is_empty, other_spellings

# What a workspace would refuse in one field of a subject, or because of it. Each fault is a check's id and a summary.
FindFaults = Callable[[Subject, str], list[tuple[str, str]]]

_UNIQUE_FIELDS = (*KEY_FIELDS, "key")
# No other field bears on these, so a value that fits one subject fits all.
_INDEPENDENT = (
    *("timeout_seconds", "max_retries", "min_retry_interval_millis", "retry_on_timeout", "max_concurrent_runs"),
    *("description", "email_notifications", "notification_settings", "queue"),
)
_NOT_THE_RESOURCES_OWN = ("permissions", "default", "run_as")  # Layers that add to a list of permissions.


class Filler:
    """`rule` is default, fixed or add, and `path` leads from each subject to the field."""

    def __init__(self, rule: str, value: Node, path: KeyPath, layer: Layer) -> None:
        self.path = path
        self._rule = rule
        self._layer = layer
        self._key = str(path[0])
        self._item = next((step for step in path if type(step) is ItemKey), None)
        self._undo: list[tuple[Node, dict[str, Node] | list[Node]]] = []
        self._branch = value.copy()
        for step in reversed(path[1:]):
            if type(step) is ItemKey:
                naming = VALUE_FIELDS[str(path[-1])]
                self._branch = Node.of([{naming: str(step), **self._branch.value}], layer, value.mark)
            else:
                self._branch = Node({step: self._branch}, value.mark)
        for _, node in self._branch.walk():
            node.layer, node.key_mark = layer, None

    def with_room(self, subjects: Iterable[Subject]) -> list[Subject]:
        key, uncontested = self._key, self._key not in RIVALS
        return [
            subject
            for subject in subjects
            if type(own := subject.node.value) is dict
            and ((uncontested and key not in own) or self._has_room(own, key, self._branch))
        ]

    def fill(
        self, subjects: list[Subject], find_faults: FindFaults | None, tolerated: tuple[str, ...]
    ) -> dict[KeyPath, str]:
        """Returns those that it left as they were, each with what the value would have made wrong in it."""
        key, branch = self._key, self._branch
        blocked = {
            subjects[index].path: f"it has {spelling[-1]}, which is another spelling of the same"
            for index, spelling, _ in other_spellings([it.node for it in subjects], self.path)
        }
        for subject in subjects:
            if blocked and subject.path in blocked:
                continue
            if find_faults is None and key not in subject.node.value and key not in RIVALS:
                subject.node.attach(key, branch.copy())
            elif fault := self._try(subject, find_faults, tolerated):
                blocked[subject.path] = fault
            elif key in _INDEPENDENT:
                find_faults = None
        return blocked

    def _try(self, subject: Subject, find_faults: FindFaults | None, tolerated: tuple[str, ...] = ()) -> str:
        self._undo.clear()
        self._fill(subject.node, self._key, self._branch)
        if find_faults is None or not (faults := find_faults(subject, self._key)):
            return ""
        for node, children in reversed(self._undo):
            node.arrange(children)
        before = find_faults(subject, self._key)
        # A fault that it had already may be worded otherwise now, as when a cluster lacks one field and not two.
        more = Counter(id for id, _ in faults) - Counter(id for id, _ in before)
        for id, summary in faults:
            if id in more and id not in tolerated and (id, summary) not in before:
                return summary
        return self._try(subject, None)

    def _has_room(self, entries: dict[str, Node], key: str, branch: Node) -> bool:
        own = entries.get(key)
        if own is not None and type(own.value) is type(branch.value) is dict:
            return any(self._has_room(own.value, inner_key, inner) for inner_key, inner in branch.value.items())
        if own is not None and self._joins(key, own, branch):
            return any(self._lacks(own, item) for item in branch.value)
        if key in RIVALS and not all(_is_open(entries.get(rival)) for rival in RIVALS[key]):
            return False
        return _is_open(own)

    def _joins(self, key: str, own: Node, branch: Node) -> bool:
        """Whether the items go beside those that are there."""
        if not (type(own.value) is type(branch.value) is list and own.value):
            return False
        if self._rule == "add" or self._item:
            return True
        return key == "permissions" and all(item.set_by.kind in _NOT_THE_RESOURCES_OWN for item in own.value)

    def _lacks(self, items: Node, wanted: Node) -> bool:
        if namesake := _namesake(items, wanted):
            return any(self._has_room(namesake.value, key, field) for key, field in wanted.value.items())
        return not any(stands_for(item.plain(), wanted.plain()) for item in items.value)

    def _fill(self, holder: Node, key: str, branch: Node) -> None:
        own = holder.value.get(key)
        self._undo.append((holder, holder.value.copy()))
        if own is None:
            holder.attach(key, branch.copy())
        elif type(own.value) is type(branch.value) is dict:
            self._fill_fields(own, branch)
        elif self._joins(key, own, branch):
            for item in branch.value:
                if self._lacks(own, item):
                    self._add(own, item)
        else:
            holder.put(key, branch.copy(), self._layer)
        if key in RIVALS:
            for rival in RIVALS[key]:
                holder.remove(rival, self._layer, branch.mark)

    def _fill_fields(self, own: Node, branch: Node) -> None:
        for key, inner in branch.value.items():
            if self._has_room(own.value, key, inner):
                self._fill(own, key, inner)

    def _add(self, items: Node, item: Node) -> None:
        if namesake := _namesake(items, item):
            self._fill_fields(namesake, item)
            return
        for other in items.value if item.text("level") == "IS_OWNER" else ():
            # The deployer owns only what has no other owner.
            if other.text("level") == "IS_OWNER" and is_built_in(level := other.value["level"]):
                self._undo.append((other, other.value.copy()))
                other.put("level", "CAN_MANAGE", level.set_by)
        self._undo.append((items, items.value.copy()))
        items.extend([item.copy()])


def _namesake(items: Node, wanted: Node) -> Node | None:
    """The item that has the same key. A second one would be refused, or would merge with it."""
    key = next((key for field in _UNIQUE_FIELDS if (key := wanted.text(field))), "")
    return next((item for _, item in children_at(items, ItemKey(key)) if item.entries()), None) if key else None


def _is_open(node: Node | None) -> bool:
    return node is None or is_empty(node) or is_built_in(node)
