"""What a template wrote, piece by piece, and the way from a place in that text back to the template."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from dabwright.model.origins import Layer, Location, Source


class _Marker(Enum):
    LITERAL = auto()


LITERAL = _Marker.LITERAL  # In place of a value, for text that stands in the template itself.

_LONGEST_ITEM = 60
_NAMING_KEYS = ("name", "key", "id")


class TemplateFile(NamedTuple):
    path: str
    lines: Sequence[str]


class Turn(NamedTuple):
    """One turn of a loop."""

    names: str  # As written after `for`.
    item: Any
    number: int
    outer: Turn | None

    def __reduce__(self) -> tuple[Any, ...]:
        """The item may be any object of the project's own, so another process gets only its description."""
        return Turn, (self.names, _Described(_describe_item(self.item, self.number)), self.number, self.outer)


class _Described(str):
    pass


class Piece(NamedTuple):
    text: str
    value: Any  # What the expression gave, or LITERAL.
    file: TemplateFile
    line: int
    turn: Turn | None

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets what it takes to locate the text, and not the value."""
        value = LITERAL if self.value is LITERAL else None
        return Piece, (str.__str__(self.text), value, self.file, self.line, self.turn)


class Written(str):
    """Output that knows its pieces. To a template it is ordinary text, and a text operation returns just that."""

    _pieces: list[Piece]  # The underscore keeps templates out.

    def __str__(self) -> Written:
        return self  # Compiled templates call str() on all that they write.


def written(pieces: list[Piece], text: str | None = None) -> Written:
    result = Written("".join([piece.text for piece in pieces]) if text is None else text)
    result._pieces = pieces
    return result


def pieces_of(text: Written) -> list[Piece]:
    return text._pieces


def describe_turn(turn: Turn | None) -> str:
    """Such as `stage = 'dev', table = 'orders'`, outermost loop first."""
    parts = []
    while turn is not None:
        parts.append(f"{turn.names} = {_describe_item(turn.item, turn.number)}")
        turn = turn.outer
    return ", ".join(parts[:4][::-1])


def _describe_item(item: Any, number: int) -> str:
    """A long value is left out rather than cut, since half a secret could not be masked."""
    if type(item) is _Described:
        return item
    if isinstance(item, tuple) and item:
        return f"({_describe_item(item[0], number)}, ...)"
    if isinstance(item, Mapping) and item:
        key = next((key for key in _NAMING_KEYS if key in item), next(iter(item)))
        others = ", ..." if len(item) > 1 else ""
        return f"{{{key}: {_describe_item(item[key], number)}{others}}}"
    if isinstance(item, str | int | float) and len(text := str(item)) <= _LONGEST_ITEM:
        return f"'{text}'" if isinstance(item, str) else text
    return f"item {number}"


class TemplateSource(Source):
    """Gives positions in `text`, which the pieces make up, as template lines and loop items."""

    def __init__(self, path: str, layer: Layer, pieces: Sequence[Piece]) -> None:
        super().__init__(path, layer)
        self.text = "".join([piece.text for piece in pieces])
        self._pieces = pieces

    def locate(self, line: int, column: int) -> Location:
        if not self.text:
            return Location(self.path, 1)
        line_start = self._line_starts[min(line, len(self._line_starts) - 1)]
        offset = min(line_start + column, len(self.text) - 1)
        index = bisect_right(self._piece_starts, offset) - 1
        piece = self._pieces[index]
        number = piece.line
        if piece.value is LITERAL:
            number += piece.text.count("\n", 0, offset - self._piece_starts[index])
        number = min(number, len(piece.file.lines))
        column = _template_column(self.text[line_start:offset], piece.file.lines[number - 1])
        return Location(piece.file.path, number, column + 1, describe_turn(piece.turn))

    @cached_property
    def _line_starts(self) -> list[int]:
        return _starts(len(line) + 1 for line in self.text.split("\n"))

    @cached_property
    def _piece_starts(self) -> list[int]:
        return _starts(len(piece.text) for piece in self._pieces)


def _starts(lengths: Iterable[int]) -> list[int]:
    return list(accumulate(lengths, initial=0))[:-1]


def _template_column(before: str, template_line: str) -> int:
    """Jinja keeps no columns. Up to a line's first substitution the two texts agree, but for indentation."""
    before, stripped = before.lstrip(), template_line.lstrip()
    return len(template_line) - len(stripped) + (len(before) if stripped.startswith(before) else 0)
