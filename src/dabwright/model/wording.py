"""Counts and lists in a sentence."""

from __future__ import annotations

from collections.abc import Iterable, Sequence


def counted(number: int, noun: str) -> str:
    if number == 1:
        return f"1 {noun}"
    if noun.endswith(("cy", "py", "ry", "ty")):
        return f"{number:,} {noun[:-1]}ies"
    return f"{number:,} {noun}{'es' if noun.endswith('fix') else 's'}"


def listed(words: Iterable[str], conjunction: str = "and") -> str:
    *first, last = words
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def abridged(names: Sequence[str], most: int = 4) -> str:
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def excerpt(text: str, start: int, length: int) -> str:
    """A part of a text, with dots where something is left out."""
    end = start + length
    return ("..." if start else "") + text[start:end] + ("..." if len(text) > end else "")
