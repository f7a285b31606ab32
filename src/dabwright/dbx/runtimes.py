"""Keeping uploads where a job's runtime can use them. dbx put them on DBFS, and a bundle puts them in the workspace."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from urllib.parse import urlsplit

from dabwright.dbx.conversion import FileUse
from dabwright.model.bundle import Bundle
from dabwright.model.checks import DBX_OLD_RUNTIME
from dabwright.model.diagnostics import WARNING
from dabwright.model.jobs import runtime_of, tasks_of
from dabwright.model.libraries import is_local_library
from dabwright.model.tree import KeyPath, Node, Resource
from dabwright.policies.runtimes import FIRST_WITH_WORKSPACE_LIBRARIES, Version, version_of

# Below this, some access modes and all but Python's libraries lack workspace files. From it on, libraries lack DBFS.
_FIRST_WITHOUT_DBFS = (15, 0)
_FIRST_WITH_WORKSPACE_FILES = (11, 3)


class Runtimes:
    """In a dbx project, a job on an older runtime keeps its files on DBFS. Where none can, a real deploy stops."""

    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self._on_dbfs: set[str] = set()  # The keys of the jobs whose files go there.

    def keep_on_dbfs(self, files: Sequence[FileUse], location: str) -> dict[Node, str]:
        """Returns the uses whose files go there, each with its folder."""
        if not location.startswith("dbfs:/") or location.startswith("dbfs:/Volumes/"):
            return {}
        # Databricks no longer runs an init script from DBFS.
        uses = [use for use in files if use.path[1] == "jobs" and "init_scripts" not in use.path]
        uploading = {use.path[2] for use in uses}
        self._on_dbfs = {it.key for it in self._bundle.resources("jobs") if it.key in uploading and _is_old(it, self)}
        folder = f"{location.rstrip('/')}/dabwright"
        mounted = folder.replace("dbfs:", "/dbfs", 1)
        return {use.node: mounted if use.is_mounted else folder for use in uses if use.path[2] in self._on_dbfs}

    def check(self) -> None:
        bundle = self._bundle
        if urlsplit(bundle.facts.host).hostname in (None, "127.0.0.1", "localhost"):  # No runtime is at stake.
            bundle.severities.setdefault(DBX_OLD_RUNTIME.id, WARNING)
        for job in bundle.resources("jobs"):
            if job.key not in self._on_dbfs:
                _check_job(bundle, job, self)

    def of(self, job: Resource, task: Node) -> tuple[Version, Node] | None:
        """The task's runtime and the setting that decides it, if that is known."""
        if shared := task.get("existing_cluster_id"):
            version = version_of(self._of_shared_clusters.get(shared.text(), ""))
            return (version, shared) if version else None
        written = runtime_of(self._bundle, job, task)
        return (version, written) if written and (version := version_of(written.text())) else None

    @cached_property
    def _of_shared_clusters(self) -> Mapping[str, str]:
        return {it["cluster_id"]: it.get("spark_version", "") for it in self._bundle.facts.objects("cluster") or ()}


def _is_old(job: Resource, runtimes: Runtimes) -> bool:
    known = filter(None, (runtimes.of(job, task) for _, task in tasks_of(job)))
    return any(version < _FIRST_WITHOUT_DBFS for version, _ in known)


def _check_job(bundle: Bundle, job: Resource, runtimes: Runtimes) -> None:
    for path, task, what, first in _uploads_used(bundle, job):
        version, setting = runtimes.of(job, task) or (first, None)
        if version < first:
            summary = f"runtime {version[0]}.{version[1]} cannot use the {what} that {job.key} gets as workspace files"
            hint = (
                "move it to runtime 13.3 or later. A deploy to a real workspace stops until you do, "
                f"or until you pass --ignore {DBX_OLD_RUNTIME.id}."
            )
            bundle.report(DBX_OLD_RUNTIME, summary, setting, path=path, hint=hint)
            return


def _uploads_used(bundle: Bundle, job: Resource) -> Iterator[tuple[KeyPath, Node, str, Version]]:
    """Each task that uses uploaded files, with their kind and the first runtime that can."""
    uploads = bundle.workspace_path("file_path")
    for path, task in tasks_of(job):
        if any(is_local_library(it.text("whl") or it.text("jar")) for it in task.items("libraries")):
            yield path, task, "libraries", FIRST_WITH_WORKSPACE_LIBRARIES
        elif any(uploads in node.text() and _is_read_as_file(at) for at, node in task.walk()):
            yield path, task, "files", _FIRST_WITH_WORKSPACE_FILES


def _is_read_as_file(path: KeyPath) -> bool:
    """Every runtime takes notebooks and init scripts from the workspace."""
    return not {"notebook_path", "init_scripts"} & set(path)
