"""Why work must end early: a cancel or a time-out, of its own or of what it is part of."""

from __future__ import annotations

import threading
import time

from dabwright.local.engine.outcomes import RunOutcome

POLL_SECONDS = 0.05


class Stopped(Exception):
    def __init__(self, outcome: RunOutcome) -> None:
        self.outcome = outcome


class Cancellation:
    def __init__(self, parent: Cancellation | None = None) -> None:
        self._parent = parent
        self._cancelled = False
        self._seconds = 0.0
        self._deadline = float("inf")

    def cancel(self) -> None:
        self._cancelled = True

    def limit(self, seconds: float | None) -> None:
        """Start the clock. As in the API, 0 means no limit."""
        if seconds:
            self._seconds = float(seconds)
            self._deadline = time.monotonic() + self._seconds

    @property
    def outcome(self) -> RunOutcome | None:
        if self._parent and (cause := self._parent.outcome):
            return RunOutcome("CANCELED", cause.message)
        if time.monotonic() >= self._deadline:
            return RunOutcome("TIMEDOUT", f"Timed out after {self._seconds:g} s.")
        return RunOutcome("CANCELED", "Cancelled.") if self._cancelled else None

    def check(self) -> None:
        if outcome := self.outcome:
            raise Stopped(outcome)

    def wait(self, event: threading.Event) -> None:
        while not event.wait(POLL_SECONDS):
            self.check()
