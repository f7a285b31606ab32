"""Client-side changes to compute: what a pool excludes, the size of an unsized cluster, and the cluster override."""

from __future__ import annotations

from collections.abc import Sequence

from dabwright.model.bundle import Bundle
from dabwright.model.checks import IGNORED_CLUSTER_VARIABLE, OVERRIDE_IN_PRODUCTION
from dabwright.model.jobs import COMPUTE_FIELDS, clusters_of, tasks_of
from dabwright.model.origins import BUILT_IN, Layer
from dabwright.model.tree import Node, Resource

_POOL = Layer("default", "for a cluster in a pool")
_SET_BY_POOL = ("node_type_id", "driver_node_type_id", "enable_elastic_disk")
_KEPT_IN_POOL = {
    "aws_attributes": "instance_profile_arn",
    "azure_attributes": "",
    "gcp_attributes": "google_service_account",
}


def fix_up_clusters(_: Bundle, resources: Sequence[Resource]) -> None:
    for cluster in clusters_of(resources):
        node = cluster.node
        if cluster.type == "dlt" or "for_each_task" in cluster.path[3:]:
            continue
        if node.text("instance_pool_id"):
            _drop_what_the_pool_sets(node)
        else:
            node.remove("driver_instance_pool_id", Layer("default", "for a cluster with no worker pool"))
        is_sized = "num_workers" in node.value or node.read("autoscale") is not None
        if cluster.path[3:4] == ("job_clusters",) and not is_sized:
            node.put("num_workers", 0, BUILT_IN)


def choose_override(bundle: Bundle) -> None:
    settings, variable = bundle.config.value["bundle"], "DATABRICKS_CLUSTER_ID"
    if from_environment := bundle.environment.get(variable):
        if bundle.mode != "development":
            summary = f"{variable} is ignored, because target {bundle.target} is not in development mode"
            bundle.report(IGNORED_CLUSTER_VARIABLE, summary, hint="pass --cluster-id, which works in any mode.")
        elif not bundle.options.cluster_id:
            settings.put("cluster_id", from_environment, Layer("environment", variable))
    if bundle.mode == "production" and settings.text("cluster_id"):
        summary = "a cluster override replaces the compute of every job in a production target"
        hint = "override the cluster only in development targets."
        bundle.report(OVERRIDE_IN_PRODUCTION, summary, settings.get("cluster_id"), path="bundle.cluster_id", hint=hint)


def override_compute(bundle: Bundle, resources: Sequence[Resource]) -> None:
    override = bundle.config.get("bundle", "cluster_id")
    if override is None or not override.value:
        return
    layer = Layer("cluster override", override.set_by.name if override.mark is None else "")
    tasks = (task for job in resources if job.type == "jobs" for _, task in tasks_of(job))
    for task in tasks:
        if "for_each_task" not in task.value and any(task.read(field) not in (None, "") for field in COMPUTE_FIELDS):
            for field in COMPUTE_FIELDS:
                if field != "existing_cluster_id":
                    task.remove(field, layer, override.mark)
            task.put("existing_cluster_id", override.value, layer, override.mark)


def _drop_what_the_pool_sets(cluster: Node) -> None:
    for field in _SET_BY_POOL:
        if cluster.read(field):
            cluster.remove(field, _POOL)
    for block, kept in _KEPT_IN_POOL.items():
        for field in [field for field in cluster.entries(block) if field != kept]:
            cluster.value[block].remove(field, _POOL)
