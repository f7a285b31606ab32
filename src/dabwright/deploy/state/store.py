"""One deployment's state and our own records beside it: choosing the current ones, changing them and saving them."""

from __future__ import annotations

import threading
import uuid
from copy import deepcopy

from dabwright.client.http import Client
from dabwright.client.workspace_files import WorkspaceFiles
from dabwright.deploy.state.checkout import STATE_FILE, TERRAFORM_FILE, LocalCopy
from dabwright.deploy.state.digests import in_form_of
from dabwright.deploy.state.format import (
    WRITER,
    Key,
    State,
    StateEntry,
    format_state,
    log_header,
    log_line,
    parse_state,
    parse_terraform_state,
)
from dabwright.deploy.state.ledger import LEDGER_FILE, METADATA_FILE, LastSuccess, Ledger, Owner
from dabwright.deploy.state.redaction import STAND_IN, Redactor
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import failure
from dabwright.model.resource_types import RESOURCE_TYPES


class StateStore:
    """Reading it changes nothing. `put` may be called from any thread, and `save` makes the changes last."""

    def __init__(self, bundle: Bundle, client: Client, folder: str = "") -> None:
        """The target's own state, which must not be another's. With a `folder`, whichever is there."""
        self.files = WorkspaceFiles(client)
        self.folder = folder or bundle.workspace_path("state_path")
        self.owner = Owner(bundle.name, bundle.target)
        self.local = LocalCopy(bundle, client.identity, self.folder)
        self._bundle = bundle
        names = (STATE_FILE, TERRAFORM_FILE, LEDGER_FILE, METADATA_FILE)
        self._remote, self._terraform, ledger, self.metadata = client.map(self.files.read, map(self.path, names))
        self._attempted = self._remote
        self._unsaved: dict[Key, StateEntry | None] = {}
        self._is_logging = False
        self._lock = threading.Lock()
        self.state = self._choose()
        self.is_in_workspace = bool(self._remote or self._terraform)
        # Then the deployment may have been destroyed since, and what has its ids may be someone else's by now.
        self.is_only_in_checkout = bool(self.state.serial) and not self.is_in_workspace
        self._replay_log()
        self.redactor = Redactor(bundle.secrets, self.state.lineage)
        self.ledger = Ledger.parse(ledger, self.path(LEDGER_FILE))
        self._saved_ledger = self.ledger.encode()
        self.last_success = LastSuccess.parse(self.metadata)
        self.recorded_owner = self.ledger.owner or self.last_success.owner
        if self.is_in_workspace and not self.state.written_by_us:
            self._infer_unbinds()
        if not folder:
            self.require_own()

    @property
    def entries(self) -> dict[Key, StateEntry]:
        return self.state.entries

    def path(self, name: str) -> str:
        return f"{self.folder}/{name}"

    def require_own(self) -> None:
        root, place = self.folder.removesuffix("/state"), self._bundle.config.get("workspace", "root_path")
        if moved_to := self.ledger.moved_to:
            hint = f"set workspace.root_path to {moved_to}. To start afresh here instead, delete {self.folder}."
            raise failure("moved", f"the deployment at {root} was moved to {moved_to}", place, hint=hint)
        # The official CLI asks no one, so after a rename that it deployed, only its metadata has the new name.
        if self.recorded_owner and self.owner not in (self.recorded_owner, self.last_success.owner):
            hint = (
                "give each bundle and target a workspace.root_path of its own. If this is that one under a new name, "
                f"run `dabwright deployment move --from {root}`."
            )
            raise failure("foreign-state", f"{root} holds {self.recorded_owner}, not {self.owner}", place, hint=hint)

    def put(self, key: Key, entry: StateEntry | None) -> None:
        """Set an entry, or with None remove it."""
        if (
            entry
            and key in self.entries
            and key.type in RESOURCE_TYPES
            and (field := RESOURCE_TYPES[key.type].serialized)
        ):
            entry = in_form_of(self.entries[key], entry, field)
        entry = entry and entry._replace(settings=self.redactor.conceal(entry.settings, key.type))
        with self._lock:
            if self.entries.get(key) != entry:
                self._change(key, entry)
                if self._is_logging:
                    self.local.append_to_log(log_line(key, entry))

    def start_logging(self) -> None:
        """From now on each change is also written to the checkout at once, where either tool finds it after a crash."""
        self.local.claim(self.state.lineage)
        if self._remote and not self._is_ahead:
            self.local.save(self._remote)
        self._restart_log()
        self._is_logging = True

    def save(self, *, is_locked: bool) -> None:
        """Push what changed, and keep a copy in the checkout."""
        if STAND_IN.encode() in (self._remote or b""):  # Version 0.1.0 also put stand-ins into names.
            for key, entry in list(self.entries.items()):
                self.put(key, entry._replace(settings=self.redactor.reveal(entry.settings)))
        self.save_ledger()
        with self._lock:
            if self._unsaved or self._is_ahead:
                self._push(is_locked)
            if self._remote:
                self.local.claim(self.state.lineage)
                self.local.save(self._remote)
        self.ledger.follow(self.entries)
        self.save_ledger()

    def checkpoint(self, *, is_locked: bool) -> None:
        """Push during a long deploy."""
        with self._lock:
            if self._unsaved:
                self.local.save(self._push(is_locked))
                self._restart_log()

    def save_ledger(self) -> None:
        if (ledger := self.ledger.encode()) != self._saved_ledger:
            self.files.write(self.path(LEDGER_FILE), ledger)
            self._saved_ledger = ledger

    def continue_from(self, old: StateStore, *, is_locked: bool) -> None:
        """Save the state of another folder here."""
        serial = max(old.state.serial, self.state.serial)
        self.state, self.redactor = old.state._replace(serial=serial), old.redactor
        self.ledger, self._is_ahead = deepcopy(old.ledger), True
        self.ledger.owner, self.ledger.moved_to = self.owner, ""
        self.save(is_locked=is_locked)

    def disown(self) -> None:
        """After a destroy that leaves the state's folder, so that any bundle may use it."""
        self.ledger.owner = None
        self.save_ledger()
        self.files.delete(self.path(METADATA_FILE))

    def retire(self, new_root: str) -> None:
        """Leave word of where the state went, for checkouts that still have the old `root_path`."""
        self.ledger.moved_to = new_root
        self.save_ledger()
        if self._remote:
            self.files.write(self.path(f"{STATE_FILE}.backup"), self._remote)
            self.files.delete(self.path(STATE_FILE))

    def leave_terraform(self, *, is_locked: bool) -> None:
        """Save the state in the direct engine's format, and keep Terraform's as a backup."""
        self._is_ahead = True
        self.save(is_locked=is_locked)
        if self._terraform:
            self.files.write(self.path(f"{TERRAFORM_FILE}.backup"), self._terraform)
            self.files.delete(self.path(TERRAFORM_FILE))
        self.local.retire_terraform()

    def _choose(self) -> State:
        remote = [parse_state(self._remote, self.path(STATE_FILE))] if self._remote is not None else []
        if self._terraform is not None:
            remote.append(parse_terraform_state(self._terraform, self.path(TERRAFORM_FILE)))
        if len(remote) == 2 and (remote[0].lineage != remote[1].lineage or remote[0].serial == remote[1].serial):
            summary = f"{self.folder} holds both {STATE_FILE} and {TERRAFORM_FILE}, and neither follows from the other"
            raise failure("state-conflict", summary, hint="rename the one that is out of date.")
        self._remote_lineage = remote[0].lineage if remote else None
        copies = self.local.states(self._remote, skip_damaged=bool(remote))
        local = [it for it in copies if self.local.belongs_here(it.lineage, self._remote_lineage)]
        chosen = max(remote + local, key=lambda state: state.serial, default=State("", 0, {}))
        self._is_ahead = chosen.engine == "direct" and any(chosen is state for state in local)
        return chosen._replace(lineage=chosen.lineage or str(uuid.uuid4()))

    def _replay_log(self) -> None:
        log, state = self.local.log(), self.state
        if log is None or log.serial != state.serial + 1 or (state.serial and log.lineage != state.lineage):
            return
        if self.local.belongs_here(log.lineage, self._remote_lineage):
            self.state = state._replace(lineage=log.lineage)
            for key, entry in log.changes.items():
                self._change(key, entry if entry and entry.id else None)

    def _change(self, key: Key, entry: StateEntry | None) -> None:
        self._unsaved[key] = entry
        if entry is None:
            self.entries.pop(key, None)
        else:
            self.entries[key] = entry

    def _restart_log(self) -> None:
        lines = (log_line(key, entry) for key, entry in self._unsaved.items())
        self.local.start_log(log_header(self.state) + b"".join(lines))

    def _push(self, is_locked: bool) -> bytes:
        if not is_locked and self.files.read(self.path(STATE_FILE)) not in (self._remote, self._attempted):
            hint = "deploy again: that takes over what this one created, and deletes any duplicate."
            raise failure("state-conflict", "another deploy changed the state while this one ran", hint=hint)
        state = self.state._replace(serial=self.state.serial + 1, writer=WRITER, engine="direct")
        # Entries that the official CLI wrote may hold secrets too.
        concealed = {
            key: it._replace(settings=self.redactor.conceal(it.settings, key.type)) for key, it in state.entries.items()
        }
        content = self._attempted = format_state(state._replace(entries=concealed))
        self.files.write(self.path(STATE_FILE), content)
        self.state, self._remote, self._is_ahead = state, content, False
        self._unsaved.clear()
        return content

    def _infer_unbinds(self) -> None:
        """The official CLI keeps no record of one, but leaves the id in `metadata.json`."""
        held = {(key.type, entry.id) for key, entry in self.entries.items()}
        self.ledger.unbound |= {(key.type, id) for key, id in self.last_success.ids.items()} - held
