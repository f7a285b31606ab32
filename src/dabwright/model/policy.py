"""A cluster policy as it was read, and its verdict on a cluster."""

from __future__ import annotations

import json
from typing import NamedTuple

from dabwright.model.checks import Check
from dabwright.model.plain_data import JsonObject
from dabwright.model.rule import Objection, Rule
from dabwright.model.scalars import format_scalar
from dabwright.model.tree import KeyPath, Node


class Flaw(NamedTuple):
    check: Check
    summary: str
    node: Node
    hint: str = ""


class Policy:
    def __init__(self, name: str, node: Node) -> None:
        self.name = name
        self.node = node
        self.rules: dict[str, Rule] = {}  # By attribute.
        self.unread: list[str] = []  # The attributes whose rules could not be read.
        self.flaws: list[Flaw] = []
        self.gaps: list[str] = []  # The parts that cannot be evaluated.

    def __str__(self) -> str:
        return f'policy "{self.name}"'


class Violation(NamedTuple):
    attribute: str  # As the policy names it, with the real position for a `*`.
    path: KeyPath  # Of the value to edit, from the cluster.
    rule: Rule
    objection: Objection

    @property
    def server_message(self) -> str:
        """In the manner of a workspace's refusal."""
        head, *rest = self.attribute.split(".", 1)
        subject = rest[0] if rest and head == "custom_tags" else "the value"
        start = f"Validation failed for {head if head == 'custom_tags' else self.attribute}, {subject} must"
        demand, limit, value, _ = self.objection
        if value is None:
            return f"{start} be present"
        limits = ", ".join(map(format_scalar, limit if type(limit) is list else [limit]))
        wanted = {
            "forbidden": "not be present",
            "allow": f"be one of {limits}",
            "deny": f"not be one of {limits}",
            "match": f"match {limits}",
            "min": f"be at least {limits}",
            "max": f"be at most {limits}",
        }
        return f'{start} {wanted.get(demand, f"be {limits}")} (is "{format_scalar(value)}")'


class Doubt(NamedTuple):
    summary: str
    rule: Rule
    hint: str = ""


class Verdict:
    """Clusters that are alike share one."""

    def __init__(self, policy: Policy, cluster: JsonObject) -> None:
        self.policy = policy
        self.effective: JsonObject = json.loads(json.dumps(cluster))
        self.filled: dict[KeyPath, Rule] = {}
        self.violations: list[Violation] = []
        self.unknown: list[Doubt] = []  # Rules that cannot be checked here.
        self.doubts: list[Doubt] = []  # Rules that a workspace may treat otherwise.
        self.missed_defaults: dict[str, Rule] = {}  # What the cluster needs, and the flag would have filled.

    @property
    def refusal(self) -> str:
        messages = "; ".join(violation.server_message for violation in self.violations)
        return f"Cluster validation error: {messages}" if messages else ""
