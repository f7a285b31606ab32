"""Paths into the tree as people write them: `resources.jobs.etl.tasks[0].task_key`."""

from __future__ import annotations

import re
from collections.abc import Iterable

from dabwright.model.tree import KeyPath, PathStep

_STEP = r"""\[(\d+)\]|\[(['"])(.*?)\2\]|([^.\[\]]+)"""


def format_path(path: Iterable[PathStep]) -> str:
    return "".join(f"[{step}]" if type(step) is int else f".{step}" for step in path).removeprefix(".")


def parse_path(text: str) -> KeyPath:
    """Split at dots and brackets. A key that holds a dot is written `['spark.master']`."""
    return tuple(int(index) if index else quoted or key for index, _, quoted, key in re.findall(_STEP, text))


def last_key(path: KeyPath) -> str:
    """The field that a path ends in, passing over positions, or ""."""
    return next((step for step in reversed(path) if type(step) is str), "")
