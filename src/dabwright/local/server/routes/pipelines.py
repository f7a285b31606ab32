"""Pipeline definitions."""

from __future__ import annotations

import re
import uuid
from fnmatch import fnmatchcase

from dabwright.local.server.objects import PIPELINE, now
from dabwright.local.server.routes import updates
from dabwright.local.server.routing import ApiError, Request, Routes
from dabwright.model.plain_data import JsonObject, only, without

routes = Routes()

_BESIDE_THE_SPEC = ("run_as", "parameters")
_NOT_STORED = ("allow_duplicate_names", "dry_run", "expected_last_modified", "pipeline_id")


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


@routes("GET /api/2.0/pipelines/*", atomic=False)
def get(request: Request, pipeline_id: str) -> JsonObject:
    return updates.with_latest(request, PIPELINE.get(request.store, pipeline_id).body)


@routes("DELETE /api/2.0/pipelines/*")
def delete(request: Request, pipeline_id: str) -> None:
    PIPELINE.delete(request.store, pipeline_id)
    updates.forget(request.store, pipeline_id)


@routes("GET /api/2.0/pipelines", atomic=False)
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
    size = ("max_results", 25, 100)
    return request.page("statuses", rows, lambda row: only(updates.with_latest(request, row.body), *fields), size)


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
