"""One embedded workspace: its store, the facts that it was lent, and the answer to each request.

The facts are never stored. The workspace is shared by all of a user's bundles and targets, whose facts may give one
name different ids, and a bundle may deploy an object of the same name, which then takes its place.
"""

from __future__ import annotations

import sqlite3
import threading
import uuid
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from dabwright.client.credentials import Credentials
from dabwright.client.lookups import LOOKUP_KINDS
from dabwright.client.saved_facts import SavedFacts
from dabwright.local import folder
from dabwright.local.server import file_tree
from dabwright.local.server.objects import ObjectKind
from dabwright.local.server.routes import (
    apps,
    catalog,
    clusters,
    dashboards,
    dbfs,
    files,
    gateway,  # noqa: F401  It registers its services.
    identity,
    jobs,
    lakebase,  # noqa: F401  It registers its services.
    mlflow,
    permissions,
    pipelines,
    policies,
    runs,
    secrets,
    serving,
    updates,
    vector_search,  # noqa: F401  It registers its services.
    volume_files,
    warehouses,  # noqa: F401  It registers its service.
)
from dabwright.local.server.routing import ApiError, Reply, Request, Route, Router, listing
from dabwright.local.server.shapes import WrongShape
from dabwright.local.server.store import Database
from dabwright.model.diagnostics import failure
from dabwright.model.plain_data import JsonObject
from dabwright.model.resource_types import RESOURCE_TYPES

if TYPE_CHECKING:
    from dabwright.local.engine.scheduler import Engine


_MODULES = (
    *(identity, files, volume_files, dbfs, permissions, secrets, catalog),
    *(jobs, runs, pipelines, updates, policies, clusters, mlflow, serving, dashboards, apps),
)


def all_routes() -> list[Route]:
    from_rows = (catalog.service_of(row, row.api).routes() for row in RESOURCE_TYPES.values())
    by_hand = (module.routes for module in _MODULES)
    return list({(it.method, it.segments): it for routes in (*from_rows, *by_hand) for it in routes}.values())


ROUTES = all_routes()
_ROUTER = Router(ROUTES)
# Scripts still call these older versions, which differ little.
_CURRENT_VERSIONS = {"/api/2.1/jobs/": "/api/2.2/jobs/", "/api/2.0/clusters/": "/api/2.1/clusters/"}


class LocalWorkspace:
    credentials: Credentials  # Set once the server has a port.

    def __init__(self, directory: Path, user: str) -> None:
        self.directory = directory
        self.user = user
        self.store = Database(folder.claim(directory))
        try:
            file_tree.prepare(self.store, user)
        except (ApiError, sqlite3.Error) as error:
            self.store.close()
            raise failure("local-store", f'cannot make a home for "{user}" in {directory}: {error}') from None
        self.number = uuid.UUID(self.store.id).int % 10**15
        self.facts = SavedFacts()
        self.startup_seconds = 0.0  # How long clusters, warehouses, apps and endpoints take to be ready.
        self.lag_seconds = 0.0  # How long reads of a dashboard give what it was before a write.
        self.dbfs_streams: dict[int, tuple[Path, bytearray]] = {}  # Uploads under way, by handle.
        self.starting_run = threading.Lock()
        self._engine: Engine | None = None
        self._engine_lock = threading.Lock()

    @property
    def engine(self) -> Engine:
        """Imported at the first run, so that a deploy does not pay for it."""
        with self._engine_lock:
            if self._engine is None:
                from dabwright.local.engine.scheduler import Engine
                from dabwright.local.server.engine_view import RunnerView

                self._engine = Engine(RunnerView(self))
            return self._engine

    def end_runs(self) -> None:
        if self._engine:
            self._engine.shut_down()

    def answer(self, request: Request) -> Reply:
        try:
            request.path = _in_current_version(request.path)
            route, arguments = _ROUTER.find(request.method, request.path)
            request.shape = route.shape
            writing = request.method not in ("GET", "HEAD")
            with self.store.transaction(writing=writing) if route.atomic else nullcontext():
                result = route.handler(request, *arguments)
                return result if isinstance(result, Reply) else Reply.json(add_to_listing(request, result or {}))
        except ApiError as error:
            return error.reply
        except WrongShape as error:
            return ApiError(str(error), "MALFORMED_REQUEST").reply
        except (sqlite3.Error, OSError) as error:
            # Not a 5xx, which would have a client try a full disk again and again.
            return ApiError(f"The embedded workspace cannot use {self.directory}: {error}", "IO_ERROR").reply
        except Exception as error:
            return _crash(request, error).reply


def _crash(request: Request, error: Exception) -> ApiError:
    """It gives the place and not the error's text, which may quote a secret."""
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    cause = f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
    message = f"The embedded workspace failed on {request.method} {request.path} ({cause}). This is a bug in dabwright."
    return ApiError(message, "INTERNAL_ERROR", 500)


def _in_current_version(path: str) -> str:
    for old, current in _CURRENT_VERSIONS.items():
        if path.startswith(old):
            return current + path.removeprefix(old)
    return path


_KIND_LISTED_AT = {row.path: kind for kind, row in LOOKUP_KINDS.items()}


def add_to_listing(request: Request, answer: JsonObject) -> JsonObject:
    """If the answer is the last page of a list that lookups read, the lent objects join it."""
    kind = _KIND_LISTED_AT.get(request.path)
    if kind is None or request.method != "GET" or "next_page_token" in answer:
        return answer
    if request.number("page", 1) > 1 or request.number("startIndex", 1) > 1:
        return answer
    row = LOOKUP_KINDS[kind]
    policies = request.workspace.facts.objects.get("cluster_policies", ()) if kind == "cluster_policy" else ()
    whole = {policy["policy_id"]: policy for policy in policies}
    lent = [
        whole.get(id) or row.outline(name, int(id) if kind == "job" else id)
        for name, ids in request.workspace.facts.lookups.get(kind, {}).items()
        if _is_asked_for(request, name) and not any(ObjectKind(kind, "").all(request.store, name))
        for id in ids
    ]
    return answer | listing(row.items, [*answer.get(row.items, ()), *lent])


def _is_asked_for(request: Request, name: str) -> bool:
    wanted = request.text("name", name)
    if condition := request.text("filter", "").partition("displayName eq ")[2]:
        wanted = condition[1:-1].replace('\\"', '"').replace("\\\\", "\\")
    return wanted.lower() == name.lower()
