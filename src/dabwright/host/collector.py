"""Keeping Python's garbage collector from rescanning the tree, which is many small objects and no garbage."""

from __future__ import annotations

import gc
from _thread import allocate_lock

# At Python's default, collections more than double the time of a validate. A server still needs some.
_OBJECTS_BETWEEN_COLLECTIONS = 5_000_000


class _RareCollections:
    """The threshold is the whole process's, so the first block of any thread raises it and the last puts it back."""

    def __init__(self) -> None:
        self._lock = allocate_lock()
        self._blocks = 0
        self._earlier = 0

    def __enter__(self) -> None:
        with self._lock:
            self._blocks += 1
            if self._blocks == 1:
                self._earlier = gc.get_threshold()[0]
                if 0 < self._earlier < _OBJECTS_BETWEEN_COLLECTIONS:  # At 0, the caller wants no collections.
                    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._blocks -= 1
            # Any other threshold is one that the caller has set in the meantime.
            if not self._blocks and gc.get_threshold()[0] == _OBJECTS_BETWEEN_COLLECTIONS:
                gc.set_threshold(self._earlier)


rare_collections = _RareCollections()
