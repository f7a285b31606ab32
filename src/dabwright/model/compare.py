"""Walking two trees side by side. Plans, diffs and patches match list items by key instead: see `list_keys`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from dabwright.model.tree import KeyPath, Node


class Counterparts(NamedTuple):
    """What each tree has at one path. One side may have nothing."""

    path: KeyPath
    left: Node | None
    right: Node | None


def side_by_side(left: Node, right: Node, path: KeyPath = (), *, uneven_lists: bool = False) -> Iterator[Counterparts]:
    """Each place below which the trees cannot both be followed, whether or not they agree there.

    Maps are followed by key, and lists by position. Lists of two lengths are followed only with `uneven_lists`.
    """
    ours, theirs = left.value, right.value
    if type(ours) is type(theirs) is list and (uneven_lists or len(ours) == len(theirs)):
        ours, theirs = dict(enumerate(ours)), dict(enumerate(theirs))
    if not type(ours) is type(theirs) is dict:
        yield Counterparts(path, left, right)
        return
    for step in ours | theirs:
        if step in ours and step in theirs:
            yield from side_by_side(ours[step], theirs[step], (*path, step), uneven_lists=uneven_lists)
        else:
            yield Counterparts((*path, step), ours.get(step), theirs.get(step))


def first_difference(left: Any, right: Any) -> KeyPath | None:
    """Where two pieces of plain data first disagree. The order of keys does not count."""
    places = side_by_side(Node.of(left), Node.of(right), uneven_lists=True) if left != right else ()
    return next((path for path, ours, theirs in places if not (ours and theirs and ours.value == theirs.value)), None)
