"""Where a write through Sail would differ from one through Spark."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.functions import col, lit
from pyspark.sql.types import StructField, StructType

from dabwright.local.spark.reads import is_on, lower_keys
from dabwright.local.spark.sql_text import literal, quote_name
from dabwright.local.task.channel import Unsupported

_OVERWRITE_MODE = "spark.sql.sources.partitionOverwriteMode"
_DEFAULT_MAPPING = "spark.databricks.delta.properties.defaults.columnMapping.mode"
_FILLED_BY_ENGINE = ("delta.identity", "delta.generationExpression", "CURRENT_DEFAULT")
# Delta is stricter still, but Sail's widths are not always Spark's, which would raise false alarms.
_ALIKE = {"byte": "long", "short": "long", "integer": "long", "float": "double", "timestamp_ntz": "timestamp"}
_ALIKE |= {"char": "string", "varchar": "string"}


def _nullable(frame: Any) -> Any:
    """Sail would store a constant column as NOT NULL, and then read a zero from the files that lack it."""
    schema = frame.schema.toNullable()
    return frame if schema == frame.schema else frame.union(frame.sparkSession.createDataFrame([], schema))


def conform_file_write(write: Any, format: str, session: Any) -> None:
    """Change a DataFrameWriter's plan so that it does on Sail what it does on Spark."""
    frame: Any = DataFrame(write._child, session)
    if write.partitioning_cols and write.mode == "overwrite" and overwrites_dynamically(session, write.options):
        raise Unsupported("Sail can overwrite only some partitions of Delta tables, not of other files")
    for name in write.partitioning_cols:
        if not frame.where(col(quote_name((name,))).isNull()).isEmpty():
            raise Unsupported(f"Sail can keep a NULL in the partition column {name} only in Delta")
    if format == "parquet":
        write._child = _nullable(frame)._plan


def conform_delta_write(write: Any, path: str, session: Any, engine_sql: Callable[[str], Any]) -> None:
    # Table properties keep their case.
    write.options = {name if "." in name else name.lower(): value for name, value in write.options.items()}
    if "txnappid" in write.options:
        raise Unsupported("Sail has no idempotent writes: it would ignore txnAppId")
    if merges_schemas(session):
        write.options.setdefault("mergeschema", "true")
    existing = table_metadata(path)
    table = existing if write.mode in ("append", "overwrite") and not replaces_schema(write) else {}
    frame = _fitted(DataFrame(write._child, session), _columns(table))
    if "columnmapping" not in str([existing.get("configuration"), write.options]).lower():
        _check_names(set(frame.columns) - {column.name for column in _columns(existing)}, session)
    if write.mode == "overwrite" and (replaced := _replaced_rows(frame, write.options, table)):
        write.options["replacewhere"] = only_if_true(replaced)
    if write.partitioning_cols and not Path(path, "_delta_log").exists():
        _create_partitioned(frame, write.partitioning_cols, path, engine_sql)
        write.mode = "overwrite"
        write.options.pop("overwriteschema", None)
    write._child = _nullable(frame)._plan
    write.clustering_cols = []  # Sail refuses them, and no query's result depends on them.


def only_if_true(condition: str) -> str:
    """Sail would also replace the rows for which a condition is NULL."""
    return f"(({condition}) IS TRUE)"


def _fitted(frame: Any, columns: list[StructField]) -> Any:
    """The frame with the table's spelling of its names, and NULL for what it lacks. Sail would cast any type."""
    by_name = {column.name.lower(): column for column in columns}
    selected = []
    for field in frame.schema:
        column = by_name.pop(field.name.lower(), field)
        given, stored = field.dataType.typeName(), column.dataType.typeName()
        if given != "void" and _ALIKE.get(given, given) != _ALIKE.get(stored, stored):
            problem = f"{column.name} is {stored} in the table, but {given} in the data"
            raise AnalysisException(f"[DELTA_FAILED_TO_MERGE_FIELDS] {problem}")
        selected.append(col(quote_name((field.name,))).alias(column.name))
    for column in by_name.values():
        if not any(key.startswith(_FILLED_BY_ENGINE) for key in column.metadata):
            selected.append(lit(None).cast(column.dataType).alias(column.name))
    return frame.select(*selected) if columns else frame


def _check_names(names: set[str], session: Any) -> None:
    refused = [name for name in sorted(names) if re.search(r"[ ,;{}()\n\t=]", name)]
    if refused and not session.conf.get(_DEFAULT_MAPPING, ""):
        problem = f"Delta needs column mapping for a name with a space or one of ,;{{}}()=: {', '.join(refused)}"
        raise AnalysisException(f"[DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES] {problem}")


def _replaced_rows(frame: Any, options: Mapping[str, str], table: Mapping[str, Any]) -> str:
    """The condition for the rows that an overwrite replaces, or "" for all of them."""
    session = frame.sparkSession
    if condition := options.get("replacewhere"):
        checked = session.conf.get("spark.databricks.delta.replaceWhere.constraintCheck.enabled", "true") == "true"
        if checked and not frame.where(f"NOT {only_if_true(condition)}").isEmpty():
            raise AnalysisException(f"[DELTA_REPLACE_WHERE_MISMATCH] Some of the rows do not match {condition}")
        return condition
    partitions = table.get("partitionColumns")
    return _same_partitions(frame, partitions) if partitions and overwrites_dynamically(session, options) else ""


def column_list(frame: Any) -> str:
    """Unless it is given one, Sail moves partition columns to the end, and an INSERT then fills the wrong ones."""
    return f"({', '.join(f'{quote_name((name,))} {kind}' for name, kind in frame.dtypes)})"


def _create_partitioned(frame: Any, partitions: list[str], path: str, engine_sql: Callable[[str], Any]) -> None:
    name = f"draft_{os.urandom(8).hex()}"
    layout = f"USING delta PARTITIONED BY ({', '.join(quote_name((column,)) for column in partitions)})"
    engine_sql(f"CREATE TABLE {name} {column_list(frame)} {layout} LOCATION {literal(path)}")
    engine_sql(f"DROP TABLE {name}")


def replaces_schema(write: Any) -> bool:
    return write.mode == "overwrite" and is_on(write.options, "overwriteSchema")


def merges_schemas(session: Any) -> bool:
    return str(session.conf.get("spark.databricks.delta.schema.autoMerge.enabled", "")).lower() == "true"


def overwrites_dynamically(session: Any, options: Mapping[str, Any]) -> bool:
    mode = lower_keys(options).get("partitionoverwritemode") or session.conf.get(_OVERWRITE_MODE, "")
    return str(mode).lower() == "dynamic"


def table_metadata(path: str) -> dict[str, Any]:
    """From the log, since the engine does not tell which columns partition a table, or which it computes."""
    for commit in sorted(Path(path).glob("_delta_log/*.json"), reverse=True):
        for line in commit.read_bytes().splitlines():
            if b'"metaData"' in line and (found := json.loads(line).get("metaData")):
                return dict(found)
    return {}


def _columns(table: Mapping[str, Any]) -> list[StructField]:
    return StructType.fromJson(json.loads(table["schemaString"])).fields if table else []


def _same_partitions(frame: Any, columns: list[str]) -> str:
    def test(column: str, value: str | None) -> str:
        name = quote_name((column,))
        return f"{name} IS NULL" if value is None else f"CAST({name} AS STRING) = {literal(value)}"

    rows = frame.select(*(frame[name].cast("string").alias(name) for name in columns)).distinct().collect()
    return " OR ".join(f"({' AND '.join(map(test, columns, row))})" for row in rows) or "FALSE"
