"""Every job and pipeline of a workspace, and the bundle that each says it belongs to."""

from __future__ import annotations

import json
import re
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from dabwright.client.errors import NotFound, PermissionDenied
from dabwright.client.http import Client, escape
from dabwright.client.jobs import read_job
from dabwright.client.workspace_files import WorkspaceFiles
from dabwright.model.identity import PRINCIPAL_FIELDS
from dabwright.model.plain_data import JsonObject, only, value_at

_USUAL_STATE_PATH = r".*/\.bundle/([^/]+)/([^/]+)/state/metadata\.json"


class DeployedBy(NamedTuple):
    """What a deployment's metadata does not tell is empty."""

    bundle: str
    target: str
    mode: str


class LiveResource(NamedTuple):
    type: str
    id: str
    settings: JsonObject
    unread: tuple[str, ...] = ()  # The fields that this login may not see. "*" is all of them.
    owner: DeployedBy | None = None  # None if it belongs to no bundle.
    key: str = ""  # In its bundle.


def read_live_resources(client: Client, fields: Collection[str]) -> list[LiveResource]:
    """`fields` are those that matter. Permissions and `run_as` take a request for each job."""
    jobs = client.items("/api/2.2/jobs/list", "jobs", {"expand_tasks": True, "limit": 100})
    pipelines = client.items("/api/2.0/pipelines", "statuses", {"max_results": 100})
    listed = [*(("jobs", it) for it in jobs), *(("pipelines", it) for it in pipelines)]
    found = [it for it in client.map(lambda it: _read(client, *it, fields), listed) if it]
    paths = list({path for it in found if (path := _metadata_path(it))})
    metadata = dict(zip(paths, client.map(lambda path: _read_metadata(client, path), paths), strict=True))
    owned = []
    for resource in found:
        if value_at(resource.settings, ("deployment", "kind")) == "BUNDLE":
            owner, keys = metadata.get(_metadata_path(resource), (DeployedBy("", "", ""), {}))
            resource = resource._replace(owner=owner, key=keys.get((resource.type, resource.id), ""))
        owned.append(resource)
    return owned


def _read(client: Client, type_name: str, listed: JsonObject, fields: Collection[str]) -> LiveResource | None:
    id = str(listed["job_id" if type_name == "jobs" else "pipeline_id"])
    settings = listed.get("settings") or only(listed, "name")
    try:
        if type_name == "pipelines":
            answer = client.get(f"/api/2.0/pipelines/{escape(id)}")
            settings = {**only(answer, "run_as"), **(answer.get("spec") or {})}
        elif listed.get("has_more") or "run_as" in fields:
            settings = read_job(client, id)["settings"]
    except NotFound:  # It was deleted since it was listed.
        return None
    except PermissionDenied:
        return LiveResource(type_name, id, settings, ("*",))
    if "permissions" not in fields:
        return LiveResource(type_name, id, settings)
    try:
        holders = client.get(f"/api/2.0/permissions/{type_name}/{escape(id)}").get("access_control_list", ())
    except (NotFound, PermissionDenied):
        return LiveResource(type_name, id, settings, ("permissions",))
    permissions = [
        {"level": level["permission_level"], **only(holder, *PRINCIPAL_FIELDS)}
        for holder in holders
        for level in holder.get("all_permissions", ())
        if not level.get("inherited")
    ]
    return LiveResource(type_name, id, {**settings, "permissions": permissions})


def _metadata_path(resource: LiveResource) -> str:
    return str(value_at(resource.settings, ("deployment", "metadata_file_path")) or "")


def _read_metadata(client: Client, path: str) -> tuple[DeployedBy, dict[tuple[str, str], str]]:
    """It is often in a home folder that only its deployer can read. The usual path names the bundle too."""
    with suppress(PermissionDenied, ValueError, LookupError, TypeError, AttributeError):
        config = json.loads(WorkspaceFiles(client).read(path) or b"")["config"]
        groups = (config.get("resources") or {}).items()
        keys = {(name, str(it["id"])): key for name, group in groups for key, it in (group or {}).items()}
        if config["bundle"].get("name"):
            return DeployedBy(*(str(config["bundle"].get(it) or "") for it in ("name", "target", "mode"))), keys
    usual = re.fullmatch(_USUAL_STATE_PATH, path)
    return DeployedBy(usual[1], usual[2], "") if usual else DeployedBy("", "", ""), {}
