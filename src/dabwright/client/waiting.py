"""Asking again and again until a resource or a run reaches a state. Ctrl-C ends a wait at once."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

from dabwright.client.errors import Interrupted
from dabwright.client.http import Client
from dabwright.host.console import Console
from dabwright.model.diagnostics import DabwrightError, failure

_Result = TypeVar("_Result")

_LIMIT = "DATABRICKS_BUNDLE_RESOURCE_MAX_WAIT"
_DEFAULT_SECONDS = 35 * 60
# The shortest and the longest pause, in seconds.
_PAUSES = (0.2, 5.0)
_EMBEDDED_PAUSES = (0.01, 0.2)
_RESOURCE_PAUSES = (0.02, 10.0)


class StillWaiting(DabwrightError):
    """The user's own limit on waiting has passed. The resource may yet become ready."""


class Waiter:
    def __init__(self, environment: Mapping[str, str], console: Console) -> None:
        limit = environment.get(_LIMIT, "")
        if limit and not limit.isdecimal():
            raise failure("setting", f'{_LIMIT} is "{limit}", not a number of seconds', hint="correct it, or unset it.")
        self._own_limit = int(limit) if limit else None
        self.console = console
        self.stopped = threading.Event()

    def pause(self, seconds: float) -> None:
        if self.stopped.wait(seconds):
            raise Interrupted("the wait was interrupted")

    def until(self, what: str, look: Callable[[], _Result | None], minutes: int = 0) -> _Result:
        """Call `look` until it returns something. `what` completes "waiting for". `minutes` lengthens the wait."""
        limit = max(_DEFAULT_SECONDS, minutes * 60) if self._own_limit is None else self._own_limit
        start, announced = time.monotonic(), False
        for _ in _rounds(*_RESOURCE_PAUSES, 1 / 2, self.pause):
            if (result := look()) is not None:
                return result
            if time.monotonic() - start >= limit:
                break
            if not announced:
                self.console.detail(f"Waiting for {what}")
                announced = True
        kind = DabwrightError if self._own_limit is None else StillWaiting
        raise failure("wait-timeout", f"gave up waiting for {what}", hint=f"{_LIMIT} sets how long to wait.", kind=kind)


def polls(client: Client) -> Iterator[None]:
    """For following a run, which has no time limit and whose progress someone is watching."""
    return _rounds(*(_EMBEDDED_PAUSES if client.credentials.embedded_id else _PAUSES), 1 / 20, time.sleep)


def _rounds(shortest: float, longest: float, share: float, sleep: Callable[[float], None]) -> Iterator[None]:
    """Yields at once, and then after each pause, which is that share of the time waited so far."""
    start = time.monotonic()
    while True:
        asked_at = time.monotonic()
        yield
        now = time.monotonic()
        # What is costly to describe, such as a run with many tasks, is asked for less often.
        sleep(min(longest, max(shortest, (now - start) * share, 2 * (now - asked_at))))
