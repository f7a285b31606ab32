"""The official `deploy.lock`. Ours is also a lease, so that a runner which vanished does not block the next deploy.

The holder keeps rewriting a lease file, and sends no write once half a lease has passed without that. Another deploy
takes the lock after watching the file stay the same for a whole lease. No two machines' clocks are compared.
"""

from __future__ import annotations

import json
import threading
import time
import uuid
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple, Self

from dabwright.client.errors import AlreadyExists, PermissionDenied, RequestError
from dabwright.client.http import Client
from dabwright.client.workspace_files import WorkspaceFiles
from dabwright.host.console import Console
from dabwright.host.signals import sigterm_interrupts
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import WARNING, DabwrightError, diagnose, failure
from dabwright.model.wording import counted

LOCK_FILE = "deploy.lock"
_LEASE_SECONDS = 30.0
_RENEWAL_SECONDS = 5.0
# The lock has no room for a field of ours, so its id says that the holder renews it: version 8 UUIDs are for such use.
_LEASED = 8


class LockLost(DabwrightError):
    """Another deploy may be running, so this one must not go on to its other steps."""


class _FolderFull(DabwrightError):
    pass


class _Holder(NamedTuple):
    id: str
    user: str
    since: datetime


class Lock:
    """A context manager. It does nothing if the target turns the lock off."""

    def __init__(
        self,
        bundle: Bundle,
        client: Client,
        console: Console,
        *,
        force: bool = False,
        folder: str = "",
        frees_room: bool = False,
        enabled: bool = True,
    ) -> None:
        """With `frees_room`, a forced lock is done without if its folder is too full for it."""
        folder = folder or bundle.workspace_path("state_path")
        settings = bundle.config.read("bundle", "deployment", "lock") or {}
        self.enabled = enabled and settings.get("enabled") is not False
        self._force = force or bool(settings.get("force"))
        self._frees_room = frees_room
        self._client = client
        self._files = WorkspaceFiles(client)
        self._console = console
        self._path = f"{folder}/{LOCK_FILE}"
        self._lease_path = f"{folder}/dabwright-lease.json"
        self._user = bundle.facts.current_user()["userName"]
        random = str(uuid.uuid4())
        self._id = f"{random[:14]}{_LEASED}{random[15:]}"
        self._renewed_at = 0.0  # By the wall clock, which goes on while a laptop sleeps.
        self._is_lost = False
        self._is_renewing = False
        self._renewal = threading.RLock()
        self._ended = threading.Event()
        self._renewer = threading.Thread(target=self._keep_renewing, daemon=True)

    def __enter__(self) -> Self:
        with ExitStack() as held:
            held.enter_context(sigterm_interrupts())  # Or a CI system's stop would leave the lock and an unsaved state.
            if self.enabled:
                try:
                    self._take()
                    held.callback(self._give_up)
                except _FolderFull:
                    if not (self._force and self._frees_room):
                        raise
                    self.enabled = False
                    self._console.say("Going on without the lock, since its folder is full")
            self._held = held.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def _take(self) -> None:
        try:
            self._acquire()
            self._renewer.start()
        except BaseException:
            with suppress(RequestError):  # The write may have worked, though its answer never came.
                self._release()
            raise
        self._client.before_write = self._require_lease

    def _give_up(self) -> None:
        self.stop_renewing()
        try:
            self._release()
        except RequestError as error:
            summary = f"the deployment lock could not be released: {error.message}"
            hint = "dabwright's next deploy takes it over. The official CLI needs --force-lock."
            self._console.show(diagnose("lock-not-released", WARNING, summary, hint=hint))

    def require_held(self) -> None:
        """Ask the workspace, and raise if someone took the lock."""
        if self.enabled and (self._is_lost or not self._is_ours()):
            raise _lost("someone else took the deployment lock")

    def stop_renewing(self) -> None:
        """Before the lock's folder is deleted, which a renewal would bring back."""
        if self.enabled:
            self._ended.set()
            self._renewer.join()
            self._client.before_write = None

    def _acquire(self) -> None:
        for _ in range(3):  # The holder may release it between our write and our read.
            if self._write(overwrite=self._force):
                return
            holder = self._holder()
            if holder and holder.id == self._id:
                return
            if holder:
                self._outwait(holder)
        raise failure("lock-held", "other deploys keep taking the deployment lock", hint="try again later.")

    def _write(self, *, overwrite: bool) -> bool:
        """Whether it is certainly ours now."""
        self._renewed_at = time.time()
        lock = {"ID": self._id, "AcquisitionTime": _now().isoformat(), "IsForced": overwrite, "User": self._user}
        try:
            self._files.write(self._path, json.dumps(lock).encode(), overwrite=overwrite)
        except AlreadyExists:
            return False
        except RequestError as error:
            if error.code == "MAX_CHILD_NODE_SIZE_EXCEEDED":
                summary = f"{self._path} cannot be written, since a folder is at its limit of children"
                hint = "make room there. `dabwright destroy --force-lock` works without the lock."
                raise failure("folder-full", summary, detail=error.message, hint=hint, kind=_FolderFull) from None
            if not isinstance(error, PermissionDenied):
                raise
            hint = "ask for CAN_MANAGE in the bundle's `permissions`, or choose another workspace.root_path."
            summary = f"{self._user} may not write {self._path}"
            raise failure(error.id, summary, detail=error.message, hint=hint) from None
        return not overwrite

    def _outwait(self, holder: _Holder) -> None:
        """Return once that lock is gone. Raise if its holder is alive, or cannot be shown not to be."""
        if not _is_leased(holder.id):
            raise _held_by(holder)
        lease, start = self._files.read(self._lease_path), time.monotonic()
        self._console.say(f"{_holding(holder)}. Waiting up to {_LEASE_SECONDS:.0f} seconds to see if it is abandoned")
        while (waited := time.monotonic() - start) < _LEASE_SECONDS:
            time.sleep(min(1, 0.05 + waited / 2))
            if self._client.is_cancelled:
                raise _held_by(holder)
            if self._holder() != holder:
                return
            if self._files.read(self._lease_path) != lease:
                raise _held_by(holder)
        self._remove(holder, lease)

    def _remove(self, holder: _Holder, lease: bytes | None) -> None:
        """A claim file lets only one of several waiting deploys do so, and warns a holder that comes back to life."""
        claim = self._claim_path(holder.id)
        with suppress(AlreadyExists):
            self._files.write(claim, self._id.encode(), overwrite=False)
        if self._files.read(claim) != self._id.encode():
            raise _held_by(holder)
        try:
            if self._files.read(self._lease_path) == lease and self._holder() == holder:
                self._console.say(f"Taking over the lock of {holder.user}, whose deploy stopped without releasing it")
                self._files.delete(self._path)
        finally:
            self._files.delete(claim)

    def _claim_path(self, lock_id: str) -> str:
        return f"{self._path}.{lock_id}"

    def _holder(self) -> _Holder | None:
        content = self._files.read(self._path)
        if content is None:
            return None
        try:
            lock = json.loads(content)
            return _Holder(
                str(lock["ID"]), lock["User"], datetime.fromisoformat(lock["AcquisitionTime"]).astimezone(UTC)
            )
        except (ValueError, KeyError, TypeError):
            hint = "if no deploy is running, pass --force-lock."
            raise failure("lock-held", f"{self._path} is not a lock that dabwright can read", hint=hint) from None

    def _is_ours(self) -> bool:
        return self._id.encode() in (self._files.read(self._path) or b"")

    def _is_overdue(self) -> bool:
        return time.time() - self._renewed_at > _LEASE_SECONDS / 2

    def _require_lease(self) -> None:
        """Runs before every write to the workspace."""
        if self._is_overdue():
            with self._renewal:
                # The renewal's own write must pass.
                while self._is_overdue() and not (self._is_renewing or self._is_lost):
                    try:
                        self._renew()
                    except RequestError as error:
                        raise _lost(f"the deployment lock could not be renewed: {error.message}") from None
        if self._is_lost:
            raise _lost("someone else took the deployment lock")

    def _keep_renewing(self) -> None:
        while not (self._is_lost or self._ended.wait(_RENEWAL_SECONDS)):
            with self._renewal, suppress(RequestError):
                self._renew()

    def _renew(self) -> None:
        started, self._is_renewing = time.time(), True
        try:
            is_held = not self._is_lost and self._is_ours()
            if is_held:
                lease = {"version": 1, "lock": self._id, "renewed": _now().isoformat()}
                self._files.write(self._lease_path, json.dumps(lease).encode())
            if is_held and self._is_overdue():  # Another deploy may have given up on this one meanwhile.
                is_held = self._files.read(self._claim_path(self._id)) is None and self._is_ours()
            self._is_lost, self._renewed_at = not is_held, started
        finally:
            self._is_renewing = False

    def _release(self) -> None:
        if self._is_ours():
            self._files.delete(self._path)


def _holding(holder: _Holder) -> str:
    age = _duration(_now() - holder.since)
    return f"{holder.user} has held the deployment lock for {age}, since {holder.since:%Y-%m-%d %H:%M:%S} UTC"


def _held_by(holder: _Holder) -> DabwrightError:
    hint = "wait for that deploy to end. If it is no longer running, pass --force-lock."
    return failure("lock-held", _holding(holder), hint=hint)


def _lost(summary: str) -> DabwrightError:
    hint = "deploy again when no other deploy is running: that takes over what this one created."
    return failure("lock-lost", summary, hint=hint, kind=LockLost)


def _is_leased(lock_id: str) -> bool:
    try:
        return uuid.UUID(lock_id).version == _LEASED
    except ValueError:
        return False


def _now() -> datetime:
    return datetime.now(UTC)


def _duration(span: timedelta) -> str:
    seconds = max(0, int(span.total_seconds()))
    for size, unit in ((86400, "days"), (3600, "hours"), (60, "minutes")):
        if seconds >= 2 * size:
            return f"{seconds // size} {unit}"
    return counted(seconds, "second")
