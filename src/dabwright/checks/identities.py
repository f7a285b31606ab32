"""Owners, service principals, and what a production target needs when a person deploys it."""

from __future__ import annotations

from dabwright.checks.scope import Scope
from dabwright.model.bundle import WORKSPACE_PATHS, Bundle
from dabwright.model.checks import (
    INVALID_OWNER,
    INVALID_PRINCIPAL,
    PRODUCTION_PERMISSIONS,
    PRODUCTION_RUN_AS,
    PRODUCTION_USER_PATH,
    Check,
)
from dabwright.model.identity import PRINCIPAL_FIELDS, is_service_principal
from dabwright.model.references import has_reference
from dabwright.model.tree import KeyPath, Node


def check_permissions(scope: Scope, permissions: Node) -> None:
    owners = []
    for entry in permissions.value:
        if type(entry.value) is dict:
            if "service_principal_name" in entry.value:
                check_application_id(scope, entry.value["service_principal_name"])
            if entry.text("level") == "IS_OWNER":
                owners += [entry.value[field] for field in PRINCIPAL_FIELDS if field in entry.value][:1]
                if "group_name" in entry.value and scope.resource.type == "jobs":
                    hint = "give the group CAN_MANAGE."
                    scope.report(INVALID_OWNER, "a group cannot own a job", entry.value["group_name"], hint=hint)
    if len(owners) > 1:
        summary = f"{scope.resource.key} has {len(owners)} owners, and can have only one"
        scope.report(INVALID_OWNER, summary, *reversed(owners), hint="give the others CAN_MANAGE.")


def check_application_id(scope: Scope, name: Node) -> None:
    if not is_service_principal(name.value) and not has_reference(name.value):
        # What the bundle's own permissions hand down is a copy: the line to edit is the original's.
        shared = scope.bundle.config.select(("permissions", "*", "service_principal_name"))
        originals = (node for _, node in shared if node.value == name.value)
        original = next(originals, name) if name.set_by.kind == "permissions" else name
        summary = f'"{name.value}" is not the application id of a service principal'
        hint = "use its UUID, or a variable with `lookup: {service_principal: NAME}`."
        scope.report(INVALID_PRINCIPAL, summary, original, hint=hint)


def check_production(bundle: Bundle) -> None:
    """The guards that production mode's documentation describes. A service principal lifts them all."""
    config = bundle.config
    if bundle.mode != "production" or is_service_principal(bundle.user_name):
        return
    running = list(bundle.resources("jobs", "pipelines"))
    if config.text("run_as", "service_principal_name") or (
        running and all(resource.node.text("run_as", "service_principal_name") for resource in running)
    ):
        return
    mode, target = config.get("bundle", "mode"), ("targets", bundle.target)
    for field in WORKSPACE_PATHS:
        node = config.get("workspace", field)
        if node and node.mark and (person := _home_owner(node.text())):
            summary = f"production files are in the home folder of {person}, which goes when that account does"
            hint = "use a folder of the team's, such as /Workspace/Production/${bundle.name}, or a service principal."
            _guard(bundle, PRODUCTION_USER_PATH, summary, node, ("workspace", field), hint)
            break
    if any(job.node.get("run_as") is None for job in bundle.resources("jobs")):
        summary = f"target {bundle.target} has no run_as, so its jobs run as whoever deploys them"
        hint = "set run_as in the target, best to a service principal."
        _guard(bundle, PRODUCTION_RUN_AS, summary, mode, target, hint)
    if not config.items("permissions") and any(not resource.node.items("permissions") for resource in running):
        summary = f"target {bundle.target} has no permissions, so only its deployer and admins can manage it"
        _guard(bundle, PRODUCTION_PERMISSIONS, summary, mode, target, "give a group CAN_MANAGE under permissions.")


def _home_owner(path: str) -> str:
    name = path.removeprefix("/Workspace").removeprefix("/Users/").partition("/")[0]
    return name if "@" in name else ""


def _guard(bundle: Bundle, check: Check, summary: str, node: Node | None, path: KeyPath, hint: str) -> None:
    if not (bundle.facts.assumed_user or (bundle.options.local and not bundle.options.user)):
        bundle.report(check, summary, node, path=path, hint=hint)
    elif bundle.severity_of(check):
        summary = f"whether a service principal deploys {bundle.target}; a person would get this warning"
        bundle.not_checked(check.id, summary, node, path=path, hint="pass --user NAME.")
