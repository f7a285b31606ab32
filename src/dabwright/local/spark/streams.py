"""A task's streams: their names and paths, and the wait for them at its end."""

from __future__ import annotations

from typing import Any

from pyspark.sql.connect.streaming.query import StreamingQuery
from pyspark.sql.connect.streaming.readwriter import DataStreamWriter

from dabwright.local.spark.foreach_batch import run_batches_here
from dabwright.local.spark.replacing import Method, around
from dabwright.local.spark.sql_text import Name
from dabwright.local.spark.warehouse import Warehouse


def route_streams(warehouse: Warehouse) -> None:
    unwatched: dict[str, Any] = {}  # Those whose end the task's code has not seen, by run.
    versions: dict[Name, int | None] = {}  # Of each table, before the first stream into it.

    @around(DataStreamWriter, "start")
    def start(original: Method, writer: Any, path: Any = None, *rest: Any, **options: Any) -> Any:
        query = original(writer, path and warehouse.path(path), *rest, **options)
        return unwatched.setdefault(query.runId, query)

    @around(DataStreamWriter, "toTable")
    def to_table(original: Method, writer: Any, tableName: str, *rest: Any, **options: Any) -> Any:
        name = warehouse.full_name(tableName)
        versions.setdefault(name, warehouse.version(name))
        with warehouse.lock(name):
            query = original(writer, warehouse.write_name(tableName), *rest, **options)
        return unwatched.setdefault(query.runId, query)

    @around(StreamingQuery, "awaitTermination", "processAllAvailable", "exception", "stop")
    def watch(original: Method, query: Any, *arguments: Any, **options: Any) -> Any:
        try:
            return original(query, *arguments, **options)
        finally:
            if not query.isActive:
                unwatched.pop(query.runId, None)

    def wait() -> None:
        """As on Databricks, a task lasts as long as its streams, and fails with them."""
        for query in list(unwatched.values()):
            if not query.awaitTermination(10):
                warehouse.runtime.note("A task waits for its streams. One without availableNow runs until Ctrl-C.")
                query.awaitTermination()
        for name, before in versions.items():
            if warehouse.version(name) != before or before is None:
                warehouse.updated(name)

    warehouse.runtime.at_end.append(wait)
    DataStreamWriter.table = DataStreamWriter.toTable  # type: ignore[attr-defined]  # Databricks has both names.
    if warehouse.is_on_this_machine:
        run_batches_here(warehouse.session)
