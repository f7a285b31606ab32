"""Sends what only Databricks can read to the loaders, and a pipeline's own names to its update."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from pyspark.sql.connect.readwriter import DataFrameReader
from pyspark.sql.connect.session import SparkSession
from pyspark.sql.connect.streaming.readwriter import DataStreamReader

from dabwright.local.loading.auto_loader import Loaders
from dabwright.local.loading.copy_into import copy_into
from dabwright.local.loading.relations import as_view, keeping_name, with_views
from dabwright.local.loading.sql_reader import SqlReader
from dabwright.local.pipelines.graph import Graph
from dabwright.local.spark.replacing import Method, around
from dabwright.local.spark.sql_text import splice, table_tokens, tokenize
from dabwright.local.spark.warehouse import Warehouse
from dabwright.local.task.channel import Unsupported

# Takes a name, whether it is streamed, and the reader's options. Gives a DataFrame, a table's name, or None.
DatasetReader = Callable[[str, bool, Mapping[str, Any]], Any]

_OUR_WORDS = re.compile(r"(?i)\b(stream|read_files|cloud_files|copy|materialized|streaming|refresh)\b")


class PipelineDialect:
    def __init__(self, warehouse: Warehouse, standalone: Callable[[str, PipelineDialect], bool]) -> None:
        """`standalone` runs a statement about a streaming table or a materialized view, and says if it was one."""
        self.warehouse = warehouse
        self.loaders = Loaders(warehouse)
        self.read_dataset: DatasetReader | None = None
        self.graph: Graph | None = None  # In a pipeline's task.
        self._standalone = standalone
        around(SparkSession, "sql")(self._sql)
        around(DataStreamReader, "load")(self._load_stream)
        around(DataFrameReader, "load")(self._load)
        for reader in (DataFrameReader, DataStreamReader):
            around(reader, "table")(self._table)

    def _sql(self, original: Method, session: Any, sqlQuery: str, *rest: Any, **named: Any) -> Any:
        text = sqlQuery
        if _OUR_WORDS.search(text):
            reader = SqlReader(text := text.strip().removesuffix(";"))
            if reader.sees("COPY INTO"):
                return copy_into(text, self.warehouse)
            if self._standalone(text, self):
                return session.range(0).drop("id")
            if (rewritten := with_views(text, self.warehouse, self.loaders)) != text:
                if reader.take("CREATE OR REPLACE VIEW", "CREATE VIEW"):
                    raise Unsupported("a stored view cannot use read_files or STREAM: make it a temporary view")
                text = rewritten
        return original(session, self._with_datasets(text), *rest, **named)

    def _with_datasets(self, text: str) -> str:
        if not self.read_dataset:
            return text
        tokens, edits = tokenize(text), []
        for token in table_tokens(tokens):
            following = tokens[tokens.index(token) + 1 :]
            is_function = bool(following) and following[0].text == "("
            if not is_function and (found := self.read_dataset(token.text, False, {})) is not None:
                name = found if isinstance(found, str) else as_view(found)
                edits.append((token.start, token.end, keeping_name(name, token.text, following)))
        return splice(text, edits)

    def _table(self, original: Method, reader: Any, tableName: str) -> Any:
        streaming = isinstance(reader, DataStreamReader)
        found = self.read_dataset(tableName, streaming, reader._options) if self.read_dataset else None
        return original(reader, found or tableName) if found is None or isinstance(found, str) else found

    def _load_stream(
        self, original: Method, reader: Any, path: Any = None, format: Any = None, schema: Any = None, **options: Any
    ) -> Any:
        if str(format or reader._format).lower() != "cloudfiles":
            _refuse_ignored(*reader._options, *options)
            return original(reader, path, format, schema, **options)
        given = {**reader._options, **options}
        named = given.pop("path", None)
        if not (path or named):
            raise ValueError("Auto Loader needs the path of a folder")
        return self.loaders.cloud_files(
            path or named, given, (reader.schema(schema) if schema else reader)._schema or ""
        )

    def _load(
        self, original: Method, reader: Any, path: Any = None, format: Any = None, *rest: Any, **options: Any
    ) -> Any:
        if str(format or reader._format).lower() == "cloudfiles":
            raise ValueError("Auto Loader (cloudFiles) is a stream: use spark.readStream")
        _refuse_ignored(*reader._options, *options)
        return original(reader, path, format, *rest, **options)


def _refuse_ignored(*options: str) -> None:
    """Spark passes over an option that it does not know."""
    for name in options:
        if name.lower() in ("rescueddatacolumn", "badrecordspath", "skiprows"):
            raise Unsupported(f"Apache Spark's readers do not have {name}; read_files has rescuedDataColumn")
