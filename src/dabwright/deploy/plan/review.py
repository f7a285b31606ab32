"""What a plan's steps imply and do not say: who loses access, and what happens beside the resources."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from dabwright.deploy.deployment import Deployment
from dabwright.deploy.handlers.marks import is_within
from dabwright.deploy.plan.actions import Plan, Step
from dabwright.deploy.state.format import EMBEDDED_LIST
from dabwright.deploy.state.ledger import AppCode
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import DabwrightError
from dabwright.model.identity import PRINCIPAL_FIELDS
from dabwright.model.permission_levels import lost_access
from dabwright.model.plain_data import JsonObject
from dabwright.model.resource_types.row import ScopeAcls
from dabwright.reports.validation import Validation
from dabwright.sync.uploads import UploadPlan


class PlanRefused(DabwrightError):
    """A guard stopped a plan that was complete, and is still worth reading."""

    plan: Plan
    bundle: Bundle


@contextmanager
def refusing(plan: Plan, bundle: Bundle) -> Iterator[None]:
    """An error in the block carries the plan along."""
    try:
        yield
    except DabwrightError as error:
        if type(error) is not DabwrightError:  # A request failed, which is no verdict on the plan.
            raise
        refusal = PlanRefused(*error.diagnostics)
        refusal.plan, refusal.bundle = plan, bundle
        raise refusal from None


def complete_plan(deployment: Deployment, plan: Plan, uploads: UploadPlan) -> None:
    plan.uploads = uploads.summary()
    plan.contents = uploads.contents
    plan.restored_files = uploads.files.restored
    plan.lost_folder_access = uploads.folders.lost_access
    plan.waivers = Validation.of(deployment.bundle).waived
    for step in plan.steps.values():
        if step.wanted and (folder := _running_source(step)):
            _follow_code(deployment, step, step.wanted.settings.value["name"], folder, uploads)
    lists = {key: (step, id) for key, step in plan.steps.items() if (id := _replaced_list(step, plan))}
    # A list that the bundle sets for the first time has no entry in the state, so planning did not read it.
    deployment.remotes.read((key, id) for key, (_, id) in lists.items())
    for key, (step, id) in lists.items():
        if step.wanted and (held := deployment.remotes[key, id]):
            step.lost_access = lost_access(_rights(held), _rights(step.wanted.settings.value))


def _follow_code(deployment: Deployment, step: Step, name: str, folder: str, uploads: UploadPlan) -> None:
    """The files may have gone up before: by `sync`, with `--select`, or in a deploy that then stopped."""
    root, code = deployment.bundle.workspace_path("file_path").rstrip("/"), deployment.store.ledger.code
    files = [
        (path, it.digest)
        for path, it in uploads.contents.files.items()
        if is_within(f"{root}/{path}", folder.rstrip("/"))
    ]
    digest = hashlib.sha256(ascii(sorted(files)).encode()).hexdigest()
    active = str((step.remote or {}).get("active_deployment", {}).get("deployment_id", ""))
    last = code.get(name, AppCode(digest, ""))
    is_outdated = last.digest != digest or bool(active and active == last.outdated)
    is_outdated = is_outdated or uploads.files.changes_below(folder)
    if is_outdated and step.action == "skip":
        step.action, step.note = "update", "its code changed"
    code[name] = AppCode(digest, active if is_outdated else last.outdated)  # Only a deploy saves it.


def _running_source(step: Step) -> str:
    """The folder of an app that the bundle keeps started, or "". It runs a copy, so an upload alone changes nothing."""
    settings = step.wanted.settings.value if step.wanted else {}
    return str(settings.get("source_code_path", "")) if settings.get("lifecycle", {}).get("started") else ""


def _replaced_list(step: Step, plan: Plan) -> str:
    """The id of the permissions or grants that the step sets on a resource that exists, or ""."""
    resource = plan.steps.get(step.key.resource)
    if not (step.key.part and step.wanted and step.action != "skip" and resource and resource.entry):
        return ""
    if resource.remote is None:
        return ""
    if step.entry:
        return step.entry.id
    settings = step.wanted.settings.value
    if "securable_type" in settings:
        return f"{settings['securable_type']}/{resource.entry.id}"
    if "${" in (object_id := settings.get("object_id", "")):  # It gets a new id, and the old list goes with the old.
        return ""
    return str(object_id or resource.entry.id)


def _rights(settings: JsonObject) -> dict[str, set[str]]:
    rights: dict[str, set[str]] = defaultdict(set)
    for item in settings.get(EMBEDDED_LIST) or settings.get("acls") or ():
        principal = next((item[field] for field in (*PRINCIPAL_FIELDS, "principal") if item.get(field)), "")
        if (level := item.get("permission")) in ScopeAcls.levels:  # Each includes those below it.
            rights[principal].update(ScopeAcls.levels[: ScopeAcls.levels.index(level) + 1])
        else:
            rights[principal].update(item.get("privileges") or [level or item.get("level", "")])
    return rights
