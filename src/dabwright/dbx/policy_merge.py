"""dbx copies the fixed values of a policy into each cluster that gives the policy by name."""

from __future__ import annotations

from collections.abc import Container
from typing import Any

from dabwright.model.bundle import Bundle
from dabwright.model.jobs import Cluster, clusters_of
from dabwright.model.origins import Layer
from dabwright.model.policy import Policy
from dabwright.model.references import has_reference
from dabwright.model.scalars import format_scalar
from dabwright.model.schema import Type, type_named
from dabwright.model.tree import KeyPath, Node
from dabwright.policies.definition import read_policy
from dabwright.policies.filled_values import fixed_values
from dabwright.sources.coercion import coerce


def merge_named_policies(bundle: Bundle, named: Container[Node]) -> None:
    listed = {policy.get("policy_id"): policy for policy in bundle.facts.objects("cluster_policies") or ()}
    policies: dict[str, Policy] = {}
    for cluster in clusters_of(bundle.resources()):
        node = cluster.node.get("policy_id")
        if node is None or node not in named or node.value not in listed:
            continue  # Offline, the lookup of its id is listed as not checked.
        if node.value not in policies:
            policies[node.value] = read_policy(Node.of(listed[node.value]), bundle.facts.objects("policy_families"))
        _merge(bundle, cluster, policies[node.value], node)


def _merge(bundle: Bundle, cluster: Cluster, policy: Policy, named_at: Node) -> None:
    schema = type_named("pipelines.PipelineCluster" if cluster.type == "dlt" else "compute.ClusterSpec")
    layer, scripts = Layer("policy", policy.name), {}
    for path, value in fixed_values(policy).items():
        if path[0] == "init_scripts" and type(path[1]) is int:
            scripts[path] = value
        elif all(type(step) is str and step != "*" for step in path) and (expected := schema.at(*path)):
            _fix(bundle, cluster, path, Node(value, named_at.mark, layer=layer), expected)
    if scripts:
        _put_scripts_first(cluster.node, scripts, layer, named_at)


def _fix(bundle: Bundle, cluster: Cluster, path: KeyPath, fixed: Node, expected: Type) -> None:
    own, full_path = cluster.node.get(*path), (*cluster.path, *path)
    if not coerce(bundle, fixed, expected, full_path):
        return
    *parents, field = map(str, path)
    if own is None or not own.value:
        cluster.node.ensure(*parents, layer=fixed.set_by, mark=fixed.mark).put(field, fixed, fixed.set_by)
    elif own.value != fixed.value and not has_reference(own.value) and not str(fixed.value).startswith("auto:"):
        name, wanted = ".".join(map(str, path)), format_scalar(fixed.value)
        summary = f'{name} is {format_scalar(own.value)}, but policy "{fixed.set_by.name}" fixes it at {wanted}'
        bundle.error("dbx-policy-conflict", summary, own, path=full_path, hint=f"remove it, or set it to {wanted}.")


def _put_scripts_first(cluster: Node, fixed: dict[KeyPath, Any], layer: Layer, named_at: Node) -> None:
    by_index: dict[int, dict[Any, dict[Any, Any]]] = {}
    for (_, index, kind, field), value in ((path, value) for path, value in fixed.items() if len(path) == 4):
        by_index.setdefault(int(index), {}).setdefault(kind, {})[field] = value
    first = [Node.of(by_index[index], layer, named_at.mark) for index in sorted(by_index)]
    known = [_destinations(script) for script in first]
    own = [script for script in cluster.items("init_scripts") if _destinations(script) not in known]
    cluster.put("init_scripts", [*first, *own], layer, named_at.mark)


def _destinations(script: Node) -> dict[str, str]:
    return {kind: store.text("destination") for kind, store in script.entries().items()}
