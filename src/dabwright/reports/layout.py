"""Columns for a terminal, and Markdown in which users' text stays text."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Sequence

from dabwright.host.console import Paint
from dabwright.reports.diagnostic_text import printable

WIDTH = 80
LONGEST_COMMENT = 65_000  # GitHub refuses a comment of more than 65,536 characters.
StyledText = tuple[str, str]  # Text and its style, or "" for none.


def wrapped(text: str, indent: str) -> str:
    return textwrap.fill(
        printable(text), WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def column_widths(rows: Sequence[Sequence[StyledText]]) -> list[int]:
    return [max(len(printable(text)) for text, _ in column) for column in zip(*rows, strict=True)]


def columns(rows: Sequence[Sequence[StyledText]], paint: Paint, gap: str = "  ") -> list[str]:
    widths = column_widths(rows)

    def padded(cell: StyledText, width: int) -> str:
        text = printable(cell[0])
        return (paint(text, cell[1]) if cell[1] else text) + " " * (width - len(text))

    return [gap.join(map(padded, row, widths)).rstrip() for row in rows]


def markdown_text(text: str) -> str:
    """It renders as written: no markup, HTML, links to issues or mentions."""
    escaped = re.sub(r"[\\`*_\[\]<>|~&$!#]|^[-+=]|(?<=:)/|(?<=www)\.", r"\\\g<0>", printable(text))
    return re.sub(r"[@#]", r"\g<0>&#8288;", escaped)


def markdown_code(text: str) -> str:
    """A code span that is safe in a table's cell."""
    text = printable(text)
    if "|" in text:  # In a span, an escaped bar shows its backslash anywhere but in a table.
        return f"<code>{markdown_text(text)}</code>"
    if "`" not in text:
        return f"`{text}`" if text else ""
    fence = max(re.findall("`+", text), key=len) + "`"
    return f"{fence} {text} {fence}"


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """The cells are Markdown already."""
    return [f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows)]


def as_comment(lines: Sequence[str]) -> str:
    """The lines, cut at a line's end if they would not fit in a pull request's comment."""
    text = "\n".join(lines).strip()
    if len(text) <= LONGEST_COMMENT:
        return text
    return text[:LONGEST_COMMENT].rpartition("\n")[0] + "\n\nThe rest does not fit in a comment. `-o json` has it all."
