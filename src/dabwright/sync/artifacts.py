"""Wheels, JARs and other built files: the changed ones go up first, and old ones go once nothing uses them."""

from __future__ import annotations

import json
import posixpath
import re
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dabwright.client.errors import NotFound, RequestError
from dabwright.client.http import Client, escape
from dabwright.client.jobs import active_runs
from dabwright.client.workspace_files import RemoteObject, WorkspaceFiles
from dabwright.host.console import Console
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import WARNING, DabwrightError, diagnose
from dabwright.model.plain_data import JsonObject
from dabwright.sync.libraries import LocalLibraries
from dabwright.sync.records import Records, UploadedArtifact
from dabwright.sync.wheels import artifact_digest, dynamic_name, repack

_FOLDER = ".internal"
_SIDE_FOLDER = r"[0-9a-f]{16}"


class _Artifact(NamedTuple):
    source: Path
    digest: str


class ArtifactPlan:
    """`upload` and `stale` hold paths in `<artifact_path>/.internal`.

    An artifact goes by its file name, as with the official CLI. A run can start at any moment, so a file that
    a resource names is never replaced: a new build of that name goes into a side folder that is named for its content,
    and resources follow it. The usual name gets the new build afterwards, for code that installs it from there.
    """

    def __init__(self, bundle: Bundle, client: Client, records: Records, libraries: LocalLibraries) -> None:
        self._client = client
        self._workspace = WorkspaceFiles(client)
        self._folder = posixpath.join(bundle.workspace_path("artifact_path"), _FOLDER)
        self._listed = self._list()
        self._recorded = {
            name: record
            for name, entry in self._listed.items()
            if (record := records.hashes.artifacts.get(entry.path))
            and record.modified_at == entry.modified_at
            and (entry.modified_at or records.in_step)
        }
        artifacts = (_Artifact(file, artifact_digest(file)) for file in libraries.files)
        self._wanted = {self._choose_name(artifact, libraries): artifact for artifact in artifacts}
        self.remote_paths = {artifact.source: f"{self._folder}/{name}" for name, artifact in self._wanted.items()}
        self.digests = {artifact.source.name: artifact.digest for artifact in self._wanted.values()}
        aside = {posixpath.basename(name): name for name in self._wanted if "/" in name}
        self.redirects = {f"{self._folder}/{usual}": f"{self._folder}/{name}" for usual, name in aside.items()}
        self._behind = {
            usual: self._wanted[name]
            for usual, name in aside.items()
            if self._record_of(usual).digest != self._wanted[name].digest
        }
        self.upload = sorted(name for name, new in self._wanted.items() if self._record_of(name).digest != new.digest)
        # A folder outside the bundle's root may hold the artifacts of other bundles.
        is_own = self._folder.startswith(posixpath.join(bundle.workspace_path("root_path"), ""))
        stale = (self._listed if is_own else self._recorded).keys() - self._wanted.keys() - aside.keys()
        self.stale = [] if bundle.keeps_old_artifacts else sorted(stale)

    @property
    def record(self) -> Mapping[str, UploadedArtifact]:
        return {f"{self._folder}/{name}": record for name, record in self._recorded.items()}

    def hand_over(self) -> dict[str, Path]:
        """For an immutable folder: each artifact by its plain name. This plan then changes nothing."""
        sources = {posixpath.basename(name): artifact.source for name, artifact in self._wanted.items()}
        self.remote_paths = {source: f"{self._folder}/{name}" for name, source in sources.items()}
        self.upload, self.stale, self.redirects = [], [], {}
        return sources

    def apply(self, console: Console) -> None:
        self._send({name: self._wanted[name] for name in self.upload}, console)
        for name in self._wanted.keys() & self._listed.keys():
            self._recorded[name] = UploadedArtifact(self._wanted[name].digest, self._listed[name].modified_at)

    def prune(self, job_ids: Iterable[str], pipeline_ids: Iterable[str], console: Console) -> None:
        """Call it once the resources point at the new artifacts: a run that starts later cannot use the old."""
        replaced = [*self.stale, *sorted(self._behind)]
        runs = active_runs(self._client, job_ids) + _active_updates(self._client, pipeline_ids) if replaced else []
        unused = []
        for name in replaced:
            holders = self._holders(name, runs) if name in self._listed else []
            self._recorded[name] = self._record_of(name)._replace(held_by=holders)
            if not holders:
                unused.append(name)
            elif name in self._behind:
                summary = f"{self._folder}/{name} keeps its earlier build for active run {', '.join(map(str, holders))}"
                hint = "the bundle's resources have the new one. For other users of that path, deploy after the run."
                console.show(diagnose("artifact-in-use", WARNING, summary, hint=hint))
            else:
                console.detail(f"Keeping {name} for active run {', '.join(map(str, holders))}")
        caught_up = {name: self._behind[name] for name in unused if name in self._behind}
        self._send(caught_up, console)
        for name in caught_up.keys() & self._listed.keys():
            self._recorded[name] = UploadedArtifact(caught_up[name].digest, self._listed[name].modified_at, [])
        self._client.map(self._delete, [name for name in unused if name not in caught_up])

    def _send(self, artifacts: Mapping[str, _Artifact], console: Console) -> None:
        def upload(name: str) -> None:
            source, file_name = artifacts[name].source, posixpath.basename(name)
            console.detail(f"Uploading {name}")
            with tempfile.TemporaryDirectory() as scratch:
                if file_name != source.name:
                    repack(source, source := Path(scratch, file_name))
                self._workspace.write(f"{self._folder}/{name}", source)

        if artifacts:
            self._workspace.mkdirs(self._folder)
            self._client.map(upload, list(artifacts))
            self._listed = self._list()

    def _choose_name(self, artifact: _Artifact, libraries: LocalLibraries) -> str:
        name = artifact.source.name
        if artifact.source in libraries.dynamic:
            return self._versioned_name(artifact)
        aside = f"{artifact.digest[:16]}/{name}"
        if self._record_of(aside).digest == artifact.digest and self._record_of(aside).held_by is None:
            return aside  # Moving back would rewrite the resources in a deploy that changes nothing.
        if name not in self._listed or self._record_of(name).digest == artifact.digest:
            return name
        if not (artifact.source in libraries.linked or libraries.is_named_by(f"{self._folder}/{name}")):
            return name  # Nothing would follow it to a side folder.
        if not self._record_of(name).digest and self._remote_digest(name) == artifact.digest:
            self._recorded[name] = self._record_of(name)._replace(digest=artifact.digest)
            return name  # The official CLI uploaded the same code.
        return aside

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

    def _holders(self, name: str, runs: list[JsonObject]) -> list[int | str]:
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


def _active_updates(client: Client, pipeline_ids: Iterable[str]) -> list[JsonObject]:
    """Each in the shape of a run that does not show its libraries."""

    def updates(id: str) -> list[JsonObject]:
        with suppress(NotFound):
            pipeline = client.get(f"/api/2.0/pipelines/{escape(id)}")
            if pipeline.get("state", "IDLE") not in ("IDLE", "FAILED", "DELETED"):
                latest: JsonObject = next(iter(pipeline.get("latest_updates") or ()), {})
                return [{"run_id": latest.get("update_id", id)}]
        return []

    return [update for found in client.map(updates, list(pipeline_ids)) for update in found]


def _may_use(run: JsonObject, name: str, held_by: list[int | str] | None) -> bool:
    tasks = json.dumps(run.get("tasks") or [], ensure_ascii=False)
    if f"/{_FOLDER}/{name}" in tasks:
        return True
    # A run shows neither the dependencies of its environments nor those of the pipelines that it starts.
    hides_libraries = tasks == "[]" or run.get("has_more") or '"environment_key"' in tasks or '"pipeline_task"' in tasks
    return bool(hides_libraries) and (held_by is None or run["run_id"] in held_by)
