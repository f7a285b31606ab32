"""Wheels, JARs and other built files: the changed ones go up first, and old ones go once nothing uses them."""

from __future__ import annotations

import json
import posixpath
import re
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from dabwright.client.errors import RequestError
from dabwright.client.http import Client
from dabwright.client.jobs import active_runs
from dabwright.client.workspace_files import RemoteObject, WorkspaceFiles
from dabwright.host.console import Console
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import DabwrightError
from dabwright.model.plain_data import JsonObject
from dabwright.sync.libraries import LocalLibraries
from dabwright.sync.records import Records, UploadedArtifact
from dabwright.sync.wheels import artifact_digest, dynamic_name, repack

# The ids of the deployed jobs. It is called only if an artifact is about to be replaced.
JobIds = Callable[[], Iterable[str | int]]

_FOLDER = ".internal"
_SIDE_FOLDER = r"[0-9a-f]{16}"


class _Artifact(NamedTuple):
    source: Path
    digest: str


class ArtifactPlan:
    """`upload` and `stale` hold paths in `<artifact_path>/.internal`.

    An artifact goes by its file name, as with the official CLI. While an active run uses an earlier build of that name,
    the new one goes into a side folder that is named for its content.
    """

    def __init__(
        self, bundle: Bundle, client: Client, records: Records, libraries: LocalLibraries, job_ids: JobIds
    ) -> None:
        self._client = client
        self._workspace = WorkspaceFiles(client)
        self._folder = posixpath.join(bundle.workspace_path("artifact_path"), _FOLDER)
        self._runs_before = cache(lambda: active_runs(client, job_ids()))
        self._listed = self._list()
        self._recorded = {
            name: record
            for name, entry in self._listed.items()
            if (record := records.hashes.artifacts.get(entry.path))
            and record.modified_at == entry.modified_at
            and (entry.modified_at or records.in_step)
        }
        self._in_use: set[str] = set()  # Earlier builds that keep their names.
        artifacts = (_Artifact(file, artifact_digest(file)) for file in libraries.files)
        self._wanted = {self._choose_name(artifact, libraries): artifact for artifact in artifacts}
        self.remote_paths = {artifact.source: f"{self._folder}/{name}" for name, artifact in self._wanted.items()}
        self.upload = sorted(name for name, new in self._wanted.items() if self._record_of(name).digest != new.digest)
        # A folder outside the bundle's root may hold the artifacts of other bundles.
        is_own = self._folder.startswith(posixpath.join(bundle.workspace_path("root_path"), ""))
        stale = (self._listed if is_own else self._recorded).keys() - self._wanted.keys() - self._in_use
        self.stale = [] if bundle.keeps_old_artifacts else sorted(stale)

    @property
    def record(self) -> Mapping[str, UploadedArtifact]:
        return {f"{self._folder}/{name}": record for name, record in self._recorded.items()}

    def apply(self, console: Console) -> None:
        def upload(name: str) -> None:
            source, file_name = self._wanted[name].source, posixpath.basename(name)
            console.detail(f"Uploading {name}")
            with tempfile.TemporaryDirectory() as scratch:
                if file_name != source.name:
                    repack(source, source := Path(scratch, file_name))
                self._workspace.write(f"{self._folder}/{name}", source)

        for name in sorted(self._in_use):
            console.say(f"An active run uses {name}, so jobs get its new build from another folder for now.")
        if self.upload:
            self._workspace.mkdirs(self._folder)
            self._client.map(upload, self.upload)
            self._listed = self._list()
        for name in self._wanted.keys() & self._listed.keys():
            self._recorded[name] = UploadedArtifact(self._wanted[name].digest, self._listed[name].modified_at)

    def prune(self, job_ids: Iterable[str | int], console: Console) -> None:
        """Call it once the jobs point at the new artifacts: a run that starts later cannot use the old."""
        replaced = [*self.stale, *sorted(self._in_use)]
        runs = active_runs(self._client, job_ids) if replaced else []
        unused = []
        for name in replaced:
            holders = self._holders(name, runs)
            self._recorded[name] = self._record_of(name)._replace(held_by=holders)
            if holders:
                console.detail(f"Keeping {name} for active run {', '.join(map(str, holders))}")
            elif name not in self._in_use:
                unused.append(name)
        self._client.map(self._delete, unused)

    def _choose_name(self, artifact: _Artifact, libraries: LocalLibraries) -> str:
        name = artifact.source.name
        if artifact.source in libraries.dynamic:
            return self._versioned_name(artifact)
        is_replaced = name in self._listed and self._record_of(name).digest != artifact.digest
        # What the bundle names only by its remote path could not follow it to a side folder.
        if not (is_replaced and artifact.source in libraries.linked and self._holders(name, self._runs_before())):
            return name
        if not self._record_of(name).digest and self._remote_digest(name) == artifact.digest:
            self._recorded[name] = self._record_of(name)._replace(digest=artifact.digest)
            return name  # The official CLI uploaded the same code.
        self._in_use.add(name)
        return f"{artifact.digest[:16]}/{name}"

    def _versioned_name(self, wheel: _Artifact) -> str:
        """A rebuild of unchanged code keeps the deployed version, so that no job is rewritten for it."""
        for name, record in self._recorded.items():
            is_versioned = posixpath.basename(name) != wheel.source.name
            if record.digest == wheel.digest and record.held_by is None and is_versioned:
                return name
        return dynamic_name(wheel.source)

    def _record_of(self, name: str) -> UploadedArtifact:
        """Its digest is "" if we did not upload it."""
        entry = self._listed.get(name)
        return self._recorded.get(name) or UploadedArtifact("", entry.modified_at if entry else None)

    def _remote_digest(self, name: str) -> str:
        with tempfile.TemporaryDirectory() as scratch, suppress(DabwrightError):  # Too large to export, or damaged.
            copy = Path(scratch, name)
            copy.write_bytes(self._workspace.read(f"{self._folder}/{name}", format="AUTO") or b"")
            return artifact_digest(copy)
        return ""

    def _holders(self, name: str, runs: list[JsonObject]) -> list[int]:
        return [run["run_id"] for run in runs if _may_use(run, name, self._record_of(name).held_by)]

    def _list(self) -> dict[str, RemoteObject]:
        entries = list(self._workspace.list(self._folder) or ())
        sides = [entry.path for entry in entries if entry.is_directory and re.fullmatch(_SIDE_FOLDER, entry.name)]
        entries += (entry for side in sides for entry in self._workspace.list(side) or ())
        return {entry.path.removeprefix(f"{self._folder}/"): entry for entry in entries if not entry.is_directory}

    def _delete(self, name: str) -> None:
        self._workspace.delete(f"{self._folder}/{name}")
        del self._recorded[name]
        if side := posixpath.dirname(name):
            with suppress(RequestError):  # It holds another file of the same content.
                self._workspace.delete(f"{self._folder}/{side}")


def _may_use(run: JsonObject, name: str, held_by: list[int] | None) -> bool:
    tasks = json.dumps(run.get("tasks") or [], ensure_ascii=False)
    if f"/{_FOLDER}/{name}" in tasks:
        return True
    # A run shows neither the dependencies of its environments nor those of the pipelines that it starts.
    hides_libraries = tasks == "[]" or run.get("has_more") or '"environment_key"' in tasks or '"pipeline_task"' in tasks
    return bool(hides_libraries) and (held_by is None or run["run_id"] in held_by)
