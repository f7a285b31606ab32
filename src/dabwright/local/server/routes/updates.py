"""A pipeline's updates and their events. Each is done by a run of the engine, whose state is the update's."""

from __future__ import annotations

import re
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice

from dabwright.local.engine.workspace import UPDATE_FIELDS, Refused
from dabwright.local.server.objects import PIPELINE, ObjectKind, now, timestamp
from dabwright.local.server.routes import runs
from dabwright.local.server.routing import ApiError, Request, Routes, listing, missing
from dabwright.local.server.store import Database, Row
from dabwright.model.plain_data import JsonObject, only, without

routes = Routes()

_UPDATE = ObjectKind("pipeline_update", "Update")
_EVENT = ObjectKind("pipeline_event", "Event")
_STATES = {"": "RUNNING", "SUCCESS": "COMPLETED", "CANCELED": "CANCELED"}


def save(store: Database, update_id: str, asked: JsonObject, run_id: int, cause: str) -> None:
    update = {**only(asked, "pipeline_id", *UPDATE_FIELDS), "update_id": update_id, "cause": cause}
    body = {"update": {**update, "creation_time": now()}, "run_id": run_id}
    store.put(_UPDATE.name, update_id, body, label=asked["pipeline_id"])


def add_event(store: Database, update_id: str, event: JsonObject) -> None:
    id = str(uuid.uuid4())
    store.put(_EVENT.name, id, {**event, "id": id, "timestamp": timestamp()}, label=update_id)


def forget(store: Database, pipeline_id: str) -> None:
    for update in list(_UPDATE.all(store, pipeline_id)):
        for event in list(_EVENT.all(store, update.id)):
            _EVENT.delete(store, event.id)
        _UPDATE.delete(store, update.id)


def with_latest(request: Request, pipeline: JsonObject) -> JsonObject:
    rows = list(islice(_UPDATE.all(request.store, pipeline["pipeline_id"], newest_first=True), 5))
    latest = [
        {**only(update, "update_id", "state"), "creation_time": _as_timestamp(update["creation_time"])}
        for update in (_current(request, row) for row in rows)
    ]
    is_active = any(update["state"] == "RUNNING" for update in latest)
    return pipeline | listing("latest_updates", latest) | ({"state": "RUNNING"} if is_active else {})


@routes("POST /api/2.0/pipelines/*/updates", atomic=False)
def start(request: Request, pipeline_id: str) -> JsonObject:
    with request.workspace.starting_run:
        pipeline = with_latest(request, PIPELINE.get(request.store, pipeline_id).body)
        if pipeline["state"] == "RUNNING":
            raise ApiError(f"An update of pipeline {pipeline_id} is already active.", "INVALID_STATE_TRANSITION", 409)
        update_id, asked = str(uuid.uuid4()), without(request.json, "dabwright") | {"pipeline_id": pipeline_id}
        task = {"task_key": "update", "update_id": update_id, "pipeline_task": asked}
        try:
            run = {"run_name": pipeline["name"], "tasks": [task], **only(request.json, "dabwright")}
            save(request.store, update_id, asked, request.workspace.engine.start(run), "API_CALL")
        except Refused as refusal:
            raise ApiError(str(refusal)) from None
    return {"update_id": update_id}


@routes("GET /api/2.0/pipelines/*/updates/*", atomic=False)
def get(request: Request, pipeline_id: str, update_id: str) -> JsonObject:
    row = _UPDATE.get(request.store, update_id)
    if row.body["update"]["pipeline_id"] != pipeline_id:
        raise missing(f"Pipeline {pipeline_id} has no update {update_id}.")
    return {"update": _current(request, row)}


@routes("GET /api/2.0/pipelines/*/updates", atomic=False)
def list_updates(request: Request, pipeline_id: str) -> JsonObject:
    return request.page("updates", _updates(request, pipeline_id, request.past), lambda row: _current(request, row))


@routes("GET /api/2.0/pipelines/*/events", atomic=False)
def list_events(request: Request, pipeline_id: str) -> JsonObject:
    """A page's token holds the filter, which later requests must not repeat."""
    named = re.search(r"update_id\s*=\s*'([^']*)'", request.text("filter", ""))
    last, _, wanted = request.text("page_token", f"/{named[1] if named else ''}").partition("/")
    rows = [row for row in _updates(request, pipeline_id) if wanted in ("", row.id)]
    events = [event for row in rows for event in _events(request, row)]
    first = next((index + 1 for index, event in enumerate(events) if event["id"] == last), 0)
    page = events[first : first + max(request.number("max_results", 100), 1)]
    more = {"next_page_token": f"{page[-1]['id']}/{wanted}"} if first + len(page) < len(events) else {}
    return listing("events", page) | more


@routes("POST /api/2.0/pipelines/*/stop", atomic=False)
def stop(request: Request, pipeline_id: str) -> None:
    for row in _updates(request, pipeline_id)[:1]:
        if _current(request, row)["state"] == "RUNNING":
            request.workspace.engine.cancel(row.body["run_id"])


def _updates(request: Request, pipeline_id: str, past: int = 0) -> list[Row]:
    PIPELINE.get(request.store, pipeline_id)
    return list(_UPDATE.all(request.store, pipeline_id, past=past, newest_first=True))


def _run_of(request: Request, row: Row) -> JsonObject:
    run = runs.load(request.store, row.body.get("run_id", 0))
    return runs.current(request, run) if run else {}


def _current(request: Request, row: Row) -> JsonObject:
    run = _run_of(request, row)
    if not run:
        return {"state": "FAILED", **row.body["update"]}
    result = "" if runs.is_active(run) else run["state"].get("result_state", "SKIPPED")
    local = {"run_id": run["run_id"], **run.get("dabwright", {})}
    return {**row.body["update"], "state": _STATES.get(result, "FAILED"), "dabwright": local}


def _events(request: Request, row: Row) -> Iterator[JsonObject]:
    """Newest first."""
    if "event" in row.body:  # Version 1 of the database may hold an update with its only event.
        yield row.body["event"]
        return
    state, origin = _current(request, row)["state"], only(row.body["update"], "pipeline_id", "update_id")
    events = [event.body for event in _EVENT.all(request.store, row.id, newest_first=True)]
    if state != "RUNNING" and (run := _run_of(request, row)):
        ending: JsonObject = {
            "id": row.id,
            "timestamp": _as_timestamp(run["end_time"]),
            "event_type": "update_progress",
        }
        ending |= {"level": "INFO", "message": f"Update {row.id[:6]} is {state}."}
        if state == "FAILED" and all(event["level"] != "ERROR" for event in events):
            found = runs.OUTPUT.find(request.store, run.get("tasks", [run])[-1]["run_id"])
            output = found.body if found else {}
            error = {"fatal": True, "exceptions": [{"message": output.get("error_trace", "")}]}
            message = output.get("error") or run["state"]["state_message"]
            ending |= {"level": "ERROR", "message": message, "error": error, **only(output, "dabwright")}
        events.insert(0, {**ending, "details": {"update_progress": {"state": state}}})
    for event in events:
        yield {**event, "origin": event.get("origin", {}) | origin}


def _as_timestamp(milliseconds: int) -> str:
    return datetime.fromtimestamp(milliseconds / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
