"""Secret scopes, their secrets and their ACLs."""

from __future__ import annotations

import base64
import re

from dabwright.local.server.objects import SCOPE, ObjectKind, now, shown
from dabwright.local.server.routing import ApiError, Request, Routes, listing, missing, taken
from dabwright.local.server.store import Database, Row
from dabwright.model.plain_data import JsonObject
from dabwright.model.resource_types.row import ScopeAcls

routes = Routes()

_API = "/api/2.0/secrets"
_SECRET = ObjectKind("secret", "Secret")
_LARGEST_SECRET = 128 << 10


def everything(store: Database) -> dict[str, dict[str, bytes]]:
    return {
        scope.body["name"]: {row.body["key"]: store.content(row) for row in store.below(_SECRET.name, scope.id)}
        for scope in SCOPE.all(store)
    }


@routes(f"POST {_API}/scopes/create")
def create_scope(request: Request) -> None:
    name = _checked(request, "scope")
    if SCOPE.find(request.store, name.lower()):
        raise taken(f"Scope {name} already exists!")
    scope: JsonObject = {"name": name, "backend_type": request.text("scope_backend_type", "DATABRICKS")}
    if vault := request.json.get("backend_azure_keyvault"):
        scope["keyvault_metadata"] = vault
    SCOPE.put(request, name.lower(), scope)
    request.store.set_access(_scope(request), {request.text("initial_manage_principal", request.user): "MANAGE"})


@routes(f"POST {_API}/scopes/delete")
def delete_scope(request: Request) -> None:
    id = _scope(request).id
    request.store.delete_below(_SECRET.name, id)
    SCOPE.delete(request.store, id)


@routes(f"POST {_API}/put")
def put_secret(request: Request) -> None:
    if ("string_value" in request.json) == ("bytes_value" in request.json):
        raise ApiError("Give exactly one of string_value and bytes_value.")
    value = request.text("string_value", "").encode() or request.decoded("bytes_value", "")
    if len(value) > _LARGEST_SECRET:
        raise ApiError("A secret can be at most 128 KB.")
    secret = {"key": _checked(request, "key"), "last_updated_timestamp": now()}
    request.store.put(_SECRET.name, _secret_id(request), secret, content=value)


@routes(f"GET {_API}/get")
def get_secret(request: Request) -> JsonObject:
    row = _SECRET.get(request.store, _secret_id(request))
    return {"key": row.body["key"], "value": base64.b64encode(request.store.content(row)).decode()}


@routes(f"POST {_API}/delete")
def delete_secret(request: Request) -> None:
    _SECRET.delete(request.store, _secret_id(request))


@routes(f"GET {_API}/list")
def list_secrets(request: Request) -> JsonObject:
    return listing("secrets", map(shown, request.store.below(_SECRET.name, _scope(request).id)))


@routes(f"POST {_API}/acls/put")
def put_acl(request: Request) -> None:
    if (permission := request.text("permission")) not in ScopeAcls.levels:
        raise ApiError("permission must be READ, WRITE or MANAGE.")
    request.store.set_access(_scope(request), _acls(request) | {request.text("principal"): permission})


@routes(f"POST {_API}/acls/delete")
def delete_acl(request: Request) -> None:
    acls = _acls(request)
    del acls[get_acl(request)["principal"]]
    request.store.set_access(_scope(request), acls)


@routes(f"GET {_API}/acls/get")
def get_acl(request: Request) -> JsonObject:
    principal = request.text("principal")
    if permission := _acls(request).get(principal):
        return {"principal": principal, "permission": permission}
    raise missing(f"{principal} has no ACL on scope {request.text('scope')}.")


@routes(f"GET {_API}/acls/list")
def list_acls(request: Request) -> JsonObject:
    return listing("items", ({"principal": name, "permission": level} for name, level in _acls(request).items()))


def _checked(request: Request, field: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_@.-]{1,128}", name := request.text(field)):
        raise ApiError(f"The {field} must have at most 128 letters, digits, dashes, underscores, @ and periods.")
    return name


def _scope(request: Request) -> Row:
    return SCOPE.get(request.store, request.text("scope").lower())


def _secret_id(request: Request) -> str:
    return f"{_scope(request).id}/{request.text('key').lower()}"


def _acls(request: Request) -> JsonObject:
    return request.store.access(_scope(request)) or {}
