"""A served workspace for tests and benchmarks, which records requests and fails or slows them on demand."""

import json
import threading
import time
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

import pytest

from dabwright.client.credentials import Credentials
from dabwright.client.http import Client
from dabwright.client.workspace_files import WorkspaceFiles
from dabwright.local.embedded import Embedded
from dabwright.local.server import file_tree
from dabwright.local.server.objects import JOB
from dabwright.local.server.routing import Reply

pytest_plugins = ["support.spark"]

USER = "user@example.com"
TOKEN = "test-token-0123456789"


class Seen(NamedTuple):
    method: str
    path: str
    query: dict
    body: bytes

    def __str__(self):
        return f"{self.method} {self.path}"

    @property
    def json(self):
        return json.loads(self.body or b"{}")

    def matches(self, pattern):
        """The pattern is "METHOD /path", with * for anything."""
        return fnmatchcase(str(self), pattern)


class ServedWorkspace:
    """A fault is one of:

    - a status such as 429 or 503, answered in place of doing the work;
    - "error-after": the work is done, then 500 is answered;
    - "drop-before" or "drop-after": the connection is closed, before or after the work;
    - a `Reply`, or a dict to answer with 200.

    `interceptor`, if set, is called with each request, and returns a fault or None. It may also block, or kill.
    Requests through `client`, `files` and `sdk` are a test's own: they are not recorded, slowed or failed.
    """

    def __init__(self, directory, user=USER):
        self.embedded = Embedded(directory, user, token=TOKEN)
        self.url = self.embedded.server.url
        self.user = user
        self.token = TOKEN
        self.requests = []
        self.latency = 0.0
        self.interceptor = None
        self._faults = []
        self._lock = threading.Lock()
        self._own_token = "own-token-0123456789"
        self.embedded.users[self._own_token] = _Bystander(user)
        self.embedded.server.answer = self._answer
        self.client = Client(Credentials(self.url, {"token": self._own_token, "rate_limit": "-1"}), {})
        self.files = WorkspaceFiles(self.client)

    @property
    def environment(self):
        """For dabwright and the official CLI, with pacing lifted and short pauses between tries."""
        return {
            "DATABRICKS_HOST": self.url,
            "DATABRICKS_TOKEN": self.token,
            "DATABRICKS_RATE_LIMIT": "1000000",
            "DATABRICKS_BUNDLE_RETRY_INTERVAL_MS": "1",
        }

    @cached_property
    def sdk(self):
        from databricks.sdk import WorkspaceClient
        from databricks.sdk.config import Config

        return WorkspaceClient(config=Config(host=self.url, token=self._own_token, retry_timeout_seconds=5))

    def connect(self):
        """A client whose requests are recorded and failed, as a command's are."""
        return Client(Credentials(self.url, {"token": self.token, "rate_limit": "-1"}), self.environment)

    def token_for(self, user):
        """The token of another user of this workspace."""
        token = f"token-of-{user}"
        file_tree.prepare(self.embedded.workspace.store, user)
        self.embedded.users[token] = user
        return token

    def take_time_to_start(self, seconds):
        """Keep clusters, warehouses, apps and endpoints in their passing states for this long."""
        self.embedded.workspace.startup_seconds = seconds

    def fail(self, pattern, fault, *, times=1, after=0):
        """Give the fault to requests that match, `times` times, once `after` of them have gone through."""
        self._faults.append([pattern, fault, after, times])

    def answer(self, pattern, body):
        """From now on, answer requests that match with this JSON."""
        self.fail(pattern, body, times=float("inf"))

    def heal(self):
        self._faults.clear()
        self.interceptor = None

    def seen(self, pattern="*"):
        return [request for request in self.requests if request.matches(pattern)]

    def writes(self):
        return [request for request in self.requests if request.method not in ("GET", "HEAD")]

    def jobs(self):
        """The settings of every job, oldest first, each with its `job_id`."""
        rows = JOB.all(self.embedded.workspace.store)
        return [{"job_id": row.body["job_id"], **row.body["settings"]} for row in rows]

    def close(self):
        self.client.close()
        self.embedded.close()

    def _answer(self, request):
        work = self.embedded.workspace.answer
        if isinstance(request.user, _Bystander) or not request.user:
            request.user = str(request.user)
            return work(request)
        seen = Seen(request.method, unquote(request.path), dict(request.query), request.content)
        self.requests.append(seen)
        if self.latency:
            time.sleep(self.latency)
        fault = (self.interceptor and self.interceptor(seen)) or self._planned_fault(seen)
        if fault is None:
            return work(request)
        if fault in ("drop-after", "error-after"):
            work(request)
        if fault in ("drop-before", "drop-after"):
            raise ConnectionAbortedError
        if isinstance(fault, (Reply, dict)):
            return fault if isinstance(fault, Reply) else Reply.json(fault)
        status = 500 if fault == "error-after" else fault
        return Reply.json({"error_code": "INJECTED", "message": f"An injected {status}."}, status)

    def _planned_fault(self, seen):
        with self._lock:
            for plan in self._faults:
                pattern, fault, after, times = plan
                if times and seen.matches(pattern):
                    plan[2:] = (after - 1, times) if after else (0, times - 1)
                    if not after:
                        return fault
        return None


class _Bystander(str):
    """A user's name, marked as the test itself."""


@contextmanager
def served_workspace(directory, user=USER):
    served = ServedWorkspace(directory, user)
    try:
        yield served
    finally:
        served.close()


@pytest.fixture
def workspace(tmp_path_factory, monkeypatch, isolated_user):
    """A new workspace, which the environment logs in to."""
    with served_workspace(tmp_path_factory.mktemp("workspace")) as served:
        for name, value in served.environment.items():
            monkeypatch.setenv(name, value)
        yield served
