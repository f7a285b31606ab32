"""Reading a template's output as YAML, so that a substituted value cannot become structure.

The parser sees only the template's own text, with a placeholder for each value. The values go into the finished tree.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from dabwright.model.diagnostics import DabwrightError, failure
from dabwright.model.origins import Layer, Mark
from dabwright.model.scalars import SPECIAL_STARTS, Scalar, read_plain
from dabwright.model.tree import Node
from dabwright.sources.coercion import kind_name
from dabwright.sources.templates.output import LITERAL, Piece, TemplateSource
from dabwright.sources.templates.values import bare_value, text_of
from dabwright.sources.templates.variable_files import SpeltNumber
from dabwright.sources.yaml_reader import Dialect, parse_yaml

# Unicode reserves these for a program's internal use.
_OPEN, _CLOSE, _MERGE_KEY = "\ufdd0", "\ufdd1", "\ufdd2\ufdd2"
_PLACEHOLDER = re.compile(f"{_OPEN}(\\d+){_CLOSE}")
_ENDS_IN_ANCHOR = re.compile(r"(?:^|[\s\[,])[&*][\w-]*\Z")


class _Bare(str):
    """An unquoted scalar that is one placeholder."""


def _read_plain(text: str) -> Scalar:
    return _Bare(text) if _PLACEHOLDER.fullmatch(text) else read_plain(text)


_DIALECT = Dialect(_read_plain, SPECIAL_STARTS | {_OPEN}, standard_keys=False)


def read_output(path: str, layer: Layer, pieces: Sequence[Piece]) -> Node:
    values: list[Any] = []
    source = TemplateSource(path, layer, _with_placeholders(pieces, values))
    try:
        tree = parse_yaml(source.text, source, _DIALECT)
    except DabwrightError as error:
        found = error.diagnostics[0]
        hint = f"{found.hint} A substituted value is always one value: write structure with loops and macros."
        raise DabwrightError(found._replace(hint=hint)) from None
    _Filler(values, source).fill(tree)
    return tree


def _with_placeholders(pieces: Sequence[Piece], values: list[Any]) -> list[Piece]:
    result: list[Piece] = []
    tail = ""  # The last characters of the text so far.
    for piece in pieces:
        text = piece.text
        if piece.value is not LITERAL and not _continues_anchor(tail, text):
            if isinstance(bare_value(piece.value), dict) and tail.rstrip(" ").endswith("<<:"):
                before = result[-1].text.rpartition("<<")
                result[-1] = result[-1]._replace(text=before[0] + _MERGE_KEY + before[2])
            text = f"{_OPEN}{len(values)}{_CLOSE}"
            values.append(piece.value)
            piece = Piece(text, piece.value, piece.file, piece.line, piece.turn)
        result.append(piece)
        tail = (tail + text)[-80:]
    return result


def _continues_anchor(tail: str, text: str) -> bool:
    """As in `&{{ size }}_cluster`. A name is needed while parsing, and a plain word is safe to paste."""
    return ("&" in tail or "*" in tail) and bool(_ENDS_IN_ANCHOR.search(tail) and re.fullmatch(r"[\w-]+", text))


class _Filler:
    def __init__(self, values: list[Any], source: TemplateSource) -> None:
        self._values = values
        self._source = source

    def fill(self, node: Node) -> None:
        value = node.value
        kind = type(value)
        if kind is dict:
            for child in value.values():
                if type(held := child.value) is not str or _OPEN in held:
                    self.fill(child)
            if not "".join(value).isascii():
                self._fill_keys(node)
        elif kind is list:
            for child in value:
                self.fill(child)
        elif kind is _Bare:
            whole = _node_of(bare_value(self._value(value[1:-1])), node.mark)
            node.convert(whole.value, whole.spelling)
        elif kind is str:
            node.convert(self._text(value, node.mark))

    def _fill_keys(self, node: Node) -> None:
        merged = node.detach(_MERGE_KEY)
        entries: dict[str, Node] = {}
        for written, child in node.value.items():
            key = self._text(written, child.key_mark)
            # A key that is written before this map starts came through `<<`, and may be overridden.
            if key in entries and (lost := entries[key].key_mark) and node.mark and lost.line >= node.mark.line:
                self._source.repeated_keys.append((key, lost, child.key_mark))
            entries[key] = child
        node.arrange(entries if merged is None else {**merged.entries(), **entries})

    def _text(self, text: str, mark: Mark | None) -> str:
        parts = _PLACEHOLDER.split(text.replace(_MERGE_KEY, "<<"))
        for index in range(1, len(parts), 2):
            value = self._value(parts[index])
            if value is None or type(value) in (dict, list):
                summary = f"this value is {kind_name(value)}, which cannot be a key or part of a text"
                hint = "write it alone with no quotes, or make text of it with " + (
                    '| default("", true).' if value is None else '| tojson or | join(",").'
                )
                raise failure("template-value", summary, Node(None, mark), hint=hint)
            parts[index] = text_of(value)
        return "".join(parts)

    def _value(self, number: str) -> Any:
        return self._values[int(number)] if int(number) < len(self._values) else ""


def _node_of(data: Any, mark: Mark | None) -> Node:
    if type(data) is dict:
        return Node({key: _node_of(item, mark) for key, item in data.items()}, mark)
    if type(data) is list:
        return Node([_node_of(item, mark) for item in data], mark)
    if not isinstance(data, SpeltNumber):
        return Node(data, mark)
    node = Node(data.spelling, mark)
    node.convert(read_plain(data.spelling), data.spelling)
    return node
