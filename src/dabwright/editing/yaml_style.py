"""Spelling new values the way that a file spells its own."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

import yaml

from dabwright.editing.yaml_spans import YamlSpan, YamlSpans
from dabwright.sources.yaml_writer import dump_yaml


class YamlStyle(NamedTuple):
    newline: str
    indent: int
    list_indent: int  # How far a dash is from its key. Many write it right below.
    is_json: bool

    @staticmethod
    def of(spans: YamlSpans, *, is_json: bool) -> YamlStyle:
        def step(kind: str) -> int | None:
            def column(span: YamlSpan) -> int:
                return spans.position(span.entry_start)[1]

            blocks = (it for it in spans.keys.values() if it.kind == kind and it.is_block)
            return next((column(it.children[0]) - column(it) for it in blocks), None)

        newline = re.search(r"\r\n|\r|\n", spans.text)
        indent, list_indent = step("map") or 2, step("list")
        return YamlStyle(
            newline[0] if newline else "\n", indent, indent if list_indent is None else list_indent, is_json
        )

    def inline(self, value: Any, *, in_flow: bool = False, quote: str = "") -> str:
        """On one line. Text keeps the quotes that it had, where it can."""
        if self.is_json or not isinstance(value, str | dict | list):
            return json.dumps(value, ensure_ascii=False)
        if isinstance(value, dict):
            return "{" + ", ".join(self.flow_entry(key, item) for key, item in value.items()) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(self.inline(item, in_flow=True) for item in value) + "]"
        if value.isprintable() and quote == "'":
            return "'" + value.replace("'", "''") + "'"
        if quote != '"' and dump_yaml(value) == f"{value}\n" and not (in_flow and re.search(r"[,\[\]{}?:]", value)):
            return value
        return yaml.dump(value, default_style='"', allow_unicode=True, width=float("inf")).rstrip("\n")

    def flow_entry(self, key: str | None, value: Any) -> str:
        text = self.inline(value, in_flow=True)
        return text if key is None else f"{self.inline(key, in_flow=True)}: {text}"

    def block_entry(self, key: str | None, value: Any) -> list[str]:
        """The lines of one key and its value or, with no key, of one item of a list."""
        head = "-" if key is None else f"{self.inline(key)}:"
        if not wants_block(value):
            return [f"{head} {self.inline(value)}"]
        first, *rest = lines = self.block(value)
        if key is None:
            return [f"- {first}", *(f"  {line}" for line in rest)]
        return [head, *(" " * self.step_for(value) + line for line in lines)]

    def block(self, value: dict[str, Any] | list[Any]) -> list[str]:
        entries = value.items() if isinstance(value, dict) else ((None, item) for item in value)
        return [line for key, item in entries for line in self.block_entry(key, item)]

    def step_for(self, value: Any) -> int:
        return self.list_indent if isinstance(value, list) else self.indent


class ShortList(list[Any]):
    """A list that is written on one line, as in `modes: [production]`."""


def wants_block(value: Any) -> bool:
    return isinstance(value, dict | list) and bool(value) and not isinstance(value, ShortList)
