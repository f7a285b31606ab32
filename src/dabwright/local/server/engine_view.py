"""The workspace as the engine that executes runs sees it."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from dabwright.local.engine.workspace import DeployedFile, Refused
from dabwright.local.server import file_tree
from dabwright.local.server.objects import CLUSTER, JOB, PIPELINE, numeric_id, shown
from dabwright.local.server.routes import policies, runs, secrets, updates, volume_files
from dabwright.local.server.routing import ApiError, RouteContext
from dabwright.model.plain_data import JsonObject


class RunnerView:
    def __init__(self, workspace: RouteContext) -> None:
        self._workspace = workspace
        self._store = workspace.store

    @property
    def directory(self) -> Path:
        return self._workspace.directory

    @property
    def user_name(self) -> str:
        return self._workspace.user

    def credentials(self) -> Mapping[str, str]:
        return self._workspace.credentials.variables({})

    def job(self, job_id: int) -> JsonObject | None:
        row = JOB.find(self._store, job_id)
        return row.body["settings"] if row else None

    def jobs(self) -> Mapping[int, JsonObject]:
        return {int(row.id): row.body["settings"] for row in JOB.all(self._store)}

    def pipelines(self) -> Mapping[str, JsonObject]:
        return {row.id: row.body for row in PIPELINE.all(self._store)}

    def save_update(self, update_id: str, request: JsonObject, run_id: int) -> None:
        updates.save(self._store, update_id, request, run_id, "JOB_TASK")

    def add_event(self, update_id: str, event: JsonObject) -> None:
        updates.add_event(self._store, update_id, event)

    def effective_cluster(self, new_cluster: JsonObject, type: Literal["job", "dlt"] = "job") -> JsonObject:
        try:
            return policies.enforce(self._workspace, new_cluster, type)
        except ApiError as error:
            raise Refused(str(error)) from None

    def cluster(self, cluster_id: str) -> JsonObject | None:
        row = CLUSTER.find(self._store, cluster_id)
        return shown(row) if row else None

    def files(self, path: str) -> list[DeployedFile]:
        try:
            if path.startswith("/Volumes/"):
                return [DeployedFile(*found) for found in volume_files.read_all(self._workspace, path)]
            with self._store.transaction(writing=False):  # One deploy's files, never parts of two.
                return [
                    DeployedFile(row.id, self._store.content(row), row.body.get("language", ""))
                    for row in file_tree.files_at(self._store, path)
                ]
        except ApiError:  # Not a path that anything could have.
            return []

    def secrets(self) -> Mapping[str, Mapping[str, bytes]]:
        return secrets.everything(self._store)

    def new_run_id(self) -> int:
        return numeric_id()

    def save_run(self, run: JsonObject) -> None:
        runs.save(self._store, run)

    def load_run(self, run_id: int) -> JsonObject | None:
        return runs.load(self._store, run_id)

    def save_output(self, run_id: int, output: JsonObject) -> None:
        self._store.put(runs.OUTPUT.name, str(run_id), output)
