"""What all the tasks of one job run share, secrets included."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from dabwright.local.engine.deployed_files import DeployedFiles
from dabwright.local.engine.outcomes import RunOutcome, TaskFailure, active_state, final_state, now
from dabwright.local.engine.workspace import Workspace
from dabwright.model.dynamic_values import (
    secret_in,
)
from dabwright.model.plain_data import JsonObject, map_text
from dabwright.model.secrets import secrets_in, spellings

# A task can also read a secret through the API, unseen. Those are hidden too, unless so short that any text has them.
_DISTINCTIVE_LENGTH = 6


class TableCommit(NamedTuple):
    time: int  # In milliseconds.
    version: int | None  # Only a Delta table has one.


class LocalRunOptions(NamedTuple):
    """What only a local run takes, sent in the request's `dabwright` field."""

    skip_unsupported: bool = False
    spark_remote: str = ""
    follow_triggers: bool = False
    seeds: Mapping[str, Any] = {}  # Lists of `tables` and `files`, each with a `name` and a `path` on this machine.
    repository: str = ""  # The folder of the bundle's Git work tree.


class SecretValues:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        # A task inherits pip's and the proxy's addresses, which can hold passwords.
        own = (workspace.credentials()["DATABRICKS_TOKEN"], *secrets_in(os.environ))
        self._known = {os.fsencode(value) for value in own}

    def names(self) -> dict[str, list[str]]:
        return {scope: sorted(keys) for scope, keys in self._workspace.secrets().items()}

    def get(self, scope: str, key: str) -> bytes:
        value = self._workspace.secrets().get(scope, {}).get(key)
        if value is None:
            hint = f"set it with: dabwright local secret set {scope} {key}"
            raise TaskFailure(f"Secret does not exist with scope: {scope} and key: {key}; {hint}")
        self._known.add(value)
        return value

    def hide(self, value: str) -> None:
        self._known.add(value.encode())

    def fill(self, value: str) -> str:
        found = secret_in(value)
        return self.get(*found).decode(errors="replace") if found else value

    def redact(self, value: Any) -> Any:
        if not value:
            return value
        stored = [v for keys in self._workspace.secrets().values() for v in keys.values()]
        hidden = {*self._known, *(secret for secret in stored if len(secret) >= _DISTINCTIVE_LENGTH)}
        texts = {text for secret in hidden for text in spellings(secret.decode(errors="surrogateescape"))}
        # As on Databricks, even a short secret is replaced wherever it stands.
        pattern = re.compile("|".join(map(re.escape, sorted(texts, key=len, reverse=True))))
        return map_text(value, lambda _, text: pattern.sub("[REDACTED]", text))


class RunContext:
    def __init__(
        self, workspace: Workspace, job: JsonObject, run: JsonObject, request: JsonObject, folder: Path
    ) -> None:
        self.workspace = workspace
        self.job = job
        self.run = run
        self.request = request
        self.folder = folder
        given = request.get("dabwright", {})
        self.options = LocalRunOptions(**{name: given[name] for name in LocalRunOptions._fields if given.get(name)})
        self.files = DeployedFiles(workspace, folder / "Workspace", job)
        self.secrets = SecretValues(workspace)
        self.parameters: dict[str, str] = {}
        self.finished: dict[str, tuple[JsonObject, RunOutcome]] = {}
        self.updated_tables: dict[str, TableCommit] = {}
        self._lock = threading.RLock()
        self._unsaved: dict[int, JsonObject] = {}

    def note(self, text: str) -> None:
        """Tell the user, once, where this run differs from a real one."""
        text = self.secrets.redact(text)
        notes = self.run["dabwright"]["notes"]
        with self.changing(self.run):
            if text not in notes:
                notes.append(text)

    def table_updated(self, name: str, version: int | None) -> None:
        self.updated_tables[name] = TableCommit(now(), version)

    def add_task_run(
        self, task: JsonObject, into: list[JsonObject], attempt: int = 0, *, parent: JsonObject | None = None
    ) -> JsonObject:
        run: JsonObject = {
            **task,
            **{key: self.run[key] for key in ("job_id", "job_run_id", "run_page_url") if key in self.run},
            **active_state("BLOCKED" if task.get("depends_on") and not attempt else "PENDING"),
            "run_id": self.workspace.new_run_id(),
            "attempt_number": attempt,
            "start_time": 0,
            "end_time": 0,
        }
        with self.changing(run):
            into.append(run)
        if parent:
            self.update(parent)
        return run

    def begin(self, run: JsonObject) -> None:
        self.update(run, **active_state("RUNNING"), start_time=run["start_time"] or now())

    def end(self, run: JsonObject, outcome: RunOutcome) -> RunOutcome:
        """Returns the outcome that was recorded."""
        if run is not self.run:
            try:
                self.workspace.save_output(run["run_id"], self.secrets.redact(outcome.output))
            except Exception as error:  # A full disk, in whatever form the workspace's store reports it.
                outcome = RunOutcome("FAILED", f"its output could not be saved: {error}", "INTERNAL_ERROR")
        shown = RunOutcome(outcome.result, self.secrets.redact(outcome.message), outcome.code)
        self.update(run, **final_state(run, shown))
        return outcome

    def update(self, run: JsonObject, **fields: object) -> None:
        with self.changing(run):
            run.update(fields)

    @contextmanager
    def changing(self, run: JsonObject) -> Iterator[None]:
        with self._lock:
            yield
            self._unsaved[run["run_id"]] = run

    def save(self) -> None:
        """Store what changed. The job's run goes last, so that its tasks can be read as soon as it names them."""
        with self._lock:
            if self._unsaved:
                self._unsaved.pop(self.run["run_id"], None)
                for run in (*self._unsaved.values(), self.run):
                    self.workspace.save_run(run)
                self._unsaved.clear()
