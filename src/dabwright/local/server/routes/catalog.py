"""Unity Catalog: its securables, their grants, and quality monitors.

A parent that is not here is taken to be in some real workspace, so a bundle can add a schema to `main`.
"""

from __future__ import annotations

import re
import uuid
from collections.abc import Iterator
from typing import ClassVar

from dabwright.local.server.objects import hex_id, now
from dabwright.local.server.routes.generic import SPECIAL_SERVICES, Service, serves
from dabwright.local.server.routes.volume_files import make_volume, move_volume
from dabwright.local.server.routing import ApiError, Request, Routes, listing, required
from dabwright.local.server.store import Row
from dabwright.model.plain_data import JsonObject, only, without
from dabwright.model.resource_types import RESOURCE_TYPES
from dabwright.model.resource_types.row import Grants, ResourceType, Rest
from dabwright.model.schema import type_named

routes = Routes()

_API = "/api/2.1/unity-catalog"
_TYPES = {row.securable: row for row in RESOURCE_TYPES.values() if row.securable}


class Securables(Service):
    """Serves each type that has grants. An object's label is the full name of what holds it."""

    also_editable: ClassVar[tuple[str, ...]] = ()  # By others than bundles.

    def __init__(self, type: ResourceType, api: Rest) -> None:
        super().__init__(type, api)
        self.editable = (*api.update_takes, "owner", *self.also_editable)

    def checked_name(self, name: str) -> str:
        if not re.fullmatch(r"[^./\\ \x00-\x1f\x7f]{1,255}", name):
            raise ApiError(
                f"{name!r} is not a valid name: it cannot hold periods, spaces, slashes or control characters."
            )
        return name.lower()

    def own_fields(self, request: Request) -> JsonObject:
        return {
            "owner": request.user,
            "created_at": now(),
            "created_by": request.user,
            "metastore_id": request.store.id,
        }

    def edited(self, request: Request, row: Row, body: JsonObject) -> JsonObject:
        if not (request.json or self.api.mask):
            raise ApiError("Nothing to update.")
        if new_name := request.text("new_name", ""):
            body["name"] = self.checked_name(new_name)
        return self.move(request, row, body)

    def move(self, request: Request, row: Row, body: JsonObject) -> JsonObject:
        """Save a body whose name may have changed. What the object holds follows it."""
        if (full_name := self.id_of(body)) != row.id:
            self.require_free(request, full_name)
            request.store.rename(self.kind.name, row.id, full_name)
            for service, child in self._children(request, row):
                service.move(request, child, child.body | service.placed_in(full_name, child.body))
        return self.save(request, body)

    def placed_in(self, holder: str, body: JsonObject) -> JsonObject:
        """The fields that say which catalog or schema holds it."""
        return dict(zip(self.api.id_fields, holder.split("."), strict=False))

    def save(self, request: Request, body: JsonObject) -> JsonObject:
        full_name = self.id_of(body)
        body = body | {"full_name": full_name, "updated_at": now(), "updated_by": request.user}
        if "storage_root" in body:
            body["storage_root"] = body["storage_root"].rstrip("/")
        self.kind.put(request, full_name, body, full_name.rpartition(".")[0])
        return body

    def delete(self, request: Request, id: str) -> JsonObject:
        row = self.find(request, id)
        for service, child in self._children(request, row):
            if not request.flag("force"):
                raise self._error(f"'{row.id}' is not empty.", "NOT_EMPTY")
            service.delete(request, child.id)
        return super().delete(request, id)

    def find(self, request: Request, id: str) -> Row:
        if row := self.kind.find(request.store, id.lower()):
            return row
        raise self._error(f"'{id}' does not exist.", "DOES_NOT_EXIST", 404)

    def require_free(self, request: Request, id: str) -> None:
        if self.kind.find(request.store, id):
            raise self._error(f"'{id}' already exists", "ALREADY_EXISTS")

    def listed(self, request: Request, parent: str) -> Iterator[Row]:
        needed = type_named(self.shape).required
        holder = ".".join(request.text(field, None if field in needed else "") for field in self.api.id_fields[:-1])
        return self.kind.all(request.store, holder.strip(".") or None, past=request.past)

    def _children(self, request: Request, row: Row) -> list[tuple[Securables, Row]]:
        services = map(_service, _TYPES if self.type.holds_as else ())
        return [(service, child) for service in services for child in service.kind.all(request.store, row.id)]

    def _error(self, what: str, code: str, status: int = 400) -> ApiError:
        return ApiError(f"{self.kind.noun} {what}", f"{self.type.securable.upper()}_{code}", status)


@serves("catalogs")
class _Catalogs(Securables):
    also_editable = ("enable_predictive_optimization", "isolation_mode")

    def filled(self, request: Request, body: JsonObject) -> JsonObject:
        return body | {"catalog_type": "MANAGED_CATALOG", "isolation_mode": "OPEN"}


@serves("schemas")
class _Schemas(Securables):
    also_editable = ("enable_predictive_optimization",)

    def filled(self, request: Request, body: JsonObject) -> JsonObject:
        return body | {"catalog_type": "MANAGED_CATALOG", "schema_id": str(uuid.uuid4())}


@serves("registered_models")
class _Models(Securables):
    def filled(self, request: Request, body: JsonObject) -> JsonObject:
        return {"storage_location": f"s3://embedded/models/{uuid.uuid4()}", **body}


@serves("volumes")
class _Volumes(Securables):
    """Each is a folder on the disk."""

    def filled(self, request: Request, body: JsonObject) -> JsonObject:
        if (request.text("volume_type") == "EXTERNAL") != bool(body.get("storage_location")):
            raise ApiError("An EXTERNAL volume needs a storage_location, and a MANAGED one cannot have one.")
        make_volume(request.workspace, body["full_name"])
        location = body.get("storage_location") or f"s3://embedded/volumes/{uuid.uuid4()}"
        return body | {"volume_id": str(uuid.uuid4()), "storage_location": location.rstrip("/")}

    def move(self, request: Request, row: Row, body: JsonObject) -> JsonObject:
        body = super().move(request, row, body)
        if body["full_name"] != row.id:
            move_volume(request.workspace, row.id, body["full_name"])
        return body

    def delete(self, request: Request, id: str) -> JsonObject:
        if (row := self.find(request, id)).body.get("volume_type") == "MANAGED":
            move_volume(request.workspace, row.id, None)
        return super().delete(request, id)


@serves("secrets")
class _Secrets(Securables):
    def __init__(self, type: ResourceType, api: Rest) -> None:
        super().__init__(type, api)
        self.editable = ("value", "comment", "expire_time", "owner")

    def read(self, request: Request, id: str) -> JsonObject:
        value = {"effective_value": self.find(request, id).body["value"]} if request.flag("include_value") else {}
        return super().read(request, id) | value

    def filled(self, request: Request, body: JsonObject) -> JsonObject:
        return body | only(request.json, "owner")

    def show(self, body: JsonObject) -> JsonObject:
        return without(body, "value", "owner", "created_at", "updated_at") | {"effective_owner": body["owner"]}


@serves("quality_monitors")
class _Monitors(Service):
    def own_fields(self, request: Request) -> JsonObject:
        return {"dashboard_id": hex_id(32), "monitor_version": 0, "status": "MONITOR_STATUS_ACTIVE"}

    def find(self, request: Request, id: str) -> Row:
        return super().find(request, id.lower())

    def require_free(self, request: Request, id: str) -> None:
        super().require_free(request, id.lower())

    def save(self, request: Request, body: JsonObject) -> JsonObject:
        output = f"{request.text('output_schema_name')}.{body['table_name'].rpartition('.')[2]}"
        body = body | {f"{name}_metrics_table_name": f"{output}_{name}_metrics" for name in ("profile", "drift")}
        self.kind.put(request, body["table_name"].lower(), body)
        return body


def service_of(type: ResourceType, api: Rest) -> Service:
    return SPECIAL_SERVICES.get(type.name, Securables if type.securable else Service)(type, api)


def _service(securable: str) -> Securables:
    row = _TYPES[securable]
    service = service_of(row, row.api)
    assert isinstance(service, Securables)
    return service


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
        added, removed = (set(map(Grants.stored_form, change.get(key, ()))) for key in ("add", "remove"))
        if added & removed:
            raise ApiError(f"A privilege of {principal} is both added and removed.")
        kept = set(grants.get(principal, ())) - removed
        if Grants.everything in removed:
            kept &= set(Grants.beyond_everything)
        grants[principal] = sorted(kept | added)
    request.store.set_access(row, {principal: held for principal, held in grants.items() if held})
    return get_grants(request, securable_type, full_name)


def _granted_on(request: Request, securable_type: str, full_name: str) -> Row:
    if securable_type.lower() not in _TYPES:
        raise ApiError(f"The embedded workspace has no grants on a {securable_type}.")
    return _service(securable_type.lower()).find(request, full_name)
