"""Paths into the tree as people write them: `resources.jobs.etl.tasks[0].task_key`."""

from __future__ import annotations

import re
from collections.abc import Iterable

from dabwright.model.tree import KeyPath, PathStep

_STEP = r"""\[(\d+)\]|\[(['"])(.*?)\2\]|\[([^\[\]]+)\]|([^.\[\]]+)"""


class ItemKey(str):
    """A step that names an item of a list by its key, as in `tasks[load]`."""


def format_path(path: Iterable[PathStep]) -> str:
    return "".join(map(_formatted, path)).removeprefix(".")


def parse_path(text: str) -> KeyPath:
    """Split at dots and brackets. A key that holds a dot is written `['spark.master']`."""
    steps = re.findall(_STEP, text)
    return tuple(int(index) if index else key or ItemKey(quoted or named) for index, _, quoted, named, key in steps)


def _formatted(step: PathStep) -> str:
    if type(step) is ItemKey and step.isdecimal():
        return f"['{step}']"
    return f"[{step}]" if type(step) in (int, ItemKey) else f".{step}"


def last_key(path: KeyPath) -> str:
    """The field that a path ends in, passing over positions, or ""."""
    return next((step for step in reversed(path) if type(step) is str), "")
