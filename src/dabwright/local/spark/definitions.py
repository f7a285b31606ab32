"""The statements that create, drop and list things in a catalog."""

from __future__ import annotations

import os
import shutil
from fnmatch import fnmatch
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from pyspark.errors import AnalysisException

from dabwright.local.spark.catalog import Entry
from dabwright.local.spark.sql_text import Name, closing, literal, quote_name, unquote
from dabwright.local.spark.warehouse import EmbeddedWarehouse
from dabwright.local.spark.writes import column_list
from dabwright.local.task.channel import Unsupported

if TYPE_CHECKING:
    from dabwright.local.spark.statements import Statement

_CREATE = r"(CREATE |CREATE OR REPLACE |REPLACE )(?:EXTERNAL )?({}) (IF NOT EXISTS )?(?=\S)"
_DROP = r"DROP ({}) (IF EXISTS )?(?=\S)"
_KEYS = (("PRIMARY", "KEY"), ("FOREIGN", "KEY"))
_DRAFT = ("dabwright", "drafts")


def define(statement: Statement) -> Any:
    """The statement's result, or None if it is of another kind."""
    warehouse = statement.warehouse
    if found := statement.match(_CREATE.format("VOLUME")):
        warehouse.runtime.paths.of_file("/".join(("/Volumes", *warehouse.full_name(statement.after(found).text))))
    elif found := statement.match(_CREATE.format("CATALOG|SCHEMA|DATABASE")):
        name = warehouse.full_name(statement.after(found).text, 1 if found[2] == "CATALOG" else 2)
        if isinstance(warehouse, EmbeddedWarehouse):
            warehouse.catalog.folder(name).mkdir(parents=True, exist_ok=True)
        elif len(name) == 2:
            warehouse.engine_sql(f"CREATE SCHEMA IF NOT EXISTS {warehouse.schema(name)}")
    elif isinstance(warehouse, EmbeddedWarehouse):
        return _define_locally(statement, warehouse)
    else:
        return _define_remotely(statement)
    return statement.nothing()


def already_exists(name: Name) -> AnalysisException:
    return AnalysisException(f"[TABLE_OR_VIEW_ALREADY_EXISTS] {quote_name(name)} already exists")


def not_found(name: Name) -> AnalysisException:
    return AnalysisException(f"[TABLE_OR_VIEW_NOT_FOUND] The table or view {quote_name(name)} cannot be found")


def _define_remotely(statement: Statement) -> Any:
    warehouse = statement.warehouse
    if found := statement.match(r"SHOW (TABLES|VIEWS) (IN|FROM) (?=\S+ $)"):
        schema = warehouse.schema(warehouse.full_name(statement.after(found).text, 2))
        return statement.run(f"SHOW {found[1]} IN {schema}")
    if found := statement.match(_DROP.format("SCHEMA|DATABASE")):
        token = statement.after(found)
        schema = warehouse.schema(warehouse.full_name(token.text, 2))
        return statement.run(f"{found[0]} {schema} {statement.text[token.end :]}")
    found = statement.match(_CREATE.format("TABLE|VIEW")) or statement.match(_DROP.format("TABLE|VIEW"))
    if not found:
        return None
    index = statement.index_after(found)
    given = statement.tokens[index].text
    rest = statement.translated(index + 1) if statement.tokens[index + 1 :] else ""
    target, verb = warehouse.read_name(given), found[0]
    has_delta = warehouse.session.conf.get("spark.sql.sources.default") == "delta"
    if verb.startswith("CREATE OR REPLACE TABLE") and not has_delta:
        # Spark's own catalog cannot replace a table. The old one goes only once the new one is whole.
        draft = warehouse.prepare((*warehouse.full_name(given)[:2], "dabwright_draft_" + warehouse.full_name(given)[2]))
        warehouse.engine_sql(f"DROP TABLE IF EXISTS {draft}")
        statement.run(f"CREATE TABLE {draft} {rest}")
        warehouse.engine_sql(f"DROP TABLE IF EXISTS {target}")
        verb, target, rest = "ALTER TABLE", draft, f"RENAME TO {target}"
    result = statement.run(f"{verb} {target} {rest}")
    if not verb.startswith("DROP"):
        warehouse.updated(warehouse.full_name(given))
    return result


def _define_locally(statement: Statement, warehouse: EmbeddedWarehouse) -> Any:
    catalog = warehouse.catalog
    if found := statement.match(_CREATE.format("TABLE|VIEW")):
        index = statement.index_after(found)
        name = warehouse.full_name(statement.tokens[index].text)
        with catalog.lock(name):
            if "REPLACE" in found[1] or not catalog.entry(name):
                _check_kind(warehouse, name, found[2])
                (_create_view if found[2] == "VIEW" else _create_table)(statement, warehouse, name, index + 1)
            elif not found[3]:
                raise already_exists(name)
    elif found := statement.match(r"CREATE (OR REPLACE )?TEMP(ORARY)? VIEW (?!IF )(?=\S)"):
        view, text = statement.after(found), statement.translated()
        warehouse.views.define(unquote(view.text), statement.text[view.end :], lambda: statement.run(text))
    elif found := statement.match(_DROP.format("TABLE|VIEW")):
        given = statement.after(found).text
        if "." in given or not warehouse.views.drop(unquote(given)):
            _check_kind(warehouse, warehouse.full_name(given), found[1])
            _drop(warehouse, warehouse.full_name(given), missing_ok=bool(found[2]))
    elif found := statement.match(_DROP.format("CATALOG|SCHEMA|DATABASE")):
        name = warehouse.full_name(statement.after(found).text, 1 if found[1] == "CATALOG" else 2)
        _drop_all(warehouse, name, cascade=statement.tokens[-1].word == "CASCADE")
    elif found := statement.match(r"ALTER (TABLE|VIEW) \S+ RENAME TO (?=\S+ $)"):
        _rename(warehouse, *(warehouse.full_name(statement.tokens[index].text) for index in (2, -1)))
    elif found := statement.match(r"ALTER TABLE \S+ ADD COLUMNS? (?=\S)"):
        _add_columns(statement, warehouse, statement.text[statement.after(found).start :])
    elif found := statement.match(r"(DESC(RIBE)? (TABLE )?(EXTENDED )?|SHOW COLUMNS (IN|FROM) )(?=\S+ $)"):
        return _describe(warehouse, statement.after(found).text, names_only=found[0].startswith("SHOW"))
    else:
        return _show(statement, warehouse)
    return statement.nothing()


def _check_kind(warehouse: EmbeddedWarehouse, name: Name, kind: str) -> None:
    """A statement about a view must not delete a table's data."""
    if (entry := warehouse.catalog.entry(name)) and bool(entry.query) != (kind == "VIEW"):
        raise AnalysisException(f"[WRONG_COMMAND_FOR_OBJECT_TYPE] {quote_name(name)} is not a {kind.lower()}")


def _add_columns(statement: Statement, warehouse: EmbeddedWarehouse, columns: str) -> None:
    """Sail cannot alter columns, but it can merge the schema of no rows into a table's."""
    session, table = warehouse.session, statement.tokens[2].text
    added = session.createDataFrame([], columns[1:-1] if columns.startswith("(") else columns)
    existing = session.table(table).schema
    if repeated := {name.lower() for name in added.columns} & {name.lower() for name in existing.names}:
        raise AnalysisException(f"[FIELD_ALREADY_EXISTS] {table} already has {', '.join(sorted(repeated))}")
    added.write.saveAsTable(table, mode="append", mergeSchema=True)


def _describe(warehouse: EmbeddedWarehouse, table: str, *, names_only: bool) -> Any:
    fields = warehouse.session.table(table).schema
    rows = [(field.name, field.dataType.simpleString(), field.metadata.get("comment")) for field in fields]
    described = warehouse.session.createDataFrame(rows, "col_name string, data_type string, comment string")
    return described.select("col_name") if names_only else described


def _show(statement: Statement, warehouse: EmbeddedWarehouse) -> Any:
    found = statement.match(r"SHOW (CATALOGS|SCHEMAS|DATABASES|TABLES) ((?:IN|FROM) (?=\S))?")
    if not found:
        return None
    depth = {"CATALOGS": 0, "TABLES": 2}.get(found[1], 1)
    parent = warehouse.full_name(statement.after(found).text, depth) if found[2] else warehouse.current[:depth]
    names = warehouse.catalog.children(parent)
    if statement.tokens[-1].kind == "string":
        patterns = unquote(statement.tokens[-1].text).lower().split("|")
        names = [name for name in names if any(fnmatch(name, pattern) for pattern in patterns)]
    if depth == 2:
        columns = "database string, tableName string, isTemporary boolean"
        return warehouse.session.createDataFrame([(parent[1], name, False) for name in names], columns)
    return warehouse.session.createDataFrame(
        [(n,) for n in names], "databaseName string" if depth else "catalog string"
    )


def _create_view(statement: Statement, warehouse: EmbeddedWarehouse, name: Name, start: int) -> None:
    query = statement.translated(start, qualify=True)
    statement.run(f"CREATE OR REPLACE VIEW {warehouse.schema(_DRAFT)}.checked {query}")
    warehouse.catalog.store(name, Entry(query=query))


def _create_table(statement: Statement, warehouse: EmbeddedWarehouse, name: Name, index: int) -> None:
    """Have the engine make the table under a draft name, in a new place, and then point the name there."""
    tokens, columns, frame = statement.tokens, "", None
    if index < len(tokens) and tokens[index].text == "(":
        columns, index = _columns(statement, index), closing(tokens, index) + 1
    entry, clauses, index = _clauses(statement, index)
    if index < len(tokens):
        frame = statement.run(statement.translated(index + (tokens[index].word == "AS")))
        columns = columns or column_list(frame)
    draft = f"{warehouse.schema(_DRAFT)}.{quote_name(('.'.join(name),))}"
    with warehouse.writing(name), warehouse.creating(name, entry) as location:
        source = warehouse.source_clauses(entry._replace(location=location))
        warehouse.engine_sql(f"DROP TABLE IF EXISTS {draft}")
        warehouse.engine_sql(f"CREATE TABLE {draft} {columns} {source} {clauses}")
        if frame is not None:
            frame.createTempView(view := f"source_{os.urandom(4).hex()}")
            warehouse.engine_sql(f"INSERT OVERWRITE {draft} SELECT * FROM {view}")
            warehouse.session.catalog.dropTempView(view)


def _clauses(statement: Statement, index: int) -> tuple[Entry, str, int]:
    """What stands between a table's columns and its query: our part, the engine's part, and where it ends."""
    tokens, entry, clauses = statement.tokens, Entry(), []
    while index < len(tokens) and tokens[index].word not in ("AS", "SELECT", "WITH", "("):
        word = tokens[index].word
        has_by = [token.word for token in tokens[index + 1 : index + 2]] == ["BY"]
        end = closing(tokens, index + (2 if has_by else 1))  # A clause's value is one token, or in parentheses.
        clause, value = statement.text[tokens[index].start : tokens[end].end], unquote(tokens[end].text)
        if word in ("LIKE", "CLONE", "SHALLOW", "DEEP"):
            raise Unsupported("Sail cannot create a table with LIKE or CLONE")
        if word == "USING":
            entry = entry._replace(format=value.lower())
        elif word == "LOCATION":
            entry = entry._replace(location=statement.warehouse.path(value))
        elif word == "OPTIONS" and (path := statement.path_option()):
            location = statement.warehouse.path(unquote(path.text))
            entry = entry._replace(location=location, options=clause.replace(path.text, literal(location)))
        elif word == "OPTIONS":
            entry = entry._replace(options=clause)
        elif word not in ("COMMENT", "CLUSTER"):  # Sail refuses these, and no query's result depends on them.
            clauses.append(clause)
        index = end + 1
    return entry, " ".join(clauses), index


def _columns(statement: Statement, start: int) -> str:
    """The column list, less primary and foreign keys: Databricks does not enforce them, and Sail refuses them."""
    tokens, end = statement.tokens, closing(statement.tokens, start)
    kept, first, index = [], start + 1, start + 1
    while index <= end:
        if tokens[index].text == "," or index == end:
            words = [token.word for token in tokens[first:index]]
            keys = [first + n for n, pair in enumerate(pairwise(words)) if pair in _KEYS]
            stop = keys[0] if keys else index
            if keys and tokens[stop - 2].word == "CONSTRAINT":
                stop -= 2
            kept += [statement.text[tokens[first].start : tokens[stop - 1].end]] if stop > first else []
            first = index + 1
        index = closing(tokens, index) + 1 if tokens[index].text == "(" else index + 1
    return f"({', '.join(kept)})"


def _drop(warehouse: EmbeddedWarehouse, name: Name, *, missing_ok: bool) -> None:
    with warehouse.catalog.lock(name):
        if not missing_ok and not warehouse.catalog.entry(name):
            raise not_found(name)
        warehouse.catalog.store(name, None)


def _drop_all(warehouse: EmbeddedWarehouse, name: Name, *, cascade: bool) -> None:
    for child in warehouse.catalog.children(name):
        if not cascade:
            raise AnalysisException(f"[SCHEMA_NOT_EMPTY] {quote_name(name)} is not empty: add CASCADE")
        if len(name) == 1:
            _drop_all(warehouse, (*name, child), cascade=True)
        else:
            _drop(warehouse, (*name, child), missing_ok=True)
    shutil.rmtree(warehouse.catalog.folder(name), ignore_errors=True)


def _rename(warehouse: EmbeddedWarehouse, old: Name, new: Name) -> None:
    if not warehouse.catalog.entry(old):
        raise not_found(old)
    if warehouse.catalog.entry(new):
        raise already_exists(new)
    warehouse.catalog.rename(old, new)
