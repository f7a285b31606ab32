"""The kinds of object that the workspace holds, and the things that all of them do."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from dabwright.local.server.routing import Request, missing, taken
from dabwright.local.server.store import Database, Row
from dabwright.model.plain_data import JsonObject, without
from dabwright.model.resource_types import RESOURCE_TYPES
from dabwright.model.resource_types.row import ResourceType

# Holds the fields that an object takes on at a later time, such as a starting cluster's RUNNING.
_LATER = "~later"


class ObjectKind(NamedTuple):
    name: str  # A kind that a variable can look up has the lookup's name.
    noun: str

    def find(self, store: Database, id: object) -> Row | None:
        row = store.get(self.name, str(id))
        return row and _settled(row)

    def get(self, store: Database, id: object) -> Row:
        if row := self.find(store, id):
            return row
        raise missing(f"{self.noun} {id} does not exist.")

    def all(
        self, store: Database, name: str | None = None, *, past: int = 0, newest_first: bool = False
    ) -> Iterator[Row]:
        """Names are matched without regard to case."""
        return map(_settled, store.scan(self.name, name and name.lower(), past=past, newest_first=newest_first))

    def named(self, store: Database, name: str) -> Row:
        if row := next(self.all(store, name), None):
            return row
        raise missing(f"{self.noun} '{name}' does not exist.")

    def put(self, request: Request, id: object, body: JsonObject, name: str = "", *, unique: bool = False) -> None:
        if unique and any(row.id != str(id) for row in self.all(request.store, name)):
            raise taken(f"{self.noun} with name '{name}' already exists.")
        request.store.put(self.name, str(id), body, label=name.lower(), creator=request.user)

    def delete(self, store: Database, id: object) -> None:
        store.delete(self.name, self.get(store, id).id)


_KINDS: dict[str, ObjectKind] = {}


def kind_of(type: ResourceType) -> ObjectKind:
    return _KINDS.get(type.name) or ObjectKind(type.singular, type.singular.replace("_", " ").capitalize())


def _kind(type_name: str, name: str, noun: str) -> ObjectKind:
    """A kind whose name in the database, or whose noun, is not its type's singular."""
    return _KINDS.setdefault(type_name, ObjectKind(name, noun))


JOB = kind_of(RESOURCE_TYPES["jobs"])
PIPELINE = kind_of(RESOURCE_TYPES["pipelines"])
POLICY = kind_of(RESOURCE_TYPES["cluster_policies"])
CLUSTER = kind_of(RESOURCE_TYPES["clusters"])
EXPERIMENT = kind_of(RESOURCE_TYPES["experiments"])
APP = kind_of(RESOURCE_TYPES["apps"])
MODEL = _kind("models", "model", "Registered model")
ENDPOINT = _kind("model_serving_endpoints", "serving_endpoint", "Endpoint")
DASHBOARD = _kind("dashboards", "lakeview_dashboard", "Dashboard")
ALERT = _kind("alerts", "alert_v2", "Alert")
SCOPE = _kind("secret_scopes", "secret_scope", "Scope")
_kind("secrets", "catalog_secret", "Secret")
_kind("sql_warehouses", "warehouse", "SQL warehouse")
_kind("registered_models", "function", "Registered model")
_kind("quality_monitors", "quality_monitor", "Monitor of table")


def becoming(request: Request, body: JsonObject, **fields: object) -> JsonObject:
    """The body, set to take on these fields when the workspace's start-up delay has passed."""
    return body | {_LATER: {"at": time.time() + request.workspace.startup_seconds, "fields": fields}}


def shown(row: Row) -> JsonObject:
    """The body, less the keys that start with ~, which are the workspace's own notes."""
    return {key: value for key, value in row.body.items() if not key.startswith("~")}


def numeric_id() -> int:
    """Fifteen digits, as real ids have. Random, so that one from another workspace finds nothing here."""
    return 10**14 + int.from_bytes(os.urandom(8)) % (9 * 10**14)


def hex_id(digits: int) -> str:
    return os.urandom(digits // 2).hex()


def now() -> int:
    return time.time_ns() // 1_000_000


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _settled(row: Row) -> Row:
    later = row.body.get(_LATER)
    if later and later["at"] <= time.time():
        return row._replace(body=without(row.body, _LATER) | later["fields"])
    return row
