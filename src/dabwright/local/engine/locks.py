"""Locks between processes. The system frees one when its holder dies, which is how a dead run is noticed."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from dabwright.local.engine.stopping import POLL_SECONDS, Cancellation


def first_free(paths: Iterable[Path]) -> BaseFileLock | None:
    """Take the first of these locks that nobody holds."""
    for path in paths:
        lock = FileLock(path, thread_local=False)
        with suppress(Timeout):
            lock.acquire(blocking=False)
            return lock
    return None


@contextmanager
def holding(path: Path, stop: Cancellation) -> Iterator[None]:
    while not (lock := first_free([path])):
        stop.check()
        time.sleep(POLL_SECONDS)
    try:
        yield
    finally:
        lock.release()
