"""Walks through the tokens of a statement that Spark's parser does not know."""

from __future__ import annotations

from collections.abc import Iterator

from dabwright.local.spark.sql_text import Token, closing, safe_name, tokenize, unquote
from dabwright.local.spark.warehouse import Warehouse


class SqlSyntaxError(Exception):
    pass


class SqlReader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = tokenize(text)
        self.index = 0

    @property
    def done(self) -> bool:
        return self.index >= len(self.tokens)

    @property
    def position(self) -> int:
        """Where the next token starts in the text."""
        return len(self.text) if self.done else self.tokens[self.index].start

    @property
    def end_of_last(self) -> int:
        return self.tokens[self.index - 1].end

    def sees(self, *phrases: str) -> str:
        """The first of these that comes next, or ""."""
        for phrase in phrases:
            words = phrase.split()
            if [token.word for token in self.tokens[self.index : self.index + len(words)]] == words:
                return phrase
        return ""

    def next_is(self, kind: str) -> bool:
        return not self.done and self.tokens[self.index].kind == kind

    def take(self, *phrases: str) -> str:
        found = self.sees(*phrases)
        self.index += len(found.split())
        return found

    def expect(self, *phrases: str) -> str:
        if found := self.take(*phrases):
            return found
        raise self.error(" or ".join(phrases))

    def expect_end(self) -> None:
        if not self.done:
            raise self.error("the end of the statement")

    def error(self, expected: str) -> SqlSyntaxError:
        found = "nothing" if self.done else self.tokens[self.index].text
        return SqlSyntaxError(f"expected {expected}, and found {found}")

    def token(self, kind: str = "") -> Token:
        if self.done or (kind and not self.next_is(kind)):
            raise self.error(f"a {kind}" if kind else "more")
        self.index += 1
        return self.tokens[self.index - 1]

    def table_name(self, warehouse: Warehouse) -> str:
        if self.sees("IDENTIFIER ("):
            self.index += 1
            return safe_name(constant(self.group(), warehouse))
        return self.token("name").text

    def group(self) -> str:
        """What stands between the parentheses that come next."""
        opening = self.index
        self.expect("(")
        self.index = closing(self.tokens, opening)
        self.expect(")")
        return self.text[self.tokens[opening].end : self.tokens[self.index - 1].start]

    def until(self, *phrases: str) -> str:
        """The text up to one of these outside parentheses, or to the end."""
        start = end = self.position
        while not self.done and not self.sees(*phrases):
            _ = self.group() if self.sees("(") else self.token()
            end = self.end_of_last
        return self.text[start:end]


def items(text: str, *, of_types: bool = False) -> Iterator[str]:
    """The parts between commas. With `of_types`, the commas of `map<a, b>` do not count."""
    reader, depth, start = SqlReader(text), 0, None
    while not reader.done:
        if not depth and reader.take(","):
            continue
        start = reader.position if start is None else start
        if reader.sees("("):
            reader.group()
        elif (token := reader.token()) and of_types:
            depth += {"<": 1, ">": -1}.get(token.text, 0)
        if reader.done or (not depth and reader.sees(",")):
            yield text[start : reader.end_of_last]
            start = None


def pairs(text: str, warehouse: Warehouse) -> dict[str, str]:
    """`key = value, ...`, as in TBLPROPERTIES and FORMAT_OPTIONS."""
    found = {}
    for item in items(text):
        reader = SqlReader(item)
        key = unquote(reader.token().text)
        reader.take("= >", "=")
        found[key] = constant(reader.until(), warehouse)
    return found


def constant(expression: str, warehouse: Warehouse) -> str:
    """The value of an expression, as text. Spark works out all but the plainest."""
    tokens = tokenize(expression)
    if len(tokens) == 1 and (text := tokens[0].text):
        if text.isdecimal() or text.lower() in ("true", "false"):
            return text.lower()
        if tokens[0].kind == "string" and text[0] in "'\"" and "\\" not in text:
            return text[1:-1]
    return str(warehouse.session.sql(f"SELECT CAST(({expression}\n) AS STRING)").first()[0])
