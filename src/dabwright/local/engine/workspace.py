"""What running a job needs from the workspace that holds it."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from dabwright.model.plain_data import JsonObject

UPDATE_FIELDS = ("full_refresh", "full_refresh_selection", "refresh_selection", "validate_only")


class DeployedFile(NamedTuple):
    path: str  # Absolute, and without the /Workspace prefix.
    content: bytes
    language: str = ""  # PYTHON, SQL, SCALA or R for a notebook. Its content is as imported: source or Jupyter.


class Refused(Exception):
    """A request that the API answers with 400 INVALID_PARAMETER_VALUE, or a cluster that cannot be had."""


class Workspace(Protocol):
    """Every method may be called from any thread."""

    @property
    def directory(self) -> Path:
        """Holds tables, volumes and caches, in folders that the runner makes."""

    @property
    def user_name(self) -> str: ...

    def credentials(self) -> Mapping[str, str]:
        """DATABRICKS_HOST and DATABRICKS_TOKEN of this workspace."""

    def job(self, job_id: int) -> JsonObject | None:
        """The job's settings, with all of its tasks."""

    def jobs(self) -> Mapping[int, JsonObject]:
        """The settings of every job, by id."""

    def pipelines(self) -> Mapping[str, JsonObject]:
        """Every pipeline as the API gives it, by id."""

    def save_update(self, update_id: str, request: JsonObject, run_id: int) -> None:
        """Record the update that a job's task does."""

    def add_event(self, update_id: str, event: JsonObject) -> None: ...

    def effective_cluster(self, new_cluster: JsonObject, type: Literal["job", "dlt"] = "job") -> JsonObject:
        """The cluster with its policy's values. Raises `Refused` if it breaks the policy."""

    def cluster(self, cluster_id: str) -> JsonObject | None:
        """An all-purpose cluster, with its policy's values."""

    def files(self, path: str) -> list[DeployedFile]:
        """The file at `path`, or every file below it. Empty if there is nothing."""

    def secrets(self) -> Mapping[str, Mapping[str, bytes]]:
        """Every secret, by scope and key."""

    def new_run_id(self) -> int: ...

    def save_run(self, run: JsonObject) -> None:
        """Store, under its `run_id`, the answer to `jobs/runs/get`.

        A task's run is saved on its own too, and has `job_run_id` different from `run_id`: `runs/list` leaves it out.
        """

    def load_run(self, run_id: int) -> JsonObject | None: ...

    def save_output(self, run_id: int, output: JsonObject) -> None:
        """Store the answer to `jobs/runs/get-output` for a task's run, less its `metadata`."""
