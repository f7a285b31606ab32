"""Starting an app's compute, and deploying its synced source code to it."""

from __future__ import annotations

import time
from typing import Any, cast

from dabwright.client.http import Client
from dabwright.deploy.deployment import Deployment
from dabwright.deploy.handlers.apps import Apps
from dabwright.deploy.plan.references import ResourceReference
from dabwright.deploy.plan.wanted import field_of, read_wanted
from dabwright.deploy.state.format import Key
from dabwright.host.console import Console
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import DabwrightError, failure
from dabwright.model.plain_data import JsonObject, value_at
from dabwright.model.tree import KeyPath
from dabwright.run.options import JOB_OPTIONS, LOCAL_OPTIONS, PIPELINE_OPTIONS, RunOptions
from dabwright.run.results import RunResult
from dabwright.sync.immutable import UNKNOWN_FOLDER, folders_in, link_folder


def run_app(bundle: Bundle, client: Client, key: str, name: str, options: RunOptions, console: Console) -> RunResult:
    options.refuse(JOB_OPTIONS + PIPELINE_OPTIONS + LOCAL_OPTIONS, "an app")
    if client.credentials.embedded_id:
        hint = "run its command yourself: dabwright run --local -- COMMAND."
        raise failure("run-unsupported", "the embedded workspace does not serve apps", hint=hint)
    deployment, start = Deployment(bundle, client, console), time.monotonic()
    if bundle.is_immutable:
        _link_deployed_folder(deployment, Key("apps", key))
    settings = _settings(deployment, Key("apps", key))
    apps = cast(Apps, deployment.handlers[Key("apps", key)])
    url = apps.start(name).get("url", "")
    deployment_id = apps.send_code(name, settings)
    console.say(f"Deploying the code of {name}: {url}")
    result = RunResult(name, "STARTED", url, {"deployment_id": deployment_id})
    if not options.wait:
        return result
    try:
        apps.await_code(name, deployment_id)
    except DabwrightError as error:
        return result._replace(state="FAILED", seconds=time.monotonic() - start, errors=error.diagnostics)
    return result._replace(state="SUCCESS", seconds=time.monotonic() - start)


def _link_deployed_folder(deployment: Deployment, key: Key) -> None:
    folders = folders_in([deployment.store.entries[key].settings])
    if folders:
        link_folder(deployment.bundle, folders[0])
    elif UNKNOWN_FOLDER in deployment.bundle.config.text("resources", *key[:2], "source_code_path"):
        raise failure("not-deployed", f"the code of {key} is in no immutable folder yet", hint="deploy first.")


def _settings(deployment: Deployment, key: Key) -> JsonObject:
    """With each reference filled in from the resource as it is deployed."""
    wanted = read_wanted(deployment.bundle, deployment.handlers)[key]

    def deployed(reference: ResourceReference, path: KeyPath) -> Any:
        entry, value = deployment.store.entries.get(reference.target), None
        if entry and reference.field == ("id",):
            value = entry.id
        elif entry and reference.target in deployment.handlers:
            handler = deployment.handlers[reference.target]
            value = value_at(handler.read(entry.id), field_of(reference, handler))
        if value is None:
            summary = f"{reference.text} is not known yet"
            raise failure("not-deployed", summary, wanted.place(path), hint="deploy first.")
        return value

    wanted.settings.fill(deployed)
    return wanted.settings.value
