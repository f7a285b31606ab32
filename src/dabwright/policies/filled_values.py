"""Which attributes a cluster policy fills in. They appear in the workspace's copy of a cluster, and are not drift."""

from __future__ import annotations

import json
import re

from dabwright.client.errors import NotFound, PermissionDenied
from dabwright.client.http import Client

_LOG_SETTINGS = "cluster_log_conf"  # A policy sets these under other names than a cluster has.


class PolicyValues:
    """Reads a policy only when a cluster has a value that nothing else explains, and only once."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._filled: dict[str, set[str] | None] = {}

    def fills(self, policy_id: str, attribute: str) -> bool:
        """A policy that cannot be read is taken to fill in anything."""
        if policy_id not in self._filled:
            self._filled[policy_id] = self._read(policy_id)
        filled = self._filled[policy_id]
        return filled is None or _comparable(attribute) in filled

    def _read(self, policy_id: str) -> set[str] | None:
        try:
            policy = self._client.get("/api/2.0/policies/clusters/get", {"policy_id": policy_id})
            rules = json.loads(policy.get("definition") or "{}").items()
            return {_comparable(name) for name, rule in rules if rule.get("type") == "fixed" or "defaultValue" in rule}
        except (NotFound, PermissionDenied, ValueError, AttributeError):
            return None


def _comparable(attribute: str) -> str:
    return _LOG_SETTINGS if attribute.startswith(_LOG_SETTINGS) else re.sub(r"\.\d+(?=\.|$)", ".*", attribute)
