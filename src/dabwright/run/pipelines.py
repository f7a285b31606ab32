"""Starting a pipeline's update, and showing its events until it ends."""

from __future__ import annotations

import time
from itertools import takewhile
from textwrap import indent

from dabwright.client.errors import OutcomeUnknown
from dabwright.client.http import Client, escape
from dabwright.client.waiting import polls
from dabwright.deploy.inventory import in_workspace, resource_url
from dabwright.host.console import Console
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import ERROR, Diagnostic, diagnose, failure
from dabwright.model.plain_data import JsonObject
from dabwright.run.jobs import follow_run
from dabwright.run.local_inputs import local_settings
from dabwright.run.options import JOB_OPTIONS, PIPELINE_OPTIONS, RunOptions
from dabwright.run.results import RunResult, spoken
from dabwright.run.task_results import RUNS, locate

_ENDED = ("COMPLETED", "FAILED", "CANCELED")
_EVENTS_SHOWN = ("flow_progress", "update_progress")


def run_pipeline(bundle: Bundle, client: Client, pipeline_id: str, options: RunOptions, console: Console) -> RunResult:
    options.refuse((*JOB_OPTIONS, "skip_unsupported"), "a pipeline")
    request, is_local = _update_request(options), bool(client.credentials.embedded_id)
    if is_local and (settings := local_settings(bundle, options)):
        request["dabwright"] = settings
    if bundle.config.read("presets", "pipelines_development"):
        request["development"] = True
    path = f"/api/2.0/pipelines/{escape(pipeline_id)}"
    pipeline = client.get(path)
    if options.active_runs != "pass":
        _settle_active_update(client, path, pipeline, options.active_runs == "cancel", console)
    start = time.monotonic()
    update_id = _start(client, path, pipeline, request)
    url = in_workspace(
        f"{resource_url(client.host, 'pipelines', pipeline_id)}/updates/{update_id}", client.workspace_id
    )
    result = RunResult(pipeline.get("name", ""), "STARTED", url, {"pipeline_id": pipeline_id, "update_id": update_id})
    console.say(f"Started an update of {result.name}" + ("" if is_local else f": {url}"))
    if not options.wait:
        return result
    try:
        update, errors = _follow(bundle, client, path, update_id, console)
    except KeyboardInterrupt:
        if cancels := options.cancel_on_interrupt or is_local:
            client.post(f"{path}/stop", repeatable=True)
        console.say("The update is stopping." if cancels else "The update goes on in the workspace.")
        raise
    state, local = update.get("state", ""), update.get("dabwright", {})
    result = result._replace(state=state, seconds=time.monotonic() - start)
    if local:
        if printed := client.get(f"{RUNS}/get-output", {"run_id": local["run_id"]}).get("logs"):
            console.detail(printed.rstrip("\n"))
        result = result._replace(
            triggered=[follow_run(bundle, client, id, True, console) for id in local["triggered_runs"]]
        )
    if state == "COMPLETED":
        return result
    summary = f"the update of {result.name} ended as {spoken(state)}"
    return result._replace(errors=errors or [diagnose("run-failed", ERROR, summary)])


def _update_request(options: RunOptions) -> JsonObject:
    flags = options.flags(PIPELINE_OPTIONS)
    if len(flags) > 1 and flags != ["--refresh", "--full-refresh"]:
        hint = "choose one. Only --refresh and --full-refresh go together."
        raise failure("run-option", f"{' and '.join(flags)} exclude each other", hint=hint)
    request = {
        "refresh_selection": list(options.refresh),
        "full_refresh_selection": list(options.full_refresh),
        "full_refresh": options.full_refresh_all,
        "validate_only": options.validate_only,
    }
    return {key: value for key, value in request.items() if value}


def _settle_active_update(client: Client, path: str, pipeline: JsonObject, cancel: bool, console: Console) -> None:
    for update in pipeline.get("latest_updates") or ():
        if update.get("state") not in _ENDED:
            console.say(f"{'Stopping' if cancel else 'Waiting for'} active update {update['update_id']}")
            if cancel:
                client.post(f"{path}/stop", repeatable=True)
            for _ in polls(client):
                if _update(client, path, update["update_id"]).get("state") in _ENDED:
                    break


def _start(client: Client, path: str, before: JsonObject, request: JsonObject) -> str:
    try:
        return str(client.post(f"{path}/updates", request)["update_id"])
    except OutcomeUnknown:
        # This request has no idempotency token, so look for the update that it may have started.
        if len(started := _update_ids(client.get(path)) - _update_ids(before)) == 1:
            return started.pop()
        raise


def _update_ids(pipeline: JsonObject) -> set[str]:
    return {update["update_id"] for update in pipeline.get("latest_updates") or ()}


def _update(client: Client, path: str, update_id: str) -> JsonObject:
    return dict(client.get(f"{path}/updates/{escape(update_id)}")["update"])


def _follow(
    bundle: Bundle, client: Client, path: str, update_id: str, console: Console
) -> tuple[JsonObject, list[Diagnostic]]:
    seen: set[str] = set()
    errors = []
    for _ in polls(client):
        update = _update(client, path, update_id)  # Read first, so that the events of an ended update are complete.
        for note in update.get("dabwright", {}).get("notes", ()):
            if note not in seen:
                seen.add(note)
                console.detail(note)
        pages = client.pages(
            f"{path}/events", {"max_results": 100}, first_only={"filter": f"update_id = '{update_id}'"}
        )
        newest_first = (event for page in pages for event in page.get("events") or ())
        for event in reversed(list(takewhile(lambda event: event.get("id") not in seen, newest_first))):
            seen.add(event.get("id", ""))
            if event.get("level") == "ERROR":
                errors.append(_event_error(bundle, event))
            if event.get("event_type") in _EVENTS_SHOWN:
                console.detail(indent(event.get("message", ""), "  "))
        if update.get("state") in _ENDED:
            break
    return update, errors


def _event_error(bundle: Bundle, event: JsonObject) -> Diagnostic:
    exceptions = (event.get("error") or {}).get("exceptions") or ()
    detail = "\n".join(exception.get("message", "") for exception in exceptions)
    summary, place = event.get("message", "the update failed"), event.get("dabwright", {})
    location, notes = locate(bundle, place)
    hint, detail = place.get("hint", ""), detail.strip()
    return diagnose("update-failed", ERROR, summary, location, hint=hint, notes=notes, detail=detail)
