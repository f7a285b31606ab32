"""The bundle's `run_as`, which resources that name none take over."""

from __future__ import annotations

from collections.abc import Sequence

from dabwright.model.bundle import Bundle
from dabwright.model.checks import LEGACY_RUN_AS
from dabwright.model.origins import BUILT_IN, Layer
from dabwright.model.references import awaits_workspace
from dabwright.model.resource_types import RESOURCE_TYPES
from dabwright.model.resource_types.row import RunsAsDeployer, TakesRunAs
from dabwright.model.tree import Node, Resource

_IDENTITY_FIELDS = ("service_principal_name", "user_name", "group_name")
_RUN_AS_A_GROUP = ("jobs", "pipelines")
_LEGACY = ("experimental", "use_legacy_run_as")


def check_run_as(bundle: Bundle) -> None:
    run_as = bundle.config.get("run_as")
    if run_as is None or run_as.value is None:
        return
    if bundle.config.read(*_LEGACY):
        summary = "legacy run_as makes the identity the owner of each pipeline, which only an admin can deploy"
        hint = "remove the setting: pipelines now take run_as."
        bundle.report(LEGACY_RUN_AS, summary, bundle.config.get(*_LEGACY), path=_LEGACY, hint=hint)
    elif len(_identities(run_as)) != 1:
        hint = "set one of user_name, service_principal_name and group_name."
        bundle.error("run-as", "run_as must name exactly one identity", run_as, path="run_as", hint=hint)


def apply_run_as(bundle: Bundle, resources: Sequence[Resource]) -> None:
    run_as = bundle.config.get("run_as")
    if run_as is None or not (identities := _identities(run_as)):
        return
    legacy, layer = bundle.config.read(*_LEGACY), Layer("run_as")
    for resource in resources:
        if not isinstance(how := RESOURCE_TYPES[resource.type].run_as, TakesRunAs):
            continue
        if "group_name" in identities and resource.type not in _RUN_AS_A_GROUP:
            continue
        if not legacy or how.legacy == "run_as":
            if resource.node.read("run_as") is None:
                own = {field: node.copy() for field, node in identities.items()}
                resource.node.put("run_as", own, layer, run_as.mark)
        elif how.legacy == "owner" and all(node.value != bundle.user_name for node in identities.values()):
            _make_owner(resource.node, identities, layer)


def check_supported(bundle: Bundle) -> None:
    """Some resources always run as their owner, who is the deployer."""
    identity = next(iter(_identities(bundle.config.get("run_as") or Node({})).values()), None)
    if identity is None or identity.value == bundle.user_name or bundle.config.read(*_LEGACY):
        return
    for resource in bundle.resources():
        how = RESOURCE_TYPES[resource.type].run_as
        if (
            isinstance(how, TakesRunAs)
            and resource.node.read("run_as") is None
            and bundle.config.text("run_as", "group_name")
        ):
            summary = f"{resource.type}.{resource.key} cannot run as a group"
            hint = "give it a run_as of its own, with a user or a service principal."
            bundle.error("run-as", summary, resource.node.key_location, identity, path=resource.path, hint=hint)
        if not isinstance(how, RunsAsDeployer) or (how.only_if and not resource.node.read(how.only_if)):
            continue
        summary = f"{resource.type}.{resource.key} runs as its deployer, so only {identity.value} can deploy it"
        if awaits_workspace(identity.value):
            bundle.not_checked("run-as", summary, resource.node, path=resource.path, hint="log in.")
        elif bundle.facts.assumed_user:
            bundle.not_checked("run-as", summary, resource.node, path=resource.path, hint="pass --user NAME.")
        else:
            hint = "deploy as that identity, or set run_as on each job in place of the whole bundle."
            bundle.error("run-as", summary, resource.node.key_location, identity, path=resource.path, hint=hint)


def _identities(run_as: Node) -> dict[str, Node]:
    return {field: run_as.value[field] for field in _IDENTITY_FIELDS if run_as.text(field)}


def _make_owner(pipeline: Node, identities: dict[str, Node], layer: Layer) -> None:
    others = [
        entry
        for entry in pipeline.items("permissions")
        if all(entry.text(field) != node.value for field, node in identities.items())
    ]
    owner = Node.of({"level": "IS_OWNER", **{field: node.copy() for field, node in identities.items()}}, layer)
    pipeline.put("permissions", [*others, owner], BUILT_IN)
