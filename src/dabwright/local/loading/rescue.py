"""Rows with their rescued data: whatever a record holds that the schema has no place for, as JSON.

All of it is Spark expressions over one read of the files, so it works in a stream and keeps `_metadata`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

from pyspark.sql import functions as F
from pyspark.sql import types as T

from dabwright.local.spark.sql_text import quote_name

_FIELDS = "map<string, variant>"
_SURPLUS_CELLS = 64
_CONVERTING = (
    *("dateformat", "timestampformat", "timestampntzformat", "timezone", "locale", "enabledatetimeparsingfallback"),
    *("nanvalue", "positiveinf", "negativeinf"),
)


class ParsedRows(NamedTuple):
    frame: Any
    columns: dict[str, Any]
    rescued: Any  # The members of a JSON object, or NULL.
    malformed: Any
    text: Any  # Of a record.


def file_path() -> Any:
    return F.col("_metadata.file_path")


def rescued_json(members: Any, path: Any) -> Any:
    return F.concat(F.lit("{"), members, F.lit(","), _member(F.lit("_file_path"), _as_json(path)), F.lit("}"))


def json_rows(texts: Any, schema: T.StructType, options: Mapping[str, str]) -> ParsedRows:
    """`texts` has a line, or a whole file, in each row. As in Spark, an array there is a list of records."""
    options = {**options, "mode": "PERMISSIVE", "columnnameofcorruptrecord": "\0"}
    text = F.regexp_replace("value", "^[\ufeff\\s]+", "")
    listed = F.when(text.startswith("["), F.from_json(text, "array<string>", options))
    records = texts.where(text != "").select(F.explode(F.coalesce(listed, F.array(text))).alias("text"))
    # A generator keeps Spark from parsing the text again for each column.
    parts = F.from_json("text", schema, options).alias("typed"), F.from_json("text", _FIELDS, options).alias("fields")
    frame = records.select("text", F.inline(F.array(F.struct(*parts))))
    typed, fields = F.col("typed"), F.col("fields")
    columns = {field.name: typed[field.name] for field in schema}
    return ParsedRows(frame, columns, _lost_members(fields, typed, schema), fields.isNull(), F.col("text"))


def _lost_members(fields: Any, typed: Any, schema: T.StructType) -> Any:
    def lost(entry: Any) -> Any:
        key, value = entry["key"], entry["value"]
        found = F.when(F.is_variant_null(value), None)
        for field in schema:
            found = found.when(key == field.name, _lost(value, typed[field.name], field.dataType))
        return _member(key, found.otherwise(F.to_json(value)))

    return _joined(F.transform(F.map_entries(fields), lost))


def _lost(value: Any, typed: Any, kind: Any) -> Any:
    """The JSON of what `value` has and `typed` has not, or NULL."""
    found = F.when(F.is_variant_null(value), None).when(typed.isNull(), F.to_json(value))
    if isinstance(kind, T.StructType):
        members = _lost_members(F.try_variant_get(value, "$", _FIELDS), typed, kind)
        return found.otherwise(F.concat(F.lit("{"), members, F.lit("}")))
    if isinstance(kind, T.ArrayType):
        elements = F.try_variant_get(value, "$", "array<variant>")
        parts = F.zip_with(elements, typed, lambda left, right: _lost(left, right, kind.elementType))
        listed = F.concat(F.lit("["), F.array_join(parts, ",", "null"), F.lit("]"))
        return found.when(F.exists(parts, lambda part: part.isNotNull()), listed)
    if isinstance(kind, T.MapType):
        fields = F.try_variant_get(value, "$", _FIELDS)
        missing = F.exists(
            F.map_entries(fields),
            lambda it: _lost(it["value"], F.try_element_at(typed, it["key"]), kind.valueType).isNotNull(),
        )
        return found.when(missing, F.to_json(value))
    return found


def cell_schema(width: int, *, with_text: bool = True) -> T.StructType:
    """Spark fills `text` for a row that has another number of cells."""
    names = [f"_c{index}" for index in range(width)] + ["text"] * with_text
    return T.StructType([T.StructField(name, T.StringType()) for name in names])


def csv_options(options: Mapping[str, str]) -> dict[str, str]:
    own = {"mode": "PERMISSIVE", "columnnameofcorruptrecord": "text", "enforceschema": "true", "columnpruning": "false"}
    return {**options, **own}


def csv_rows(
    frame: Any, layouts: Sequence[tuple[Any, Sequence[str]]], schema: T.StructType, options: Mapping[str, str]
) -> ParsedRows:
    """`frame` has cells by position. Each layout is a condition that picks some files, and their columns' names."""
    width = max(len(names) for _, names in layouts)
    line_options = {**csv_options(options), "header": "false"}
    text = F.col("text")

    def by_layout(values: Sequence[Any]) -> Any:
        late = F.concat(file_path(), F.lit(" arrived after the stream read the headers: start the stream again"))
        cases = list(zip((picks for picks, _ in layouts), values, strict=True))
        return reduce(lambda rest, case: F.when(*case).otherwise(rest), cases, F.raise_error(late))

    def cell(names: Sequence[str], name: str) -> Any:
        return F.col(f"_c{names.index(name)}") if name in names else F.lit(None).cast("string")

    def unplaced(names: Sequence[str]) -> Any:
        surplus = F.from_csv(text, cell_schema(width + _SURPLUS_CELLS, with_text=False).toDDL(), line_options)
        cells = [(name, F.col(f"_c{index}")) for index, name in enumerate(names) if name not in schema.names]
        cells += [(f"_c{index}", F.col(f"_c{index}")) for index in range(len(names), width)]
        beyond = F.regexp_extract(F.to_json(F.when(text.isNotNull(), surplus)), rf'("_c(?!{below})\d+":.*)\}}$', 1)
        return _joined(F.array(*(_member(F.lit(n), _as_json(c)) for n, c in cells), F.nullif(beyond, F.lit(""))))

    def is_malformed(names: Sequence[str]) -> Any:
        if len(names) == width:
            return text.isNotNull()
        return text.isNull() | F.from_csv(text, cell_schema(len(names)).toDDL(), line_options)["text"].isNotNull()

    below = "|".join(f'{index}"' for index in range(width))
    columns, lost = {}, []
    for field in schema:
        raw = by_layout([cell(names, field.name) for _, names in layouts])
        columns[field.name] = typed = _converted(raw, field.dataType, options)
        if typed is not raw:
            lost.append(_member(F.lit(field.name), F.when(typed.isNull(), _as_json(raw))))
    rescued = _joined(F.array(*lost, by_layout([unplaced(names) for _, names in layouts])))
    # Spark refuses a query that reads nothing but the text of malformed rows.
    malformed = by_layout([is_malformed(names) for _, names in layouts]) & (F.coalesce(F.length("_c0"), F.lit(0)) >= 0)
    return ParsedRows(frame, columns, rescued, malformed, text)


def _converted(cell: Any, kind: Any, options: Mapping[str, str]) -> Any:
    """By the CSV reader's own rules, which are stricter than a cast's."""
    if kind == T.StringType():
        return cell
    wanted = {name: value for name, value in options.items() if name in _CONVERTING}
    return F.from_csv(cell, f"value {kind.simpleString()}", {**wanted, "sep": "\1", "quote": ""})["value"]


def parquet_rows(frame: Any, schema: T.StructType) -> ParsedRows:
    others = [F.col(quote_name((name,))) for name in frame.columns if name not in schema.names]
    members = F.regexp_extract(F.to_json(F.struct(*others)), r"(?s)^\{(.*)\}$", 1) if others else F.lit("")
    columns = {name: F.col(quote_name((name,))) for name in schema.names}
    return ParsedRows(frame, columns, F.nullif(members, F.lit("")), F.lit(False), F.lit(""))


def _as_json(text: Any) -> Any:
    return F.to_json(text.cast("variant"))


def _member(key: Any, json: Any) -> Any:
    return F.concat(_as_json(key), F.lit(":"), json)


def _joined(members: Any) -> Any:
    joined = F.array_join(members, ",")
    return F.when(joined != "", joined)
