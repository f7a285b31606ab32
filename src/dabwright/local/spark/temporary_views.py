"""In Sail, a temporary view keeps the rows that its tables had when it was made. In Spark it follows them."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from pyspark.errors import AnalysisException, PySparkException


class _View(NamedTuple):
    name: str
    mentions: set[str]
    create: Callable[[], object]


class TemporaryViews:
    def __init__(self, session: Any) -> None:
        self._drop = session.catalog.dropTempView  # As it is before `sail_patches` replaces it.
        self._views: dict[str, _View] = {}  # Each comes after those that it reads.

    def spelling(self, name: str) -> str:
        """Sail finds a temporary view only by the case that it was made with."""
        view = self._views.get(name.lower())
        return view.name if view else name

    def define(self, name: str, definition: str, create: Callable[[], object]) -> None:
        create()
        key = name.lower()
        replaced = self._views.pop(key, None)
        self._views[key] = _View(name, set(re.findall(r"[\w.]+", definition.lower().replace("`", ""))), create)
        for view in self._views.values():
            if replaced and key in view.mentions:
                view.mentions.clear()  # It read the view that this replaces, so it cannot be made again.

    def drop(self, name: str) -> bool:
        """False if there is none, where Sail would raise."""
        try:
            self._drop(self.spelling(name))
        except AnalysisException:
            return False
        self._views.pop(name.lower(), None)
        return True

    def refresh(self, tables: set[str]) -> None:
        """Make anew the views that may read these tables, which are given by the last part of their names."""
        changed = set(tables)
        for key, view in list(self._views.items()):
            if any(mention.rpartition(".")[2] in changed for mention in view.mentions):
                changed.add(key)
                with suppress(PySparkException):  # The table no longer fits, so a read of the view must fail.
                    self._drop(view.name)
                    view.create()
