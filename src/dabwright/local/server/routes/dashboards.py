"""Dashboards and alerts, each also a file in its folder that goes to the trash when deleted, and Genie spaces."""

from __future__ import annotations

import json
import posixpath
import time
import uuid

from dabwright.local.server import file_tree
from dabwright.local.server.objects import ALERT, DASHBOARD, ObjectKind, hex_id, numeric_id, shown, timestamp
from dabwright.local.server.routes.generic import Service, serves
from dabwright.local.server.routing import ApiError, Request, Routes, missing
from dabwright.local.server.store import Row
from dabwright.model.plain_data import JsonObject, only, without

routes = Routes()

_DASHBOARDS = "/api/2.0/lakeview/dashboards"
_ALERTS = "/api/2.0/alerts"
_PUBLISHED = "~published"
_FILE = "~file"
_LAG = "~lag"  # What a read still gives after a write.
_ALERT_OWN = ("id", "create_time", "owner_user_name", "lifecycle_state", _FILE)


@routes(f"POST {_DASHBOARDS}", "dashboards.Dashboard")
def create_dashboard(request: Request) -> JsonObject:
    folder = file_tree.canonical(request.text("parent_path", f"/Users/{request.user}"))
    dashboard = {"dashboard_id": hex_id(32), "display_name": request.text("display_name"), "parent_path": folder}
    return _save_dashboard(request, dashboard | {"create_time": timestamp(), "lifecycle_state": "ACTIVE"})


@routes(f"PATCH {_DASHBOARDS}/*", "dashboards.Dashboard")
def update_dashboard(request: Request, id: str) -> JsonObject:
    dashboard = _active(request, DASHBOARD, id)
    if request.text("etag", dashboard["etag"]) != dashboard["etag"]:
        raise ApiError("The dashboard was changed since that etag was read.", "ABORTED", 409)
    return _save_dashboard(
        request, dashboard | {"display_name": request.text("display_name", dashboard["display_name"])}
    )


@routes(f"GET {_DASHBOARDS}/*")
def get_dashboard(request: Request, id: str) -> JsonObject:
    row = DASHBOARD.get(request.store, id)
    lag = row.body.get(_LAG)
    if not lag or lag["until"] <= time.time():
        return shown(row)
    if "etag" not in lag["dashboard"]:
        raise missing(f"Unable to find dashboard {id}.")
    return shown(row._replace(body=lag["dashboard"]))


@routes(f"DELETE {_DASHBOARDS}/*")
def trash_dashboard(request: Request, id: str) -> None:
    dashboard = _active(request, DASHBOARD, id)
    request.store.delete(file_tree.ENTRY, dashboard["path"])
    DASHBOARD.put(request, id, without(dashboard, _PUBLISHED) | {"lifecycle_state": "TRASHED"})


@routes(f"GET {_DASHBOARDS}")
def list_dashboards(request: Request) -> JsonObject:
    def show(row: Row) -> JsonObject:
        return only(row.body, "dashboard_id", "display_name", "create_time", "lifecycle_state", "warehouse_id")

    rows = DASHBOARD.all(request.store, past=request.past)
    wanted = (row for row in rows if request.flag("show_trashed") or row.body["lifecycle_state"] == "ACTIVE")
    return request.page("dashboards", wanted, show, ("page_size", 100, 1000))


@routes(f"POST {_DASHBOARDS}/*/published")
def publish(request: Request, id: str) -> JsonObject:
    dashboard = _active(request, DASHBOARD, id)
    published = only(dashboard, "display_name", "warehouse_id") | only(request.json, "warehouse_id")
    published |= {"embed_credentials": request.flag("embed_credentials", True), "revision_create_time": timestamp()}
    DASHBOARD.put(request, id, dashboard | {_PUBLISHED: published})
    return published


@routes(f"GET {_DASHBOARDS}/*/published")
def get_published(request: Request, id: str) -> JsonObject:
    published: JsonObject | None = DASHBOARD.get(request.store, id).body.get(_PUBLISHED)
    if published is None:
        raise missing(f"Dashboard {id} is not published.")
    return published


@routes(f"DELETE {_DASHBOARDS}/*/published")
def unpublish(request: Request, id: str) -> None:
    DASHBOARD.put(request, id, without(_active(request, DASHBOARD, id), _PUBLISHED))


@routes(f"POST {_ALERTS}", "sql.AlertV2")
def create_alert(request: Request) -> JsonObject:
    own = {"id": str(uuid.uuid4()), "create_time": timestamp(), "owner_user_name": request.user}
    return _save_alert(request, request.json | own | {"lifecycle_state": "ACTIVE"})


@routes(f"PATCH {_ALERTS}/*", "sql.AlertV2")
def update_alert(request: Request, id: str) -> JsonObject:
    alert = _active(request, ALERT, id)
    mask = [path.strip().partition(".")[0] for path in request.text("update_mask").split(",")]
    changed = request.json if "*" in mask else without(alert, *mask) | only(request.json, *mask)
    return _save_alert(request, changed | only(alert, *_ALERT_OWN))


@routes(f"GET {_ALERTS}/*")
def get_alert(request: Request, id: str) -> JsonObject:
    return shown(ALERT.get(request.store, id))


@routes(f"DELETE {_ALERTS}/*")
def trash_alert(request: Request, id: str) -> None:
    alert = ALERT.get(request.store, id).body
    if alert["lifecycle_state"] == "ACTIVE":
        request.store.delete(file_tree.ENTRY, alert[_FILE])
    ALERT.put(request, id, alert | {"lifecycle_state": "DELETED"})
    if request.flag("purge"):
        ALERT.delete(request.store, id)


@routes(f"GET {_ALERTS}")
def list_alerts(request: Request) -> JsonObject:
    rows = (row for row in ALERT.all(request.store, past=request.past) if row.body["lifecycle_state"] == "ACTIVE")
    return request.page("alerts", rows, shown, ("page_size", 20, 100))


def _active(request: Request, kind: ObjectKind, id: str) -> JsonObject:
    body = kind.get(request.store, id).body
    if body["lifecycle_state"] != "ACTIVE":
        raise missing(f"{kind.noun} {id} is in the trash.")
    return body


def _file_in(folder: str, display_name: str, extension: str) -> str:
    return posixpath.join(file_tree.canonical(folder), display_name.replace("/", "-") + extension)


def _save_dashboard(request: Request, dashboard: JsonObject) -> JsonObject:
    id, path = dashboard["dashboard_id"], _file_in(dashboard["parent_path"], dashboard["display_name"], ".lvdash.json")
    file_tree.place(request, "DASHBOARD", id, path, dashboard.get("path", ""))
    earlier = without(dashboard, _LAG)
    dashboard = earlier | only(request.json, "warehouse_id")
    if seconds := request.workspace.lag_seconds:
        dashboard[_LAG] = {"until": time.time() + seconds, "dashboard": earlier}
    dashboard |= {"path": path, "etag": str(numeric_id()), "update_time": timestamp()}
    if text := request.text("serialized_dashboard", ""):
        dashboard["serialized_dashboard"] = _rewritten(request, text)
    DASHBOARD.put(request, id, dashboard)
    return shown(DASHBOARD.get(request.store, id))


def _rewritten(request: Request, text: str) -> str:
    """A workspace does not give the text back as it came, so only the etag shows an edit."""
    try:
        content = json.loads(text)
    except (ValueError, RecursionError):
        raise ApiError("serialized_dashboard is not valid JSON.") from None
    for part in ("pages", "datasets"):
        items = content.get(part, []) if isinstance(content, dict) else None
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise ApiError(f"serialized_dashboard must be an object, whose {part} are a list of objects.")
    for page in content.get("pages", ()):
        page.setdefault("pageType", "PAGE_TYPE_CANVAS")
    defaults = {field: value for field in ("catalog", "schema") if (value := request.query.get(f"dataset_{field}"))}
    for dataset in content.get("datasets", ()):
        dataset.update(defaults)
    return json.dumps(content, indent=2) + "\n"


def _save_alert(request: Request, alert: JsonObject) -> JsonObject:
    if not alert.get("display_name"):
        raise ApiError("Missing required field: display_name")
    path = _file_in(alert.get("parent_path") or f"/Users/{request.user}", alert["display_name"], ".dbalert.json")
    file_tree.place(request, "ALERT", alert["id"], path, alert.get(_FILE, ""))
    ALERT.put(request, alert["id"], alert | {_FILE: path, "update_time": timestamp()})
    return get_alert(request, alert["id"])


@serves("genie_spaces")
class _Spaces(Service):
    def read(self, request: Request, id: str) -> JsonObject:
        space = super().read(request, id)
        return space if request.flag("include_serialized_space") else without(space, "serialized_space", "etag")

    def filled(self, request: Request, body: JsonObject) -> JsonObject:
        given = {field: request.text(field) for field in ("warehouse_id", "serialized_space")}
        return {"title": "New Space", "parent_path": f"/Users/{request.user}"} | body | given

    def save(self, request: Request, body: JsonObject) -> JsonObject:
        try:
            content = json.dumps(json.loads(str(body["serialized_space"])), indent=2)
        except (ValueError, RecursionError):
            raise ApiError("serialized_space is not valid JSON.") from None
        folder = file_tree.canonical(body["parent_path"])
        return super().save(
            request, body | {"serialized_space": content, "parent_path": folder, "etag": str(numeric_id())}
        )
