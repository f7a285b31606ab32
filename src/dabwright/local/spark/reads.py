"""Where a read of files through Sail would differ from one through Spark."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pyspark.sql import functions
from pyspark.sql.types import DataType, DateType, StringType, StructField, StructType, TimestampType

from dabwright.local.spark.sql_text import quote_name
from dabwright.local.task.channel import Unsupported

# Options that Sail accepts and then ignores, each with the values that make no difference.
_IGNORED = {
    "charset": "utf-?8|(us-)?ascii",
    "encoding": "utf-?8|(us-)?ascii",
    "emptyvalue": "",
    "modifiedafter": "",
    "modifiedbefore": "",
    "primitivesasstring": "false",
}


def lower_keys(options: Mapping[str, Any]) -> dict[str, str]:
    return {name.lower(): str(value) for name, value in options.items() if value is not None}


def is_on(options: Mapping[str, Any], name: str) -> bool:
    return lower_keys(options).get(name.lower(), "").lower() == "true"


def refuse_ignored_options(options: Mapping[str, Any]) -> None:
    if is_on(options, "readChangeFeed"):
        raise Unsupported("Sail cannot read a table's change feed")
    for name, value in options.items():
        if value is not None and not re.fullmatch(_IGNORED.get(name.lower(), "(?s).*"), str(value).lower()):
            raise Unsupported(f"Sail would ignore the option {name}={value}; a server given by --spark-remote does not")


def read_json(reader: Any, read: Callable[[], Any], path: Any) -> Any:
    """Spark sorts the columns that it infers, and puts partition columns after them."""
    frame = read()
    if reader._schema:
        return frame
    roots = [path] if isinstance(path, str) else path
    partitions = {folder.name.partition("=")[0] for root in roots for folder in Path(root).rglob("*=*")}
    names = sorted(frame.columns, key=lambda name: (True, "") if name in partitions else (False, name))
    return frame.select(*(quote_name((name,)) for name in names))


def read_csv(reader: Any, read: Callable[[], Any]) -> Any:
    """Sail has no `nullValue`, trimming or date formats, and fails on a bad value. So it reads text, converted here."""
    options, given = lower_keys(reader._options), reader._schema
    if given and options.get("mode", "permissive").lower() == "permissive":
        schema: Any = StructType.fromJson(json.loads(given)) if given.startswith("{") else DataType.fromDDL(given)
        reader.schema(StructType([StructField(field.name, StringType()) for field in schema]))
        frame = read()
        reader.schema(given)
        types = {field.name: field.dataType for field in schema}
    elif (given or is_on(options, "inferSchema")) and options.keys() & {"dateformat", "timestampformat"}:
        raise Unsupported("Sail takes a CSV date format only with a schema, and in PERMISSIVE mode")
    else:
        frame, types = read(), {}
    return frame.select(*(_converted(field, types.get(field.name), options) for field in frame.schema))


def _converted(field: StructField, wanted: DataType | None, options: Mapping[str, str]) -> Any:
    column = functions.col(quote_name((field.name,)))
    if field.dataType != StringType():
        return column
    if is_on(options, "ignoreLeadingWhiteSpace"):
        column = functions.ltrim(column)
    if is_on(options, "ignoreTrailingWhiteSpace"):
        column = functions.rtrim(column)
    if "nullvalue" in options:
        column = functions.nullif(column, functions.lit(options["nullvalue"]))
    if isinstance(wanted, DateType | TimestampType) and (pattern := options.get(f"{wanted.typeName()}format")):
        column = functions.try_to_timestamp(column, functions.lit(pattern))
    return (column.try_cast(wanted) if wanted else column).alias(field.name)
