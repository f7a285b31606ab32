"""The statements about catalogs, schemas and volumes."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from pyspark.errors import AnalysisException

from dabwright.local.spark.names import part_of
from dabwright.local.spark.sql_text import Name, Outline, quote_name, splice, unquote
from dabwright.local.spark.warehouse import Warehouse

_CREATE = r"CREATE (?:EXTERNAL )?({}) (IF NOT EXISTS )?(?=\S)"
_DROP = r"DROP ({}) (IF EXISTS )?(?=\S)"


def define(warehouse: Warehouse, statement: Outline, run: Callable[[str], Any]) -> Any:
    """The statement's result, or None if it is of another kind."""
    if found := statement.match(_CREATE.format("VOLUME")):
        warehouse.schema((name := warehouse.full_name(statement.after(found).text))[:2])
        _volume(warehouse, name)
    elif found := statement.match(_DROP.format("VOLUME")):
        shutil.rmtree(_volume(warehouse, warehouse.full_name(statement.after(found).text)))
    elif found := statement.match(_CREATE.format("CATALOG")):
        warehouse.schema((*warehouse.full_name(statement.after(found).text, 1), "default"))
    elif found := statement.match(_CREATE.format("SCHEMA|DATABASE|NAMESPACE")):
        token = statement.after(found)
        with warehouse.lock(name := warehouse.full_name(token.text, 2)):
            return run(f"{found[0]} {warehouse.schema_name(name)} {_without_location(statement)[token.end :]}")
    elif found := statement.match(_DROP.format("CATALOG")):
        _drop_catalog(warehouse, warehouse.full_name(statement.after(found).text, 1), statement.tokens[-1].word)
    elif found := statement.match(
        _DROP.format("SCHEMA|DATABASE|NAMESPACE") + r"|(ALTER|DESC|DESCRIBE) (SCHEMA|DATABASE) (EXTENDED )?(?=\S)"
    ):
        warehouse.forget_schemas()
        token = statement.after(found)
        schema = warehouse.schema_name(warehouse.full_name(token.text, 2))
        return run(f"{found[0]} {schema} {statement.text[token.end :]}")
    else:
        return _show(warehouse, statement, run)
    return nothing(warehouse)


def nothing(warehouse: Warehouse) -> Any:
    return warehouse.session.range(0).drop("id")


def _without_location(statement: Outline) -> str:
    """Managed tables are always in the embedded workspace."""
    tokens = statement.tokens
    edits = [
        (before.start if before.word == "MANAGED" else word.start, path.end, "")
        for before, word, path in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if word.word == "LOCATION" and path.kind == "string"
    ]
    return splice(statement.text, edits)


def _volume(warehouse: Warehouse, name: Name) -> Path:
    if any(part in (".", "..") or {"/", "\\"} & set(part) for part in name):
        raise AnalysisException(f"[INVALID_NAME] {quote_name(name)} cannot be the name of a volume")
    folder = Path(warehouse.runtime.assignment["storage"], "volumes", *name)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _drop_catalog(warehouse: Warehouse, name: Name, last_word: str) -> None:
    schemas = [schema for schema in warehouse.schemas() if schema[0] == name[0]]
    if last_word != "CASCADE" and any(schema[1] != "default" for schema in schemas):
        raise AnalysisException(f"[CATALOG_NOT_EMPTY] {quote_name(name)} is not empty: add CASCADE")
    warehouse.forget_schemas()
    for schema in schemas:
        warehouse.engine_sql(f"DROP SCHEMA {warehouse.schema_name(schema)} {'CASCADE' * (last_word == 'CASCADE')}")


def _show(warehouse: Warehouse, statement: Outline, run: Callable[[str], Any]) -> Any:
    found = statement.match(r"SHOW (CATALOGS|SCHEMAS|DATABASES|VOLUMES|TABLES|VIEWS) ((?:IN|FROM) (?=\S))?")
    if not found:
        return None
    depth = {"CATALOGS": 0, "SCHEMAS": 1, "DATABASES": 1}.get(found[1], 2)
    parent = warehouse.full_name(statement.after(found).text, depth) if found[2] else warehouse.current[:depth]
    last = statement.tokens[-1]
    pattern = last.text if last.kind == "string" else "'*'"
    if found[1] in ("TABLES", "VIEWS"):
        listed = run(f"SHOW {found[1]} IN {warehouse.schema_name(parent)} LIKE {pattern}")
        rows = [(schema and parent[1], part_of(name), temporary) for schema, name, temporary in listed.collect()]
        frame = warehouse.session.createDataFrame(rows, listed.schema)
        return frame.withColumnRenamed("namespace", "database") if found[1] == "TABLES" else frame
    if found[1] == "VOLUMES":
        names = {path.name for path in Path(warehouse.runtime.assignment["storage"], "volumes", *parent).glob("*")}
    else:
        names = {schema[depth] for schema in warehouse.schemas() if schema[:depth] == parent}
    kept = sorted(name for name in names if any(fnmatch(name, each) for each in unquote(pattern).lower().split("|")))
    if found[1] == "VOLUMES":
        return warehouse.session.createDataFrame([(parent[1], n) for n in kept], "database string, volume_name string")
    return warehouse.session.createDataFrame([(n,) for n in kept], "databaseName string" if depth else "catalog string")
