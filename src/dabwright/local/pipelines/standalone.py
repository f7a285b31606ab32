"""Streaming tables and materialized views that a SQL statement makes, each as a pipeline of one table."""

from __future__ import annotations

import json

from pyspark.errors import AnalysisException

from dabwright.local.loading.sql_reader import SqlReader
from dabwright.local.pipelines.dialect import PipelineDialect
from dabwright.local.pipelines.graph import VIEW, Graph, PipelineError, SourceLine
from dabwright.local.pipelines.sql_grammar import KINDS, SqlDeclarations
from dabwright.local.pipelines.tables import OWNER, STANDALONE, TableOwner, properties_of
from dabwright.local.pipelines.update import Update
from dabwright.local.spark.sql_text import Name
from dabwright.local.spark.warehouse import Warehouse
from dabwright.model.flow_progress import describe_progress

_DEFINITION = "pipelines.definition"
_TABLES = tuple(words for words, kind in KINDS.items() if kind != VIEW)


def extend(warehouse: Warehouse) -> PipelineDialect:
    return PipelineDialect(warehouse, _run_statement)


def _run_statement(text: str, dialect: PipelineDialect) -> bool:
    reader, warehouse = SqlReader(text), dialect.warehouse
    if reader.take("DROP MATERIALIZED VIEW", "DROP STREAMING TABLE"):
        warehouse.session.sql(f"DROP TABLE {reader.until()}")
        return True
    verb = reader.take("CREATE OR REFRESH", "CREATE OR REPLACE", "CREATE", "REFRESH")
    kind = reader.take(*_TABLES, *(["TABLE"] if verb == "REFRESH" else [])) if verb else ""
    if not kind:
        return False
    keeps_existing = reader.take("IF NOT EXISTS")
    name = reader.table_name(warehouse)
    stored = properties_of(warehouse.session, name)
    if verb == "REFRESH":
        if stored is None or _DEFINITION not in stored:
            if kind == "TABLE" and OWNER not in (stored or {}):
                return False
            raise PipelineError(f"{name} is not a {kind.lower()} that a SQL statement made, so REFRESH cannot run it")
        full = reader.take("FULL")
        reader.take("SYNC", "ASYNC")
        reader.expect_end()
        schema, statement = json.loads(bytes.fromhex(stored[_DEFINITION]))
        _refresh(statement, tuple(schema), dialect, full=bool(full))
    elif stored is None or verb != "CREATE":
        _refresh(text, warehouse.current, dialect, full=verb == "CREATE OR REPLACE")
    elif not keeps_existing:
        raise AnalysisException(f"[TABLE_OR_VIEW_ALREADY_EXISTS] {name} already exists: use CREATE OR REFRESH")
    return True


def _refresh(statement: str, schema: Name, dialect: PipelineDialect, *, full: bool) -> None:
    graph = Graph(schema)
    dataset = SqlDeclarations(graph, dialect.warehouse).read(statement, SourceLine("", 0))
    assert dataset
    # In hex, since Spark fills in any `${...}` of a statement, and hides a property that seems to hold a secret.
    dataset.properties[_DEFINITION] = json.dumps([schema, statement]).encode().hex()
    owner = TableOwner(STANDALONE, dialect.warehouse.runtime.channel.ask("pipeline_ids"))
    update = Update(graph, dialect, owner, lambda label, progress: print(describe_progress(label, progress)))
    for failure in update.run({"full_refresh": full}):
        raise failure.error
