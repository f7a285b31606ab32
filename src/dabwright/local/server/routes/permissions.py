"""Access lists of workspace objects. They are checked and kept as in a real workspace, but restrict nobody."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from dabwright.local.server import objects
from dabwright.local.server.file_tree import ENTRY
from dabwright.local.server.routing import ApiError, Request, Routes, missing
from dabwright.local.server.store import Row
from dabwright.model.identity import PRINCIPAL_FIELDS, principal_field
from dabwright.model.plain_data import JsonObject

routes = Routes()


class _Securable(NamedTuple):
    kind: objects.ObjectKind | None  # None is an entry of the file tree, which goes by its number.
    object_type: str
    levels: tuple[str, ...]  # The last is the creator's.


_FOLDER_LEVELS = ("CAN_READ", "CAN_RUN", "CAN_EDIT", "CAN_MANAGE")
_MODEL_LEVELS = ("CAN_READ", "CAN_EDIT", "CAN_MANAGE_STAGING_VERSIONS", "CAN_MANAGE_PRODUCTION_VERSIONS", "CAN_MANAGE")
_SECURABLES = {
    "jobs": _Securable(objects.JOB, "job", ("CAN_VIEW", "CAN_MANAGE_RUN", "CAN_EDIT", "CAN_MANAGE", "IS_OWNER")),
    "pipelines": _Securable(
        objects.PIPELINE, "pipelines", ("CAN_VIEW", "CAN_RUN", "CAN_EDIT", "CAN_MANAGE", "IS_OWNER")
    ),
    "cluster-policies": _Securable(objects.POLICY, "cluster-policy", ("CAN_USE",)),
    "clusters": _Securable(objects.CLUSTER, "cluster", ("CAN_ATTACH_TO", "CAN_RESTART", "CAN_MANAGE")),
    "instance-pools": _Securable(objects.POOL, "instance-pool", ("CAN_ATTACH_TO", "CAN_MANAGE")),
    "warehouses": _Securable(
        objects.WAREHOUSE, "warehouses", ("CAN_VIEW", "CAN_MONITOR", "CAN_USE", "CAN_MANAGE", "IS_OWNER")
    ),
    "experiments": _Securable(objects.EXPERIMENT, "mlflowExperiment", ("CAN_READ", "CAN_EDIT", "CAN_MANAGE")),
    "registered-models": _Securable(objects.MODEL, "registered-model", _MODEL_LEVELS),
    "serving-endpoints": _Securable(objects.ENDPOINT, "serving-endpoint", ("CAN_VIEW", "CAN_QUERY", "CAN_MANAGE")),
    "dashboards": _Securable(objects.DASHBOARD, "dashboard", _FOLDER_LEVELS),
    "alertsv2": _Securable(objects.ALERT, "alertv2", _FOLDER_LEVELS),
    "apps": _Securable(objects.APP, "apps", ("CAN_USE", "CAN_MANAGE")),
    "directories": _Securable(None, "directory", _FOLDER_LEVELS),
    "notebooks": _Securable(None, "notebook", _FOLDER_LEVELS),
    "files": _Securable(None, "file", _FOLDER_LEVELS),
}
_OWNER = "IS_OWNER"
ENTRIES = "[iam.AccessControlRequest]"


@routes("GET /api/2.0/permissions/*/*")
@routes("GET /api/2.0/permissions/sql/*/*")
def get(request: Request, plural: str, id: str) -> JsonObject:
    securable, row = _find(request, plural, id)
    entries: dict[str, list[JsonObject]] = {
        principal: [{"permission_level": level, "inherited": False}]
        for principal, level in _levels(request, securable, row).items()
    }
    admin_level = "CAN_MANAGE" if "CAN_MANAGE" in securable.levels else securable.levels[-1]
    inherited = {"permission_level": admin_level, "inherited": True, "inherited_from_object": [f"/{plural}/"]}
    entries.setdefault("group_name:admins", []).append(inherited)
    return {
        "object_id": f"/sql/warehouses/{id}" if plural == "warehouses" else f"/{plural}/{id}",
        "object_type": securable.object_type,
        "access_control_list": [
            dict([principal.split(":", 1)]) | {"all_permissions": held} for principal, held in entries.items()
        ],
    }


@routes("PUT /api/2.0/permissions/*/*")
@routes("PUT /api/2.0/permissions/sql/*/*")
@routes("PATCH /api/2.0/permissions/*/*")
@routes("PATCH /api/2.0/permissions/sql/*/*")
def put(request: Request, plural: str, id: str) -> JsonObject:
    change(request, plural, id, request.part("access_control_list", ENTRIES), keep_others=request.method == "PATCH")
    return get(request, plural, id)


def change(request: Request, plural: str, id: str, entries: Iterable[JsonObject], *, keep_others: bool) -> None:
    securable, row = _find(request, plural, id)
    given = dict(_read_entry(securable, entry) for entry in entries)
    kept = _levels(request, securable, row) if keep_others else {}
    if _OWNER in given.values():
        kept = {principal: "CAN_MANAGE" if level == _OWNER else level for principal, level in kept.items()}
    levels = kept | given
    if plural in ("jobs", "pipelines") and list(levels.values()).count(_OWNER) != 1:
        raise ApiError(f"The {plural[:-1]} must have exactly one owner.")
    request.store.set_access(row, levels)


def _find(request: Request, plural: str, id: str) -> tuple[_Securable, Row]:
    if not (securable := _SECURABLES.get(plural)):
        raise ApiError(f"The embedded workspace has no permissions for {plural}.")
    if securable.kind:
        return securable, securable.kind.get(request.store, id)
    if id.isdecimal() and len(id) < 19 and (row := request.store.numbered(ENTRY, int(id))):
        return securable, row
    raise missing(f"The {securable.object_type} {id} does not exist.")


def _levels(request: Request, securable: _Securable, row: Row) -> JsonObject:
    """Each principal's level, by "field:name"."""
    levels = request.store.access(row)
    if levels is not None:
        return levels
    if not row.creator:
        return {"group_name:users": "CAN_MANAGE"} if row.id == "/Shared" else {}
    creator = f"{principal_field(row.creator)}:{row.creator}"
    return {} if securable.kind is objects.POLICY else {creator: securable.levels[-1]}


def _read_entry(securable: _Securable, entry: JsonObject) -> tuple[str, str]:
    principals = [f"{field}:{entry[field]}" for field in PRINCIPAL_FIELDS if entry.get(field)]
    if len(principals) != 1:
        raise ApiError(f"Each entry needs exactly one of {', '.join(PRINCIPAL_FIELDS)}.")
    level = entry.get("permission_level")
    if level not in securable.levels:
        raise ApiError(f"{level} is not a level of a {securable.object_type}: use {', '.join(securable.levels)}.")
    return principals[0], level
