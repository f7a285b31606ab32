"""The file side of a deploy, in its order: plan, link, after approval upload, and after the resources prune."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from dabwright.client.http import Client
from dabwright.host.console import Console
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import failure
from dabwright.model.wording import counted
from dabwright.sync.artifacts import ArtifactPlan, JobIds
from dabwright.sync.destinations import require_artifact_volume, set_folder_permissions
from dabwright.sync.files import FilePlan
from dabwright.sync.libraries import LocalLibraries
from dabwright.sync.local_files import read_local_files
from dabwright.sync.pinned import PinnedPlan
from dabwright.sync.records import Records
from dabwright.sync.snapshot import Snapshot

_UNSUPPORTED = {
    "immutable_folder": "remove it, or deploy this target with the official CLI.",
    "python_wheel_wrapper": "remove it: runtimes from 13.1 on install workspace wheels without a wrapper.",
}


class UploadPlan(NamedTuple):
    bundle: Bundle
    records: Records
    libraries: LocalLibraries
    files: FilePlan
    artifacts: ArtifactPlan
    pinned: PinnedPlan

    def summary(self) -> str:
        """One line, or "" when nothing changes."""
        counts = (
            (self.files.upload + self.pinned.upload, "file", "upload"),
            (self.files.delete, "file", "delete"),
            (self.artifacts.upload, "artifact", "upload"),
            (self.artifacts.stale, "artifact", "prune"),
        )
        return ", ".join(f"{counted(len(names), noun)} to {verb}" for names, noun, verb in counts if names)


def plan_uploads(bundle: Bundle, client: Client, job_ids: JobIds) -> UploadPlan:
    """Changes nothing in the workspace."""
    assert not bundle.is_linked, "its tree no longer names the local files, so every artifact would look stale"
    for setting, hint in _UNSUPPORTED.items():
        if (node := bundle.config.get("experimental", setting)) and node.value:
            raise failure("unsupported-setting", f"dabwright cannot deploy with {setting}", node, hint=hint)
    require_artifact_volume(bundle, client)
    pinned = PinnedPlan(bundle, client)
    libraries = LocalLibraries(bundle)
    records, local_files = client.together(lambda: Records(bundle, client), lambda: read_local_files(bundle))
    artifacts, files = client.together(
        lambda: ArtifactPlan(bundle, client, records, libraries, job_ids),
        lambda: FilePlan(bundle, client, records, local_files),
    )
    return UploadPlan(bundle, records, libraries, files, artifacts, pinned)


def link_libraries(uploads: UploadPlan) -> None:
    """Replace each local library and pinned file in the tree by the path that it will have in the workspace."""
    uploads.pinned.link()
    uploads.libraries.link(uploads.artifacts.remote_paths)
    uploads.bundle.is_linked = True


def apply_uploads(uploads: UploadPlan, client: Client, console: Console) -> None:
    set_folder_permissions(uploads.bundle, client)
    uploads.artifacts.apply(console)
    uploads.pinned.apply(console)
    hashes = uploads.files.apply(console)
    uploads.records.write_hashes(hashes._replace(artifacts=uploads.artifacts.record))


def prune_artifacts(uploads: UploadPlan, client: Client, console: Console, job_ids: Iterable[str | int]) -> None:
    """Delete the artifacts of earlier deploys, except those that an active run of these jobs may use."""
    uploads.artifacts.prune(job_ids, console)
    uploads.records.write_hashes(uploads.records.hashes._replace(artifacts=uploads.artifacts.record))


def forget_uploads(bundle: Bundle, client: Client) -> None:
    """After a destroy, drop the local records that say that the files are there."""
    Snapshot(bundle, client.host).remove()
