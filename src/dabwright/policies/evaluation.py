"""What a workspace makes of a cluster under a policy: fill fixed values, then defaults if asked, then check."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from dabwright.model.plain_data import JsonObject, value_at
from dabwright.model.policy import Doubt, Policy, Verdict, Violation
from dabwright.model.references import has_reference
from dabwright.model.rule import Objection, Rule, as_number, spelled
from dabwright.model.scalars import format_scalar
from dabwright.model.schema import type_named
from dabwright.model.tree import KeyPath, Node
from dabwright.policies import runtimes
from dabwright.policies.cost import Pricing
from dabwright.policies.definition import LOG_ALIASES, VIRTUAL, attribute_type
from dabwright.policies.filled_values import LOG_STORES, log_field, supplied_value

DEFAULTS_FLAG = "apply_policy_default_values"

_INHERITED = {"driver_node_type_id": "node_type_id", "driver_instance_pool_id": "instance_pool_id"}
_NODE_TYPES = ("node_type_id", "driver_node_type_id")


class _Found(NamedTuple):
    attribute: str
    path: KeyPath
    value: Any


def evaluate(policy: Policy, cluster: JsonObject, cluster_type: str, pricing: Pricing | None = None) -> Verdict:
    verdict = Verdict(policy, cluster)
    rules = dict(_applicable_rules(policy, cluster_type, verdict))
    _fill(rules, verdict)
    for attribute, rule in rules.items():
        if attribute == "dbus_per_hour":
            _check_dbus(policy, rule, verdict, cluster_type, pricing or Pricing())
        elif attribute == "cluster_type":
            _check(policy, rule, _Found(attribute, ("policy_id",), cluster_type), verdict)
        else:
            for found in _values(rules, attribute, verdict.effective):
                _check(policy, rule, found, verdict)
    size = [path for path in verdict.filled if path[0] in ("num_workers", "autoscale")]
    if size and "num_workers" in verdict.effective and "autoscale" in verdict.effective:
        summary = f"with what {policy} fills in, the cluster has both num_workers and autoscale"
        verdict.doubts.append(Doubt(summary, verdict.filled[size[0]], "size the cluster the way that the policy does."))
    return verdict


def _applicable_rules(policy: Policy, cluster_type: str, verdict: Verdict) -> Iterator[tuple[str, Rule]]:
    pool_rule, cluster = policy.rules.get("instance_pool_id"), verdict.effective
    pooled = cluster.get("instance_pool_id") or (pool_rule and supplied_value(pool_rule, _asks(cluster)))
    for attribute, rule in policy.rules.items():
        field = str(rule.path[0])
        if cluster_type == "dlt" and field not in (*VIRTUAL, *type_named("pipelines.PipelineCluster").fields):
            kind = "a pipeline's cluster"
        elif cluster_type == "job" and field == "autotermination_minutes" and field not in cluster:
            kind = "a job cluster"
        elif pooled and field in _NODE_TYPES and field not in cluster:
            kind = "a cluster in a pool"
        else:
            yield attribute, rule
            continue
        if rule.required or rule.fixed is not None:
            summary = f"{policy} asks for {attribute}, which {kind} cannot have"
            verdict.doubts.append(Doubt(summary, rule, f"use a policy that is meant for {kind}."))


def _asks(cluster: JsonObject) -> bool:
    return cluster.get(DEFAULTS_FLAG) is True


def _fill(rules: dict[str, Rule], verdict: Verdict) -> None:
    cluster = verdict.effective
    # A list grows in order of position, whatever the order of its rules.
    for attribute, rule in sorted(rules.items(), key=lambda it: [s for s in it[1].path if type(s) is int]):
        path = _log_path(rules, attribute, cluster) if attribute in LOG_ALIASES else rule.path
        if attribute in VIRTUAL or not path or "*" in path or value_at(cluster, path) is not None:
            continue
        value = supplied_value(rule, _asks(cluster))
        if value is None:
            if rule.default is not None and (rule.required or _is_essential(path, cluster)):
                verdict.missed_defaults[attribute] = rule
        elif _put(cluster, path, _typed(path, value)):
            verdict.filled[path] = rule
    if "driver_node_type_id" in verdict.missed_defaults and "node_type_id" in cluster:
        del verdict.missed_defaults["driver_node_type_id"]


def _is_essential(path: KeyPath, cluster: JsonObject) -> bool:
    """Whether the cluster is incomplete without it, though the policy calls it optional."""
    if path[0] in ("num_workers", "autoscale"):
        return "num_workers" not in cluster and "autoscale" not in cluster
    return path[0] in ("spark_version", "node_type_id")


def _typed(path: KeyPath, value: Any) -> Any:
    expected = attribute_type(path)
    if path == ("spark_version",) and runtimes.is_alias(value):
        return runtimes.estimate(value)
    if expected is None or expected.kind == "str":
        return format_scalar(value)
    if expected.kind == "bool":
        return {"true": True, "false": False}.get(value, value) if type(value) is str else value
    number = as_number(value)
    if number is None:
        return value
    return int(number) if number % 1 == 0 else number


def _put(holder: Any, path: KeyPath, value: Any) -> bool:
    """Set an absent value. A list's item is only ever appended, and never changed to another kind of storage."""
    step, rest = path[0], path[1:]
    has_place = (type(holder) is list and step <= len(holder)) if type(step) is int else type(holder) is dict
    if not has_place:
        return False
    child: Any = value_at(holder, (step,))
    if child is not None:
        return not (type(step) is int and value_at(child, rest[:1]) is None) and _put(child, rest, value)
    if rest:
        child = [] if type(rest[0]) is int else {}
        if not _put(child, rest, value):
            return False
    else:
        child = value
    if type(step) is int:
        holder.insert(step, child)
    else:
        holder.update({step: child})
    return True


def _log_store(cluster: JsonObject) -> str | None:
    return next((store for store in LOG_STORES if value_at(cluster, ("cluster_log_conf", store))), None)


def _log_path(rules: dict[str, Rule], attribute: str, cluster: JsonObject) -> KeyPath:
    type_rule = rules.get("cluster_log_conf.type")
    store = _log_store(cluster) or str(type_rule and supplied_value(type_rule, _asks(cluster))).lower()
    return log_field(attribute, store)


def _values(rules: dict[str, Rule], attribute: str, cluster: JsonObject) -> Iterator[_Found]:
    """Each value that a rule covers."""
    rule = rules[attribute]
    if attribute == "cluster_log_conf.type":
        store = _log_store(cluster)
        yield _Found(attribute, ("cluster_log_conf",), store.upper() if store else supplied_value(rule, _asks(cluster)))
    elif attribute in LOG_ALIASES:
        path = _log_path(rules, attribute, cluster)
        if path or rule.required:
            yield _Found(attribute, path or ("cluster_log_conf",), value_at(cluster, path) if path else None)
    elif "*" in rule.path:
        star = rule.path.index("*")
        for step, _ in Node.of(value_at(cluster, rule.path[:star])).children():
            path = (*rule.path[:star], step, *rule.path[star + 1 :])
            name, value = ".".join(map(str, path)), value_at(cluster, path)
            if name not in rules and value is not None:
                yield _Found(name, path, value)
    else:
        inherits = attribute in _INHERITED and attribute not in cluster and not rule.forbidden
        path = (_INHERITED[attribute],) if inherits else rule.path
        yield _Found(attribute, path, value_at(cluster, path))


def _check(policy: Policy, rule: Rule, found: _Found, verdict: Verdict) -> None:
    attribute, path, value = found
    objection = rule.objection(value)
    if attribute == "spark_version" and type(value) is str:
        objection = _allowing_for_aliases(rule, value, objection, path in verdict.filled)
    if objection is not None and objection.certain:
        verdict.violations.append(Violation(attribute, path, rule, objection))
    elif objection is not None:
        verdict.unknown.append(Doubt(objection.summary(attribute, str(policy)), rule))


def _allowing_for_aliases(rule: Rule, runtime: str, objection: Objection | None, filled: bool) -> Objection | None:
    """Only a workspace knows today's meaning of `auto:latest-lts`, but an older runtime is surely not it."""
    if filled and runtimes.is_alias(alias := supplied_value(rule, True)) and rule.objection(alias) is None:
        return None
    named = (rule.fixed, *(rule.allow or ()), *(rule.deny or ()))
    if not any(runtimes.is_alias(it) and runtimes.may_mean(it, runtime) for it in named):
        return objection
    if rule.deny is not None:
        return objection or Objection("deny", rule.deny, runtime, certain=False)
    return objection and objection._replace(certain=False)


def _check_dbus(policy: Policy, rule: Rule, verdict: Verdict, cluster_type: str, pricing: Pricing) -> None:
    cluster = verdict.effective
    dbus = pricing.base_dbus(cluster)
    if dbus is None:
        node_types = {cluster[field] for field in _NODE_TYPES if field in cluster and not has_reference(cluster[field])}
        unrated = sorted(name for name in node_types if pricing.node_type(name).dbu_per_hour is None)
        cause = f"the DBU rate of {unrated[0]} is not known" if unrated else "the cluster's nodes are not known"
        hint = "give it under prices.node_types in dabwright.yml." if unrated else ""
        verdict.unknown.append(Doubt(f"{policy} limits dbus_per_hour, and {cause}", rule, hint))
        return
    size = ("autoscale", "max_workers") if "autoscale" in cluster else ("num_workers",)
    _check(policy, rule, _Found("dbus_per_hour", size, dbus.most), verdict)
    with_photon = round(dbus.most * (pricing.photon_factor(cluster, cluster_type) or 1), 4)
    if rule.objection(with_photon) and not rule.objection(dbus.most):
        summary = f"with Photon the cluster uses {spelled(with_photon)} DBUs an hour, past the limit of {policy}"
        verdict.doubts.append(Doubt(summary, rule, "a workspace may count Photon. Shrink the cluster to be sure."))
