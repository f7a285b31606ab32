"""Wrapping a method of PySpark's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

Method = Callable[..., Any]


def around(owner: type, *names: str) -> Callable[[Method], None]:
    """Replace methods with the decorated function, which gets the original as its first argument."""

    def replace(function: Method) -> None:
        for name in names:
            setattr(owner, name, _calling(function, getattr(owner, name)))

    return replace


def _calling(function: Method, original: Method) -> Method:
    return lambda *arguments, **options: function(original, *arguments, **options)
