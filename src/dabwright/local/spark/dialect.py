"""The few forms of Databricks SQL that Apache Spark spells otherwise, or that change no result."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from dabwright.local.spark.sql_text import Outline, Token, closing, literal, splice, unquote
from dabwright.local.task.channel import Unsupported

_TUNING = re.compile(r"delta\.(targetFileSize|tuneFileSizesForRewrites|parquet\.compression\.codec)", re.IGNORECASE)
_KEYS = (("PRIMARY", "KEY"), ("FOREIGN", "KEY"))
_CREATE_TABLE = r"(CREATE (OR REPLACE )?|REPLACE )(EXTERNAL )?TABLE (IF NOT EXISTS )?\S+ "


def in_spark_sql(statement: Outline) -> str:
    tokens = statement.tokens
    edits: list[tuple[int, int, str]] = []
    if found := statement.match(_CREATE_TABLE + r"(?=\( )"):
        edits += _without_keys(tokens, statement.index_after(found))
    if found := statement.match(_CREATE_TABLE + r"(.*? )?(?=CLUSTER BY AUTO )"):
        index = statement.index_after(found)
        edits.append((tokens[index].start, tokens[index + 2].end, ""))
    if found := statement.match(r"COMMENT ON COLUMN (?=\S+\.\S+ IS )"):
        name = statement.after(found)
        table, _, column = name.text.rpartition(".")
        edits.append((0, tokens[4].end, f"ALTER TABLE {table} ALTER COLUMN {column} COMMENT"))
    if statement.match(r"(CREATE|REPLACE|ALTER) .* TBLPROPERTIES "):
        tuning = [token for token in tokens if _TUNING.fullmatch(unquote(token.text))]
        edits += [(token.start, token.end, literal(f"databricks.{unquote(token.text)}")) for token in tuning]
    if statement.match(_CREATE_TABLE + "(DEEP )?CLONE "):
        raise Unsupported("Delta Lake has no DEEP CLONE; SHALLOW CLONE and CREATE TABLE ... AS work")
    return splice(statement.text, edits)


def _without_keys(tokens: list[Token], start: int) -> Iterator[tuple[int, int, str]]:
    """Databricks does not enforce primary and foreign keys, and Delta Lake refuses them."""
    end, first, index = closing(tokens, start), start + 1, start + 1
    while index <= end:
        if tokens[index].text == "," or index == end:
            words = [token.word for token in tokens[first:index]]
            keys = [
                first + n for n, pair in enumerate(pairwise(words)) if pair in _KEYS or (pair[0] == "REFERENCES" and n)
            ]
            if keys:
                stop = keys[0] - 2 * (tokens[keys[0] - 2].word == "CONSTRAINT")
                is_whole_item = stop == first
                pairs = list(pairwise([*words, ""]))
                required = " NOT NULL" * (not is_whole_item and "PRIMARY" in words and ("NOT", "NULL") not in pairs)
                # What follows a column's key, such as its default, stays.
                after = (n for n, pair in enumerate(pairs, first) if n > keys[0] + 1 and _starts_a_property(*pair))
                last = index if is_whole_item else next(after, index)
                yield tokens[stop - is_whole_item].start, tokens[last - 1].end, required
            first = index + 1
        index = closing(tokens, index) + 1 if tokens[index].text == "(" else index + 1


def _starts_a_property(word: str, following: str) -> bool:
    return word in ("GENERATED", "DEFAULT", "COMMENT", "MASK") or (word, following) == ("NOT", "NULL")
