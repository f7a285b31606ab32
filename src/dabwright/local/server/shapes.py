"""Reading JSON as the real API does: nulls vanish, scalars take their field's type, and a wrong shape is refused."""

from __future__ import annotations

import json
import math
import re
from typing import Any

from dabwright.model.schema import Type, type_named

_DEEPEST = 100
_SURROGATE = re.compile("[\ud800-\udfff]")
_ANY = type_named("any")


class WrongShape(Exception):
    pass


def conformed(value: Any, type_name: str, name: str = "the body") -> Any:
    """Fields that the schema lacks are kept, since the API may be newer than the schema."""
    return _conformed(value, type_named(type_name), name, 0)


def _conformed(value: Any, expected: Type, name: str, depth: int) -> Any:
    given = type(value)
    if depth > _DEEPEST:
        raise WrongShape(f"The body is nested more than {_DEEPEST} deep.")
    if given is float and not math.isfinite(value):
        raise WrongShape(f"Could not parse the request: {name} is not a finite number.")
    if given is str and not value.isascii() and _SURROGATE.search(value):
        raise WrongShape(f"Could not parse the request: {name} is not valid Unicode.")
    if expected.python_type not in (given, None):
        return _converted(value, expected, name)
    if given is dict:
        fields, other = expected.fields, expected.item if expected.kind == "map" else _ANY
        return {
            key: _conformed(item, fields.get(key, other), key, depth + 1)
            for key, item in value.items()
            if item is not None
        }
    if given is list:
        return [_conformed(item, expected.item, name, depth + 1) for item in value if item is not None]
    return value


def _converted(value: Any, expected: Type, name: str) -> Any:
    if expected.kind == "str" and not isinstance(value, (dict, list)):
        return json.dumps(value)
    if expected.kind == "bool" and value in ("true", "false"):
        return value == "true"
    if expected.kind in ("int", "float") and type(value) in (str, int, float):
        try:
            number = json.loads(value) if isinstance(value, str) else value
        except (ValueError, RecursionError):
            number = None
        if type(number) is int or (type(number) is float and math.isfinite(number) and expected.kind == "float"):
            return number
        if type(number) is float and number.is_integer():
            return int(number)
    raise WrongShape(f"Could not parse the request: {name} must be of type {expected.name}.")
