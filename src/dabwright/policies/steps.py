"""This package's step in resolving. It imports its work only when a bundle has some, to keep start-up short."""

from __future__ import annotations

from dabwright.model.bundle import Bundle, LoadBundle
from dabwright.model.checks import RUNTIME_ALIAS
from dabwright.model.jobs import clusters_of


def apply_policies(bundle: Bundle, load_bundle: LoadBundle) -> None:
    """Check clusters against their policies. The only change is to drop client-side defaults that a policy decides."""
    under_policy = []
    for cluster in clusters_of(bundle.resources("jobs", "pipelines", "clusters")):
        if cluster.node.text("policy_id"):
            under_policy.append(cluster)
        if cluster.node.text("spark_version").startswith("auto:"):
            from dabwright.model.path_patterns import named_steps

            at = named_steps(bundle.config, (*cluster.path, "spark_version"))
            runtime, hint = cluster.node.value["spark_version"], "name a runtime, or leave it to the policy's default."
            summary = f"{runtime.value} is for policies, and a workspace may refuse it on a cluster"
            bundle.report(RUNTIME_ALIAS, summary, runtime, path=at, hint=hint)
    if under_policy or bundle.config.entries("resources", "cluster_policies"):
        from dabwright.policies.compliance import check_clusters

        check_clusters(bundle, under_policy, load_bundle)
