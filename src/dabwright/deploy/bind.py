"""Changing what the state holds, and no resource: `deployment bind`, `unbind`, `move` and `migrate`."""

from __future__ import annotations

from dabwright.client.http import Client
from dabwright.client.workspace_files import WorkspaceFiles
from dabwright.deploy.deployment import Deployment
from dabwright.deploy.handlers.marks import mounted, root_of
from dabwright.deploy.inventory import find_key, find_resource
from dabwright.deploy.metadata import write_metadata
from dabwright.deploy.plan.guards import record_configuration, require_yes
from dabwright.deploy.plan.planner import plan_deploy
from dabwright.deploy.plan.text import plan_as_text
from dabwright.deploy.state.checkout import STATE_FILE, TERRAFORM_FILE
from dabwright.deploy.state.format import PARTS, Key, StateEntry
from dabwright.deploy.state.ledger import LEDGER_FILE, METADATA_FILE
from dabwright.deploy.state.lock import Lock
from dabwright.deploy.terraform import leave_terraform
from dabwright.host.console import Console
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import failure
from dabwright.model.plain_data import only
from dabwright.model.wording import counted


def bind(
    bundle: Bundle,
    client: Client,
    name: str,
    id: str,
    console: Console,
    *,
    auto_approve: bool = False,
    force_lock: bool = False,
) -> None:
    """Make an existing resource the one that a key stands for. The next deploy brings it in line."""
    resource, deployment = find_resource(bundle, name), Deployment(bundle, client, console)
    key = Key(resource.type, resource.key)
    with Lock(bundle, client, console, force=force_lock) as lock:
        deployment.require_direct_state()
        journal, store = deployment.journal, deployment.store
        _make_room(deployment, key, id)
        remote = deployment.handlers[key].read(id)
        if remote is None:
            summary = f"the workspace has none of its {key.type} with the id {id}"
            raise failure("not-found", summary, hint="check the id and the target.")
        store.put(key, StateEntry(id, only(remote, "etag")))
        planned = plan_deploy(deployment, [str(key)], moves=False, adopts=False)
        step = planned.steps[key]
        step.adopted = deployment.handlers[key].describe(id, remote)
        planned.steps = {key: step}
        if step.action != "skip" and not auto_approve:
            changes = plan_as_text(planned, bundle.root).partition("\n\n")[0].splitlines()
            require_yes(console, [f"After binding, the next deploy will change {id}:", *changes])
            lock.require_held()
        store.put(step.key, step.configured_entry)
        store.ledger.unbound.discard((key.type, id))
        if deployment.marks.of(deployment.handlers[key], remote) not in ("", deployment.marks.own):
            store.ledger.bound.add((key.type, id))
        record_configuration(deployment, planned)
        journal.close(is_locked=lock.enabled)
    console.say(f"Bound {key} to {id}. Run `dabwright deploy` to bring it in line with the bundle.")


def unbind(bundle: Bundle, client: Client, name: str, console: Console, *, force_lock: bool = False) -> None:
    """Let a resource go: it stays in the workspace, and is never adopted again."""
    deployment = Deployment(bundle, client, console)
    with Lock(bundle, client, console, force=force_lock) as lock:
        deployment.require_direct_state()
        journal, store = deployment.journal, deployment.store
        key = find_key([*store.entries, *(Key(it.type, it.key) for it in bundle.resources())], name)
        if key not in store.entries:
            console.say(f"{key} is not bound to anything")
            return
        id = store.entries[key].id
        _drop(deployment, key)
        store.ledger.unbound.add((key.type, id))
        journal.close(is_locked=lock.enabled)
    console.say(f"Unbound {key} from {id}, which stays in the workspace.")


def move(
    bundle: Bundle,
    client: Client,
    old_root: str,
    console: Console,
    *,
    auto_approve: bool = False,
    force_lock: bool = False,
) -> None:
    """Carry a state over to the target's root, or to its present names. One that is cut short can be run again."""
    if not old_root:
        raise failure("usage", "write: dabwright deployment move --from OLD_ROOT", hint="give the earlier root_path.")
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
    if any(key in new.handlers and new.handlers[key].type.folder_field == "parent_path" for key in keys):
        console.say("Keep that folder while a dashboard, Genie space or alert lies in it: the API cannot move them.")


def migrate_state(bundle: Bundle, client: Client, console: Console, *, force_lock: bool = False) -> None:
    """Turn a Terraform state into the format of the direct engine."""
    deployment = Deployment(bundle, client, console)
    with Lock(bundle, client, console, force=force_lock) as lock:
        store = deployment.store
        if store.state.engine != "terraform":
            console.say(f"Nothing to migrate: target {bundle.target} has no Terraform state")
            return
        leave_terraform(deployment, lock)
    count = sum(not key.part for key in store.entries)
    console.say(f"Migrated {counted(count, 'resource')}. Run `dabwright plan` to see what a deploy would change.")


def _make_room(deployment: Deployment, key: Key, id: str) -> None:
    """A key that has left the configuration gives up its id, which is how a rename is told by hand."""
    entries = deployment.store.entries
    if key in entries:
        hint = f"run `dabwright deployment unbind {key.name}` first."
        raise failure("already-bound", f"{key} is already bound to {entries[key].id}", hint=hint)
    for holder in [it for it, entry in entries.items() if (it.type, it.part, entry.id) == (key.type, "", id)]:
        if deployment.is_configured(holder):
            summary = f"{id} is already bound to {holder}"
            raise failure("already-bound", summary, hint="one resource cannot have two keys.")
        if holder in deployment.store.ledger.protected:
            deployment.store.ledger.protected[holder] = id  # By which it follows the resource to its new key.
        _drop(deployment, holder)


def _drop(deployment: Deployment, key: Key) -> None:
    for part in ("", *PARTS):
        deployment.store.put(key._replace(part=part), None)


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
