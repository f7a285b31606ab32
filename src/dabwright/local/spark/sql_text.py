"""Just enough of SQL's grammar to split a script and find table names. Spark does the real parsing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

Name = tuple[str, ...]

_PART = r"(?:`(?:[^`]|``)*`|\w+)"
_TOKEN = re.compile(
    rf"""(?P<comment>--(?:\\\n|[^\r\n])*|/\*)
    |(?P<string>[rR]'[^']*'|[rR]"[^"]*"|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")
    |(?P<marker>(?<![\w:`)\]])[:][A-Za-z_]\w*|\{{\{{\s*[\w.-]+\s*\}}\}})
    |(?P<name>{_PART}(?:\.{_PART})*)
    |(?P<unclosed>['"`].*)
    |(?P<symbol>\S)""",
    re.VERBOSE | re.DOTALL,
)
_COMMENT_MARK = re.compile(r"/\*(?!\+)|\*/")
_BEFORE_TABLE = {"FROM", "JOIN", "INTO", "UPDATE", "TABLE", "USING", "OVERWRITE"}
# In a statement that is not a query, these too.
_BEFORE_OBJECT = {"DESCRIBE", "DESC", "EXTENDED", "FORMATTED", "HISTORY", "DETAIL", "OPTIMIZE", "VACUUM", "RESTORE"}
_BEFORE_OBJECT |= {"VIEW", "FUNCTION", "EXISTS", "LIKE", "CLONE", "TBLPROPERTIES", "PARTITIONS", "DELTA", "REFRESH"}
_QUERY_STARTS = {"SELECT", "WITH", "FROM", "VALUES", "TABLE"}
_ENDS_FROM = {"WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "SELECT", "SET", "WINDOW", "SORT", "WHEN", "QUALIFY"}
_ENDS_FROM |= {"VIEW", "VALUES", "CLUSTER", "DISTRIBUTE", ";", "|"}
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
    tokens, position = [], 0
    while match := _TOKEN.search(text, position):
        position = match.end()
        if match.lastgroup != "comment":
            tokens.append(Token(str(match.lastgroup), match[0], *match.span()))
        elif match[0] == "/*" and not (position := _end_of_comment(text, position)):
            return [*tokens, Token("unclosed", text[match.start() :], match.start(), len(text))]
    return tokens


def _end_of_comment(text: str, position: int) -> int:
    """Comments nest, as in Spark. 0 if this one never ends."""
    depth = 1
    for mark in _COMMENT_MARK.finditer(text, position):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    return 0


def split_statements(script: str) -> Iterator[tuple[int, str]]:
    """Each statement, with the number of lines above it. A BEGIN ... END block is one."""
    tokens = [*tokenize(script), Token("symbol", ";", 0, 0)]
    first: Token | None = None
    lines = counted = end = depth = 0
    for index, token in enumerate(tokens):
        if depth or (token.word == "BEGIN" and (not first or tokens[index - 1].text == ":")):
            depth += _nesting(tokens, index)
        if token.text != ";" or (depth and token is not tokens[-1]):
            first, end = first or token, token.end
        elif first:
            lines, counted = lines + script.count("\n", counted, first.start), first.start
            yield lines, script[first.start : end]
            first = None


def _nesting(tokens: list[Token], index: int) -> int:
    word = tokens[index].word
    if word == "END":
        return 0 if tokens[index + 1].word in ("IF", "WHILE", "LOOP", "REPEAT", "FOR") else -1
    return int(word == "BEGIN" or (word == "CASE" and tokens[index - 1].word != "END"))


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


class Outline:
    """A statement, to be matched against patterns of words."""

    def __init__(self, text: str) -> None:
        self.read(text)

    def read(self, text: str) -> None:
        self.text = text
        self.tokens = tokenize(text)
        self._outline = "".join("' " if t.kind == "string" else re.sub(r"\s", "_", t.word) + " " for t in self.tokens)

    @property
    def is_script(self) -> bool:
        return bool(self.match(r"(\w+ : )?BEGIN "))

    def match(self, pattern: str) -> re.Match[str] | None:
        """Match from the start, against the tokens in upper case with one space after each."""
        return re.match(pattern, self._outline)

    def index_after(self, found: re.Match[str]) -> int:
        return found[0].count(" ")

    def after(self, found: re.Match[str]) -> Token:
        return self.tokens[self.index_after(found)]


@dataclass
class _Scope:
    """What is between two parentheses, or the whole statement."""

    opened_after: str = ""
    in_from: bool = False
    in_query: bool = False
    defined: set[Name] = field(default_factory=set)  # By WITH, here or further out.
    pending: set[Name] = field(default_factory=set)


def table_tokens(tokens: list[Token]) -> Iterator[Token]:
    """The names that stand where a table can, less those that a WITH clause defines there."""
    words = ["", *(token.word for token in tokens), "", ""]
    scopes = [_Scope()]
    for index, token in enumerate(tokens):
        before, word, scope = words[index], token.word, scopes[-1]
        in_list = scope.in_from and before in (",", "(")
        is_clause = before != "FROM" or scope.in_from
        if word == "(":
            is_argument = before == "TABLE" and scope.in_query
            holds_tables = is_clause and (before in ("FROM", "JOIN") or in_list or is_argument)
            scopes.append(_Scope(before, holds_tables, scope.in_query, set(scope.defined)))
            if before == "AS":
                scope.defined |= scope.pending
        elif word == ")":
            del scopes[max(len(scopes) - 1, 1) :]
        elif word == "FROM":
            is_part_of_expression = scope.opened_after in _FUNCTIONS_WITH_FROM or before == "DISTINCT"
            scope.in_from = not is_part_of_expression
        elif word in _ENDS_FROM or (word in _QUERY_STARTS and before == "("):
            scope.in_from = False
            scope.in_query = word != ";" and (scope.in_query or word in ("SELECT", "WHERE", "SET"))
        elif token.kind != "name" or not is_clause:
            continue
        elif before in ("WITH", "RECURSIVE", ",") and not in_list and _defines_a_query(tokens, words, index):
            # Inside its own query, the name still means the table.
            (scope.defined if "RECURSIVE" in words else scope.pending).add(parse_name(token.text))
        elif parse_name(token.text) not in scope.defined and (
            before in _BEFORE_TABLE
            or in_list
            or (not scope.in_query and len(scopes) == 1 and before in _BEFORE_OBJECT)
            or (words[index - 1], before) in (("RENAME", "TO"), ("COLUMNS", "IN"))
        ):
            yield token


def _defines_a_query(tokens: list[Token], words: list[str], index: int) -> bool:
    """`name AS (`, or `name (columns) AS (`. Each word is one place after its token."""
    last = closing(tokens, index + 1) if words[index + 2] == "(" else index
    return words[last + 2 : last + 4] == ["AS", "("]


def parse_name(text: str, *, keep_case: bool = False) -> Name:
    """The parts of a dotted name, in lower case, as Unity Catalog keeps them."""
    return tuple(unquote(part) for part in _split_name(text if keep_case else text.lower()))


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
