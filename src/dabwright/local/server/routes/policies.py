"""Cluster policies, and their effect on a cluster."""

from __future__ import annotations

import json
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

from dabwright.local.server.objects import POLICY, ObjectKind, hex_id, now
from dabwright.local.server.routes.generic import Service, serves
from dabwright.local.server.routing import ApiError, Request, RouteContext, Routes, listing, missing
from dabwright.model.plain_data import JsonObject, without
from dabwright.model.tree import Node

if TYPE_CHECKING:
    from dabwright.model.policy import Policy

routes = Routes()

_DELETED = ObjectKind("deleted_cluster_policy", "Cluster policy")
_LONGEST_NAME = 100


@serves("cluster_policies")
class _Policies(Service):
    kept = ("created_at_timestamp",)

    def new_id(self) -> str:
        return hex_id(16).upper()

    def own_fields(self, request: Request) -> JsonObject:
        return {"created_at_timestamp": now(), "creator_user_name": request.user}

    def read(self, request: Request, id: str) -> JsonObject:
        return _find(request.workspace, request.text("policy_id")) or super().read(request, id)

    def delete(self, request: Request, id: str) -> JsonObject:
        _DELETED.put(request, self.find(request, id).id, {})
        return super().delete(request, id)

    def save(self, request: Request, body: JsonObject) -> JsonObject:
        if len(request.text("name")) > _LONGEST_NAME:
            raise ApiError(f"A policy's name must have at most {_LONGEST_NAME} characters.")
        if request.text("definition", "") and request.text("policy_family_id", ""):
            raise ApiError("A policy takes definition or policy_family_id, but not both.")
        if request.number("max_clusters_per_user", 1) < 1:
            raise ApiError("max_clusters_per_user must be at least 1.")
        return super().save(request, body | {"is_default": False})


@routes("GET /api/2.0/policy-families")
def list_families(request: Request) -> JsonObject:
    return listing("policy_families", request.workspace.facts.objects.get("policy_families", ()))


@routes("GET /api/2.0/policy-families/*")
def get_family(request: Request, family_id: str) -> JsonObject:
    for family in request.workspace.facts.objects.get("policy_families", ()):
        if family.get("policy_family_id") == family_id:
            return family
    raise missing(f"Policy family {family_id} does not exist.")


def enforce(workspace: RouteContext, cluster: JsonObject, type: Literal["job", "dlt", "all-purpose"]) -> JsonObject:
    """The cluster with its policy's values. A policy that this workspace never had is some real one's: it passes."""
    policy_id = cluster.get("policy_id", "")
    if policy_id and _DELETED.find(workspace.store, policy_id):
        raise ApiError(f"'{policy_id}' is not a valid cluster policy ID.")
    if policy_id and (policy := _find(workspace, policy_id)):
        from dabwright.policies.evaluation import evaluate

        verdict = evaluate(_rules_of(workspace, policy), cluster, type)
        if verdict.refusal:
            raise ApiError(verdict.refusal)
        cluster = verdict.effective
    return without(cluster, "apply_policy_default_values")


def _rules_of(workspace: RouteContext, policy: JsonObject) -> Policy:
    families = workspace.facts.objects.get("policy_families", ())
    family = [family for family in families if family["policy_family_id"] == policy.get("policy_family_id")]
    return _read_rules(json.dumps([policy, family]))


@lru_cache(maxsize=64)
def _read_rules(policy_and_family: str) -> Policy:
    """Keyed by the text, because any process may edit a policy."""
    from dabwright.policies.definition import read_policy

    policy, family = json.loads(policy_and_family)
    return read_policy(Node.of(policy), family)


def _find(workspace: RouteContext, policy_id: str) -> JsonObject | None:
    if row := POLICY.find(workspace.store, policy_id):
        return row.body
    lent = workspace.facts.objects.get("cluster_policies", ())
    return next((policy for policy in lent if policy.get("policy_id") == policy_id), None)
