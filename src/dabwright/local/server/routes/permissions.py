"""Access lists of workspace objects. They are checked and kept as in a real workspace, but restrict nobody."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dabwright.local.server import objects
from dabwright.local.server.file_tree import ENTRY
from dabwright.local.server.routing import ApiError, Request, Routes, missing
from dabwright.local.server.store import Row
from dabwright.model.identity import PRINCIPAL_FIELDS, principal_field
from dabwright.model.plain_data import JsonObject
from dabwright.model.resource_types import RESOURCE_TYPES
from dabwright.model.resource_types.dashboards import FOLDER_LEVELS
from dabwright.model.resource_types.row import Permissions

routes = Routes()


class _Securable(NamedTuple):
    kind: objects.ObjectKind | None  # None is an entry of the file tree, which goes by its number.
    access: Permissions
    id: str = "{}"  # The object's own id, from the one in the path.


def _securables() -> Iterator[_Securable]:
    for row in RESOURCE_TYPES.values():
        if isinstance(access := row.access, Permissions):
            is_part = access.id_field in row.api.id_fields
            yield _Securable(objects.kind_of(row), access, row.api.id.replace(access.id_field, "") if is_part else "{}")
    for path, object_type in (("directories", "directory"), ("notebooks", "notebook"), ("files", "file")):
        yield _Securable(None, Permissions(path, object_type, FOLDER_LEVELS))


_SECURABLES = {it.access.path.rpartition("/")[2]: it for it in _securables()}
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
    admin_level = securable.access.manage or securable.access.levels[-1]
    inherited = {"permission_level": admin_level, "inherited": True, "inherited_from_object": [f"/{plural}/"]}
    entries.setdefault("group_name:admins", []).append(inherited)
    return {
        "object_id": f"/{securable.access.path}/{id}",
        "object_type": securable.access.object_type,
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
    if securable.access.needs_owner and list(levels.values()).count(_OWNER) != 1:
        raise ApiError(f"The {plural[:-1]} must have exactly one owner.")
    request.store.set_access(row, levels)


def _find(request: Request, plural: str, id: str) -> tuple[_Securable, Row]:
    if not (securable := _SECURABLES.get(plural)):
        raise ApiError(f"The embedded workspace has no permissions for {plural}.")
    if securable.kind:
        return securable, securable.kind.get(request.store, securable.id.format(id))
    if id.isdecimal() and len(id) < 19 and (row := request.store.numbered(ENTRY, int(id))):
        return securable, row
    raise missing(f"The {securable.access.object_type} {id} does not exist.")


def _levels(request: Request, securable: _Securable, row: Row) -> JsonObject:
    """Each principal's level, by "field:name"."""
    levels = request.store.access(row)
    if levels is not None:
        return levels
    if not row.creator:
        return {"group_name:users": "CAN_MANAGE"} if row.id == "/Shared" else {}
    creator = f"{principal_field(row.creator)}:{row.creator}"
    return {creator: securable.access.levels[-1]} if securable.access.manage else {}


def _read_entry(securable: _Securable, entry: JsonObject) -> tuple[str, str]:
    principals = [f"{field}:{entry[field]}" for field in PRINCIPAL_FIELDS if entry.get(field)]
    if len(principals) != 1:
        raise ApiError(f"Each entry needs exactly one of {', '.join(PRINCIPAL_FIELDS)}.")
    level, access = entry.get("permission_level"), securable.access
    if level not in access.levels:
        raise ApiError(f"{level} is not a level of a {access.object_type}: use {', '.join(access.levels)}.")
    return principals[0], level
