"""Makes the tables that `seeds` in dabwright.yml names, from files on this machine."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from pathlib import Path

from pyspark.errors import PySparkException

from dabwright.local.loading.relations import as_view
from dabwright.local.spark.sql_text import quote_name
from dabwright.local.spark.warehouse import Warehouse
from dabwright.model.plain_data import JsonObject

_MARK = "dabwright.seed"


class SeedError(Exception):
    pass


def plant_table(seed: JsonObject, warehouse: Warehouse) -> None:
    session, table = warehouse.session, quote_name(warehouse.full_name(seed["name"]))
    if warehouse.exists(warehouse.full_name(table)) and _MARK not in dict(
        session.sql(f"SHOW TBLPROPERTIES {table}").collect()
    ):
        raise SeedError(f"{seed['name']} exists and was not made by a seed, so it is left alone: drop it, or the seed")
    reader, path = session.read.options(mode="FAILFAST"), Path(seed["path"])
    if (
        seed["format"] == "json"
        and path.is_file()
        and re.match(rb"\s*(\[|\{\s*\n)", path.read_bytes().removeprefix(BOM_UTF8))
    ):
        reader = reader.options(multiLine=True)
    if seed["format"] == "csv":
        reader = reader.options(header=True, inferSchema=True, enforceSchema=False, escape='"', multiLine=True)
    try:
        rows = reader.load(f"file:{path.as_posix()}", seed["format"], seed["schema"] or None)
        session.sql(
            f"CREATE OR REPLACE TABLE {table} TBLPROPERTIES ('{_MARK}' = 'true') AS SELECT * FROM {as_view(rows)}"
        )
    except PySparkException as error:
        raise SeedError(f"{seed['name']} cannot be made from {seed['path']}: {error}") from error
