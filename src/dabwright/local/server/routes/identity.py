"""Who is calling, and the lists that hold only what saved facts lend."""

from __future__ import annotations

import zlib

from dabwright.client.lookups import LOOKUP_KINDS
from dabwright.local.server.routing import Request, Routes
from dabwright.model.plain_data import JsonObject

routes = Routes()

_ONLY_LENT = ("alert", "instance_profile", "metastore", "notification_destination", "query")


def user_id(name: str) -> str:
    return str(10**12 + zlib.crc32(name.encode()))


@routes("GET /api/2.0/preview/scim/v2/Me")
def current_user(request: Request) -> JsonObject:
    return {
        "schemas": ["urn:ietf:params:scim:schemas:core:2.0:User"],
        "id": user_id(request.user),
        "userName": request.user,
        "displayName": request.user,
        "active": True,
        "groups": [{"display": "admins", "type": "direct", "value": user_id("admins")}],
    }


@routes("GET /.well-known/databricks-config")
def host_metadata(request: Request) -> JsonObject:
    return {
        "oidc_endpoint": f"{request.workspace.credentials.host}/oidc",
        "workspace_id": str(request.workspace.number),
    }


@routes("GET /api/2.1/unity-catalog/current-metastore-assignment")
def metastore_assignment(request: Request) -> JsonObject:
    return {"workspace_id": request.workspace.number, "metastore_id": request.store.id, "default_catalog_name": "main"}


# The SDKs work out the next page of these two from the position that the answer gives.
@routes(f"GET {LOOKUP_KINDS['dashboard'].path}")
def list_legacy_dashboards(request: Request) -> JsonObject:
    return {"page": request.number("page", 1)}


@routes(f"GET {LOOKUP_KINDS['service_principal'].path}")
def list_service_principals(request: Request) -> JsonObject:
    return {"startIndex": request.number("startIndex", 1)}


def nothing(request: Request) -> None:
    pass


for _kind in _ONLY_LENT:
    routes(f"GET {LOOKUP_KINDS[_kind].path}")(nothing)
routes("POST /telemetry-ext")(nothing)  # The official CLI's usage reports end here.
