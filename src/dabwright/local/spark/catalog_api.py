"""`spark.catalog`, with Unity Catalog's names."""

from __future__ import annotations

from typing import Any

from pyspark.sql.catalog import CatalogMetadata
from pyspark.sql.connect.catalog import Catalog

from dabwright.local.spark import names
from dabwright.local.spark.replacing import Method, around
from dabwright.local.spark.sql_text import parse_name, quote_name
from dabwright.local.spark.warehouse import Warehouse

_ABOUT_A_TABLE = ("cacheTable", "uncacheTable", "isCached", "refreshTable", "recoverPartitions")


def route_catalog(warehouse: Warehouse) -> None:
    def schema(name: str | None) -> str:
        return warehouse.schema_name(warehouse.full_name(name, 2) if name else warehouse.current)

    def shown(table: Any) -> Any:
        if table.isTemporary or "__" not in table.namespace[0]:
            return table
        catalog, namespace = names.schema_of(table.namespace[0])
        return table._replace(name=names.part_of(table.name), catalog=catalog, namespace=[namespace])

    @around(Catalog, "tableExists", "listColumns")
    def look_up(original: Method, catalog: Any, tableName: str, dbName: str | None = None) -> Any:
        name = f"{quote_name(warehouse.full_name(dbName, 2))}.{tableName}" if dbName else tableName
        if len(parse_name(name)) == 1 or name.startswith("global_temp."):
            return original(catalog, warehouse.read_name(name))
        return original(catalog, warehouse.table_name(warehouse.full_name(name)))

    @around(Catalog, *_ABOUT_A_TABLE)
    def about_table(original: Method, catalog: Any, tableName: str, *rest: Any, **options: Any) -> Any:
        return original(catalog, warehouse.read_name(tableName), *rest, **options)

    @around(Catalog, "getTable")
    def get_table(original: Method, catalog: Any, tableName: str) -> Any:
        return shown(original(catalog, warehouse.read_name(tableName)))

    @around(Catalog, "createTable")
    def create_table(
        original: Method, catalog: Any, tableName: str, path: Any = None, *rest: Any, **options: Any
    ) -> Any:
        return original(catalog, warehouse.write_name(tableName), path and warehouse.path(path), *rest, **options)

    @around(Catalog, "listTables")
    def list_tables(original: Method, catalog: Any, dbName: str | None = None, pattern: str | None = None) -> Any:
        return [shown(table) for table in original(catalog, schema(dbName), pattern)]

    @around(Catalog, "databaseExists")
    def schema_exists(original: Method, catalog: Any, dbName: str) -> Any:
        return original(catalog, schema(dbName))

    @around(Catalog, "getDatabase")
    def get_schema(original: Method, catalog: Any, dbName: str) -> Any:
        name = warehouse.full_name(dbName, 2)
        return original(catalog, schema(dbName))._replace(catalog=name[0], name=name[1])

    def listed(what: str, pattern: str | None) -> list[str]:
        rows = warehouse.session.sql(f"SHOW {what}" + (f" LIKE {pattern!r}" if pattern else "")).collect()
        return [row[0] for row in rows]

    methods = {
        "currentCatalog": lambda _: warehouse.current[0],
        "currentDatabase": lambda _: warehouse.current[1],
        "setCurrentCatalog": lambda _, catalogName: warehouse.use((*warehouse.full_name(catalogName, 1), "default")),
        "setCurrentDatabase": lambda _, dbName: warehouse.use(warehouse.full_name(dbName, 2)),
        "listCatalogs": lambda _, pattern=None: [CatalogMetadata(name, None) for name in listed("CATALOGS", pattern)],
        "listDatabases": lambda catalog, pattern=None: [
            catalog.getDatabase(quote_name((name,))) for name in listed("SCHEMAS", pattern)
        ],
    }
    for name, method in methods.items():
        setattr(Catalog, name, method)
