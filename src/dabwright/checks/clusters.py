"""Clusters of jobs, tasks, pipelines and the all-purpose kind, and their runtimes."""

from __future__ import annotations

import time
from functools import lru_cache

from dabwright.checks.limits import report_conflict
from dabwright.checks.scope import Scope
from dabwright.checks.tasks import missed_override
from dabwright.model.checks import (
    DBFS_INIT_SCRIPT,
    IGNORED_BY_POOL,
    INCOMPLETE,
    INVALID_RUNTIME,
    LIKELY_REFUSED,
    NOT_FOR_JOB_CLUSTERS,
    SPOT_DRIVER,
    SPOT_DRIVER_UNSET,
    SPOT_WITHOUT_FALLBACK,
    TWO_SIZES,
    UNSUPPORTED_RUNTIME,
    Check,
)
from dabwright.model.tree import Node
from dabwright.model.wording import listed
from dabwright.policies.runtimes import LTS_RUNTIMES, version_of

_FALLBACKS = {
    "SPOT": "SPOT_WITH_FALLBACK",
    "SPOT_AZURE": "SPOT_WITH_FALLBACK_AZURE",
    "PREEMPTIBLE_GCP": "PREEMPTIBLE_WITH_FALLBACK_GCP",
}
_SPOT = frozenset((*_FALLBACKS, *_FALLBACKS.values()))
_NOT_ON_JOB_CLUSTERS = (
    ("autotermination_minutes", NOT_FOR_JOB_CLUSTERS, "it ends with its run"),
    ("cluster_name", LIKELY_REFUSED, "its run names it"),
)

_RUNTIME_EXAMPLE = "17.3.x-scala2.13"


def check_cluster(scope: Scope, cluster: Node) -> None:
    fields = cluster.value
    if "autoscale" in fields or "is_single_node" in fields:
        sizes = [field for field in ("num_workers", "autoscale", "is_single_node") if cluster.read(field)]
        if len(sizes) > 1:
            report_conflict(scope, cluster, sizes, TWO_SIZES)
    if cluster.removed or "instance_pool_id" in fields:
        _check_pool(scope, cluster)
    for block in ("aws_attributes", "azure_attributes", "gcp_attributes"):
        if block in fields and fields[block].text("availability") in _SPOT:
            _check_spot(scope, cluster, block)


def check_job_cluster(scope: Scope, cluster: Node) -> None:
    for field, check, reason in _NOT_ON_JOB_CLUSTERS:
        if field in cluster.value and cluster.value[field].value:
            summary = f"a job cluster cannot have {field}: {reason}"
            scope.report(check, summary, cluster.value[field], hint="remove it.")


def check_complete(scope: Scope, cluster: Node) -> None:
    """A policy can supply these, and a pool the node type."""
    fields = cluster.value
    if "policy_id" in fields or ("spark_version" in fields and "node_type_id" in fields):
        return
    needed = ("spark_version",) if "instance_pool_id" in fields else ("spark_version", "node_type_id")
    if not (missing := [field for field in needed if field not in fields]):
        return
    entry = next((e for e in scope.resource.node.items("job_clusters") if e.get("new_cluster") is cluster), None)
    if entry is None or not missed_override(scope, entry, "job_cluster_key", "job_clusters"):
        summary = f"this cluster has no {listed(missing, 'and no')}"
        scope.report(INCOMPLETE, summary, cluster, hint="set it here, or name a policy that supplies it.")


def check_dbfs_script(scope: Scope, script: Node) -> None:
    hint = "move it to a volume, or into the bundle and name it under workspace.destination."
    scope.report(DBFS_INIT_SCRIPT, "init scripts on DBFS have reached their end of life", script, hint=hint)


def _check_pool(scope: Scope, cluster: Node) -> None:
    """The resolver has already dropped most of what is reported here, as the official CLI does without a word."""
    dropped = {key: gone.replaced for key, gone in (cluster.removed or {}).items() if gone.set_by.kind == "default"}
    written = {**dropped, **cluster.value}
    if pool := cluster.get("instance_pool_id"):
        for field in ("node_type_id", "driver_node_type_id"):
            if (node := written.get(field)) and node.value:
                summary = f"{field} has no effect: a cluster in a pool gets the pool's machines"
                scope.report(IGNORED_BY_POOL, summary, node, pool, hint=f"remove {field}, or the pool.")
    elif (node := dropped.get("driver_instance_pool_id")) and node.value:
        summary = "driver_instance_pool_id has no effect without instance_pool_id"
        scope.report(IGNORED_BY_POOL, summary, node, hint="put the workers in a pool too, or remove it.")


def _check_spot(scope: Scope, cluster: Node, block: str) -> None:
    availability, on_demand = cluster.value[block].value["availability"], cluster.get(block, "first_on_demand")
    workers = cluster.read("autoscale", "max_workers") or cluster.read("num_workers") or 0
    if on_demand and type(on_demand.value) is type(workers) is int and on_demand.value > workers:
        return  # Every machine is on demand.
    if availability.value in _FALLBACKS:
        summary = f"with {availability.value}, the cluster fails to start when no spot machines are to be had"
        scope.report(SPOT_WITHOUT_FALLBACK, summary, availability, hint=f"use {_FALLBACKS[availability.value]}.")
    hint = "set `first_on_demand: 1`."
    if on_demand and on_demand.value == 0:
        scope.report(
            SPOT_DRIVER, "the driver is a spot machine, and the run fails when it is taken back", on_demand, hint=hint
        )
    elif on_demand is None and block == "aws_attributes":
        launched = scope.as_launched(cluster)
        if launched is not None and "first_on_demand" not in launched.get(block, ()):
            scope.report(SPOT_DRIVER_UNSET, "nothing keeps the driver off spot machines", availability, hint=hint)


def check_runtime(scope: Scope, version: Node) -> None:
    if problem := runtime_problem(version.value, time.strftime("%Y-%m-%d")):
        check, summary, hint = problem
        scope.report(check, summary, version, hint=hint)


@lru_cache(maxsize=256)
def runtime_problem(key: str, today: str) -> tuple[Check, str, str] | None:
    version = version_of(key)
    if version is None:
        is_display_name = key[:1].isdigit() and "-scala" not in key  # Not an alias or a custom image.
        summary = f'"{key}" is not the key of a runtime'
        return (INVALID_RUNTIME, summary, f"write it like {_RUNTIME_EXAMPLE}.") if is_display_name else None
    # Every other release before the table's last was out of support when it was made. Nothing is said of later ones.
    end = LTS_RUNTIMES.get(version)
    is_supported = today <= end if end else version > max(LTS_RUNTIMES)
    if is_supported:
        return None
    supported = [f"{major}.{minor or 'x'}" for (major, minor), last_day in LTS_RUNTIMES.items() if today <= last_day]
    summary = f"support for runtime {version[0]}.{version[1]} " + (f"ended on {end}" if end else "has ended")
    hint = f"move to a long-term release, such as {' or '.join(supported[-2:]) or 'the latest'}."
    return UNSUPPORTED_RUNTIME, summary, hint
