"""What an unquoted YAML scalar means in a bundle: YAML 1.2, with the official CLI's additions."""

from __future__ import annotations

import math
import re

from dabwright.model.tree import Node

Scalar = str | int | float | bool | None

_WORDS: dict[str, Scalar] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER_STARTS = frozenset("0123456789+-.")
# Only a scalar that starts with one of these can be anything but text.
SPECIAL_STARTS = _NUMBER_STARTS | {word[:1] for word in _WORDS}

_NUMBER = re.compile(
    r"[-+]?(?:(?P<decimal>[0-9][0-9_]*)|(?P<based>0(?:[xX][0-9a-fA-F_]+|[oO][0-7_]+|[bB][01_]+))"
    r"|(?:\.[0-9][0-9_]*|[0-9][0-9_]*(?:\.[0-9_]*)?)(?:[eE][-+]?[0-9]+)?)"
)
_LONGEST_NUMBER = 400


def read_plain(text: str) -> Scalar:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in _NUMBER_STARTS or len(text) > _LONGEST_NUMBER or not (number := _NUMBER.fullmatch(text)):
        return text
    digits = text.replace("_", "")
    if number["decimal"]:
        return int(digits)  # 0755 is decimal here, not octal.
    if number["based"]:
        return int(digits, 0) if digits.lstrip("+-")[2:] else text
    # JSON has no infinity, so 1e999 stays text, as .inf does.
    return value if math.isfinite(value := float(digits)) else text


def format_scalar(value: Scalar) -> str:
    """The text that the official CLI makes of a scalar."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        text = repr(value)
        if "e" in text:
            from decimal import Decimal

            text = format(Decimal(text), "f")
        return text.removesuffix(".0")
    return "" if value is None else str(value)


def as_written(node: Node) -> str:
    """A scalar's text, in which a number keeps its spelling."""
    return node.spelling or format_scalar(node.value)
