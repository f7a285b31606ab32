"""`read_files(...)`, `cloud_files(...)` and `STREAM name` in a query, each replaced by a temporary view."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from dabwright.local.loading.auto_loader import Loaders
from dabwright.local.loading.sql_reader import SqlReader, constant, items, pairs
from dabwright.local.spark.sql_text import Token, parse_name, quote_name, splice
from dabwright.local.spark.warehouse import Warehouse

_Edit = tuple[int, int, str]
_FUNCTIONS = ("READ_FILES (", "CLOUD_FILES (")
_AFTER_A_TABLE = """
    ANTI CLUSTER CROSS DISTRIBUTE EXCEPT FULL GROUP HAVING INNER INTERSECT JOIN LATERAL LEFT LIMIT MINUS NATURAL OFFSET
    ON ORDER PIVOT QUALIFY RIGHT SELECT SEMI SORT UNION UNPIVOT USING WATERMARK WHERE WINDOW
"""


def as_view(frame: Any) -> str:
    """The name is new each time, since Spark Connect looks a view up again whenever a DataFrame runs."""
    name = f"_flow_{os.urandom(6).hex()}"
    frame.createOrReplaceTempView(name)
    return name


def keeping_name(replacement: str, written: str, following: list[Token]) -> str:
    """`orders.id` must still work when `orders` has been replaced, unless the query gives an alias."""
    if following and following[0].kind == "name" and following[0].word not in _AFTER_A_TABLE.split():
        return replacement
    return f"{replacement} AS {quote_name(parse_name(written)[-1:])}"


def with_views(text: str, warehouse: Warehouse, loaders: Loaders) -> str:
    reader = SqlReader(text)
    wants_metadata = any("_metadata" in parse_name(token.text) for token in reader.tokens if token.kind == "name")
    edits: list[_Edit] = []
    while not reader.done:
        if reader.token().word not in ("FROM", "JOIN", "USING", ",") or not reader.sees("STREAM", *_FUNCTIONS):
            continue
        first, start = reader.index, reader.position
        if not (found := _relation(reader, warehouse, loaders, after_comma=reader.tokens[first - 1].text == ",")):
            reader.index = first
            continue
        frame, name = found
        if wants_metadata and "_metadata" not in frame.columns and (shown := _with_metadata(frame)):
            frame = shown
            edits += _hide_metadata(reader.tokens, first, reader.tokens[reader.index : reader.index + 2], name)
        view, end = as_view(frame), reader.end_of_last
        if reader.take("WATERMARK"):
            column = reader.until("DELAY OF")
            reader.expect("DELAY OF INTERVAL")
            delay = f"{reader.token().text} {reader.token().text}".replace("'", "")
            view, end = as_view(frame.withWatermark(column, delay)), reader.end_of_last
        edits.append((start, end, keeping_name(view, name, reader.tokens[reader.index :])))
    return splice(text, list(set(edits)))


def _relation(reader: SqlReader, warehouse: Warehouse, loaders: Loaders, after_comma: bool) -> tuple[Any, str] | None:
    """A DataFrame and its name. None for a table or a column that is itself called `stream`."""
    streaming = bool(reader.take("STREAM"))
    if streaming and reader.sees("("):
        inner = SqlReader(f"STREAM {reader.group()}")
        found = _relation(inner, warehouse, loaders, after_comma=False)
        inner.expect_end()
    elif function := reader.sees(*_FUNCTIONS):
        name = reader.token().text
        found = _files(function, list(items(reader.group())), streaming, warehouse, loaders), name
    elif after_comma or reader.done or reader.sees("AS", *_AFTER_A_TABLE.split()):
        return None
    elif reader.next_is("name"):
        name = reader.table_name(warehouse)
        found = warehouse.session.readStream.table(name), name
    else:
        return None
    if found and reader.sees("WITH ("):
        reader.take("WITH")
        found = warehouse.session.readStream.options(**pairs(reader.group(), warehouse)).table(found[1]), found[1]
    return found


def _files(function: str, arguments: list[str], streaming: bool, warehouse: Warehouse, loaders: Loaders) -> Any:
    if not arguments:
        raise ValueError(f"{function.lower()}) needs a path")
    path = constant(arguments[0], warehouse)
    options: dict[str, str]
    if function.startswith("READ_FILES"):
        options = pairs(", ".join(arguments[1:]), warehouse)
    else:
        options = dict(warehouse.session.sql(f"SELECT {arguments[2]}").first()[0]) if arguments[2:] else {}
        if arguments[1:]:
            options["format"] = constant(arguments[1], warehouse)
    schema = "".join(options.pop(key) for key in list(options) if key.lower() == "schema")
    if function.startswith("READ_FILES"):
        return loaders.read_files(path, options, schema, streaming=streaming)
    return loaders.cloud_files(path, options, schema)


def _with_metadata(frame: Any) -> Any:
    """A view has no hidden columns, so `_metadata` becomes a plain one. None if the frame has none."""
    from pyspark.errors import AnalysisException

    try:
        shown = frame.select("*", "_metadata")
        return shown if shown.columns else None
    except AnalysisException:
        return None


def _hide_metadata(tokens: list[Token], relation: int, following: list[Token], name: str) -> Iterator[_Edit]:
    """Leave it out of each `*` in the SELECT that the relation belongs to."""
    aliases = {parse_name(name)[-1], *(token.text.strip("`").lower() for token in following)}
    depth = 0
    for index in range(relation - 1, 0, -1):
        token, before = tokens[index], tokens[index - 1]
        depth += {")": 1, "(": -1}.get(token.text, 0)
        if depth < 0 or (depth == 0 and token.word == "SELECT"):
            return
        is_ours = before.text == "." and tokens[index - 2].text.strip("`").lower() in aliases
        if depth == 0 and token.text == "*" and (is_ours or before.word in ("SELECT", "DISTINCT", "ALL", ",")):
            if [it.word for it in tokens[index + 1 : index + 3]] == ["EXCEPT", "("]:
                yield tokens[index + 2].start, tokens[index + 2].end, "(_metadata, "
            else:
                yield token.start, token.end, "* EXCEPT (_metadata)"
