"""The parts of the DataFrame API that Sail lacks, or would answer otherwise than Spark."""

from __future__ import annotations

from functools import partial
from typing import Any

from pyspark.sql.catalog import CatalogMetadata, Column, Database
from pyspark.sql.connect.catalog import Catalog
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.readwriter import DataFrameReader, DataFrameWriter, DataFrameWriterV2
from pyspark.sql.connect.streaming.readwriter import DataStreamReader, DataStreamWriter

from dabwright.local.spark.catalog import Entry
from dabwright.local.spark.definitions import already_exists, not_found
from dabwright.local.spark.patches import Method, around, route_through
from dabwright.local.spark.reads import read_csv, read_json, refuse_ignored_options
from dabwright.local.spark.warehouse import EmbeddedWarehouse
from dabwright.local.spark.writes import conform_delta_write, conform_file_write, replaces_schema
from dabwright.local.task.channel import Unsupported


def adapt_sail(warehouse: EmbeddedWarehouse) -> None:
    """Each patch wraps the ones before it: the first get local paths, and the last get names as the user wrote them."""
    _conform_files(warehouse)
    _conform_frames(warehouse)
    route_through(warehouse)
    _keep_tables(warehouse)
    _list_catalog(warehouse)


def _conform_files(warehouse: EmbeddedWarehouse) -> None:
    def table(original: Method, reader: Any, tableName: str) -> Any:
        refuse_ignored_options(reader._options)
        return original(reader, tableName)

    for owner in (DataFrameReader, DataStreamReader):
        around(owner, "table")(table)

    @around(DataFrameReader, "load")
    def load(original: Method, reader: Any, path: Any, format: Any, schema: Any = None, **options: Any) -> Any:
        format = (format or reader._format or "delta").lower()
        refuse_ignored_options(reader.options(**options)._options)
        if schema:
            reader.schema(schema)
        if isinstance(path, str):
            path = warehouse.for_engine(path, format)
        read = partial(original, reader, path, format)
        if format == "csv":
            return read_csv(reader, read)
        return read_json(reader, read, path) if format == "json" else read()

    @around(DataFrameWriter, "save")
    def save(original: Method, writer: Any, path: Any, format: Any) -> None:
        format = (format or writer._write.source or "delta").lower()
        if path and format == "delta":
            path = warehouse.for_engine(path, format)
            conform_delta_write(writer._write, path, warehouse.session, warehouse.engine_sql)
        elif path:
            conform_file_write(writer._write, format, warehouse.session)
        original(writer, path, format)

    @around(DataStreamWriter, "start", "toTable")
    def start_stream(original: Method, writer: Any, *arguments: Any, **options: Any) -> Any:
        if writer._write_proto.format not in ("console", "memory"):
            raise Unsupported("Sail cannot stream into tables, files or functions")
        return original(writer, *arguments, **options)


def _conform_frames(warehouse: EmbeddedWarehouse) -> None:
    @around(DataFrame, "intersectAll")
    def intersect_all(_: Method, frame: Any, other: Any) -> Any:
        """Sail would keep every copy of a row that both have."""
        return frame.exceptAll(frame.exceptAll(other))

    @around(DataFrame, "withColumnsRenamed")
    def rename_columns(original: Method, frame: Any, colsMap: dict[str, str]) -> Any:
        """Sail would pass over a name in another case."""
        actual = {name.lower(): name for name in frame.columns}
        return original(frame, {actual.get(old.lower(), old): new for old, new in colsMap.items()})

    @around(DataFrame, "withColumnRenamed")
    def rename_column(_: Method, frame: Any, existing: str, new: str) -> Any:
        return frame.withColumnsRenamed({existing: new})

    @around(DataFrame, "createTempView", "createOrReplaceTempView")
    def create_view(original: Method, frame: Any, name: str) -> None:
        plan = str(frame._plan.to_proto(warehouse.session.client)).replace("\\n", " ")
        warehouse.views.define(name, plan, partial(original, frame, name))


def _keep_tables(warehouse: EmbeddedWarehouse) -> None:
    @around(DataFrameWriter, "saveAsTable")
    def save_as_table(
        _: Method, writer: Any, name: str, format: Any = None, mode: Any = None, partitionBy: Any = None, **options: Any
    ) -> None:
        write, table = writer.mode(mode).options(**options)._write, warehouse.full_name(name)
        path = write.options.pop("path", None)
        with warehouse.catalog.lock(table):
            existing = warehouse.catalog.entry(table)
            if existing and write.mode == "ignore":
                return
            if existing and (existing.query or write.mode not in ("append", "overwrite")):
                raise already_exists(table)
            # New partition columns keep their place only in a new table: see `column_list`.
            laid_out_anew = (partitionBy or write.partitioning_cols) and replaces_schema(write)
            if existing and not laid_out_anew:
                writer.save(f"file:{existing.location}", existing.format, partitionBy=partitionBy)
            else:
                entry = Entry(warehouse.path(path) if path else "", (format or write.source or "delta").lower())
                with warehouse.creating(table, entry) as location:
                    writer.save(f"file:{location}", entry.format, partitionBy=partitionBy)
        warehouse.updated(table)

    def create(writer: Any, *, must_exist: bool | None) -> None:
        name, write = warehouse.full_name(writer._table_name), writer._write
        frame = DataFrame(writer._df, warehouse.session)
        columns = frame.select(*write.partitioning_columns).columns if write.partitioning_columns else None
        mapping = {key: value for key, value in write.table_properties.items() if "columnMapping" in key}
        with warehouse.writing(name):
            if must_exist is not None and must_exist != bool(warehouse.catalog.entry(name)):
                raise not_found(name) if must_exist else already_exists(name)
            with warehouse.creating(name, entry := Entry(format=write.provider or "delta")) as location:
                frame.write.save(location, entry.format, partitionBy=columns, **write.options, **mapping)

    def overwrite_partitions(writer: Any) -> None:
        frame = DataFrame(writer._df, warehouse.session)
        frame.write.saveAsTable(writer._table_name, mode="overwrite", partitionOverwriteMode="dynamic")

    @around(DataFrameWriterV2, "overwrite")
    def overwrite(original: Method, writer: Any, condition: Any) -> None:
        original(writer, condition.eqNullSafe(True))  # Sail would also delete the rows for which it is NULL.

    methods = {
        "create": lambda writer: create(writer, must_exist=False),
        "replace": lambda writer: create(writer, must_exist=True),
        "createOrReplace": lambda writer: create(writer, must_exist=None),
        "overwritePartitions": overwrite_partitions,
    }
    for name, method in methods.items():
        setattr(DataFrameWriterV2, name, method)


def _list_catalog(warehouse: EmbeddedWarehouse) -> None:
    @around(Catalog, "listTables")
    def list_tables(original: Method, catalog: Any, dbName: str | None = None, pattern: str | None = None) -> Any:
        schema = warehouse.full_name(dbName, 2) if dbName else warehouse.current
        for table in warehouse.catalog.children(schema):
            warehouse.prepare((*schema, table))
        found = original(catalog, warehouse.schema(schema), pattern)
        return [t if t.isTemporary else t._replace(catalog=schema[0], namespace=[schema[1]]) for t in found]

    def list_columns(_: Any, tableName: str, dbName: str | None = None) -> list[Column]:
        fields = warehouse.session.table(f"{dbName}.{tableName}" if dbName else tableName).schema
        return [Column(f.name, None, f.dataType.simpleString(), f.nullable, False, False, False) for f in fields]

    def list_schemas(_: Any) -> list[Database]:
        catalog = warehouse.current[0]
        return [Database(name, catalog, None, "") for name in warehouse.catalog.children((catalog,))]

    methods = {
        "dropTempView": lambda _, viewName: warehouse.views.drop(viewName),
        "listColumns": list_columns,
        "listCatalogs": lambda _: [CatalogMetadata(name, None) for name in warehouse.catalog.children(())],
        "listDatabases": list_schemas,
        "databaseExists": lambda _, dbName: warehouse.catalog.folder(warehouse.full_name(dbName, 2)).exists(),
    }
    for name, method in methods.items():
        setattr(Catalog, name, method)
