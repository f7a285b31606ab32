"""What policies and standards made of a bundle, for the reports."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from dabwright.model.bundle import Bundle, Resource
from dabwright.model.jobs import Cluster, clusters_of
from dabwright.model.origins import Layer
from dabwright.model.plain_data import JsonObject
from dabwright.model.tree import KeyPath, Node

if TYPE_CHECKING:
    from dabwright.policies.definition import Policy
    from dabwright.policies.evaluation import Verdict, Violation
    from dabwright.standards.definition import Standard
    from dabwright.standards.waivers import Waiver


class EffectiveCluster:
    """A cluster as the workspace will create it. What a policy fills in is shown here, and never sent."""

    def __init__(self, cluster: Cluster, policy: Policy | None = None, verdict: Verdict | None = None) -> None:
        self.cluster = cluster
        self.policy = policy
        self.verdict = verdict  # Shared by clusters that are alike.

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


class Subject(NamedTuple):
    """A resource, task or cluster that a standard is for."""

    resource: Resource
    path: KeyPath
    node: Node


class Touch(NamedTuple):
    resource: Resource
    path: KeyPath
    status: Literal["filled", "met", "waived", "broken", "not-checked"]
    waiver: Waiver | None = None


class StandardOutcome:
    """What one standard did to one target."""

    def __init__(self, name: str, node: Node) -> None:
        self.name = name
        self.node = node
        self.why = node.text("why")
        self.path: KeyPath = ()  # From each subject.
        self.subjects: list[Subject] = []
        self.filled_path: KeyPath = ()
        self.filled: list[Subject] = []
        self.notable: dict[KeyPath, Touch] = {}  # What is waived, broken or not checked.

    @property
    def status(self) -> Literal["met", "waived", "broken", "not-checked", "not-applicable"]:
        seen = {touch.status for touch in self.notable.values()}
        for status in ("broken", "waived", "not-checked"):
            if status in seen:
                return status
        return "met" if self.subjects else "not-applicable"

    def touches(self) -> Iterator[Touch]:
        """Every place that the standard looked at: its exceptions, what it filled in, then the rest."""
        touches = dict(self.notable)
        for resource, path, _ in self.filled:
            touches.setdefault(path + self.filled_path, Touch(resource, path + self.filled_path, "filled"))
        for resource, path, _ in self.subjects:
            touches.setdefault(path + self.path, Touch(resource, path + self.path, "met"))
        return iter(touches.values())


class RuleResults:
    """What this package's steps have worked out about a bundle so far."""

    def __init__(self) -> None:
        self.standards: list[Standard] = []
        self.outcomes: list[StandardOutcome] = []
        self.under_policy: dict[Node, EffectiveCluster] = {}


def results_of(bundle: Bundle) -> RuleResults:
    return bundle.workings.get(RuleResults) or bundle.workings.put(RuleResults())


def effective_clusters(bundle: Bundle) -> list[EffectiveCluster]:
    under_policy = results_of(bundle).under_policy
    return [under_policy.get(it.node) or EffectiveCluster(it) for it in clusters_of(bundle.resources())]


def standard_outcomes(bundle: Bundle) -> list[StandardOutcome]:
    """One for each standard, the inherited ones first."""
    return results_of(bundle).outcomes
