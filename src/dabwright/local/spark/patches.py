"""Sends every table name and path in the DataFrame API through the warehouse."""

from __future__ import annotations

from typing import Any

from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.merge import MergeIntoWriter
from pyspark.sql.connect.readwriter import DataFrameReader, DataFrameWriter, DataFrameWriterV2
from pyspark.sql.connect.session import SparkSession
from pyspark.sql.connect.streaming.readwriter import DataStreamReader, DataStreamWriter

from dabwright.local.spark.catalog_api import route_catalog
from dabwright.local.spark.replacing import Method, around
from dabwright.local.spark.statements import Statement
from dabwright.local.spark.streams import route_streams
from dabwright.local.spark.warehouse import Warehouse
from dabwright.local.task.utility import display

_PATH_OPTIONS = ("path", "basepath", "checkpointlocation")


def route_through(warehouse: Warehouse) -> None:
    DataFrame.display = display  # type: ignore[attr-defined]
    SparkSession.stop = lambda _: None  # type: ignore[method-assign, assignment]  # It ends with the task.
    _route_options(warehouse)
    _route_reads(warehouse)
    _route_writes(warehouse)
    route_streams(warehouse)
    route_catalog(warehouse)


def _route_options(warehouse: Warehouse) -> None:
    def option(original: Method, owner: Any, key: str, value: Any) -> Any:
        is_path = key.lower() in _PATH_OPTIONS and value is not None
        return original(owner, key, warehouse.path(str(value)) if is_path else value)

    def options(_: Method, owner: Any, **given: Any) -> Any:
        for key, value in given.items():
            owner.option(key, value)
        return owner

    for owner in (DataFrameReader, DataStreamReader, DataFrameWriter, DataFrameWriterV2, DataStreamWriter):
        around(owner, "option")(option)
        around(owner, "options")(options)


def _route_reads(warehouse: Warehouse) -> None:
    @around(SparkSession, "sql")
    def sql(original: Method, session: Any, sqlQuery: str, args: Any = None, **frames: Any) -> Any:
        return Statement(warehouse, sqlQuery, lambda text: original(session, text, args, **frames)).execute()

    def table(original: Method, reader: Any, tableName: str) -> Any:
        return original(reader, warehouse.read_name(tableName))

    def load(original: Method, reader: Any, path: Any = None, format: Any = None, *rest: Any, **options: Any) -> Any:
        if isinstance(path, str):
            path = warehouse.path_to_read(path)
        elif path is not None:
            path = [warehouse.path_to_read(item) for item in path]
        return original(reader, path, format, *rest, **options)

    for reader in (DataFrameReader, DataStreamReader):
        around(reader, "table")(table)
        around(reader, "load")(load)


def _route_writes(warehouse: Warehouse) -> None:
    @around(DataFrameWriter, "save")
    def save(original: Method, writer: Any, path: Any = None, *rest: Any, **options: Any) -> None:
        original(writer, path and warehouse.path(path), *rest, **options)

    @around(DataFrameWriter, "insertInto")
    def insert(original: Method, writer: Any, tableName: str, overwrite: bool | None = None) -> None:
        with warehouse.writing(warehouse.full_name(tableName)):
            original(writer, warehouse.read_name(tableName), overwrite)

    @around(DataFrameWriter, "saveAsTable")
    def save_as_table(original: Method, writer: Any, name: str, *rest: Any, **options: Any) -> None:
        with warehouse.writing(warehouse.full_name(name)):
            original(writer, warehouse.write_name(name), *rest, **options)

    @around(DataFrame, "writeTo", "mergeInto")
    def writer_for(original: Method, frame: Any, table: str, *rest: Any, **options: Any) -> Any:
        writer = original(frame, warehouse.write_name(table), *rest, **options)
        writer.table_written = warehouse.full_name(table)
        return writer

    def write(original: Method, writer: Any, *arguments: Any, **options: Any) -> None:
        with warehouse.writing(writer.table_written):
            original(writer, *arguments, **options)

    around(MergeIntoWriter, "merge")(write)
    around(DataFrameWriterV2, "append", "overwrite", "overwritePartitions", "create", "replace", "createOrReplace")(
        write
    )
