"""Sends every table name and path in the DataFrame API through the warehouse."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyspark.sql.connect.catalog import Catalog
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.merge import MergeIntoWriter
from pyspark.sql.connect.readwriter import DataFrameReader, DataFrameWriter, DataFrameWriterV2
from pyspark.sql.connect.session import SparkSession
from pyspark.sql.connect.streaming.readwriter import DataStreamReader

from dabwright.local.spark.sql_text import quote_name
from dabwright.local.spark.statements import Statement
from dabwright.local.spark.warehouse import Warehouse
from dabwright.local.task.channel import Unsupported
from dabwright.local.task.runtime import display

Method = Callable[..., Any]


def route_through(warehouse: Warehouse) -> None:
    DataFrame.display = display  # type: ignore[attr-defined]
    SparkSession.stop = lambda _: None  # type: ignore[method-assign, assignment]  # It ends with the task.
    _route_reads(warehouse)
    _route_writes(warehouse)
    _route_catalog(warehouse)


def around(owner: type, *names: str) -> Callable[[Method], None]:
    """Replace methods with the decorated function, which gets the original as its first argument."""

    def replace(function: Method) -> None:
        for name in names:
            setattr(owner, name, _calling(function, getattr(owner, name)))

    return replace


def _calling(function: Method, original: Method) -> Method:
    return lambda *arguments, **options: function(original, *arguments, **options)


def _route_reads(warehouse: Warehouse) -> None:
    @around(SparkSession, "sql")
    def sql(original: Method, session: Any, sqlQuery: str, args: Any = None, **frames: Any) -> Any:
        return Statement(warehouse, sqlQuery, lambda text: original(session, text, args, **frames)).execute()

    def table(original: Method, reader: Any, tableName: str) -> Any:
        return original(reader, warehouse.read_name(tableName))

    def load(original: Method, reader: Any, path: Any = None, format: Any = None, *rest: Any, **options: Any) -> Any:
        if str(format or reader._format).lower() == "cloudfiles":
            raise Unsupported("Auto Loader (cloudFiles) exists only on Databricks")
        path = path or reader._options.pop("path", None)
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
    def save(
        original: Method,
        writer: Any,
        path: Any = None,
        format: Any = None,
        mode: Any = None,
        partitionBy: Any = None,
        **options: Any,
    ) -> None:
        write = writer.mode(mode).options(**options)._write
        if partitionBy:
            writer.partitionBy(partitionBy)
        path = path or write.options.pop("path", None)
        original(writer, path and warehouse.path(path), format)

    @around(DataFrameWriter, "insertInto")
    def insert(original: Method, writer: Any, tableName: str, overwrite: bool | None = None) -> None:
        if overwrite or writer._write.mode == "overwrite":
            warehouse.check_overwrite(warehouse.full_name(tableName))
        with warehouse.writing(warehouse.full_name(tableName)):
            original(writer, warehouse.read_name(tableName), overwrite)

    @around(MergeIntoWriter, "merge")
    def merge(original: Method, writer: Any) -> None:
        with warehouse.writing(warehouse.full_name(writer._target_table)):
            writer._target_table = warehouse.read_name(writer._target_table)
            original(writer)

    @around(DataFrameWriterV2, "append", "overwrite", "overwritePartitions", "create", "replace", "createOrReplace")
    def write_to(original: Method, writer: Any, *arguments: Any, **options: Any) -> None:
        with warehouse.writing(warehouse.full_name(writer._table_name)):
            writer._write.table_name = warehouse.read_name(writer._table_name)
            original(writer, *arguments, **options)

    @around(DataFrameWriter, "saveAsTable")
    def save_as_table(original: Method, writer: Any, name: str, *rest: Any, **options: Any) -> None:
        with warehouse.writing(warehouse.full_name(name)):
            original(writer, warehouse.read_name(name), *rest, **options)


def _route_catalog(warehouse: Warehouse) -> None:
    @around(Catalog, "tableExists", "listColumns", "getTable")
    def about_table(original: Method, catalog: Any, tableName: str, dbName: str | None = None) -> Any:
        name = f"{quote_name(warehouse.full_name(dbName, 2))}.{tableName}" if dbName else tableName
        return original(catalog, warehouse.read_name(name))

    methods = {
        "currentCatalog": lambda _: warehouse.current[0],
        "currentDatabase": lambda _: warehouse.current[1],
        "setCurrentCatalog": lambda _, catalogName: warehouse.use((*warehouse.full_name(catalogName, 1), "default")),
        "setCurrentDatabase": lambda _, dbName: warehouse.use(warehouse.full_name(dbName, 2)),
    }
    for name, method in methods.items():
        setattr(Catalog, name, method)
