"""The `sync` command: the files alone, once or whenever they change."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack, nullcontext
from threading import Event

from dabwright.client.errors import CredentialsRefused
from dabwright.client.http import Client
from dabwright.host.console import Console
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import DabwrightError, failure
from dabwright.model.plain_data import JsonObject
from dabwright.model.wording import abridged
from dabwright.sync.credential_files import credential_errors
from dabwright.sync.files import FilePlan, Trust
from dabwright.sync.local_files import read_local_files, stamps
from dabwright.sync.records import Records

_RETRY_SECONDS = 30


class SyncEvents:
    """Told of each round's steps. It does nothing with them."""

    def planned(self, plan: FilePlan) -> None: ...

    def transferred(self, action: str, path: str) -> None:
        """A "put" or "delete" is done. This is called from several threads."""

    def completed(self, plan: FilePlan) -> None: ...


def sync_files(
    bundle: Bundle,
    client: Client,
    console: Console,
    *,
    trust: Trust = "checked",
    dry_run: bool = False,
    events: SyncEvents | None = None,
    deployed: Callable[[], Iterable[JsonObject]] = tuple,
    lock: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> FilePlan:
    """Sync once, and return what was, or would be, uploaded and deleted. What the `deployed` settings name stays."""
    if not bundle.syncs_folder:
        hint = "`dabwright deploy` uploads the files that its workflows name. For a synced folder, `dabwright migrate`."
        raise failure("dbx-unsupported", "a dbx project has no folder to sync", hint=hint)
    events = events or SyncEvents()
    records = Records(bundle, client)
    files = read_local_files(bundle, use_cache=trust != "none")
    plan = FilePlan(bundle, client, records, files, trust)
    if errors := credential_errors(bundle, files, plan.upload):
        raise DabwrightError(*errors)
    with ExitStack() as held:
        # Beside a deploy, the record of one's hashes could end up with the other's files.
        if not dry_run and (plan.upload or plan.delete or not records.in_step):
            held.enter_context(lock())
            if (latest := Records(bundle, client)).hashes != records.hashes or latest.file_list != records.file_list:
                records, plan = latest, FilePlan(bundle, client, latest, files, trust)
        if plan.restored:
            console.say(f"Edited or deleted in the workspace, and to be put back: {abridged(plan.restored)}")
        if plan.delete and (kept := plan.keep(deployed())):
            console.say(f"Keeping what deployed resources still name: {abridged(kept, 5)}")
        events.planned(plan)
        if not dry_run:
            records.write_hashes(plan.apply(console, events.transferred))
    events.completed(plan)
    return plan


def watch(
    bundle: Bundle, console: Console, interval: float, sync: Callable[[bool], object], stop: Event | None = None
) -> None:
    """Call `sync(is_first)` now and after each change, until stopped. While nothing changes, no request is made."""
    synced = stamps(bundle)
    sync(True)
    console.say("Watching for changes. Ctrl-C stops.")
    retry_at = float("inf")
    while True:
        if stop is None:
            time.sleep(interval)  # Unlike a wait for an event, Ctrl-C ends this on Windows too.
        elif stop.wait(interval):
            return
        try:
            if (present := stamps(bundle)) != synced or time.monotonic() > retry_at:
                synced, retry_at = present, float("inf")
                sync(False)
        except FileNotFoundError:  # Editors and Git make files that are gone a moment later.
            retry_at = 0
        except CredentialsRefused:
            raise
        except DabwrightError as error:
            console.show_all(error.diagnostics)
            retry_at = time.monotonic() + _RETRY_SECONDS
