"""Writing a standard's `default` or `fixed` value where a resource is silent."""

from __future__ import annotations

from dabwright.model.origins import Layer
from dabwright.model.tree import KeyPath, Node
from dabwright.policies.findings import Subject
from dabwright.policies.places import is_built_in
from dabwright.standards.subjects import RIVALS, is_empty


class Filler:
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
