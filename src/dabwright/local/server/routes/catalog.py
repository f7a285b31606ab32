"""Unity Catalog: catalogs, schemas, volumes, registered models, their grants, and quality monitors.

A parent that is not here is taken to be in some real workspace, so a bundle can add a schema to `main`.
"""

from __future__ import annotations

import re
import uuid
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from dabwright.local.server.objects import ObjectKind, hex_id, now, shown
from dabwright.local.server.routes.volume_files import make_volume, move_volume
from dabwright.local.server.routing import ApiError, Request, Routes, listing, required
from dabwright.local.server.store import Row
from dabwright.model.plain_data import JsonObject, only, without

routes = Routes()

_API = "/api/2.1/unity-catalog"
_MONITOR = ObjectKind("quality_monitor", "Monitor of table")


class _Securable(NamedTuple):
    kind: ObjectKind
    collection: str
    listed_as: str
    service: str  # As the schema names it.
    name_fields: tuple[str, ...]
    editable: tuple[str, ...] = ()  # Besides the name, comment and owner.


_SETTINGS = ("properties", "enable_predictive_optimization", "custom_max_retention_hours")
_CATALOG_SETTINGS = (*_SETTINGS, "options", "isolation_mode", "managed_encryption_settings")
_IN_SCHEMA = ("catalog_name", "schema_name", "name")
_CATALOG = _Securable(
    ObjectKind("catalog", "Catalog"), "catalogs", "catalogs", "Catalogs", ("name",), _CATALOG_SETTINGS
)
_SCHEMA = _Securable(
    ObjectKind("schema", "Schema"), "schemas", "schemas", "Schemas", ("catalog_name", "name"), _SETTINGS
)
_VOLUME = _Securable(ObjectKind("volume", "Volume"), "volumes", "volumes", "Volumes", _IN_SCHEMA)
_MODEL = _Securable(
    ObjectKind("function", "Registered model"), "models", "registered_models", "RegisteredModels", _IN_SCHEMA
)
_SECURABLES = {securable.kind.name: securable for securable in (_CATALOG, _SCHEMA, _VOLUME, _MODEL)}
_CHILDREN = {_CATALOG: (_SCHEMA,), _SCHEMA: (_VOLUME, _MODEL)}


def create(securable: _Securable, request: Request) -> JsonObject:
    names = {field: _checked_name(request.text(field)) for field in securable.name_fields}
    body = without(request.json, "aliases") | names
    body |= {"owner": request.user, "created_at": now(), "created_by": request.user, "metastore_id": request.store.id}
    if securable is _CATALOG:
        body |= {"catalog_type": "MANAGED_CATALOG", "isolation_mode": "OPEN"}
    elif securable is _SCHEMA:
        body |= {"catalog_type": "MANAGED_CATALOG", "schema_id": str(uuid.uuid4())}
    elif securable is _VOLUME:
        if (request.text("volume_type") == "EXTERNAL") != bool(body.get("storage_location")):
            raise ApiError("An EXTERNAL volume needs a storage_location, and a MANAGED one cannot have one.")
        body["volume_id"] = str(uuid.uuid4())
    if securable in (_VOLUME, _MODEL):
        body.setdefault("storage_location", f"s3://embedded/{securable.collection}/{uuid.uuid4()}")
    if securable is not _MODEL:
        body |= {field: text.rstrip("/") for field, text in only(body, "storage_location").items()}
    _require_free(request, securable, _full_name(securable, body))
    if securable is _VOLUME:
        make_volume(request.workspace, _full_name(securable, body))
    return _save(request, securable, body)


def get(securable: _Securable, request: Request, full_name: str) -> JsonObject:
    return _find(request, securable, full_name).body


def update(securable: _Securable, request: Request, full_name: str) -> JsonObject:
    row = _find(request, securable, full_name)
    body = row.body | only(request.json, "comment", "owner", *securable.editable)
    if new_name := request.text("new_name", ""):
        body["name"] = _checked_name(new_name)
    return _move(request, securable, row, body)


def delete(securable: _Securable, request: Request, full_name: str) -> None:
    row = _find(request, securable, full_name)
    for child_type, child in list(_children(request, securable, row)):
        if not request.flag("force"):
            raise ApiError(
                f"{securable.kind.noun} '{row.id}' is not empty.", f"{securable.kind.name.upper()}_NOT_EMPTY"
            )
        delete(child_type, request, child.id)
    securable.kind.delete(request.store, row.id)
    if row.body.get("volume_type") == "MANAGED":
        move_volume(request.workspace, row.id, None)


def list_securables(securable: _Securable, request: Request) -> JsonObject:
    parent = ".".join(request.text(field, "" if securable is _MODEL else None) for field in securable.name_fields[:-1])
    rows = securable.kind.all(request.store, parent.strip(".") or None, past=request.past)
    return request.page(securable.listed_as, rows, shown)


for _securable in _SECURABLES.values():
    _shape = f"catalog.{_securable.service}API.create"
    routes(f"POST {_API}/{_securable.collection}", _shape)(partial(create, _securable))
    routes(f"GET {_API}/{_securable.collection}")(partial(list_securables, _securable))
    routes(f"GET {_API}/{_securable.collection}/*")(partial(get, _securable))
    routes(f"PATCH {_API}/{_securable.collection}/*", _shape)(partial(update, _securable))
    routes(f"DELETE {_API}/{_securable.collection}/*")(partial(delete, _securable))


@routes(f"GET {_API}/permissions/*/*")
def get_grants(request: Request, securable_type: str, full_name: str) -> JsonObject:
    grants = request.store.access(_granted_on(request, securable_type, full_name)) or {}
    wanted = request.text("principal", "")
    return listing(
        "privilege_assignments",
        ({"principal": name, "privileges": held} for name, held in sorted(grants.items()) if wanted in ("", name)),
    )


@routes(f"PATCH {_API}/permissions/*/*")
def change_grants(request: Request, securable_type: str, full_name: str) -> JsonObject:
    row = _granted_on(request, securable_type, full_name)
    grants = request.store.access(row) or {}
    for change in request.part("changes", "[catalog.PermissionsChange]"):
        principal = required(change, "principal")
        added, removed = ({name.upper().replace(" ", "_") for name in change.get(key, ())} for key in ("add", "remove"))
        if added & removed:
            raise ApiError(f"A privilege of {principal} is both added and removed.")
        kept = set() if "ALL_PRIVILEGES" in removed else set(grants.get(principal, ())) - removed
        grants[principal] = sorted(kept | added)
    request.store.set_access(row, {principal: held for principal, held in grants.items() if held})
    return get_grants(request, securable_type, full_name)


@routes(f"POST {_API}/tables/*/monitor", "catalog.QualityMonitorsAPI.create")
def create_monitor(request: Request, table: str) -> JsonObject:
    if _MONITOR.find(request.store, table.lower()):
        raise ApiError(f"A monitor of table {table} already exists.", "RESOURCE_ALREADY_EXISTS", 409)
    fixed = {"assets_dir": request.text("assets_dir"), "dashboard_id": hex_id(32), "monitor_version": 0}
    return _save_monitor(request, table, fixed)


@routes(f"PUT {_API}/tables/*/monitor", "catalog.QualityMonitorsAPI.create")
def update_monitor(request: Request, table: str) -> JsonObject:
    return _save_monitor(
        request, table, only(get_monitor(request, table), "assets_dir", "dashboard_id", "monitor_version")
    )


@routes(f"GET {_API}/tables/*/monitor")
def get_monitor(request: Request, table: str) -> JsonObject:
    return _MONITOR.get(request.store, table.lower()).body


@routes(f"DELETE {_API}/tables/*/monitor")
def delete_monitor(request: Request, table: str) -> None:
    _MONITOR.delete(request.store, table.lower())


def _save_monitor(request: Request, table: str, fixed: JsonObject) -> JsonObject:
    output = f"{request.text('output_schema_name')}.{table.rpartition('.')[2]}"
    monitor = without(request.json, "skip_builtin_dashboard", "warehouse_id") | fixed
    monitor |= {"table_name": table, "status": "MONITOR_STATUS_ACTIVE"}
    monitor |= {f"{name}_metrics_table_name": f"{output}_{name}_metrics" for name in ("profile", "drift")}
    _MONITOR.put(request, table.lower(), monitor)
    return monitor


def _checked_name(name: str) -> str:
    if not re.fullmatch(r"[^./\\ \x00-\x1f\x7f]{1,255}", name):
        raise ApiError(f"{name!r} is not a valid name: it cannot hold periods, spaces, slashes or control characters.")
    return name.lower()


def _full_name(securable: _Securable, body: JsonObject) -> str:
    return ".".join(body[field] for field in securable.name_fields)


def _find(request: Request, securable: _Securable, full_name: str) -> Row:
    if row := securable.kind.find(request.store, full_name.lower()):
        return row
    code = f"{securable.kind.name.upper()}_DOES_NOT_EXIST"
    raise ApiError(f"{securable.kind.noun} '{full_name}' does not exist.", code, 404)


def _require_free(request: Request, securable: _Securable, full_name: str) -> None:
    if securable.kind.find(request.store, full_name):
        code = f"{securable.kind.name.upper()}_ALREADY_EXISTS"
        raise ApiError(f"{securable.kind.noun} '{full_name}' already exists", code)


def _granted_on(request: Request, securable_type: str, full_name: str) -> Row:
    if securable := _SECURABLES.get(securable_type.lower()):
        return _find(request, securable, full_name)
    raise ApiError(f"The embedded workspace has no grants on a {securable_type}.")


def _children(request: Request, securable: _Securable, row: Row) -> Iterator[tuple[_Securable, Row]]:
    for child_type in _CHILDREN.get(securable, ()):
        for child in child_type.kind.all(request.store, row.id):
            yield child_type, child


def _move(request: Request, securable: _Securable, row: Row, body: JsonObject) -> JsonObject:
    """Save a body whose name may have changed. What the object holds follows it."""
    if (full_name := _full_name(securable, body)) != row.id:
        _require_free(request, securable, full_name)
        request.store.rename(securable.kind.name, row.id, full_name)
        for child_type, child in list(_children(request, securable, row)):
            parents = dict(zip(child_type.name_fields, full_name.split("."), strict=False))
            _move(request, child_type, child, child.body | parents)
        if securable is _VOLUME:
            move_volume(request.workspace, row.id, full_name)
    return _save(request, securable, body)


def _save(request: Request, securable: _Securable, body: JsonObject) -> JsonObject:
    full_name = _full_name(securable, body)
    body = body | {"full_name": full_name, "updated_at": now(), "updated_by": request.user}
    securable.kind.put(request, full_name, body, full_name.rpartition(".")[0])
    return body
