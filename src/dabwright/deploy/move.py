"""`deployment move`: carrying a state over to the target's `root_path`, or to its present bundle and target name."""

from __future__ import annotations

from dabwright.client.http import Client
from dabwright.client.workspace_files import WorkspaceFiles
from dabwright.deploy.deployment import Deployment
from dabwright.deploy.marks import mounted, root_of
from dabwright.deploy.metadata import write_metadata
from dabwright.deploy.plan.guards import require_yes
from dabwright.deploy.state.checkout import STATE_FILE, TERRAFORM_FILE
from dabwright.deploy.state.ledger import LEDGER_FILE, METADATA_FILE
from dabwright.deploy.state.lock import Lock
from dabwright.host.console import Console
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import failure
from dabwright.model.wording import counted


def move(
    bundle: Bundle,
    client: Client,
    old_root: str,
    console: Console,
    *,
    auto_approve: bool = False,
    force_lock: bool = False,
) -> None:
    """No resource changes until the next deploy. One that is cut short can be run again."""
    folder = _state_folder(bundle, client, old_root)
    old, new = (Deployment(bundle, client, console, folder=it) for it in (folder, bundle.workspace_path("state_path")))
    if folder == new.marks.own:
        with Lock(bundle, client, console, force=force_lock):
            _require_movable(new, auto_approve)
            _sign(new)
        console.say(f"The deployment at {root_of(folder)} now belongs to {new.store.owner}.")
        return
    with Lock(bundle, client, console, force=force_lock, folder=folder) as old_lock:
        if old.store.ledger.moved_to and not old.store.is_in_workspace:
            raise failure("moved", f"the deployment at {root_of(folder)} was moved to {old.store.ledger.moved_to}")
        _require_movable(old, auto_approve)
        old.journal.close(is_locked=old_lock.enabled)  # Takes in what an interrupted deploy created.
        with Lock(bundle, client, console, force=force_lock) as lock:
            _require_room(new, old)
            new.store.continue_from(old.store, is_locked=lock.enabled)
            _sign(new)
            old.store.retire(bundle.workspace_path("root_path"))
    keys = [key for key in new.store.entries if not key.part]
    console.say(f"Moved {counted(len(keys), 'resource')} from {root_of(folder)} to {root_of(new.marks.own)}.")
    console.say(f"Run `dabwright deploy`. Until then they use the files in {root_of(folder)}, which stay there.")
    if any(key in new.handlers and new.handlers[key].type.folder_field for key in keys):
        console.say("A dashboard, alert or experiment may lie in that folder too: see `dabwright plan` first.")


def _state_folder(bundle: Bundle, client: Client, old_root: str) -> str:
    """Where `state_path` was set too, that folder itself can be given."""
    root = mounted(f"/Users/{bundle.user_name}/{old_root[2:]}" if old_root.startswith("~/") else old_root)
    for folder in (f"{root}/state", root):
        names = {entry.name for entry in WorkspaceFiles(client).list(folder) or ()}
        if names & {STATE_FILE, TERRAFORM_FILE, LEDGER_FILE, METADATA_FILE}:
            return folder
    hint = "give the root_path that the target had, or its state_path if that was set."
    raise failure("not-deployed", f"there is no deployment at {root}", hint=hint)


def _require_movable(old: Deployment, auto_approve: bool) -> None:
    store, place = old.store, root_of(old.store.folder)
    if store.state.engine == "terraform":
        hint = "restore the earlier root_path, run `dabwright deployment migrate`, and then move it."
        raise failure("terraform-state", f"the deployment at {place} has a Terraform state", hint=hint)
    owner = store.recorded_owner
    if owner is None or owner == store.owner:
        return
    if owner.bundle == store.owner.bundle and owner.target in old.bundle.targets:
        hint = f"move it with `-t {owner.target}`, or give each target a root_path of its own."
        raise failure("foreign-state", f"{place} holds {owner}, which still exists", hint=hint)
    if not (auto_approve or any(map(old.is_configured, store.entries))):
        lines = [f"{place} holds {owner}, which has no resource in common with this one."]
        require_yes(old.console, [*lines, "After the move, the next deploy deletes all of its resources."])


def _require_room(new: Deployment, old: Deployment) -> None:
    store = new.store
    if not store.ledger.moved_to:
        store.require_own()
    if store.is_in_workspace and store.entries and store.entries != old.store.entries:
        summary = f"{root_of(store.folder)} holds a deployment with resources of its own"
        raise failure("state-conflict", summary, hint="destroy one of the two, or choose another root_path.")


def _sign(deployment: Deployment) -> None:
    store = deployment.store
    store.ledger.owner, store.ledger.moved_to = store.owner, ""
    store.save_ledger()
    write_metadata(deployment)
