"""Where two pieces of plain data first disagree."""

from __future__ import annotations

from typing import Any

from dabwright.model.tree import KeyPath

_ABSENT = object()


def first_difference(left: Any, right: Any, path: KeyPath = ()) -> KeyPath | None:
    """The order of keys does not count."""
    if left == right:
        return None
    if type(left) is type(right) is list:
        left, right = dict(enumerate(left)), dict(enumerate(right))
    if type(left) is type(right) is dict:
        step = next(key for key in left | right if left.get(key, _ABSENT) != right.get(key, _ABSENT))
        return first_difference(left.get(step, _ABSENT), right.get(step, _ABSENT), (*path, step))
    return path
