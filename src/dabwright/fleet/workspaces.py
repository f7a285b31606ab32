"""What the bundles of one command share in each workspace: the login, connections, rate limits and listings."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from dabwright.client.errors import PermissionDenied
from dabwright.client.http import Client
from dabwright.client.live_facts import WorkspaceFacts
from dabwright.client.waiting import Waiter
from dabwright.deploy.handlers.jobs import READ_EACH_JOB
from dabwright.deploy.handlers.registry import Handlers
from dabwright.deploy.state.format import Key
from dabwright.host.console import Console
from dabwright.model.plain_data import JsonObject

_Result = TypeVar("_Result")

_JOBS_WORTH_A_PAGE = 10  # A page is one request of the same rate limit, and pages come one after another.


class SharedLogin:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.job_count = 0  # How many the bundles configure here.
        self._answers: dict[Hashable, Future[Any]] = {}
        self._lock = threading.Lock()

    def once(self, question: Hashable, fetch: Callable[[], _Result]) -> _Result:
        """Threads that ask meanwhile wait for the same answer, or the same failure."""
        own: Future[_Result] = Future()
        with self._lock:
            answer: Future[_Result] = self._answers.setdefault(question, own)
        if answer is own:
            try:
                own.set_result(fetch())
            except BaseException as error:
                own.set_exception(error)
        return answer.result()

    def forget_listings(self) -> None:
        with self._lock:
            self._answers = {question: it for question, it in self._answers.items() if question == "user"}

    def listed(self, type_name: str) -> Mapping[str, JsonObject]:
        """By id. Any that is missing is read by itself."""
        if type_name != "jobs" or self.client.environment.get(READ_EACH_JOB):
            return {}
        return self.once("jobs", self._jobs)

    def _jobs(self) -> dict[str, JsonObject]:
        handler = Handlers(self.client, Waiter({}, Console()))[Key("jobs", "")]
        pages = self.client.pages("/api/2.2/jobs/list", {"expand_tasks": True, "limit": 100})
        found: dict[str, JsonObject] = {}
        with suppress(PermissionDenied):
            for page in islice(pages, self.job_count // _JOBS_WORTH_A_PAGE):
                whole = (job for job in page.get("jobs") or () if not job.get("has_more"))
                found |= {str(job["job_id"]): handler.unwrapped(job) for job in whole}
        return found


class SharedFacts(WorkspaceFacts):
    def __init__(self, client: Client, login: SharedLogin) -> None:
        super().__init__(client)
        self._login = login

    def current_user(self) -> JsonObject:
        return self._login.once("user", super().current_user)

    def _list(self, kind: str, name: str) -> list[JsonObject]:
        return self._login.once((kind, name), partial(super()._list, kind, name))
