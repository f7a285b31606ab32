"""`plan` and `deploy`, from top to bottom."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from dabwright.client.http import Client
from dabwright.deploy.apply import apply_plan
from dabwright.deploy.deployment import Deployment
from dabwright.deploy.metadata import write_metadata
from dabwright.deploy.plan import guards
from dabwright.deploy.plan.actions import Plan
from dabwright.deploy.plan.guards import accepts_moves, approve_deploy
from dabwright.deploy.plan.planner import plan_deploy
from dabwright.deploy.plan.review import complete_plan, refusing
from dabwright.deploy.plan.saved import SavedPlan
from dabwright.deploy.plan.text import consequences
from dabwright.deploy.state.lock import Lock
from dabwright.host.console import Console
from dabwright.host.git import find_checkout
from dabwright.host.processes import run_hook
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import ERROR, WARNING, DabwrightError, diagnose, failure
from dabwright.model.plain_data import JsonObject
from dabwright.sync.builds import build_artifacts
from dabwright.sync.uploads import UploadPlan, apply_uploads, link_libraries, plan_uploads, prune_artifacts


def plan(bundle: Bundle, client: Client, console: Console, *, select: Sequence[str] = (), force: bool = False) -> Plan:
    """What `deploy` would do. Artifacts are built, and nothing in the workspace changes."""
    guards.require_nothing_dropped(bundle)
    build_artifacts(bundle, console)
    deployment = Deployment(bundle, client, console)
    uploads = _survey(deployment, is_whole=not select)
    link_libraries(uploads)
    planned = plan_deploy(deployment, select)
    uploads.files.keep(_settings_after(deployment, planned))
    complete_plan(deployment, planned, uploads)
    console.show_all([*planned.warnings, *guards.edited_dashboards(planned, WARNING)])
    with refusing(planned, bundle):
        if not _is_forced(bundle, force):
            guards.require_expected_branch(bundle)
        if errors := [*guards.protection_errors(deployment, planned), *uploads.refusals()]:
            raise DabwrightError(*errors)
    if deployment.store.state.engine == "terraform":
        summary = "this plan is against a Terraform state"
        hint = "run `dabwright deployment migrate` before you deploy."
        console.show(diagnose("terraform-state", WARNING, summary, hint=hint))
    return planned


def deploy(
    bundle: Bundle,
    client: Client,
    console: Console,
    *,
    select: Sequence[str] = (),
    plan_file: Path | None = None,
    auto_approve: bool = False,
    force: bool = False,
    force_lock: bool = False,
    fail_on_active_runs: bool = False,
) -> Plan:
    """Bring the workspace in line with the bundle, and return the plan that was carried out."""
    if select and plan_file:
        raise failure("plan-file", "--select cannot be combined with --plan", hint="select when you make the plan.")
    saved, force = SavedPlan(plan_file) if plan_file else None, _is_forced(bundle, force)
    guards.require_nothing_dropped(bundle)
    if not force:
        guards.require_expected_branch(bundle)
    if not saved:
        build_artifacts(bundle, console)
    run_hook(bundle, "predeploy", console)
    deployment = Deployment(bundle, client, console)
    with Lock(bundle, client, console, force=force_lock) as lock:
        uploads = _survey(deployment, is_whole=not (saved.selection if saved else select))
        link_libraries(uploads)  # Before planning, which compares the remote paths with what is deployed.
        deployment.require_direct_state()
        planned = _replan(deployment, saved) if saved else _plan_with_offer(deployment, select, auto_approve)
        uploads.files.keep(_settings_after(deployment, planned))
        complete_plan(deployment, planned, uploads)
        with refusing(planned, bundle):
            if saved:
                saved.require_same_plan(planned)
            errors = [
                *guards.protection_errors(deployment, planned),
                *(() if force else guards.edited_dashboards(planned, ERROR)),
                *uploads.refusals(),
            ]
            if errors:
                raise DabwrightError(*errors)
            if fail_on_active_runs or bundle.config.read("bundle", "deployment", "fail_on_active_runs"):
                guards.require_no_active_runs(deployment, planned)
            for line in consequences(planned, bundle.root):  # Before anyone is asked.
                console.say(line)
            console.show_all(planned.warnings)
        if not auto_approve:
            approve_deploy(deployment, planned)

        if saved and not saved.covers_files:
            console.say("The saved plan does not cover files and artifacts, so they go up as they are now.")
        if planned.uploads:
            console.detail(f"Files: {planned.uploads}")
        guards.record_configuration(deployment, planned)
        uploads.files.postpone(_settings_now(deployment, planned))
        upload = partial(apply_uploads, uploads, console)
        if deployment.store.state.written_by_us:
            apply_plan(deployment, planned, lock, upload, partial(write_metadata, deployment))
        else:  # An id that the metadata has before the official CLI's state does would pass for one that it unbound.
            apply_plan(deployment, planned, lock, upload)
            write_metadata(deployment)
        uploads.files.delete_postponed()
        if not (planned.not_selected or planned.left_alone):  # Those may still use the artifacts of earlier deploys.
            prune_artifacts(uploads, console, deployment.job_ids(), _pipeline_ids(deployment))
        run_hook(bundle, "postdeploy", console)
    if planned.left_alone:
        console.say(planned.left_alone_note)
    console.say("Deployed: {} added, {} changed, {} deleted, {} unchanged".format(*planned.tally()))
    return planned


def require_branch_now(bundle: Bundle, force: bool) -> None:
    """For `sync`, which may go on watching while someone switches branches."""
    if (actual := bundle.config.get("bundle", "git", "actual_branch")) and (checkout := find_checkout(bundle.root)):
        actual.convert(checkout.branch)
    if not _is_forced(bundle, force):
        guards.require_expected_branch(bundle)


def _survey(deployment: Deployment, *, is_whole: bool) -> UploadPlan:
    """Look at files and resources at the same time."""
    with deployment.meanwhile(lambda: deployment.read_ahead(resources=is_whole)):
        return plan_uploads(deployment.bundle, deployment.client)


def _settings_now(deployment: Deployment, planned: Plan) -> Iterator[JsonObject]:
    yield from (entry.settings for entry in deployment.store.entries.values())
    yield from (step.remote for step in planned.steps.values() if step.remote)


def _settings_after(deployment: Deployment, planned: Plan) -> Iterator[JsonObject]:
    steps = planned.steps
    covered = {*steps, *(step.moved_from for step in steps.values())}
    yield from (entry.settings for key, entry in deployment.store.entries.items() if key not in covered)
    yield from (step.wanted.settings.value for step in steps.values() if step.wanted)


def _pipeline_ids(deployment: Deployment) -> list[str]:
    return [entry.id for key, entry in deployment.store.entries.items() if key.type == "pipelines" and not key.part]


def _is_forced(bundle: Bundle, force: bool) -> bool:
    return force or bool(bundle.config.read("bundle", "force"))


def _plan_with_offer(deployment: Deployment, select: Sequence[str], auto_approve: bool) -> Plan:
    planned = plan_deploy(deployment, select)
    is_accepted = auto_approve or accepts_moves(planned, deployment.console)
    return planned if is_accepted else plan_deploy(deployment, select, moves=False)


def _replan(deployment: Deployment, saved: SavedPlan) -> Plan:
    saved.require_same_state(deployment.store.state.lineage, deployment.store.state.serial)
    return plan_deploy(deployment, saved.selection, moves=saved.has_moves)
