"""`destroy`."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection
from contextlib import suppress

from dabwright.client.http import Client
from dabwright.client.workspace_files import WorkspaceFiles
from dabwright.deploy.apply import apply_plan
from dabwright.deploy.deployment import Deployment
from dabwright.deploy.plan.actions import Plan
from dabwright.deploy.plan.guards import approve_destroy, protection_errors
from dabwright.deploy.plan.planner import plan_destroy
from dabwright.deploy.state.format import Key
from dabwright.deploy.state.lock import Lock
from dabwright.host.console import Console
from dabwright.model.bundle import WORKSPACE_FOLDERS, Bundle
from dabwright.model.diagnostics import WARNING, DabwrightError, diagnose
from dabwright.sync.uploads import forget_uploads

# The top of the workspace, its shared folder and a user's home hold more than any one bundle.
_COMMON_FOLDER = r"/Workspace(/Shared|/(Users|Repos)(/[^/]+)?)?(/\.bundle)?/*"


def destroy(
    bundle: Bundle, client: Client, console: Console, *, auto_approve: bool = False, force_lock: bool = False
) -> Plan | None:
    """Delete every deployed resource, and then the bundle's folder. Returns None if nothing is deployed."""
    files, root = WorkspaceFiles(client), bundle.workspace_path("root_path")
    # Taking the lock would make the folder.
    is_absent = not any(map(files.status, (root, bundle.workspace_path("state_path"))))
    if is_absent and not (deployment := Deployment(bundle, client, console)).store.entries:
        console.say(f"Nothing to destroy: target {bundle.target} is not deployed")
        _report_never_adopted(deployment, ())
        return None
    deployment = Deployment(bundle, client, console)
    with Lock(bundle, client, console, force=force_lock) as lock:
        planned = plan_destroy(deployment)
        if errors := list(protection_errors(deployment, planned)):
            raise DabwrightError(*errors)
        folders = [] if planned.left_alone or planned.not_selected else _own_folders(deployment)
        if not auto_approve:
            approve_destroy(deployment, planned, folders)
        apply_plan(deployment, planned, lock)
        if folders:
            lock.stop_renewing()
        for folder in folders:
            files.delete(folder, recursive=True)
        if folders:
            deployment.store.local.retire_terraform()
            with suppress(OSError):  # A read-only checkout.
                forget_uploads(bundle, client)
    if planned.left_alone:
        console.say(planned.left_alone_note)
    _report_never_adopted(deployment, planned.steps)
    console.say(f"Destroyed: {sum(step.destroys for step in planned.steps.values())} deleted")
    return planned


def _report_never_adopted(deployment: Deployment, deleted: Collection[Key]) -> None:
    if keys := sorted(
        key for it in deployment.adoption.by_name if (key := Key(*it)) not in deleted and deployment.is_configured(key)
    ):
        summary = f"not deleted, since dabwright has not deployed them: {', '.join(map(str, keys))}"
        hint = "destroy never adopts. If dbx deployed them, deploy once with dabwright, and then destroy."
        deployment.console.show(diagnose("not-deployed", WARNING, summary, hint=hint))


def _own_folders(deployment: Deployment) -> list[str]:
    def path(name: str) -> str:
        return posixpath.normpath(deployment.bundle.workspace_path(name))

    root, names = path("root_path"), list(WORKSPACE_FOLDERS)
    if kept := _unbound_paths(deployment, root):
        deployment.console.say(f"Keeping {root}, which holds what was unbound: {', '.join(kept)}")
        names.remove("state_path")  # Its records tell the next destroy the same.
    elif not re.fullmatch(_COMMON_FOLDER, root):
        return [root]
    return [
        folder
        for folder in map(path, names)
        if _is_below(folder, root)
        and not re.fullmatch(_COMMON_FOLDER, folder)
        and not any(_is_below(it, folder) for it in kept)
    ]


def _unbound_paths(deployment: Deployment, root: str) -> list[str]:
    """Some types are deleted with the folder that they are in."""
    paths = []
    for type_name, id in sorted(deployment.store.unbound):
        if (key := Key(type_name, "")) in deployment.handlers and deployment.handlers[key].type.folder_field:
            handler = deployment.handlers[key]
            if remote := handler.read(id):
                folder = handler.home(remote) or "/Workspace"  # An experiment's name is its path.
                paths.append(f"{folder}/{handler.name(remote).lstrip('/')}")
    return [path for path in paths if _is_below(path, root)]


def _is_below(path: str, folder: str) -> bool:
    return path.startswith(f"{folder}/")
