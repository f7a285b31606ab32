"""Unity Catalog's names and Databricks' paths, on a Spark server that has neither."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from filelock import FileLock
from pyspark.errors import AnalysisException

from dabwright.local.spark import names
from dabwright.local.spark.sql_text import Name, parse_name, quote_name
from dabwright.local.task.channel import Unsupported
from dabwright.local.task.utility import TaskState

_DEFAULT_SCHEMA = ("main", "default")
_SEED_HINT = "give it data under `seeds` in dabwright.yml"
_SUPPLIED_CATALOGS = ("samples", "system")


class Warehouse:
    """The embedded workspace's own server, whose `dbfs:` is the workspace's folder."""

    def __init__(self, session: Any, runtime: TaskState) -> None:
        self.session = session
        self.runtime = runtime
        # As they are before `patches` replaces them: they take the server's own names.
        self.engine_sql = partial(type(session).sql, session)
        self.engine_has = partial(type(session.catalog).tableExists, session.catalog)
        catalog = runtime.assignment["spark_conf"].get("spark.databricks.sql.initial.catalog.name")
        self.current: Name = (catalog.lower(), "default") if catalog else _DEFAULT_SCHEMA
        self.tables = Path(runtime.assignment["storage"], "tables")
        self.is_on_this_machine = True
        self._schemas: set[Name] = set()

    def full_name(self, text: str, parts: int = 3) -> Name:
        name = parse_name(text)
        if not 0 < len(name) <= parts:
            raise AnalysisException(f"[INVALID_NAME] {text} must have 1 to {parts} parts")
        return (*self.current[: parts - len(name)], *name)

    def use(self, schema: Name) -> None:
        self.engine_sql(f"USE {self.schema(schema)}")
        self.current = schema

    def schema_name(self, name: Name) -> str:
        return quote_name((names.stored_schema(name),))

    def table_name(self, name: Name) -> str:
        return f"{self.schema_name(name[:2])}.{quote_name((names.stored_part(name[2]),))}"

    def schema(self, name: Name) -> str:
        """The server's name for a schema, which is created if need be: a real workspace would have it already."""
        if name not in self._schemas:
            with self.lock(name):
                self.engine_sql(f"CREATE SCHEMA IF NOT EXISTS {self.schema_name(name)}")
            self._schemas.add(name)
        return self.schema_name(name)

    def forget_schemas(self) -> None:
        self._schemas.clear()

    def schemas(self) -> list[Name]:
        stored = [row[0].strip("`") for row in self.engine_sql("SHOW SCHEMAS").collect()]
        return sorted(names.schema_of(name) for name in stored if "__" in name)

    def exists(self, name: Name) -> bool:
        return bool(self.engine_has(self.table_name(name)))

    def read_name(self, text: str) -> str:
        """The name under which the server finds a table or view. A bare name may be a temporary view's."""
        name = parse_name(text)
        if not 0 < len(name) <= 3 or name[0] == "global_temp":
            return text
        full = self.full_name(text)
        if len(name) == 1:
            return self.table_name(full) if names.stored_part(name[0]) != name[0] and self.exists(full) else text
        if (full[0] in _SUPPLIED_CATALOGS or full[1] == "information_schema") and not self.exists(full):
            raise Unsupported(f"{text} is a table that only a real workspace has; {_SEED_HINT}")
        return self.table_name(full)

    def write_name(self, text: str) -> str:
        """The name under which the server creates a table or view."""
        name = self.full_name(text)
        self.schema(name[:2])
        return self.table_name(name)

    @contextmanager
    def writing(self, name: Name) -> Iterator[None]:
        """Tasks that run side by side write to one table in turn, and table triggers learn of it."""
        self.schema(name[:2])
        with self.lock(name):
            yield
            self.updated(name)

    def updated(self, name: Name) -> None:
        self.runtime.channel.ask("table_updated", ".".join(name), self.version(name))

    def path(self, uri: str) -> str:
        """A path as the server must be given it."""
        local = Path(self.runtime.paths.of_uri(uri))
        storage = self.tables.parent
        mounts = {
            storage / "volumes": "dbfs:/Volumes",
            storage / "dbfs": "dbfs:",
            self.tables / ".data": "dbfs:/__tables",
        }
        for folder, mount in mounts.items():
            if local.is_relative_to(folder):
                return "/".join((mount, *(local.relative_to(folder).parts or [""])))
        return _file_uri(local)

    def path_to_read(self, uri: str) -> str:
        if "/databricks-datasets/" in f"{uri}/" and not os.path.exists(
            self.runtime.paths.of_uri(uri).partition("*")[0]
        ):
            raise Unsupported(f"{uri} is sample data that only a real workspace has; {_SEED_HINT}")
        return self.path(uri)

    def version(self, name: Name) -> int | None:
        folder = self.tables / ".data" / f"{names.stored_schema(name)}.db" / names.stored_part(name[2])
        if versions := [int(file.stem) for file in folder.glob("_delta_log/*.json") if file.stem.isdecimal()]:
            return max(versions)
        with suppress(AnalysisException):  # Only a Delta table has one.
            return int(self.engine_sql(f"DESCRIBE HISTORY {self.table_name(name)} LIMIT 1").first()[0])
        return None

    def lock(self, name: Name) -> FileLock:
        return FileLock(self.tables / ".locks" / quote(".".join(name), safe="")[:200], is_singleton=True)


class RemoteWarehouse(Warehouse):
    """A server that --spark-remote names. Catalogs that it has keep their names."""

    def __init__(self, session: Any, runtime: TaskState, is_on_this_machine: bool) -> None:
        super().__init__(session, runtime)
        self.is_on_this_machine = is_on_this_machine
        self._catalogs = {row[0].lower(): True for row in self.engine_sql("SHOW CATALOGS").collect()}

    def has_catalog(self, name: str) -> bool:
        if name not in self._catalogs:
            self._catalogs[name] = bool(self.session.conf.get(f"spark.sql.catalog.{name}", None))
        return self._catalogs[name]

    def schema_name(self, name: Name) -> str:
        return quote_name(name if self.has_catalog(name[0]) else ("__".join(name).replace("-", "_"),))

    def table_name(self, name: Name) -> str:
        return f"{self.schema_name(name[:2])}.{quote_name(name[2:])}"

    def schema(self, name: Name) -> str:
        return self.schema_name(name) if self.has_catalog(name[0]) else super().schema(name)

    def path(self, uri: str) -> str:
        is_here = self.is_on_this_machine and "://" not in uri
        return _file_uri(Path(self.runtime.paths.of_uri(uri))) if is_here else uri

    def path_to_read(self, uri: str) -> str:
        return self.path(uri)

    def version(self, name: Name) -> int | None:
        return None


def _file_uri(local: Path) -> str:
    """Without the scheme, a server would look in its default file system."""
    return f"file:/{local.absolute().as_posix().lstrip('/')}"
