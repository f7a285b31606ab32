"""The whole of resolving, in order."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from dabwright.checks import official
from dabwright.checks.preflight import run_preflight
from dabwright.client.offline import OfflineFacts
from dabwright.dbx.migrated import place_uploads, read_record
from dabwright.host.console import Console
from dabwright.host.processes import RESTRICTION, run_hook
from dabwright.model.bundle import Bundle, LoadBundle, Options
from dabwright.model.facts import Facts
from dabwright.resolve import (
    artifacts,
    catalog,
    clusters,
    fields,
    loading,
    local_paths,
    modes,
    permissions,
    python_code,
    resources,
    run_as,
    sync_paths,
    targets,
    templates,
    variables,
    workspace,
)
from dabwright.resolve.discovery import is_dbx_project
from dabwright.standards.steps import apply_policies, apply_standard_defaults, check_standards, load_settings

Stage = list[Callable[[Bundle], None]]
Connect = Callable[[Bundle], Facts]


def load(bundle: Bundle, console: Console) -> None:
    """Read the files. After this, `bundle.targets` names what can be resolved."""
    bundle.is_dbx = is_dbx_project(bundle.root)
    first: Stage = [loading.load_root_file]
    if bundle.is_dbx:
        from dabwright.dbx import steps as dbx

        first = [partial(dbx.load_project, console=console)]
    _run(
        bundle,
        first,
        [load_settings, read_record],
        [partial(run_hook, name="preinit", console=console)],
        *_includes(),
    )


def resolve(
    bundle: Bundle, connect: Connect, load_bundle: LoadBundle, console: Console, *, enforce_standards: bool = True
) -> None:
    """Resolve a loaded bundle in place. What is wrong with it is left in `bundle.diagnostics`."""
    _run(
        bundle,
        *_written_resources(bundle, connect),
        [partial(python_code.load_resources, console=console)],
        [apply_standard_defaults],
        [resources.prepare_standard_defaults],
        [partial(python_code.apply_mutators, console=console)],
        [
            catalog.link_volume_paths,
            fields.finish_fields,
            run_as.check_supported,
            artifacts.prepare_artifacts,
            local_paths.translate_paths,
            modes.check_mode,
            permissions.check_managers,
            official.check_resources,
            place_uploads,
            *([check_standards] if enforce_standards else []),
            partial(apply_policies, load_bundle=load_bundle),
            resources.stamp_deployment,
            run_preflight,
            _mark_resolved,
        ],
        [partial(run_hook, name="postinit", console=console)],
    )


def resolve_without_code(bundle: Bundle, connect: Connect) -> None:
    """Read a bundle, and resolve it as far as its presets. None of its hooks or Python code runs."""
    _run(bundle, [loading.load_root_file, load_settings], *_includes(), *_written_resources(bundle, connect))


def resolve_neighbour(directory: Path, target: str | None, user: str | None = None) -> Bundle:
    """A bundle that is named under `policies:`. What was asked of the one that names it does not apply."""
    neighbour = Bundle(directory, Options(target, offline=True, user=user), {RESTRICTION: "1"})
    resolve_without_code(neighbour, OfflineFacts)
    return neighbour


def _includes() -> list[Stage]:
    return [[loading.load_includes], [official.check_definitions, targets.collect_targets]]


def _written_resources(bundle: Bundle, connect: Connect) -> list[Stage]:
    def take_facts(bundle: Bundle) -> None:
        bundle.facts = connect(bundle)

    add_workflows: Stage = []
    merge_policies: Stage = []
    if bundle.is_dbx:
        from dabwright.dbx import steps as dbx

        add_workflows, merge_policies = [dbx.add_workflows], [dbx.merge_policies]
    return [
        [templates.add_templates],
        [targets.select_target],
        add_workflows,
        [official.check_settings, sync_paths.find_sync_root, variables.assign_values],
        # The target names the workspace, so nothing is asked of one before this point.
        [take_facts],
        [workspace.record_user, workspace.record_git, workspace.default_paths],
        [variables.run_lookups],
        [variables.interpolate_settings],
        [
            workspace.check_paths,
            modes.apply_mode,
            clusters.choose_override,
            run_as.check_run_as,
            permissions.check_levels,
        ],
        [resources.interpolate_resources],
        merge_policies,
        # From here on, a local path is relative to the bundle root, as Python code expects.
        [local_paths.anchor_paths, resources.prepare_written_resources],
    ]


def _mark_resolved(bundle: Bundle) -> None:
    bundle.is_resolved = True


def _run(bundle: Bundle, *stages: Stage) -> None:
    """The steps of a stage are independent, so all their errors are reported. A later stage needs a clean one."""
    for stage in stages:
        if bundle.failed:
            return
        for step in stage:
            with bundle.recording_errors():
                step(bundle)
