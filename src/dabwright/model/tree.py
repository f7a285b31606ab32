"""The one configuration tree. Each node knows where it was written, which layer set it and what it replaced."""

# A node's value and history are `Final` to every other module. Here the setters write them.
# mypy: disable-error-code="misc"

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, Final, NamedTuple

from dabwright.model.origins import BUILT_IN, Layer, Location, Mark, locate

PathStep = str | int
KeyPath = tuple[PathStep, ...]

_NO_ENTRIES: Mapping[str, Node] = MappingProxyType({})
_CHARACTERS_PER_VALUE = 50


class Substitution(NamedTuple):
    """A `${...}` that was resolved, and the node that it named."""

    text: str
    target: Node
    whole: bool  # The reference was the entire string, so the value is the target's own.


class Node:
    """A value with its history. Nodes are never shared: aliases and complex variables are copied.

    `value` is a dict of nodes, a list of nodes, or a scalar. It changes only through the methods at the end of
    this class, which keep the history that `explain` shows. mypy and tests/model/test_tree.py see to that.
    """

    __slots__ = ("key_mark", "layer", "mark", "removed", "replaced", "spelling", "template", "value", "via")

    def __init__(
        self, value: Any, mark: Mark | None = None, key_mark: Mark | None = None, layer: Layer | None = None
    ) -> None:
        self.value: Final[Any] = value
        self.mark = mark
        self.key_mark = key_mark
        self.layer = layer  # None means the layer of the file that `mark` is in.
        self.replaced: Final[Node | None] = None
        self.via: Final[tuple[Substitution, ...]] = ()
        self.template: Final[str | None] = None  # The text as written, if it was rewritten.
        self.removed: Final[Mapping[str, Node] | None] = None  # Keys taken out of this map; see `remove`.
        self.spelling: Final[str | None] = None  # A number as written, where `str` would spell it otherwise.

    def __repr__(self) -> str:
        return f"Node({self.plain()!r})"

    @staticmethod
    def of(data: Any, layer: Layer | None = None, mark: Mark | None = None) -> Node:
        """A tree for plain data. Nodes inside `data` are taken as they are."""
        if isinstance(data, Node):
            return data
        if isinstance(data, dict):
            data = {key: Node.of(child, layer, mark) for key, child in data.items()}
        elif isinstance(data, list | tuple):
            data = [Node.of(child, layer, mark) for child in data]
        return Node(data, mark, None, layer)

    # Reading. A missing step, or a step into the wrong kind of value, counts as absent.

    def get(self, *steps: PathStep) -> Node | None:
        node: Any = self
        for step in steps:
            value = node.value
            if type(value) is dict:
                node = value.get(step)
                if node is None:
                    return None
            elif type(value) is list and type(step) is int and step < len(value):
                node = value[step]
            else:
                return None
        return node  # type: ignore[no-any-return]

    def read(self, *steps: PathStep) -> Any:
        """The plain data at a path, or None."""
        node = self.get(*steps)
        return None if node is None else node.plain()

    def text(self, *steps: PathStep) -> str:
        """The string at a path, or ""."""
        node = self.get(*steps)
        return node.value if node is not None and type(node.value) is str else ""

    def entries(self, *steps: PathStep) -> Mapping[str, Node]:
        """The map at a path, or an empty one."""
        node = self.get(*steps)
        return node.value if node is not None and type(node.value) is dict else _NO_ENTRIES

    def items(self, *steps: PathStep) -> Sequence[Node]:
        """The list at a path, or an empty one."""
        node = self.get(*steps)
        return node.value if node is not None and type(node.value) is list else ()

    def children(self) -> Iterable[tuple[PathStep, Node]]:
        """A map's nodes with their keys, or a list's with their positions."""
        if type(self.value) is dict:
            return self.value.items()
        return enumerate(self.value) if type(self.value) is list else ()

    def plain(self) -> Any:
        return _plain(self.value)

    def walk(self, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Node]]:
        """This node and all below it, parents first. Too slow for a pass over every resource of a large bundle."""
        yield path, self
        if type(self.value) in (dict, list):
            for step, child in self.children():
                yield from child.walk((*path, step))

    def extent(self) -> tuple[int, int]:
        """How many values this node holds, and how many levels lie below it. Long text counts as many values."""
        if type(self.value) is str:
            return 1 + len(self.value) // _CHARACTERS_PER_VALUE, 0
        size, height = 1, 0
        for _, child in self.children():
            child_size, child_height = child.extent()
            size, height = size + child_size, max(height, child_height + 1)
        return size, height

    def select(self, pattern: Sequence[PathStep], path: KeyPath = ()) -> list[tuple[KeyPath, Node]]:
        """The nodes that match a path in which "*" stands for every key or index."""
        found = [(path, self)]
        for step in pattern:
            if step != "*":
                found = [((*at, step), child) for at, node in found if (child := node.get(step)) is not None]
            else:
                found = [((*at, key), child) for at, node in found for key, child in (node.children())]
        return found

    # Origin.

    @property
    def location(self) -> Location | None:
        """Where the value is written. For a `${...}`, where it is used; see `definition`."""
        return None if self.mark is None else locate(self.mark)

    @property
    def key_location(self) -> Location | None:
        return self.location if self.key_mark is None else locate(self.key_mark)

    @property
    def set_by(self) -> Layer:
        if self.layer is not None:
            return self.layer
        return BUILT_IN if self.mark is None else self.mark.name.layer

    @property
    def definition(self) -> Node:
        """The node to edit to change this value: itself, or the end of its chain of whole-string references."""
        node = self
        while node.via and node.via[0].whole:
            node = node.via[0].target
        return node

    @property
    def repeated_keys(self) -> Sequence[tuple[str, Mark, Mark]]:
        """Each key that this node's file has twice in one map, with where it was lost and where it won."""
        return self.mark.name.repeated_keys if self.mark else ()

    def path_from_file(self) -> Path:
        """This text as a path that starts at the folder of the file that it is written in."""
        return Path(os.path.normpath(os.path.join(self.mark.name.base if self.mark else "", self.value)))

    def history(self) -> list[Node]:
        """What this node has been, oldest first, ending with itself."""
        chain = [self]
        while (earlier := chain[-1].replaced) is not None:
            chain.append(earlier)
        return chain[::-1]

    # Copying.

    def snapshot(self) -> Node:
        """A second node with the same value and origin. Children are shared."""
        twin = Node(self.value, self.mark, self.key_mark, self.layer)
        twin.replaced = self.replaced
        twin.via = self.via
        twin.template = self.template
        twin.removed = self.removed
        twin.spelling = self.spelling
        return twin

    def copy(self) -> Node:
        twin = self.snapshot()
        value = self.value
        if type(value) is dict:
            twin.value = {key: child.copy() for key, child in value.items()}
        elif type(value) is list:
            twin.value = [child.copy() for child in value]
        return twin

    def holding(self, value: Any) -> Node:
        """A second node with the same origin and another value, for a view of the tree that must not change it."""
        twin = self.snapshot()
        twin.value = value
        return twin

    # A layer decides something. What was there before goes into the history.

    def assign(self, data: Any, layer: Layer, mark: Mark | None = None) -> None:
        """Replace the value in place. `mark` is the line responsible; without one the node keeps its own."""
        self.replaced = self.snapshot()
        self.mark = mark or self.mark
        self.value = Node.of(data, layer, self.mark).value if isinstance(data, dict | list | tuple) else data
        self.layer = layer
        self.via = ()
        self.template = self.spelling = None

    def put(self, key: str, data: Any, layer: Layer, mark: Mark | None = None) -> Node:
        """Set a key of this map to plain data or a node, and return the child. A null becomes a map first."""
        if self.value is None:
            self.value = {}
        child = Node.of(data, layer, mark)
        if (earlier := self.value.get(key)) is not None:
            child.supersede(earlier)
            child.key_mark = child.key_mark or earlier.key_mark
        self.value[key] = child
        return child

    def ensure(self, *keys: str, layer: Layer = BUILT_IN, mark: Mark | None = None) -> Node:
        """The map at a path, created where it is absent or null."""
        node = self
        for key in keys:
            child = node.get(key)
            node = child if child is not None and child.value is not None else node.put(key, {}, layer, mark)
        return node

    def remove(self, key: str, layer: Layer, mark: Mark | None = None) -> None:
        """Take a key out of this map, if it is there. `removed[key]` is then a null that replaced the value."""
        if type(self.value) is dict and (earlier := self.value.pop(key, None)) is not None:
            gone = Node(None, mark, earlier.key_mark, layer)
            gone.replaced = earlier
            self.removed = {**(self.removed or {}), key: gone}

    def remove_item(self, item: Node, name: str, layer: Layer, mark: Mark | None = None) -> None:
        """As `remove`, for an item of this list. `name` is its key in `removed`."""
        gone = Node(None, mark, None, layer)
        gone.replaced = item
        self.value = [it for it in self.value if it is not item]
        self.removed = {**(self.removed or {}), name: gone}

    def supersede(self, earlier: Node) -> None:
        """Put a node whose place this one takes at the start of its history."""
        node = self
        while node.replaced is not None:  # Copies share their past, and only this one's may grow.
            node.replaced = node.replaced.snapshot()
            node = node.replaced
        node.replaced = earlier

    # What was written is worked out. The origin stays.

    def convert(self, value: Any, spelling: str | None = None) -> None:
        """The same value in another form, such as the type of its field."""
        self.value = value
        self.spelling = spelling

    def rewrite(self, text: str, via: tuple[Substitution, ...] | None = None) -> None:
        """What this node's text stands for, and the references that led to it. `template` keeps the first text."""
        self.template = self.template or self.value
        self.value = text
        if via is not None:
            self.via = via

    def follow(self, target: Node) -> None:
        """This node is one whole reference, and takes a copy of its target's value."""
        self.template = self.template or self.value
        self.via = (Substitution(self.value, target, whole=True), *self.via)
        self.spelling = target.spelling
        self.value = target.copy().value if type(target.value) in (dict, list) else target.value

    def derive_from(self, source: Substitution) -> None:
        """Note what a value was made from, where no reference in it says so."""
        self.via = (source,)

    # Nodes move, and each takes its own history along.

    def attach(self, key: str, child: Node) -> None:
        self.value[key] = child

    def detach(self, key: str) -> Node | None:
        """Take a child out, to move it or because it never counted. To overrule a value, `remove` it."""
        child: Node | None = self.value.pop(key, None)
        return child

    def rename(self, key: str, new_key: str) -> None:
        self.value[new_key] = self.value.pop(key)

    def extend(self, items: Iterable[Node]) -> None:
        self.value.extend(items)

    def arrange(self, children: dict[str, Node] | list[Node]) -> None:
        """Give this map or list its children anew, such as sorted, filtered or with a pattern expanded."""
        self.value = children


class Resource(NamedTuple):
    type: str  # The plural that groups it under `resources`, such as "jobs".
    key: str
    node: Node

    @property
    def path(self) -> KeyPath:
        return ("resources", self.type, self.key)


def _plain(value: Any) -> Any:
    kind = type(value)
    # Most children are strings, and testing for that here saves a call for each.
    if kind is dict:
        return {key: v if type(v := child.value) is str else _plain(v) for key, child in value.items()}
    if kind is list:
        return [v if type(v := child.value) is str else _plain(v) for child in value]
    return value
