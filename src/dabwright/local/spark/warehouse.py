"""Three-part table names on an engine that has no Unity Catalog."""

from __future__ import annotations

import glob
import os
import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from pyspark.errors import AnalysisException

from dabwright.local.spark.catalog import Catalog, Entry
from dabwright.local.spark.sql_text import Name, literal, parse_name, quote_name, table_tokens, tokenize
from dabwright.local.spark.temporary_views import TemporaryViews
from dabwright.local.spark.writes import overwrites_dynamically, table_metadata
from dabwright.local.task.channel import Unsupported
from dabwright.local.task.runtime import Runtime

_DEFAULT_SCHEMA = ("main", "default")
_SUPPLIED_CATALOGS = (("samples",), ("system",))


class Warehouse(ABC):
    def __init__(self, session: Any, runtime: Runtime) -> None:
        self.session = session
        self.runtime = runtime
        self.engine_sql = partial(type(session).sql, session)  # As it is before `patches` replaces it.
        catalog = runtime.assignment["spark_conf"].get("spark.databricks.sql.initial.catalog.name")
        self.current: Name = (catalog.lower(), "default") if catalog else _DEFAULT_SCHEMA

    def full_name(self, text: str, parts: int = 3) -> Name:
        name = parse_name(text)
        if not 0 < len(name) <= parts:
            raise AnalysisException(f"[INVALID_NAME] {text} must have 1 to {parts} parts")
        return (*self.current[: parts - len(name)], *name)

    def use(self, schema: Name) -> None:
        self.engine_sql(f"USE DATABASE {self.schema(schema)}")
        self.current = schema

    def read_name(self, text: str) -> str:
        """The name under which the engine finds a table or view. A bare name may be a temporary view's."""
        name = parse_name(text)
        if len(name) > 3 or name[0] == "global_temp":
            return text
        known = self.prepare(self.full_name(text))
        if not known and (name[-3:-2] in _SUPPLIED_CATALOGS or "information_schema" in name):
            raise Unsupported(f"{text} is a table that only a real workspace has")
        return known if known and len(name) > 1 else text

    def updated(self, name: Name) -> None:
        self.runtime.channel.ask("table_updated", ".".join(name))

    def path(self, uri: str) -> str:
        return self.runtime.paths.of_uri(uri)

    def path_to_read(self, uri: str) -> str:
        """Sail reads a missing path as an empty table, where Spark fails."""
        path = self.path(uri)
        if os.path.exists(path) or glob.glob(re.sub(r"\{.*?\}", "*", path)):
            return path
        if "/databricks-datasets/" in f"{uri}/":
            raise Unsupported(f"{uri} is sample data that only a real workspace has")
        hint = f". To Spark that is a path in DBFS; the driver's own disk is file:{uri}" if os.path.exists(uri) else ""
        raise AnalysisException(f"[PATH_NOT_FOUND] Path does not exist: {uri}{hint}")

    @abstractmethod
    def schema(self, name: Name) -> str:
        """The engine's name for a schema. Outside a server's own catalogs, it is created on first use."""

    @abstractmethod
    def prepare(self, name: Name) -> str:
        """The engine's name for a table, or "" if it is known not to exist."""

    def for_engine(self, path: str, format: str) -> str:
        """A local path as the engine must be given it."""
        return path

    def check_overwrite(self, name: Name) -> None:  # noqa: B027
        """Refuse an INSERT OVERWRITE that the engine would get wrong."""

    @contextmanager
    def writing(self, name: Name) -> Iterator[None]:
        yield
        self.updated(name)


class EmbeddedWarehouse(Warehouse):
    """Tables are Delta folders. Sail takes `catalog.schema` as a schema name, and learns of each table when used."""

    def __init__(self, session: Any, runtime: Runtime) -> None:
        super().__init__(session, runtime)
        self.catalog = Catalog(runtime.assignment["storage"])
        self.views = TemporaryViews(session)
        self._schemas: set[Name] = set()
        self._registered: dict[Name, tuple[Entry, int] | None] = {}
        self._registering = threading.RLock()

    def schema(self, name: Name) -> str:
        if name not in self._schemas:
            self.engine_sql(f"CREATE SCHEMA IF NOT EXISTS {quote_name(name)}")
            self._schemas.add(name)
        return quote_name(name)

    def read_name(self, text: str) -> str:
        return self.views.spelling(super().read_name(text))

    def prepare(self, name: Name, views: tuple[Name, ...] = ()) -> str:
        if name in views:
            raise AnalysisException(f"[RECURSIVE_VIEW] The view {quote_name(name)} refers to itself")
        with self._registering:
            entry = self.catalog.entry(name)
            # A commit can change the table's columns, and the engine keeps those that it first saw.
            state = (entry, _commits(entry)) if entry else None
            if entry and entry.query:
                self._prepare_sources(entry.query, (*views, name))
            if self._registered.get(name) != state:
                self._register(name, entry)
                self._registered[name] = state
        return quote_name(name) if entry else ""

    @contextmanager
    def writing(self, name: Name) -> Iterator[None]:
        with self.catalog.lock(name):
            yield
        self.updated(name)

    def for_engine(self, path: str, format: str) -> str:
        """Sail writes Delta to the wrong folder if the path has a space or an accent, so a link stands in for those."""
        odd = re.match(r".*[^\w./\\:-][^/\\]*", path, re.ASCII) if format.lower() == "delta" else None
        return self.runtime.channel.ask("plain_link", odd[0]) + path[odd.end() :] if odd else path

    def updated(self, name: Name) -> None:
        if name in self._registered:
            self.prepare(name)  # DataFrames made earlier look the name up again when they run.
            stored_views = [other for other, state in self._registered.items() if state and state[0].query]
            self.views.refresh({other[2] for other in (name, *stored_views)})
        super().updated(name)

    def check_overwrite(self, name: Name) -> None:
        entry = self.catalog.entry(name)
        if (
            entry
            and overwrites_dynamically(self.session, {})
            and table_metadata(entry.location).get("partitionColumns")
        ):
            raise Unsupported("Sail has no dynamic INSERT OVERWRITE; saveAsTable and REPLACE WHERE can do the same")

    @contextmanager
    def creating(self, name: Name, entry: Entry) -> Iterator[str]:
        """Yields where to write a new table. The old one, if any, stays until that has succeeded."""
        entry = entry._replace(location=entry.location or self.catalog.new_location())
        try:
            yield entry.location
        except BaseException:
            self.catalog.discard(entry.location)
            raise
        self.catalog.store(name, entry)

    def source_clauses(self, entry: Entry) -> str:
        return f"USING {entry.format} {entry.options} LOCATION {literal(self.for_engine(entry.location, entry.format))}"

    def _prepare_sources(self, query: str, views: tuple[Name, ...]) -> None:
        for token in table_tokens(tokenize(query)):
            if len(source := parse_name(token.text)) == 3:
                self.prepare(source, views)

    def _register(self, name: Name, entry: Entry | None) -> None:
        self.schema(name[:2])
        quoted = quote_name(name)
        self.engine_sql(f"DROP TABLE IF EXISTS {quoted}")
        self.engine_sql(f"DROP VIEW IF EXISTS {quoted}")
        if entry and entry.query:
            self.engine_sql(f"CREATE VIEW {quoted} {entry.query}")
        elif entry:
            self.engine_sql(f"CREATE TABLE {quoted} {self.source_clauses(entry)}")


class RemoteWarehouse(Warehouse):
    """The server keeps the tables. Where it lacks a catalog, `catalog.schema` becomes the schema `catalog__schema`."""

    def __init__(self, session: Any, runtime: Runtime, shares_files: bool) -> None:
        super().__init__(session, runtime)
        self._shares_files = shares_files
        self._listed = {row[0].lower() for row in self.engine_sql("SHOW CATALOGS").collect()}

    def schema(self, name: Name) -> str:
        if name[0] in self._listed or self.session.conf.get(f"spark.sql.catalog.{name[0]}", None):
            return quote_name(name)
        quoted = quote_name(("__".join(name).replace("-", "_"),))
        self.engine_sql(f"CREATE SCHEMA IF NOT EXISTS {quoted}")
        return quoted

    def prepare(self, name: Name) -> str:
        return f"{self.schema(name[:2])}.{quote_name(name[2:])}"

    def path(self, uri: str) -> str:
        return super().path(uri) if self._shares_files and "://" not in uri else uri

    def path_to_read(self, uri: str) -> str:
        return super().path_to_read(uri) if self._shares_files and "://" not in uri else uri


def _commits(entry: Entry) -> int:
    try:
        return len(os.listdir(os.path.join(entry.location, "_delta_log")))
    except OSError:
        return 0
