"""Makes the tables that `seeds` in dabwright.yml names, from files on this machine."""

from __future__ import annotations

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
    if session.catalog.tableExists(table) and _MARK not in dict(session.sql(f"SHOW TBLPROPERTIES {table}").collect()):
        raise SeedError(f"{seed['name']} exists and was not made by a seed, so it is left alone: drop it, or the seed")
    reader = session.read.options(mode="FAILFAST", multiLine=seed["multi_line"])
    if seed["format"] == "csv":
        reader = reader.options(header=True, inferSchema=True, enforceSchema=False, escape='"')
    try:
        rows = reader.load(seed["file"], seed["format"], seed["schema"] or None)
        session.sql(f"CREATE OR REPLACE TABLE {table} TBLPROPERTIES ('{_MARK}' = 'true') AS SELECT * FROM {as_view(rows)}")
    except PySparkException as error:
        raise SeedError(f"{seed['name']} cannot be made from {seed['path']}: {error}") from error
