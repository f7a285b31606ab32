"""Job runs. The engine executes them and words their records; these routes keep and page them.

No route here holds the store while it calls the engine, whose threads write to it.
"""

from __future__ import annotations

from collections.abc import Iterator

from dabwright.local.server.objects import JOB, ObjectKind
from dabwright.local.server.routes.jobs import LONG_LIST_PAGE, page_of_lists
from dabwright.local.server.routing import ApiError, Request, Routes, required
from dabwright.local.server.store import Database, Row
from dabwright.model.plain_data import JsonObject, without

routes = Routes()

RUN = ObjectKind("run", "Run")
TASK_RUN = ObjectKind("task_run", "Run")
OUTPUT = ObjectKind("run_output", "Output")
_TOKEN = ObjectKind("idempotency_token", "Token")
_ENDED = ("TERMINATED", "SKIPPED", "INTERNAL_ERROR")


def save(store: Database, run: JsonObject) -> None:
    kind = RUN if run.get("job_run_id", run["run_id"]) == run["run_id"] else TASK_RUN
    store.put(kind.name, str(run["run_id"]), run, label=str(run.get("job_id", "")))


def load(store: Database, run_id: int) -> JsonObject | None:
    row = RUN.find(store, run_id) or TASK_RUN.find(store, run_id)
    return row.body if row else None


@routes("POST /api/2.2/jobs/run-now", "jobs.JobsAPI.run_now", atomic=False)
def run_now(request: Request) -> JsonObject:
    JOB.get(request.store, request.number("job_id"))
    run_id = _start(request)
    return {"run_id": run_id, "number_in_job": run_id}


@routes("POST /api/2.2/jobs/runs/submit", "jobs.JobSettings", atomic=False)
def submit(request: Request) -> JsonObject:
    request.number("job_id", 0)
    for task in request.json.get("tasks", ()):
        for named in (task, *task.get("depends_on", ())):
            required(named, "task_key")
    return {"run_id": _start(request)}


@routes("GET /api/2.2/jobs/runs/get", atomic=False)
def get(request: Request) -> JsonObject:
    run, has_more = page_of_lists(_asked_for(request), request.past)
    return run | ({"next_page_token": str(request.past + LONG_LIST_PAGE)} if has_more else {})


@routes("GET /api/2.2/jobs/runs/get-output", atomic=False)
def get_output(request: Request) -> JsonObject:
    run = _asked_for(request)
    tasks = run.get("tasks", []) if RUN.find(request.store, run["run_id"]) else []
    if len(tasks) > 1:
        raise ApiError("A run with several tasks has no output of its own. Ask for each task's run.")
    output = OUTPUT.find(request.store, (tasks[0] if tasks else run).get("run_id"))
    return (output.body if output else {}) | {"metadata": run}


@routes("GET /api/2.2/jobs/runs/list", atomic=False)
def list_runs(request: Request) -> JsonObject:
    active_only, completed_only = request.flag("active_only"), request.flag("completed_only")
    if active_only and completed_only:
        raise ApiError("active_only and completed_only cannot both be true.")
    earliest, latest = request.number("start_time_from", 0), request.number("start_time_to", 10**17)

    def is_wanted(run: JsonObject) -> bool:
        is_left_out = completed_only if is_active(run) else active_only
        is_update = any("update_id" in task for task in run.get("tasks", ()))  # No run of a job.
        return not is_left_out and not is_update and earliest <= run.get("start_time", 0) <= latest

    def show(row: Row) -> JsonObject:
        if not request.flag("expand_tasks"):
            return without(row.body, "tasks", "job_clusters")
        run, has_more = page_of_lists(row.body, 0)
        return run | ({"has_more": True} if has_more else {})

    return request.page("runs", (row for row in _runs(request) if is_wanted(row.body)), show, ("limit", 20, 25))


@routes("POST /api/2.2/jobs/runs/cancel", atomic=False)
def cancel(request: Request) -> None:
    if is_active(run := _asked_for(request)):
        request.workspace.engine.cancel(run["run_id"])


@routes("POST /api/2.2/jobs/runs/cancel-all", atomic=False)
def cancel_all(request: Request) -> None:
    JOB.get(request.store, request.number("job_id"))
    for row in _runs(request):
        if is_active(row.body):
            request.workspace.engine.cancel(row.body["run_id"])


@routes("POST /api/2.2/jobs/runs/delete", atomic=False)
def delete(request: Request) -> None:
    run = _asked_for(request)
    if is_active(run):
        raise ApiError(f"Run {run['run_id']} is active, and cannot be deleted.", "INVALID_STATE")
    for part in (run, *run.get("tasks", ())):
        for kind in (RUN, TASK_RUN, OUTPUT):
            request.store.delete(kind.name, str(part.get("run_id")))


def _start(request: Request) -> int:
    from dabwright.local.engine.workspace import Refused

    token = request.text("idempotency_token", "")
    if len(token) > 64:
        raise ApiError("idempotency_token must have at most 64 characters.")
    with request.workspace.starting_run:
        if earlier := _TOKEN.find(request.store, token):
            return int(earlier.body["run_id"])
        try:
            run_id = request.workspace.engine.start(request.json)
        except Refused as refusal:
            raise ApiError(str(refusal)) from None
        if token:
            _TOKEN.put(request, token, {"run_id": run_id})
        return run_id


def _asked_for(request: Request) -> JsonObject:
    run_id = request.number("run_id")
    if run := load(request.store, run_id):
        return current(request, run)
    raise ApiError(f"Run {run_id} does not exist.")  # These endpoints do not answer 404.


def _runs(request: Request) -> Iterator[Row]:
    for row in RUN.all(request.store, request.text("job_id", "") or None, past=request.past, newest_first=True):
        yield row._replace(body=current(request, row.body))


def current(request: Request, run: JsonObject) -> JsonObject:
    return request.workspace.engine.current(run) if is_active(run) else run


def is_active(run: JsonObject) -> bool:
    return run["state"]["life_cycle_state"] not in _ENDED
