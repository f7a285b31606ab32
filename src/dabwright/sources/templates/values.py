"""What a bundle's template may write with `{{ ... }}`, as plain data."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from datetime import date, time
from enum import Enum
from numbers import Number
from pathlib import PurePath
from typing import Any, NoReturn

from jinja2 import Undefined

from dabwright.model.scalars import format_scalar
from dabwright.sources.templates.sandbox import Refusal
from dabwright.sources.templates.tracing import Runaway
from dabwright.sources.templates.variable_files import SpeltNumber
from dabwright.sources.yaml_reader import MAX_DEPTH

MAX_VALUES = 1_000_000  # In all the lists and maps that one template writes.


class Opaque:
    """Text that a template can write out and join with `~`, but not look into. `why` completes the error."""

    def __init__(self, text: str, why: str) -> None:
        self._text = text
        self._why = why

    def _refuse(self, *_: object) -> NoReturn:
        hint = "write it out as it is, or join it with ~. Base conditions on bundle.target or on another variable."
        raise Refusal("template-opaque", f"a template cannot test or change {self._why}", hint)

    __str__ = __repr__ = __bool__ = __len__ = __iter__ = __int__ = __float__ = __hash__ = __getitem__ = _refuse
    __eq__ = __lt__ = __le__ = __gt__ = __ge__ = __contains__ = __add__ = __radd__ = __mul__ = __sub__ = _refuse

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_") or name == "jinja_pass_arg":
            raise AttributeError(name)
        self._refuse()


class JsonText(str):
    """The result of `tojson`. Alone and unquoted it is the data itself, just as YAML would read it."""

    _data: Any


def as_json(text: str, data: Any) -> JsonText:
    result = JsonText(text)
    result._data = data
    return result


def bare_value(value: Any) -> Any:
    """What a value stands for when it is a whole YAML scalar with no quotes."""
    return value._data if type(value) is JsonText else value


def text_of(scalar: Any) -> str:
    return str(scalar) if isinstance(scalar, SpeltNumber) else format_scalar(scalar)


class Flattener:
    """Copies values, so that a later change to a list does not reach what was written."""

    def __init__(self) -> None:
        self._count = 0

    def plain(self, value: Any, depth: int = 0) -> Any:
        if value is None or type(value) in (str, int, bool) or isinstance(value, SpeltNumber):
            return value
        if isinstance(value, Opaque):
            return value._text
        if isinstance(value, Enum):
            return self.plain(value.value, depth)
        if isinstance(value, float):
            return float(value) if math.isfinite(value) else str(value)
        if isinstance(value, PurePath):
            return value.as_posix()
        if isinstance(value, str | Undefined | Number | date | time):
            return "".join(str(value))  # A strict undefined raises here. The join drops any subclass of str.
        if isinstance(value, Iterable) and not isinstance(value, bytes):
            return self._collection(value, depth + 1)
        hint = 'call it, or write x["items"] for a key that has the name of a method.'
        what = "a function or method" if callable(value) else f"a Python {type(value).__name__}"
        raise Refusal("template-value", f"this is {what}, not a value", hint if callable(value) else "use its fields.")

    def _collection(self, value: Iterable[Any], depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise Runaway(f"this value is nested more than {MAX_DEPTH} levels deep")
        if isinstance(value, Mapping):
            return {text_of(self.plain(key)): self._item(item, depth) for key, item in value.items()}
        ordered = sorted(value, key=str) if isinstance(value, set | frozenset) else value
        return [self._item(item, depth) for item in ordered]

    def _item(self, item: Any, depth: int) -> Any:
        self._count += 1
        if self._count > MAX_VALUES:
            raise Runaway(f"the template writes more than {MAX_VALUES:,} values")
        return self.plain(item, depth)
