"""What a cluster policy fills in: for judging a cluster, for dbx's copy of fixed values, and for telling drift."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from dabwright.client.errors import NotFound, PermissionDenied
from dabwright.model.policy import Policy
from dabwright.model.rule import Rule
from dabwright.model.tree import KeyPath, Node
from dabwright.policies.definition import LOG_ALIASES, read_policy

if TYPE_CHECKING:
    from dabwright.client.http import Client

_LOGS = "cluster_log_conf"  # A policy sets these under other names than a cluster has.
LOG_STORES = {"dbfs": ("dbfs:",), "s3": ("s3:", "s3a:"), "volumes": ("/Volumes/",)}  # With how their paths start.


def supplied_value(rule: Rule, cluster_asks_for_defaults: bool) -> Any:
    """What the rule fills in where its attribute is absent, or None."""
    return rule.default if rule.fixed is None and cluster_asks_for_defaults else rule.fixed


def log_field(attribute: str, store: str) -> KeyPath:
    """The field that one of `LOG_ALIASES` stands for, or (). The type is no field: it is the name of the block."""
    if store in LOG_STORES and attribute.endswith(".path"):
        return _LOGS, store, "destination"
    return (_LOGS, store, "region") if store == "s3" and attribute.endswith(".region") else ()


def fixed_values(policy: Policy) -> dict[KeyPath, Any]:
    """By their paths in a cluster. The store of the logs is told from their path."""
    logs = policy.rules.get(f"{_LOGS}.path")
    store = next((store for store, starts in LOG_STORES.items() if logs and str(logs.fixed).startswith(starts)), "")
    paths = {name: log_field(name, store) if name in LOG_ALIASES else rule.path for name, rule in policy.rules.items()}
    return {paths[name]: rule.fixed for name, rule in policy.rules.items() if paths[name] and rule.fixed is not None}


class PolicyValues:
    """Reads a policy only when a deployed cluster has a value that nothing else explains, and only once."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._policies: dict[str, Policy | None] = {}
        self._filled: dict[str, set[str] | None] = {}

    def fills(self, policy_id: str, attribute: str) -> bool:
        """A policy, or a rule, that cannot be read is taken to fill in all that it could."""
        if policy_id not in self._filled:
            self._filled[policy_id] = self._read(policy_id)
        filled = self._filled[policy_id]
        return filled is None or _comparable(attribute) in filled

    def policy(self, policy_id: str) -> Policy | None:
        """None if it cannot be read."""
        if policy_id not in self._policies:
            try:
                answer = self._client.get("/api/2.0/policies/clusters/get", {"policy_id": policy_id})
                self._policies[policy_id] = read_policy(Node.of(answer))
            except (NotFound, PermissionDenied):
                self._policies[policy_id] = None
        return self._policies[policy_id]

    def _read(self, policy_id: str) -> set[str] | None:
        policy = self.policy(policy_id)
        if policy is None or (policy.gaps and not (policy.rules or policy.unread)):
            return None
        supplied = (name for name, rule in policy.rules.items() if supplied_value(rule, True) is not None)
        return set(map(_comparable, (*supplied, *policy.unread)))


def _comparable(attribute: str) -> str:
    return _LOGS if attribute.startswith(_LOGS) else re.sub(r"\.\d+(?=\.|$)", ".*", attribute)
