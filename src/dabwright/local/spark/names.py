"""Three-part names in a metastore that has one catalog, and takes only letters, digits and underscores."""

from __future__ import annotations

import re

from dabwright.local.spark.sql_text import Name

_ODD = r"[^a-z0-9_]|0(?=x)"
_IN_MESSAGE = re.compile(
    r"(?:`?spark_catalog`?\.)?(`?)\b([a-z0-9_]+?__[a-z0-9_]+)\1(?=\.)|`?spark_catalog`?\.(`?)(\w+__\w+)\3"
)


def stored_schema(name: Name) -> str:
    """`shop.sales` is `shop__sales`. No two names give the same."""
    return f"{_escape(name[0], _ODD + '|_(?=_|$)')}__{stored_part(name[1])}"


def stored_part(part: str) -> str:
    return _escape(part, _ODD)


def schema_of(stored: str) -> Name:
    return tuple(part_of(part) for part in stored.split("__", 1))


def part_of(stored: str) -> str:
    return re.sub(r"0x([0-9a-f]+)x", lambda found: chr(int(found[1], 16)), stored)


def in_users_words(message: str) -> str:
    """A message of Spark's, with the names as the user wrote them."""

    def name(found: re.Match[str]) -> str:
        quote = found[1] or found[3] or ""
        if not quote and "spark_catalog" not in found[0]:
            return found[0]
        return ".".join(quote + part + quote for part in schema_of(found[2] or found[4]))

    return _IN_MESSAGE.sub(name, message)


def _escape(part: str, odd: str) -> str:
    return re.sub(odd, lambda found: f"0x{ord(found[0]):x}x", part)
