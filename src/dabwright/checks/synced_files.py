"""The files that resources run or read from the bundle's own upload."""

from __future__ import annotations

from dabwright.checks.code import CodeChecks
from dabwright.checks.scope import Scope, local_name
from dabwright.host.fileset import FileSet
from dabwright.model.checks import NOT_IN_BUNDLE, NOT_SYNCED
from dabwright.model.diagnostics import Note
from dabwright.model.tree import Node


def check_files(scope: Scope) -> None:
    bundle = scope.bundle
    synced, code = FileSet.of(bundle), CodeChecks(scope)
    prefix = bundle.workspace_path("file_path").rstrip("/") + "/"
    known: dict[str, tuple[str | None, bool]] = {}
    for resource, task, node in scope.files:
        scope.resource = resource
        remote = node.value.removeprefix("-r ")
        if not remote.startswith(prefix) or "*" in remote or "{" in remote:
            continue
        if remote not in known:
            name = local_name(bundle, remote[len(prefix) :])
            known[remote] = name, name is not None and (not bundle.syncs_folder or name in synced)
        name, is_synced = known[remote]
        if name is None and not bundle.syncs_folder:
            continue
        if name is None:
            summary = f"the bundle has no file {remote[len(prefix) :]}"
            scope.report(NOT_IN_BUNDLE, summary, node, hint="write the path from the top of the uploaded files.")
        elif is_synced:
            code.check(name, node, task)
        else:
            _report_not_synced(scope, node, name)


def _report_not_synced(scope: Scope, node: Node, name: str) -> None:
    bundle = scope.bundle
    hint, notes = "it is ignored by Git, outside sync.paths or behind a link. List it under sync.include.", []
    for pattern in reversed(bundle.config.items("sync", "exclude")):
        if name in FileSet(bundle.sync_root, paths=(), include=[pattern.value]):
            hint = "narrow the pattern. One with no / in the middle matches at any depth."
            notes.append(Note(f'excluded by "{pattern.value}"', pattern.location))
            break
    scope.report(NOT_SYNCED, f"{name} is not uploaded, so the run cannot find it", node, hint=hint, notes=notes)
