"""Waiting for a resource to reach a state, in a way that Ctrl-C ends at once."""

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
_SHORTEST_PAUSE = 0.02
_LONGEST_PAUSE = 10


class StillWaiting(DabwrightError):
    """The user's own limit on waiting has passed. The resource may yet become ready."""


class Waiter:
    def __init__(self, environment: Mapping[str, str], console: Console) -> None:
        limit = environment.get(_LIMIT, "")
        if limit and not limit.isdecimal():
            raise failure("setting", f'{_LIMIT} is "{limit}", not a number of seconds', hint="correct it, or unset it.")
        self._own_limit = int(limit) if limit else None
        self._console = console
        self.stopped = threading.Event()

    def pause(self, seconds: float) -> None:
        if self.stopped.wait(seconds):
            raise Interrupted("the wait was interrupted")

    def until(self, what: str, look: Callable[[], _Result | None]) -> _Result:
        """Call `look` until it returns something. `what` completes "waiting for"."""
        start, announced = time.monotonic(), False
        limit = _DEFAULT_SECONDS if self._own_limit is None else self._own_limit
        while (result := look()) is None:
            waited = time.monotonic() - start
            if waited >= limit:
                error = failure("wait-timeout", f"gave up waiting for {what}", hint=f"{_LIMIT} sets how long to wait.")
                raise error if self._own_limit is None else StillWaiting(*error.diagnostics)
            if not announced:
                self._console.detail(f"Waiting for {what}")
                announced = True
            self.pause(min(_LONGEST_PAUSE, max(_SHORTEST_PAUSE, waited / 2)))
        return result


_PAUSES = (0.2, 5.0)  # The shortest and the longest, in seconds.
_EMBEDDED_PAUSES = (0.01, 0.2)


def polls(client: Client) -> Iterator[None]:
    """Yields at once, and then after each pause, until the caller leaves the loop."""
    shortest, longest = _EMBEDDED_PAUSES if client.credentials.embedded_id else _PAUSES
    start = time.monotonic()
    while True:
        asked_at = time.monotonic()
        yield
        now = time.monotonic()
        # A run with many tasks is costly to describe, so it is asked for less often.
        time.sleep(min(longest, max(shortest, (now - start) / 20, 2 * (now - asked_at))))
