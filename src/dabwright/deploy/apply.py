"""Carrying out a plan: several steps at once, each after those it depends on. A failure stops only its dependents."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from graphlib import CycleError, TopologicalSorter
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from dabwright.client.errors import AlreadyExists, EmptyNotFound, Interrupted, NotFound, PermissionDenied
from dabwright.client.waiting import StillWaiting
from dabwright.deploy.deployment import Deployment
from dabwright.deploy.handlers.base import Edit
from dabwright.deploy.handlers.registry import Handlers
from dabwright.deploy.plan.actions import Plan, Step
from dabwright.deploy.plan.references import ResourceReference
from dabwright.deploy.plan.wanted import Wanted, field_of
from dabwright.deploy.state.format import EMBEDDED_LIST, PARTS, Key, StateEntry
from dabwright.deploy.state.lock import Lock, LockLost
from dabwright.model.diagnostics import ERROR, WARNING, DabwrightError, Diagnostic, diagnose, failure
from dabwright.model.plain_data import value_at
from dabwright.model.tree import KeyPath

_Result = TypeVar("_Result")

_CHECKPOINT_SECONDS = 30
_LAG_PAUSES = (0.05, 0.2, 0.75, 1, 2, 4)
_DONE = {"create": "Created", "recreate": "Recreated", "delete": "Deleted", "resize": "Resized", "update_id": "Renamed"}


def apply_plan(
    deployment: Deployment,
    plan: Plan,
    lock: Lock,
    upload: Callable[[], None] = lambda: None,
    conclude: Callable[[], None] = lambda: None,
) -> None:
    """`upload` is called before any resource changes, and `conclude` if all did. The state is saved in any case."""
    application, has_succeeded = _Application(deployment, plan, lock), False
    try:
        with deployment.meanwhile(application.prepare):
            upload()
        application.run()
        has_succeeded = not application.failures
    finally:
        if application.has_sent:
            lock.require_held()
        with deployment.meanwhile(conclude) if has_succeeded else nullcontext():
            deployment.journal.close(is_locked=lock.enabled)
    if error := deployment.store.local.write_error:
        summary = f"the state was saved in the workspace, but not in this checkout: {error.strerror}"
        hint = f"only `summary --offline` needs the copy in {deployment.bundle.cache_dir}."
        deployment.console.show(diagnose("state-not-copied", WARNING, summary, hint=hint))
    if application.failures:
        raise DabwrightError(*application.failures)


class _Application:
    def __init__(self, deployment: Deployment, plan: Plan, lock: Lock) -> None:
        self._deployment = deployment
        self._store = deployment.store
        self._handlers = deployment.handlers
        self._steps = plan.steps
        self._lock = lock
        self.failures: list[Diagnostic] = []
        self.has_sent = False
        self._active = {key: step for key, step in plan.steps.items() if step.action != "skip"}

    def prepare(self) -> None:
        self._store.save_ledger()
        if self._active:
            self._store.start_logging()
            # What an interrupted deploy left is found by its name, which this one may change.
            self._store.checkpoint(is_locked=self._lock.enabled)
        for step in self._steps.values():
            self._bring_entry_up_to_date(step)
        self._announce(self._active)

    def run(self) -> None:
        if self._active:
            self.has_sent = True
            self._run_in_order(order_of(self._active, self._handlers))

    def _bring_entry_up_to_date(self, step: Step) -> None:
        if step.moved_from:
            for part in ("", *PARTS):
                earlier, key = step.moved_from._replace(part=part), step.key._replace(part=part)
                if key in self._steps:
                    self._store.put(key, self._store.entries.get(earlier))
                self._store.put(earlier, None)
            self._deployment.console.detail(f"Moved {step.moved_from} to {step.key}")
        if step.adopted:
            self._store.put(step.key, step.entry)
            self._deployment.console.detail(f"Adopted {step.adopted.id} as {step.key}")
        if step.action == "skip" and step.is_out_of_date:
            self._store.put(step.key, step.configured_entry)

    def _announce(self, steps: dict[Key, Step]) -> None:
        """One that is named after a resource yet to be deployed is announced when its turn comes."""
        named, edits = {}, set()
        for key, step in steps.items():
            is_edit = step.action == "update_id" or (step.action == "update" and self._handlers[key].api.has_etag)
            if step.wanted and not key.part and (is_edit or step.action in ("create", "recreate")):
                naming = (*self._handlers[key].name_fields, "parent_path")
                if not any(path[0] in naming for path in step.wanted.settings.pending):
                    named[key] = step.wanted.settings.value
                    if is_edit:
                        edits.add(key)
        self._deployment.journal.announce(named, edits)

    def _run_in_order(self, order: TopologicalSorter[Key]) -> None:
        deployment, total = self._deployment, len(self._active)
        ended: SimpleQueue[tuple[Key, BaseException | None]] = SimpleQueue()
        under_way, started, saved_at = 0, 0, time.monotonic()

        def work(key: Key) -> None:
            try:
                self._take(self._steps[key])
                ended.put((key, None))
            except BaseException as error:
                ended.put((key, error))

        with (
            ThreadPoolExecutor(deployment.client.concurrency) as pool,
            deployment.console.progress("Applying", total) as advance,
        ):
            try:
                while (ready := order.get_ready()) or under_way:
                    for key in ready:
                        pool.submit(work, key)
                    under_way, started = under_way + len(ready), started + len(ready)
                    with suppress(Empty):  # Waking regularly also lets Windows deliver Ctrl-C.
                        key, error = ended.get(timeout=0.5)
                        under_way -= 1
                        advance()
                        if error:
                            self._record(self._steps[key], error)
                        else:
                            order.done(key)
                    if time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
                        self._lock.require_held()
                        self._store.checkpoint(is_locked=self._lock.enabled)
                        saved_at = time.monotonic()
            except BaseException:
                deployment.console.say("Stopping: waiting for the requests under way, then saving the state")
                pool.shutdown(wait=False, cancel_futures=True)
                deployment.stop()
                raise
        if started < total:
            summary = f"{total - started} more of the plan's steps depend on what failed, and were not started"
            self.failures.append(
                diagnose("deploy-failed", ERROR, summary, hint="what did succeed is in the state, so deploy again.")
            )

    def _record(self, step: Step, error: BaseException) -> None:
        if not isinstance(error, DabwrightError) or isinstance(error, LockLost):
            raise error
        cause, verb = error.diagnostics[0], "rename" if step.action == "update_id" else step.action
        hint = cause.hint
        if isinstance(error, AlreadyExists):
            hint = f"to manage the existing one here, run `dabwright deployment bind {step.key.name} ID`."
        place = step.wanted.node.key_location if step.wanted else None
        summary = f"cannot {verb} {step.key}: {cause.summary}"
        self.failures.append(
            diagnose(cause.id, ERROR, summary, place, path=step.key.stored, hint=hint, detail=cause.detail)
        )

    # One step, in a thread of the pool.

    def _take(self, step: Step) -> None:
        if self._deployment.waiter.stopped.is_set():
            raise Interrupted("the deploy was interrupted")
        if step.wanted:
            step.wanted.settings.fill(self._deployed_value)
        if step.action in ("delete", "recreate") and step.entry:
            self._delete(step, step.entry)
        if step.wanted:
            try:
                self._write(step, step.wanted)
            except StillWaiting as error:
                self._deployment.console.show(error.diagnostics[0]._replace(severity=WARNING))
        if not step.only_forgets:
            self._deployment.console.detail(f"{_DONE.get(step.action, 'Updated')} {step.key}")

    def _write(self, step: Step, wanted: Wanted) -> None:
        key, settings, handler = step.key, wanted.settings.value, self._handlers[step.key]
        if key.part:
            id = self._once_visible(key.resource, lambda: handler.create(settings))
        elif step.entry and step.remote and step.action not in ("create", "recreate"):
            self._store.put(key, step.entry.without_etag())
            id = handler.update(Edit(step.entry.id, settings, step.effective_changes, step.remote, step.action))
        else:
            id = self._deployment.journal.create(key, dict(settings), wanted.depends_on)
            self._once_visible(key, lambda: handler.finish_create(id, settings))
        is_revoked = key.part == "grants" and not settings[EMBEDDED_LIST]
        self._store.put(key, None if is_revoked else StateEntry(id, settings, wanted.depends_on))

    def _once_visible(self, key: Key, use: Callable[[], _Result]) -> _Result:
        """For some seconds after a create, a workspace may say that the resource does not exist."""
        is_new = key in self._steps and self._steps[key].action in ("create", "recreate")
        for pause in _LAG_PAUSES if is_new else ():
            with suppress(NotFound):
                return use()
            self._deployment.waiter.pause(pause)
        return use()

    def _delete(self, step: Step, entry: StateEntry) -> None:
        if not step.only_forgets:
            handler = self._handlers[step.key]
            # A setting that says how to delete it counts as soon as it is written.
            configured = self._deployment.bundle.config.read("resources", step.key.type, step.key.name) or {}
            try:
                handler.delete(entry.id, entry.settings | configured)
            except NotFound:
                pass
            except (PermissionDenied, EmptyNotFound):  # Some services say so of what no longer exists.
                if handler.read(entry.id) is not None:
                    raise
            if step.action == "recreate":
                handler.await_deleted(entry.id, step.remote)
        self._store.put(step.key, None)

    def _deployed_value(self, reference: ResourceReference, _: KeyPath) -> Any:
        target, handler = self._steps[reference.target], self._handlers[reference.target]
        field, id = field_of(reference, handler), self._store.entries[reference.target].id
        value = id if field == ("id",) else target.wanted and target.wanted.settings.get(field)
        if value is None:
            with suppress(NotFound):
                value = value_at(self._once_visible(target.key, lambda: handler.fetch(id)), field)
        if value is None:
            raise failure("unknown-reference", f"{reference.text} is not set, in the bundle or in the workspace")
        return value


def order_of(steps: dict[Key, Step], handlers: Handlers) -> TopologicalSorter[Key]:
    after = {
        key: {it.key for it in step.wanted.depends_on if it.key in steps} if step.wanted else set()
        for key, step in steps.items()
    }
    # These only spare the API a refusal. A state that was saved half-way, or a grant to a dependent, makes a circle.
    preferred = set(_preferred_order(steps, handlers)) - {(key, first) for key in after for first in after[key]}
    for key, first in preferred:
        after[key].add(first)
    while True:
        order = TopologicalSorter(after)
        try:
            order.prepare()
            return order
        except CycleError as error:
            cycle = error.args[1]
            key, first = next(edge for edge in zip(cycle[1:], cycle, strict=False) if edge in preferred)
            after[key].remove(first)


def _preferred_order(steps: dict[Key, Step], handlers: Handlers) -> Iterator[tuple[Key, Key]]:
    """Pairs of a step and one that should come before it."""
    freeing: dict[tuple[str, str], list[Key]] = defaultdict(list)
    for key, step in steps.items():
        for dependency in step.entry.depends_on if step.entry else ():
            if (used := steps.get(dependency.key)) and used.destroys and "delete" in (used.action, step.action):
                yield used.key, key  # Nothing is deleted while something still uses it.
        if step.wanted and not key.part:
            # A workspace checks at the write that whoever a resource runs as may use what it names.
            parts = PARTS if "run_as" in step.wanted.settings.value else ("grants",)
            access = (it.key._replace(part=part) for it in step.wanted.depends_on for part in parts)
            yield from ((key, first) for first in access if first in steps and steps[first].wanted)
        if step.entry and (step.destroys or step.action == "update_id"):
            freeing[key.type, handlers[key].name(step.entry.settings)].append(key)
    yield from _holders_first(steps, handlers)
    for key, step in steps.items():
        if freeing and step.wanted and not key.part:
            for first in freeing.get((key.type, handlers[key].name(step.wanted.settings.value)), ()):
                if first != key:
                    yield key, first  # A name is given up before it is taken.


def _holders_first(steps: dict[Key, Step], handlers: Handlers) -> Iterator[tuple[Key, Key]]:
    """For a `parent` that is written out, and not a reference. What is held is made last, and deleted first."""
    ids = {
        key: handlers[key].name(step.wanted.settings.value) if step.wanted else step.address[1]
        for key, step in steps.items()
        if not key.part and "/" in handlers[key].api.id
    }
    keys = {id: key for key, id in ids.items()}
    for key, id in ids.items():
        for holder in (keys[it] for it in handlers[key].holders(id) if it in keys):
            yield (key, holder) if steps[key].wanted else (holder, key)
