"""Moves tables and views from `tables/CATALOG/SCHEMA/NAME.json`, where version 1 listed them, into the metastore."""

from __future__ import annotations

import json
from pathlib import Path
from urllib.parse import unquote

from filelock import FileLock
from pyspark.errors import PySparkException

from dabwright.local.spark.sql_names import path_option
from dabwright.local.spark.sql_text import Name, literal, quote_name, splice, tokenize
from dabwright.local.spark.warehouse import Warehouse

_FEED_WANTED = "unused.enableChangeDataFeed"  # Version 1 could keep no change feed.
_ENTRIES = "[!.]*/[!.]*/[!.]*.json"


def import_released_tables(warehouse: Warehouse) -> None:
    """Data stays where it is. An entry is renamed once its table opens, and until then each task tries it again."""
    if not any(warehouse.tables.glob(_ENTRIES)):
        return
    with FileLock(warehouse.tables / ".locks" / ".import"):
        waiting = sorted(warehouse.tables.glob(_ENTRIES))
        while True:  # A view must wait for what it reads.
            problems = {file: problem for file in waiting if (problem := _import(warehouse, file))}
            if len(problems) in (0, len(waiting)):
                break
            waiting = list(problems)
    for file, problem in problems.items():
        warehouse.runtime.note(f"{file} cannot be opened, and is left as it is: {problem}")


def _import(warehouse: Warehouse, file: Path) -> str:
    """Returns the problem, if there is one."""
    name = tuple(map(unquote, file.with_suffix("").parts[-3:]))
    try:
        entry = json.loads(file.read_bytes())
        if entry["version"] != 1:
            return "it was written by another version of dabwright"
        if not warehouse.exists(name):
            _create(warehouse, name, entry)
    except (PySparkException, ValueError, KeyError, TypeError) as error:
        return str(error).strip().partition("\n")[0]
    file.replace(file.with_suffix(".imported"))
    return ""


def _create(warehouse: Warehouse, name: Name, entry: dict[str, str]) -> None:
    if entry["query"]:
        warehouse.session.sql(f"CREATE VIEW {quote_name(name)} {entry['query']}")
        return
    table, options = warehouse.write_name(quote_name(name)), entry["options"]
    location = literal(warehouse.path(f"file:{warehouse.tables / entry['location']}"))
    if path := path_option(tokenize(options)):
        source = splice(options, [(path.start, path.end, location)])
    else:
        source = f"{options} LOCATION {location}"
    warehouse.engine_sql(f"CREATE TABLE {table} USING {entry['format']} {source}")
    if entry["format"] != "delta":
        if any(column.isPartition for column in warehouse.session.catalog.listColumns(quote_name(name))):
            warehouse.engine_sql(f"ALTER TABLE {table} RECOVER PARTITIONS")
    elif feed := dict(warehouse.engine_sql(f"SHOW TBLPROPERTIES {table}").collect()).get(_FEED_WANTED):
        warehouse.engine_sql(f"ALTER TABLE {table} SET TBLPROPERTIES (delta.enableChangeDataFeed = {literal(feed)})")
