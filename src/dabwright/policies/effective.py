"""Each cluster of a bundle with what its policy fills in."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from dabwright.model.bundle import Bundle
from dabwright.model.jobs import Cluster, clusters_of
from dabwright.model.origins import Layer
from dabwright.model.plain_data import JsonObject
from dabwright.model.tree import Node

if TYPE_CHECKING:
    from dabwright.model.policy import Verdict, Violation


class EffectiveCluster:
    """A cluster as the workspace will create it. What a policy fills in is shown here, and never sent."""

    def __init__(self, cluster: Cluster, verdict: Verdict | None) -> None:
        self.cluster = cluster
        self.policy = verdict.policy if verdict else None
        self.verdict = verdict

    @property
    def policy_name(self) -> str:
        return self.policy.name if self.policy else ""

    @property
    def policy_unknown(self) -> bool:
        """Whether a policy that could not be read in full may add to the cluster."""
        return bool(self.policy.gaps if self.policy else self.cluster.node.text("policy_id"))

    @property
    def violations(self) -> Sequence[Violation]:
        return self.verdict.violations if self.verdict else ()

    @property
    def plain(self) -> JsonObject:
        """`node` as plain data. Do not change it."""
        return self.verdict.effective if self.verdict else dict(self.cluster.node.plain())

    @cached_property
    def node(self) -> Node:
        """The cluster's tree, with each filled value placed at its rule."""
        if not (self.verdict and self.verdict.filled):
            return self.cluster.node
        top, layer = self.cluster.node.copy(), Layer("policy", self.policy_name)
        for path, rule in self.verdict.filled.items():
            mark = (rule.node.get("value") or rule.node.get("defaultValue") or rule.node).mark
            holder, data = top, self.verdict.effective
            for depth, step in enumerate(path, 1):
                data = data[step]  # type: ignore[index]
                if (child := holder.get(step)) is None or child.value is None:
                    child = Node(data if depth == len(path) else type(data)(), mark, None, layer)
                    if type(step) is int:
                        holder.extend([child])
                    else:
                        holder.attach(str(step), child)
                holder = child
        return top


def effective_clusters(bundle: Bundle) -> list[EffectiveCluster]:
    return [EffectiveCluster(it, bundle.verdicts.get(it.node)) for it in clusters_of(bundle.resources())]
