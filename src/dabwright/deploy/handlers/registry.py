"""The handler of each key."""

from __future__ import annotations

from dabwright.client.http import Client
from dabwright.client.waiting import Waiter
from dabwright.deploy.handlers import (  # noqa: F401  They register.
    apps,
    compute,
    dashboards,
    gateway,
    job_runs,
    jobs,
    lakebase,
    ml,
    secrets,
    vector_search,
)
from dabwright.deploy.handlers.access import ACCESS_HANDLERS
from dabwright.deploy.handlers.base import SPECIAL_HANDLERS, Handler
from dabwright.deploy.state.format import Key
from dabwright.model.resource_types import RESOURCE_TYPES


class Handlers:
    def __init__(self, client: Client, waiter: Waiter) -> None:
        self.console = waiter.console
        self._handlers: dict[tuple[str, str], Handler] = {}
        for name, row in RESOURCE_TYPES.items():
            self._handlers[name, ""] = SPECIAL_HANDLERS.get(name, Handler)(row, row.api, client, waiter)
            if row.access:
                self._handlers[name, row.access.part] = ACCESS_HANDLERS[type(row.access)](row, row.api, client, waiter)

    def __contains__(self, key: Key) -> bool:
        return (key.type, key.part) in self._handlers

    def __getitem__(self, key: Key) -> Handler:
        return self._handlers[key.type, key.part]
