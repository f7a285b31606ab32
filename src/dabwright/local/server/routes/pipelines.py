"""Pipeline definitions. An update checks the clusters against their policies, then fails: no pipeline runs here."""

from __future__ import annotations

import re
import uuid
from fnmatch import fnmatchcase

from dabwright.local.server.objects import PIPELINE, ObjectKind, now, timestamp
from dabwright.local.server.routes import policies
from dabwright.local.server.routing import ApiError, Request, Routes, missing
from dabwright.local.server.store import Row
from dabwright.model.plain_data import JsonObject, only, without

routes = Routes()

_UPDATE = ObjectKind("pipeline_update", "Update")
_BESIDE_THE_SPEC = ("run_as", "parameters")
_NOT_STORED = ("allow_duplicate_names", "dry_run", "expected_last_modified", "pipeline_id")
_CANNOT_RUN = "The embedded workspace keeps pipelines, but does not execute them. Run this one on a real workspace."


@routes("POST /api/2.0/pipelines", "pipelines.PipelinesAPI.create")
def create(request: Request) -> JsonObject:
    pipeline_id = str(uuid.uuid4())
    if request.flag("dry_run"):
        return {"effective_settings": _spec(request, pipeline_id)}
    pipeline = {"pipeline_id": pipeline_id, "state": "IDLE", "creator_user_name": request.user}
    _save(request, pipeline, _spec(request, pipeline_id))
    return {"pipeline_id": pipeline_id}


@routes("PUT /api/2.0/pipelines/*", "pipelines.PipelinesAPI.create")
def edit(request: Request, pipeline_id: str) -> None:
    pipeline = PIPELINE.get(request.store, pipeline_id).body
    if request.number("expected_last_modified", 0) not in (0, pipeline["last_modified"]):
        raise ApiError("The pipeline was changed after expected_last_modified.", "RESOURCE_CONFLICT", 409)
    _save(request, without(pipeline, "parameters"), _spec(request, pipeline_id))


@routes("GET /api/2.0/pipelines/*")
def get(request: Request, pipeline_id: str) -> JsonObject:
    return PIPELINE.get(request.store, pipeline_id).body


@routes("DELETE /api/2.0/pipelines/*")
def delete(request: Request, pipeline_id: str) -> None:
    PIPELINE.delete(request.store, pipeline_id)
    for update in list(_UPDATE.all(request.store, pipeline_id)):
        _UPDATE.delete(request.store, update.id)


@routes("GET /api/2.0/pipelines")
def list_pipelines(request: Request) -> JsonObject:
    pattern = "*"
    if condition := request.text("filter", ""):
        if not (like := re.fullmatch(r"(?is)name like '(.*)'", condition)):
            raise ApiError("The embedded workspace takes only the filter name LIKE '...'.")
        pattern = (
            like[1].replace("''", "'").translate({ord("%"): "*", ord("_"): "?", **{ord(c): f"[{c}]" for c in "[*?"}})
        )
    rows = (row for row in PIPELINE.all(request.store, past=request.past) if fnmatchcase(row.body["name"], pattern))
    fields = ("pipeline_id", "name", "state", "creator_user_name", "run_as_user_name", "latest_updates")
    return request.page("statuses", rows, lambda row: only(row.body, *fields), ("max_results", 25, 100))


@routes("POST /api/2.0/pipelines/*/updates")
def start_update(request: Request, pipeline_id: str) -> JsonObject:
    pipeline = PIPELINE.get(request.store, pipeline_id).body
    reason = _CANNOT_RUN
    try:
        for cluster in pipeline["spec"].get("clusters", ()):
            policies.enforce(request.workspace, cluster, "dlt")
    except ApiError as error:
        reason = str(error)
    update_id = str(uuid.uuid4())
    asked = only(request.json, "full_refresh", "full_refresh_selection", "refresh_selection", "validate_only")
    outcome = {"update_id": update_id, "state": "FAILED"}
    update = {**outcome, **asked, "pipeline_id": pipeline_id, "cause": "API_CALL", "creation_time": now()}
    event = {
        "id": str(uuid.uuid4()),
        "timestamp": timestamp(),
        "level": "ERROR",
        "event_type": "update_progress",
        "message": f"Update {update_id[:6]} is FAILED.",
        "origin": {"pipeline_id": pipeline_id, "pipeline_name": pipeline["name"], "update_id": update_id},
        "error": {"fatal": True, "exceptions": [{"class_name": "EmbeddedWorkspace", "message": reason}]},
    }
    _UPDATE.put(request, update_id, {"update": update, "event": event}, pipeline_id)
    latest = [{**outcome, "creation_time": timestamp()}, *pipeline.get("latest_updates", [])[:4]]
    PIPELINE.put(request, pipeline_id, pipeline | {"latest_updates": latest}, pipeline["name"])
    return {"update_id": update_id}


@routes("GET /api/2.0/pipelines/*/updates/*")
def get_update(request: Request, pipeline_id: str, update_id: str) -> JsonObject:
    update = _UPDATE.get(request.store, update_id).body["update"]
    if update["pipeline_id"] != pipeline_id:
        raise missing(f"Pipeline {pipeline_id} has no update {update_id}.")
    return {"update": update}


@routes("GET /api/2.0/pipelines/*/updates")
def list_updates(request: Request, pipeline_id: str) -> JsonObject:
    return request.page("updates", _updates(request, pipeline_id), lambda row: row.body["update"])


@routes("GET /api/2.0/pipelines/*/events")
def list_events(request: Request, pipeline_id: str) -> JsonObject:
    wanted = re.search(r"update_id\s*=\s*'([^']*)'", request.text("filter", ""))
    rows = [row for row in _updates(request, pipeline_id) if not wanted or row.id == wanted[1]]
    return request.page("events", rows, lambda row: row.body["event"])


@routes("POST /api/2.0/pipelines/*/stop")
def stop(request: Request, pipeline_id: str) -> None:
    PIPELINE.get(request.store, pipeline_id)


def _updates(request: Request, pipeline_id: str) -> list[Row]:
    PIPELINE.get(request.store, pipeline_id)
    return list(_UPDATE.all(request.store, pipeline_id, past=request.past, newest_first=True))


def _spec(request: Request, pipeline_id: str) -> JsonObject:
    spec: JsonObject = without(request.json, *_NOT_STORED, *_BESIDE_THE_SPEC) | {"id": pipeline_id}
    if not spec.get("catalog") and not spec.get("storage"):
        spec["storage"] = f"dbfs:/pipelines/{pipeline_id}"
    if spec.get("serverless") and spec.get("catalog"):
        spec["configuration"] = {"spark.sql.ansi.enabled": "true", **spec.get("configuration", {})}
    return spec


def _save(request: Request, pipeline: JsonObject, spec: JsonObject) -> None:
    name = request.text("name", "")
    is_new_name = name != pipeline.get("name")
    pipeline = pipeline | only(request.json, *_BESIDE_THE_SPEC) | {"name": name, "spec": spec, "last_modified": now()}
    pipeline["run_as_user_name"] = next(iter(pipeline.get("run_as", {}).values()), pipeline["creator_user_name"])
    unique = bool(name) and is_new_name and not request.flag("allow_duplicate_names")
    PIPELINE.put(request, pipeline["pipeline_id"], pipeline, name, unique=unique)
