"""`destroy`."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Collection
from contextlib import nullcontext, suppress

from dabwright.client.errors import PermissionDenied, RequestError
from dabwright.client.http import Client
from dabwright.client.workspace_files import WorkspaceFiles
from dabwright.deploy.apply import apply_plan
from dabwright.deploy.deployment import Address, Deployment
from dabwright.deploy.handlers.marks import can_be_marked, folder_of, is_common, is_within, mounted, root_of
from dabwright.deploy.journal import JOURNAL_PREFIX
from dabwright.deploy.plan.actions import Plan
from dabwright.deploy.plan.guards import approve_destroy, protection_errors, require_nothing_dropped
from dabwright.deploy.plan.planner import plan_destroy
from dabwright.deploy.state.checkout import STATE_FILE, TERRAFORM_FILE
from dabwright.deploy.state.format import Key
from dabwright.deploy.state.ledger import LEDGER_FILE, METADATA_FILE
from dabwright.deploy.state.lock import Lock
from dabwright.host.console import Console, Listening
from dabwright.model.bundle import WORKSPACE_FOLDERS, WORKSPACE_PATHS, Bundle
from dabwright.model.diagnostics import WARNING, DabwrightError, diagnose, failure
from dabwright.sync.records import FILE_LIST
from dabwright.sync.uploads import forget_uploads

_SIGNS_OF_A_DEPLOY = (STATE_FILE, TERRAFORM_FILE, LEDGER_FILE, METADATA_FILE, FILE_LIST)


def preview_destroy(bundle: Bundle, client: Client) -> tuple[Plan, str]:
    """The plan, and what `destroy` would ask approval for, or "" if nothing is deployed. Nothing changes."""
    _require_known_folders(bundle)
    require_nothing_dropped(bundle, below="lifecycle")
    deployment = Deployment(bundle, client, asked := Listening())
    planned = _plan(deployment)
    if errors := list(protection_errors(deployment, planned)):
        raise DabwrightError(*errors)
    if planned.steps or WorkspaceFiles(client).list(bundle.workspace_path("state_path")):
        approve_destroy(deployment, planned, [] if planned.left_alone else _own_folders(deployment))
    return planned, asked.stakes


def destroy(
    bundle: Bundle,
    client: Client,
    console: Console,
    *,
    auto_approve: bool = False,
    force_lock: bool = False,
    review: Callable[[Plan], None] | None = None,
) -> Plan | None:
    """Delete every deployed resource, and then the bundle's folder. Returns None if nothing is deployed."""
    _require_known_folders(bundle)
    require_nothing_dropped(bundle, below="lifecycle")
    files = WorkspaceFiles(client)
    names = [entry.name for entry in files.list(bundle.workspace_path("state_path")) or ()]
    # Before the lock, since taking it would make the folder.
    if not names and not _plan(deployment := Deployment(bundle, client, console)).steps:
        _report_nothing(deployment)
        return None
    deployment = Deployment(bundle, client, console)
    with Lock(bundle, client, console, force=force_lock, frees_room=True) as lock:
        planned = _plan(deployment)
        has_records = any(name in _SIGNS_OF_A_DEPLOY or name.startswith(JOURNAL_PREFIX) for name in names)
        if not (has_records or planned.steps or deployment.store.is_in_workspace):
            _report_nothing(deployment)
            return None
        if errors := list(protection_errors(deployment, planned)):
            raise DabwrightError(*errors)
        if review:
            review(planned)
        console.show_all(planned.warnings)
        folders = [] if planned.left_alone or planned.not_selected else _own_folders(deployment)
        if not auto_approve:
            approve_destroy(deployment, planned, folders)
        apply_plan(deployment, planned, lock)
        if not (deployment.store.entries or any(is_within(deployment.marks.own, it) for it in folders)):
            deployment.store.disown()
        if folders:
            lock.stop_renewing()
        for folder in folders:
            files.delete(folder, recursive=True)
        if folders:
            deployment.store.local.retire_terraform()
            with suppress(OSError):  # A read-only checkout.
                forget_uploads(bundle, client)
    if folders and folders[0].endswith(f"/{bundle.name}/{bundle.target}"):
        with suppress(RequestError):  # It holds other targets.
            files.delete(posixpath.dirname(folders[0]))
    if planned.left_alone:
        console.say(planned.left_alone_note)
    _report_never_adopted(deployment, planned.steps)
    console.say(f"Destroyed: {sum(step.destroys for step in planned.steps.values())} deleted")
    return planned


def _require_known_folders(bundle: Bundle) -> None:
    for name in WORKSPACE_PATHS:
        if "${var." in (path := bundle.workspace_path(name)):
            summary, hint = f"{path} rests on a lookup that finds nothing", "give that variable its value with --var."
            raise failure("lookup-not-found", summary, bundle.config.get("workspace", name), hint=hint)


def _plan(deployment: Deployment) -> Plan:
    unconfirmed = deployment.remotes.unconfirmed = set[Address]()
    planned = plan_destroy(deployment)
    for key, id in sorted(unconfirmed):
        summary = f"{key} ({id}) is forgotten, unconfirmed: the workspace refuses to show it, and does not list it"
        hint = "a deleted job answers so, and so does one that you may not see. An admin can tell which it is."
        planned.warnings.append(diagnose("unconfirmed-delete", WARNING, summary, hint=hint))
    return planned


def _report_nothing(deployment: Deployment) -> None:
    deployment.console.say(f"Nothing to destroy: target {deployment.bundle.target} is not deployed")
    _report_never_adopted(deployment, ())


def _report_never_adopted(deployment: Deployment, deleted: Collection[Key]) -> None:
    if keys := sorted(
        key for it in deployment.adoption.by_name if (key := Key(*it)) not in deleted and deployment.is_configured(key)
    ):
        summary = f"not deleted, since dabwright has not deployed them: {', '.join(map(str, keys))}"
        hint = "destroy never adopts. If dbx deployed them, deploy once with dabwright, and then destroy."
        deployment.console.show(diagnose("not-deployed", WARNING, summary, hint=hint))


def _own_folders(deployment: Deployment) -> list[str]:
    """The root or, where that holds more than this deployment, those of its folders that do not."""
    root, state = mounted(deployment.bundle.workspace_path("root_path")), deployment.marks.own
    folders = [posixpath.normpath(deployment.bundle.workspace_path(name)) for name in WORKSPACE_FOLDERS]
    folders = [it for it in dict.fromkeys(folders) if it != root and is_within(it, root) and not is_common(it)]
    unbound = _unbound(deployment, root)
    others = _other_states(deployment, folders if is_common(root) else [root])
    if unbound:
        deployment.console.say(f"Keeping {root}, which holds what was unbound, or its record: {', '.join(unbound)}")
        folders = [it for it in folders if not is_within(state, it)]  # Its ledger tells later commands the same.
    if others:
        deployment.console.say(f"Keeping {root}, which holds other deployments: {', '.join(map(root_of, others))}")
        # One whose state lies beside ours may use the same files.
        folders = [it for it in folders if it == state or not any(is_within(it, posixpath.dirname(o)) for o in others)]
    if not (unbound or others or is_common(root)):
        return [root]
    return [folder for folder in folders if not any(is_within(it, folder) for it in (*unbound, *others))]


def _unbound(deployment: Deployment, root: str) -> list[str]:
    """The paths of those that would be deleted with the root, and the names of those that still have our mark."""
    places = []
    for type_name, id in sorted(deployment.store.ledger.unbound):
        if (key := Key(type_name, "")) in deployment.handlers and can_be_marked(handler := deployment.handlers[key]):
            with suppress(PermissionDenied) if handler.api.mark else nullcontext():
                found = handler.describe(id, handler.read(id) or {})
                if not found.name:
                    continue
                if handler.api.mark and deployment.marks.of_found(handler, found) == deployment.marks.own:
                    places.append(f"{handler.type.singular} {id}")
                elif handler.type.folder_field and is_within(folder_of(found), root):
                    places.append(f"{folder_of(found)}/{posixpath.basename(found.name)}")
    return places


def _other_states(deployment: Deployment, tops: list[str]) -> list[str]:
    files, bundle = deployment.store.files, deployment.bundle
    synced = f"{mounted(bundle.workspace_path('file_path'))}/"

    def is_state(path: str) -> bool:
        if posixpath.dirname(path) == deployment.marks.own or posixpath.basename(path) not in _SIGNS_OF_A_DEPLOY:
            return False
        if path.startswith(synced) and (bundle.sync_root / path.removeprefix(synced)).exists():
            return False
        return bool(re.search(rb'"(lineage|unbound|seq)"\s*:', files.read(path) or b""))

    paths = (entry.path for top in tops for entry in files.walk(top) if not entry.is_directory)
    return sorted({posixpath.dirname(path) for path in paths if is_state(path)})
