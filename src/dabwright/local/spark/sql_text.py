"""Just enough of SQL's grammar to split a script and find table names. The engine does the real parsing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

Name = tuple[str, ...]

_PART = r"(?:`(?:[^`]|``)*`|\w+)"
_TOKEN = re.compile(
    rf"""(?P<comment>--[^\n]*|/\*.*?\*/)
    |(?P<string>[rR]'[^']*'|[rR]"[^"]*"|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")
    |(?P<marker>(?<![\w:`)\]])[:][A-Za-z_]\w*|\{{\{{\s*[\w.-]+\s*\}}\}})
    |(?P<name>{_PART}(?:\.{_PART})*)
    |(?P<unclosed>(?:/\*|['"`]).*)
    |(?P<symbol>\S)""",
    re.VERBOSE | re.DOTALL,
)
_BEFORE_TABLE = {"FROM", "JOIN", "INTO", "UPDATE", "TABLE", "USING", "OVERWRITE", "DESCRIBE", "DESC", "EXTENDED"}
_ENDS_FROM = {"WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "SELECT", "SET", "WINDOW", "LATERAL", "SORT", "WHEN"}
_FUNCTIONS_WITH_FROM = {"EXTRACT", "TRIM", "SUBSTRING", "SUBSTR", "OVERLAY"}


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int

    @property
    def word(self) -> str:
        return self.text.upper()


def tokenize(text: str) -> list[Token]:
    found = (Token(str(match.lastgroup), match[0], *match.span()) for match in _TOKEN.finditer(text))
    return [token for token in found if token.kind != "comment"]


def split_statements(script: str) -> Iterator[tuple[int, str]]:
    """Each statement, with the number of lines above it."""
    first: Token | None = None
    lines = counted = end = 0
    for token in (*tokenize(script), Token("symbol", ";", 0, 0)):
        if token.text != ";":
            first, end = first or token, token.end
        elif first:
            lines, counted = lines + script.count("\n", counted, first.start), first.start
            yield lines, script[first.start : end]
            first = None


def splice(text: str, edits: list[tuple[int, int, str]]) -> str:
    """Replace spans that do not overlap."""
    pieces, done = [], 0
    for start, end, replacement in sorted(edits):
        pieces += [text[done:start], replacement]
        done = end
    return "".join([*pieces, text[done:]])


def closing(tokens: list[Token], index: int) -> int:
    """The index of the parenthesis that closes the one at `index`, or else of the last token."""
    depth = 0
    for position in range(index, len(tokens)):
        depth += {"(": 1, ")": -1}.get(tokens[position].text, 0)
        if depth == 0:
            return position
    return len(tokens) - 1


def table_tokens(tokens: list[Token]) -> Iterator[Token]:
    """The names that stand where a table can, less those that a WITH clause defines."""
    words = ["", *(token.word for token in tokens), "", ""]
    defined = {
        name
        for before, name, *after in zip(words, words[1:], words[2:], words[3:], strict=False)
        if before in ("WITH", ",") and after == ["AS", "("]
    }
    levels = [["", False]]  # For each open parenthesis: the word before it, and whether it is in a FROM list.
    for index, token in enumerate(tokens):
        before, word, level = words[index], token.word, levels[-1]
        not_a_clause = before == "FROM" and (level[0] in _FUNCTIONS_WITH_FROM or words[index - 1] == "DISTINCT")
        if word == "(":
            levels.append([before, False])
        elif word == ")" and len(levels) > 1:
            levels.pop()
        elif word == "FROM" or word in _ENDS_FROM:
            level[1] = word == "FROM"
        elif not_a_clause:
            level[1] = False
        elif token.kind == "name" and word not in defined and (before in _BEFORE_TABLE or (before == "," and level[1])):
            yield token


def parse_name(text: str) -> Name:
    """The parts of a dotted name, in lower case, as Unity Catalog keeps them."""
    return tuple(unquote(part).lower() for part in _split_name(text))


def safe_name(text: str) -> str:
    """A dotted name with backticks around each part that needs them."""
    return ".".join(part if re.fullmatch(_PART, part) else quote_name((part,)) for part in _split_name(text))


def _split_name(text: str) -> list[str]:
    return re.findall(r"`(?:[^`]|``)*`|[^.]+", text.strip())


def unquote(text: str) -> str:
    if text.startswith("`"):
        return text[1:-1].replace("``", "`")
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if text.startswith(("'", '"')) else text


def quote_name(name: Name) -> str:
    return ".".join("`" + part.replace("`", "``") + "`" for part in name)


def literal(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
