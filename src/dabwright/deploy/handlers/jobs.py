"""Jobs and pipelines."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Collection, Iterable, Iterator
from copy import deepcopy

from dabwright.client.jobs import read_job
from dabwright.deploy.handlers.base import Found, Handler, handles
from dabwright.deploy.state.drift import FieldChange
from dabwright.model.diagnostics import failure
from dabwright.model.plain_data import JsonObject, without

READ_EACH_JOB = "DABWRIGHT_READ_EACH_JOB"

_LIST = "/api/2.2/jobs/list"
_FEW = 5  # Up to this many are asked for one by one.
_READS_WORTH_A_PAGE = 4  # Pages come one after another, and single reads several at once.


@handles("jobs")
class Jobs(Handler):
    def fetch(self, id: str) -> JsonObject:
        return self.unwrapped(read_job(self.client, self.typed_id(id)))

    def read_in_bulk(self, ids: Collection[str]) -> dict[str, JsonObject]:
        if len(ids) <= _FEW or self.client.environment.get(READ_EACH_JOB):
            return {}
        missing, found = set(ids), {}
        for count, page in enumerate(self.client.pages(_LIST, {"expand_tasks": True, "limit": 100}), 1):
            for job in page.get("jobs") or ():
                if (id := str(job["job_id"])) in missing:
                    missing.remove(id)
                    if not job.get("has_more"):
                        found[id] = self.unwrapped(job)
            # The pages without our jobs have by now cost as much as reading the rest one by one.
            if not missing or (count - len(found) // 100) * _READS_WORTH_A_PAGE > len(missing) + _READS_WORTH_A_PAGE:
                break
        return found

    def find(self, names: Collection[str]) -> list[Found]:
        jobs = self._whole_listing(len(names)) if len(names) > _FEW else None
        if jobs is None:
            listings = self.client.map(lambda name: list(self.listing({"name": name})), names)
            jobs = [job for listing in listings for job in listing]
        found = {
            str(job["job_id"]): self.unwrapped(job) for job in jobs if job.get("settings", {}).get("name") in names
        }
        return [self.describe(id, job) for id, job in found.items()]

    def reconsider(self, change: FieldChange, settings: JsonObject, remote: JsonObject) -> FieldChange:
        # A listing leaves `run_as` out, and gives only the name.
        is_unlisted = change.path[0] == "run_as" and change.is_drift and "run_as" not in remote
        return (
            change.skipped("remote_already_set")
            if is_unlisted and change.new == remote.get("run_as_user_name")
            else change
        )

    def body(self, settings: JsonObject) -> JsonObject:
        body = super().body(settings)
        if "git_source" in body:
            body = deepcopy(body)
            for task in body.get("tasks", ()):
                _read_from_git(task.get("for_each_task", {}).get("task", task))
        return body

    def unwrapped(self, answer: JsonObject) -> JsonObject:
        return super().unwrapped(without(answer, "has_more", "next_page_token"))

    def typed_id(self, id: str) -> int:
        if not id.isdecimal():
            raise failure("resource-id", f'"{id}" is not the id of a job', hint="a job's id is a number.")
        return int(id)

    def _whole_listing(self, most_pages: int) -> list[JsonObject] | None:
        jobs: list[JsonObject] = []
        for count, page in enumerate(self.client.pages(_LIST, {"limit": 100}), 1):
            if count > most_pages:
                return None
            jobs += page.get("jobs") or ()
        return jobs


def _read_from_git(task: JsonObject) -> None:
    """Other tasks follow their job's `git_source`. A Python file does not, and its relative path would be refused."""
    script = task.get("spark_python_task")
    if script and not re.match(r"/|\w+:/", script.get("python_file", "")):
        script.setdefault("source", "GIT")


@handles("pipelines")
class Pipelines(Handler):
    def ids_named(self, names: Collection[str]) -> Iterable[str]:
        return {it["pipeline_id"] for it in self._candidates(names) if it.get("name") in names}

    def reconsider(self, change: FieldChange, settings: JsonObject, remote: JsonObject) -> FieldChange:
        """A block that comes or goes as a whole takes along the fields in it that cannot change."""
        block = change.new or change.old
        if change.action == "update" and len(change.path) == 1 and type(block) is dict and not change.is_drift:
            fields = [f"{change.path[0]}.{field}" for field, value in block.items() if value]
            if any(fnmatch.filter(fields, pattern) for pattern in self.type.patterns("recreate")):
                return change._replace(action="recreate", reason="immutable")
        return change

    def _candidates(self, names: Collection[str]) -> Iterator[JsonObject]:
        # The filter has no documented way to escape a quote.
        if len(names) > _FEW or any("'" in name or "\\" in name for name in names):
            yield from self.listing()
        else:
            for name in names:
                yield from self.listing({"filter": f"name LIKE '{name}'"})
