"""Vector search endpoints and indexes, and features. They are kept, and hold no vectors and compute nothing."""

from __future__ import annotations

import uuid

from dabwright.local.server.objects import now
from dabwright.local.server.routes.catalog import Securables
from dabwright.local.server.routes.generic import Service, serves
from dabwright.local.server.routing import ApiError, Request, Routes, taken
from dabwright.local.server.store import Row
from dabwright.model.plain_data import JsonObject, without


@serves("vector_search_endpoints")
class _Endpoints(Service):
    """It is asked for by name, and its permissions by id."""

    def routes(self) -> Routes:
        routes = super().routes()
        routes("PATCH /api/2.0/vector-search/endpoints/*/budget-policy")(self._set_budget_policy)
        return routes

    def own_fields(self, request: Request) -> JsonObject:
        return {"id": str(uuid.uuid4()), "creator": request.user, "creation_timestamp": now()}

    def stored_id(self, body: JsonObject) -> str:
        return str(body["id"])

    def find(self, request: Request, id: str) -> Row:
        return self.kind.named(request.store, id)

    def require_free(self, request: Request, id: str) -> None:
        if any(self.kind.all(request.store, id)):
            raise taken(f"{self.kind.noun} {id} already exists.", 409)

    def edited(self, request: Request, row: Row, body: JsonObject) -> JsonObject:
        return self.save(request, body if "target_qps" in request.json else without(body, "target_qps"))

    def show(self, body: JsonObject) -> JsonObject:
        scaling = {"scaling_info": {"requested_target_qps": body["target_qps"]}} if "target_qps" in body else {}
        return without(body, "target_qps") | scaling

    def _set_budget_policy(self, request: Request, name: str) -> JsonObject:
        policy = dict.fromkeys(("budget_policy_id", "effective_budget_policy_id"), request.text("budget_policy_id", ""))
        self.save(request, self.find(request, name).body | policy)
        return policy


@serves("vector_search_indexes")
class _Indexes(Securables):
    def checked_name(self, name: str) -> str:
        return ".".join(map(super().checked_name, _three_parts(name)))

    def placed_in(self, holder: str, body: JsonObject) -> JsonObject:
        return {"name": f"{holder}.{_three_parts(body['name'])[2]}"}

    def filled(self, request: Request, body: JsonObject) -> JsonObject:
        return {"index_subtype": "HYBRID", **body, "creator": request.user, "status": {"ready": True}}


@serves("features")
class _Features(Service):
    def checked_name(self, name: str) -> str:
        return ".".join(map(super().checked_name, _three_parts(name))).lower()

    def filled(self, request: Request, body: JsonObject) -> JsonObject:
        return body | dict(zip(("catalog_name", "schema_name", "name"), _three_parts(body["full_name"]), strict=True))

    def find(self, request: Request, id: str) -> Row:
        return super().find(request, id.lower())


def _three_parts(name: str) -> list[str]:
    if name.count(".") != 2:
        raise ApiError(f"{name!r} must have the form CATALOG.SCHEMA.NAME.")
    return name.split(".")
