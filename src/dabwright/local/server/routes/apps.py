"""Apps. Their compute starts and stops, and deployments are recorded, but their code is not executed."""

from __future__ import annotations

import re
import uuid

from dabwright.local.server import file_tree
from dabwright.local.server.objects import APP, becoming, hex_id, numeric_id, shown, timestamp
from dabwright.local.server.routing import ApiError, Request, Routes, missing, taken
from dabwright.model.plain_data import JsonObject, only, without

routes = Routes()

_API = "/api/2.0/apps"
_DEFAULTS = {"compute_size": "MEDIUM"}
_NOT_STORED = ("source_code_path", "git_source")
# Only the workspace sets these.
_OWN = ("name", "id", "url", "creator", "create_time", "compute_status", "app_status", "active_deployment")
_RECORDED = "The embedded workspace records deployments, but does not execute an app's code."


@routes(f"POST {_API}", "apps.App")
def create(request: Request) -> JsonObject:
    name = request.text("name")
    if not re.fullmatch(r"[a-z0-9-]{2,30}", name):
        raise ApiError("An app's name must have 2 to 30 lowercase letters, digits and hyphens.")
    if APP.find(request.store, name):
        raise taken(f"An app with the name {name} already exists.", 409)
    client_id = str(uuid.uuid4())
    app = _DEFAULTS | _as_stored(without(request.json, *_NOT_STORED, *_OWN))
    app |= {"name": name, "id": client_id, "creator": request.user, "create_time": timestamp()}
    app |= {"service_principal_client_id": client_id, "service_principal_id": numeric_id()}
    app |= {"service_principal_name": f"app-{name}", "url": f"{request.workspace.credentials.host}/apps/{name}"}
    if request.flag("no_compute"):
        return _set_compute(request, app, "STOPPED", "STOPPED")
    return _set_compute(request, app, "STARTING", "ACTIVE")


@routes(f"POST {_API}/*/update")
def update(request: Request, name: str) -> JsonObject:
    mask = [field.strip() for field in request.text("update_mask").split(",")]
    given = request.part("app", "apps.App")
    if "source_code_path" in given and "active_deployment" in get(request, name):
        raise ApiError("deployment_source.source_code_path cannot be set on UpdateApp.")
    _change(request, name, given, mask)
    return get_update(request, name)


@routes(f"PATCH {_API}/*", "apps.App")
def patch(request: Request, name: str) -> JsonObject:
    _change(request, name, request.json, list(request.json))
    return get(request, name)


@routes(f"GET {_API}/*/update")
def get_update(request: Request, name: str) -> JsonObject:
    return only(get(request, name), "description", "resources", "compute_size") | {"status": {"state": "SUCCEEDED"}}


@routes(f"POST {_API}/*/start")
def start(request: Request, name: str) -> JsonObject:
    return _set_compute(request, get(request, name), "STARTING", "ACTIVE")


@routes(f"POST {_API}/*/stop")
def stop(request: Request, name: str) -> JsonObject:
    return _set_compute(request, without(get(request, name), "active_deployment"), "STOPPING", "STOPPED")


@routes(f"POST {_API}/*/deployments")
def deploy(request: Request, name: str) -> JsonObject:
    app = get(request, name)
    if app["compute_status"]["state"] != "ACTIVE":
        raise ApiError(f"Cannot deploy app {name} as it is not in RUNNING state.", "BAD_REQUEST")
    if source := request.text("source_code_path", ""):
        file_tree.get(request.store, source)
        app["default_source_code_path"] = source
    status = {"state": "SUCCEEDED", "message": _RECORDED}
    deployment = request.json | {"deployment_id": hex_id(32), "status": status, "create_time": timestamp()}
    if "env_vars" in deployment:
        deployment["env_vars"] = [only(it, "name") for it in request.part("env_vars", "[apps.EnvVar]")]
    running = {"state": "RUNNING", "message": _RECORDED}
    APP.put(request, name, app | {"active_deployment": deployment, "app_status": running})
    return deployment


@routes(f"GET {_API}/*/deployments/*")
def get_deployment(request: Request, name: str, id: str) -> JsonObject:
    deployment: JsonObject = get(request, name).get("active_deployment", {})
    if deployment.get("deployment_id") != id:
        raise missing(f"App {name} has no deployment {id}.")
    return deployment


@routes(f"GET {_API}/*")
def get(request: Request, name: str) -> JsonObject:
    return shown(APP.get(request.store, name))


@routes(f"DELETE {_API}/*")
def delete(request: Request, name: str) -> JsonObject:
    app = get(request, name)
    APP.delete(request.store, name)
    return app | {"compute_status": {"state": "DELETING"}}


def _change(request: Request, name: str, given: JsonObject, mask: list[str]) -> None:
    fields = [field for field in mask if field not in (*_OWN, *_NOT_STORED) and not field.startswith("~")]
    app = _DEFAULTS | without(APP.get(request.store, name).body, *fields) | _as_stored(only(given, *fields))
    APP.put(request, name, app | {"update_time": timestamp(), "updater": request.user})


def _as_stored(given: JsonObject) -> JsonObject:
    given.get("git_repository", {}).pop("caller_credential_id", None)
    for resource in given.get("resources", ()):
        if resource.get("uc_securable", {}).get("securable_type") == "TABLE":
            resource["uc_securable"]["securable_kind"] = "TABLE_DELTA"
    return given


def _set_compute(request: Request, app: JsonObject, state: str, next_state: str) -> JsonObject:
    app = app | {"compute_status": {"state": state}}
    if "active_deployment" not in app:
        app["app_status"] = {"state": "UNAVAILABLE", "message": "The app has not been deployed."}
    APP.put(request, app["name"], becoming(request, app, compute_status={"state": next_state}))
    return app
