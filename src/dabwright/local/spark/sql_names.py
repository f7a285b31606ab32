"""Finds the names and paths in a statement that the server knows otherwise."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from dabwright.local.spark.sql_text import (
    Token,
    closing,
    literal,
    parse_name,
    quote_name,
    splice,
    table_tokens,
    tokenize,
    unquote,
)
from dabwright.local.spark.warehouse import Warehouse
from dabwright.local.task.channel import Unsupported

Splice = tuple[int, int, str]

_FILE_FORMATS = ("delta", "parquet", "csv", "json", "text", "avro", "orc", "xml", "binaryfile")
_COLUMN_NAMES = {"CURRENT_DATABASE": "current_schema"}
_TAKE_A_TABLE_AS_TEXT = ("TABLE_CHANGES",)


def file_of(token: Token) -> tuple[str, str] | None:
    """The format and path of a name such as delta.`/Volumes/a/b/c`."""
    kind, _, path = token.text.partition(".")
    return (kind, unquote(path)) if unquote(kind).lower() in _FILE_FORMATS and re.fullmatch("`.*/.*`", path) else None


def translations(warehouse: Warehouse, tokens: list[Token]) -> dict[int, Splice]:
    """By where each starts."""
    edits = (*_calls(warehouse, tokens), *_paths(warehouse, tokens), *_tables(warehouse, tokens))
    return {edit[0]: edit for edit in edits}


def translated(warehouse: Warehouse, text: str) -> str:
    return splice(text, list(translations(warehouse, tokenize(text)).values()))


def session_values(warehouse: Warehouse) -> dict[str, str]:
    """By function. The server would give its own names, and the user of this machine."""
    catalog, schema = warehouse.current
    values = {"CURRENT_CATALOG": catalog, "CURRENT_SCHEMA": schema, "CURRENT_DATABASE": schema}
    return values | dict.fromkeys(
        ("CURRENT_USER", "SESSION_USER", "USER"), warehouse.runtime.assignment["tags"]["user"]
    )


def path_option(tokens: list[Token]) -> Token | None:
    """The value of `path` in an OPTIONS clause."""
    for index, (token, opening) in enumerate(pairwise(tokens)):
        if (token.word, opening.text) == ("OPTIONS", "("):
            options = [each for each in tokens[index : closing(tokens, index + 1)] if each.kind != "symbol"]
            return next((value for key, value in pairwise(options) if unquote(key.word) == "PATH"), None)
    return None


def _tables(warehouse: Warehouse, tokens: list[Token]) -> Iterator[Splice]:
    tables = {token.start: token for token in table_tokens(tokens)}
    for token in tables.values():
        if file := file_of(token):
            yield token.start, token.end, f"{file[0]}.{quote_name((warehouse.path_to_read(file[1]),))}"
        elif (name := warehouse.read_name(token.text)) != token.text:
            yield token.start, token.end, name
    # A column can be named through its table's whole name: shop.sales.orders.id, or sales.orders.*
    qualified = [warehouse.full_name(t.text) for t in tables.values() if len(parse_name(t.text)) in (2, 3)]
    prefixes = {name[skipped:]: name for name in qualified for skipped in (0, 1)}
    for token, following in pairwise([*tokens, tokens[-1]] if prefixes else []):
        if token.kind == "name" and token.start not in tables and following.text != "(":
            parts = parse_name(token.text)
            length = next((n for n in (3, 2) if len(parts) + (following.text == ".") > n and parts[:n] in prefixes), 0)
            if length:
                columns = [quote_name((part,)) for part in parse_name(token.text, keep_case=True)[length:]]
                yield token.start, token.end, ".".join([warehouse.table_name(prefixes[parts[:length]]), *columns])


def _paths(warehouse: Warehouse, tokens: list[Token]) -> Iterator[Splice]:
    if tokens and tokens[0].word in ("CREATE", "REPLACE", "ALTER", "INSERT", "VACUUM", "OPTIMIZE", "DESCRIBE", "DESC"):
        before_path = ("LOCATION", "DIRECTORY", "VACUUM", "OPTIMIZE", "HISTORY", "DETAIL")
        paths = [path for word, path in pairwise(tokens) if word.word in before_path and path.kind == "string"]
        for path in filter(None, [*paths, path_option(tokens)]):
            if "/" in path.text:
                yield path.start, path.end, literal(warehouse.path(unquote(path.text)))


def _calls(warehouse: Warehouse, tokens: list[Token]) -> Iterator[Splice]:
    values = session_values(warehouse)
    for token, following in pairwise([*tokens, *tokens[-1:]]):
        if token.text == ":" and following.kind == "name" and re.search(r"[.\[]", "".join(parse_name(following.text))):
            # Spark drops the backticks, and would look for a field inside a field.
            raise Unsupported(f"column:{following.text} needs brackets here, as in column:['a.b']")
        if token.word == "IMMEDIATE" and re.fullmatch(r"'[^\\]*'", following.text):
            yield following.start, following.end, literal(translated(warehouse, following.text[1:-1]))
    for index, (token, opening, first) in enumerate(zip(tokens, tokens[1:], tokens[2:], strict=False)):
        if token.kind != "name" or opening.text != "(":
            continue
        if token.word in values and first.text == ")":
            alias = f" AS `{_COLUMN_NAMES.get(token.word, token.word.lower())}()`" * _is_whole_column(tokens, index)
            yield token.start, first.end, literal(values[token.word]) + alias
        elif token.word == "IFF":
            yield token.start, token.end, "if"
        elif token.word in _TAKE_A_TABLE_AS_TEXT and first.kind == "string":
            yield first.start, first.end, literal(warehouse.read_name(unquote(first.text)))
        elif len(name := parse_name(token.text)) in (2, 3) and name[0] not in ("system", "builtin", "session"):
            yield token.start, token.end, warehouse.table_name(warehouse.full_name(token.text))


def _is_whole_column(tokens: list[Token], index: int) -> bool:
    """Whether the call with no arguments at `index` is an item of a SELECT, which then takes its name from it."""
    after = tokens[index + 3].word if index + 3 < len(tokens) else ";"
    if not index or tokens[index - 1].word not in ("SELECT", ",") or after not in (",", ")", ";", "FROM", "UNION"):
        return False
    depth = 0
    for token in reversed(tokens[:index]):
        depth += {")": 1, "(": -1}.get(token.text, 0)
        if depth < 0 or (not depth and token.word in ("SELECT", "FROM", "BY", "VALUES", "USING")):
            return token.word == "SELECT"
    return False
