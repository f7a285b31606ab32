"""A schema that grows with the files, and takes the user's hints."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from pyspark.sql import functions as F
from pyspark.sql import types as T

from dabwright.local.loading.sql_reader import SqlReader, items
from dabwright.local.spark.sql_text import parse_name, unquote

_WIDENING = (T.IntegerType(), T.LongType(), T.DoubleType())


def parse_schema(session: Any, text: str) -> T.StructType:
    """DDL, or the JSON in which a reader keeps a StructType."""
    import json

    if text.lstrip().startswith("{"):
        return T.StructType.fromJson(json.loads(text))
    schema: T.StructType = session.createDataFrame([], text).schema
    return schema


def as_strings(schema: T.StructType) -> T.StructType:
    return T.StructType([T.StructField(field.name, T.StringType()) for field in schema])


def combined(known: Any, found: Any, *, widen: bool) -> Any:
    """`known`, with the new fields of `found` at the end. Of names that differ only in case, the lower is kept."""
    if isinstance(known, T.StructType) and isinstance(found, T.StructType):
        fields = {field.name.lower(): field for field in known}
        for field in sorted(found, key=lambda it: it.name.lower() in found.names and not it.name.islower()):
            earlier = fields.get(field.name.lower())
            below = earlier.dataType if earlier else _emptied(field.dataType)
            kind = combined(below, field.dataType, widen=widen)
            fields[field.name.lower()] = T.StructField((earlier or field).name, kind)
        return T.StructType(list(fields.values()))
    if isinstance(known, T.ArrayType) and isinstance(found, T.ArrayType):
        return T.ArrayType(combined(known.elementType, found.elementType, widen=widen))
    if known == found or not widen:
        return known
    return max(known, found, key=_WIDENING.index) if known in _WIDENING and found in _WIDENING else T.StringType()


def _emptied(kind: Any) -> Any:
    if isinstance(kind, T.ArrayType):
        return T.ArrayType(_emptied(kind.elementType))
    return T.StructType() if isinstance(kind, T.StructType) else kind


def field_names(kind: Any, prefix: str = "") -> Iterator[str]:
    if isinstance(kind, T.ArrayType):
        yield from field_names(kind.elementType, prefix)
    elif isinstance(kind, T.StructType):
        for field in kind:
            yield prefix + field.name
            yield from field_names(field.dataType, f"{prefix}{field.name}.")


def with_hints(session: Any, schema: T.StructType, hints: str) -> T.StructType:
    """`amount INT, user.born DATE, tags.element INT`. A column that no file has yet is added."""
    for hint in items(hints, of_types=True):
        reader = SqlReader(hint)
        written = reader.token("name").text
        kind = session.range(0).select(F.lit(None).cast(reader.until("COMMENT", "NOT NULL"))).schema[0].dataType
        steps = [unquote(written)] if len(parse_name(written)) == 1 else [unquote(s) for s in written.split(".")]
        schema = _hinted(schema, steps, kind, written)
    return schema


def _hinted(parent: Any, steps: list[str], kind: Any, hint: str) -> Any:
    if not steps:
        return kind
    step, rest = steps[0].lower(), steps[1:]
    if isinstance(parent, T.ArrayType) and step == "element":
        return T.ArrayType(_hinted(parent.elementType, rest, kind, hint))
    if isinstance(parent, T.MapType) and step in ("key", "value"):
        parts = {"key": parent.keyType, "value": parent.valueType}
        parts[step] = _hinted(parts[step], rest, kind, hint)
        return T.MapType(parts["key"], parts["value"])
    if not isinstance(parent, T.StructType):
        raise ValueError(f"the schema hint for {hint} leads into a {parent.simpleString()}: set inferColumnTypes")
    fields = {field.name.lower(): field for field in parent}
    old = fields.get(step) or T.StructField(steps[0], T.StructType())
    fields[step] = T.StructField(old.name, _hinted(old.dataType, rest, kind, hint))
    return T.StructType(list(fields.values()))
