"""Reading each kind of resource as settings that, once bound, a deploy would leave as they are."""

from __future__ import annotations

import json
import posixpath
from collections.abc import Callable
from typing import Literal, NamedTuple

from dabwright.client.errors import NotFound, RequestError
from dabwright.client.http import Client, escape
from dabwright.client.jobs import read_job
from dabwright.model.diagnostics import WARNING, Diagnostic, diagnose, failure
from dabwright.model.plain_data import JsonObject, only, without
from dabwright.model.references import has_reference
from dabwright.model.resource_types import RESOURCE_TYPES
from dabwright.model.wording import listed

GeneratedKind = Literal["job", "pipeline", "app", "dashboard", "genie-space", "alert"]

DEFINITION_SUFFIXES = {"dashboards": ".lvdash.json", "genie_spaces": ".geniespace.json", "alerts": ".dbalert.json"}
_ALERT_LINES = {"query_text": "query_lines", "custom_description": "custom_description_lines"}


class Existing(NamedTuple):
    id: str
    settings: JsonObject
    definition: JsonObject | None = None  # What goes in the file that `file_path` names.
    warnings: tuple[Diagnostic, ...] = ()


def type_of(kind: str) -> str:
    if (type := f"{kind.replace('-', '_')}s") not in _READERS:
        raise failure("usage", f'"{kind}" cannot be generated', hint=f"the types are {listed(_READERS)}.")
    return type


def read_existing(client: Client, type: str, id: str) -> Existing:
    """An app's id is its name. A dashboard may also be given by its path."""
    try:
        return _READERS[type](client, id)
    except NotFound:
        summary = f"{client.host} has no {RESOURCE_TYPES[type].singular.replace('_', ' ')} {id}"
        hint = "check the id, and that the target or profile names the right workspace."
        raise failure("resource-unknown", summary, hint=hint) from None


def definition_text(definition: JsonObject) -> bytes:
    """With sorted keys, so that a later download differs only in what was edited."""
    return json.dumps(definition, indent=2, sort_keys=True, ensure_ascii=False).encode() + b"\n"


def _job(client: Client, id: str) -> Existing:
    settings = dict(read_job(client, id)["settings"])
    # A bundle turns queueing on unless it is told otherwise.
    settings.setdefault("queue", {"enabled": False})
    return Existing(id, settings)


def _pipeline(client: Client, id: str) -> Existing:
    settings = dict(client.get(f"/api/2.0/pipelines/{escape(id)}").get("spec") or {})
    if settings.get("storage") == f"dbfs:/pipelines/{id}":  # Each target must get its own.
        del settings["storage"]
    if not settings.get("development"):  # Leave it to the target's mode.
        settings.pop("development", None)
    return Existing(id, settings)


def _app(client: Client, name: str) -> Existing:
    app, api = client.get(f"/api/2.0/apps/{escape(name)}"), RESOURCE_TYPES["apps"].api
    assert api
    settings, code = only(app, "name", "space", *api.update_takes), app.get("active_deployment") or {}
    warnings: list[Diagnostic] = []
    for resource in settings.get("resources") or ():
        resource.get("uc_securable", {}).pop("securable_kind", None)
    git_source = code.get("git_source") or app.get("default_git_source") or app.get("git_source")
    if git_source:
        settings["git_source"] = without(git_source, "git_repository", "resolved_commit")
        if repository := settings.get("git_repository") or git_source.get("git_repository"):
            settings["git_repository"] = repository
    elif path := app.get("default_source_code_path") or code.get("source_code_path"):
        settings["source_code_path"] = path
    variables = code.get("env_vars") or []
    if hidden := [it["name"] for it in variables if it.keys() == {"name"}]:
        summary = f"the workspace does not give the value of {listed(hidden)}"
        warnings.append(diagnose("value-missing", WARNING, summary, hint="write it under the app's config.env."))
    if variables or code.get("command"):
        settings["config"] = {"command": code.get("command"), "env": variables}
    return Existing(name, settings, warnings=tuple(warnings))


def _dashboard(client: Client, id: str) -> Existing:
    id = _dashboard_at(client, id) if id.startswith("/") else id
    url = f"/api/2.0/lakeview/dashboards/{escape(id)}"
    draft = _alive(client.get(url))
    try:
        published = client.get(f"{url}/published")
    except RequestError as error:
        if error.status != 404:  # It may come with no error code.
            raise
        published = {}
    settings = only(draft, "display_name", "warehouse_id") | _folder(draft)
    if published.get("embed_credentials"):
        settings["embed_credentials"] = True
    summary = f"{draft.get('display_name')} is not published, and a deploy publishes it"
    unpublished = diagnose("not-published", WARNING, summary, hint="check that it is ready for its viewers.")
    return Existing(id, settings, _parsed(draft, "serialized_dashboard"), () if published else (unpublished,))


def _dashboard_at(client: Client, path: str) -> str:
    try:
        status = client.get("/api/2.0/workspace/get-status", {"path": path})
    except RequestError as error:
        if not error.message.startswith("dbsqlDashboard "):
            raise
        summary = f"{posixpath.basename(path)} is a legacy dashboard, which a bundle cannot hold"
        raise failure("resource-unknown", summary, hint="clone it to an AI/BI dashboard first.") from None
    if status.get("object_type") != "DASHBOARD" or not status.get("resource_id"):
        summary = f"{path} is a {status.get('object_type', 'file').lower()}, not a dashboard"
        raise failure("resource-unknown", summary, hint="a dashboard's path ends in .lvdash.json.")
    return str(status["resource_id"])


def _genie_space(client: Client, id: str) -> Existing:
    space = client.get(f"/api/2.0/genie/spaces/{escape(id)}", {"include_serialized_space": True})
    if not space.get("serialized_space"):
        hint = "you need CAN_EDIT on it."
        raise failure("resource-unknown", f"the workspace did not give the content of Genie space {id}", hint=hint)
    settings = only(space, "title", "description", "warehouse_id") | _folder(space)
    return Existing(id, settings, _parsed(space, "serialized_space"))


def _alert(client: Client, id: str) -> Existing:
    """The file is made from the API's answer, since the workspace's own export lacks the folder and `run_as`."""
    alert = _alive(client.get(f"/api/2.0/alerts/{escape(id)}"))
    set_by_workspace = RESOURCE_TYPES["alerts"].patterns("ignore_remote")
    alert = without(alert, *set_by_workspace)
    alert["evaluation"] = without(
        alert.get("evaluation", {}), *(name.partition("evaluation.")[2] for name in set_by_workspace)
    )
    if has_reference(json.dumps(alert)):  # Only YAML can say that a ${...} is meant literally.
        return Existing(id, alert)
    settings = only(alert, "display_name", "warehouse_id")
    lines = {to: alert[name].removesuffix("\n").split("\n") for name, to in _ALERT_LINES.items() if alert.get(name)}
    return Existing(id, settings, without(alert, *settings, *_ALERT_LINES) | lines)


def _alive(answer: JsonObject) -> JsonObject:
    if answer.get("lifecycle_state") in ("TRASHED", "DELETED"):
        raise failure("resource-unknown", f"{answer.get('display_name')} is in the trash", hint="restore it first.")
    return answer


def _folder(answer: JsonObject) -> JsonObject:
    """Without it, a deploy would move the resource to the bundle's folder, which recreates a dashboard."""
    path = answer.get("parent_path")
    return {"parent_path": path if f"{path}/".startswith("/Workspace/") else f"/Workspace{path}"} if path else {}


def _parsed(answer: JsonObject, field: str) -> JsonObject:
    try:
        definition: JsonObject = json.loads(answer.get(field) or "{}")
    except ValueError as error:
        raise RequestError(f"the workspace gave a {field} that is not JSON: {error}") from None
    return definition


_READERS: dict[str, Callable[[Client, str], Existing]] = {
    "jobs": _job,
    "pipelines": _pipeline,
    "apps": _app,
    "dashboards": _dashboard,
    "genie_spaces": _genie_space,
    "alerts": _alert,
}
