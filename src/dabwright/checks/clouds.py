"""What one cloud takes and another refuses."""

from __future__ import annotations

from functools import lru_cache

from dabwright.checks.scope import Scope
from dabwright.model.checks import CLOUD_MISMATCH, INVALID_TAG, LIKELY_REFUSED, Check
from dabwright.model.clouds import Cloud, as_cloud_tag, cloud_of_node_type
from dabwright.model.diagnostics import Note
from dabwright.model.tree import Node

_NAMES: dict[Cloud, str] = {"aws": "AWS", "azure": "Azure", "gcp": "Google Cloud"}
_BLOCKS: dict[str, Cloud] = {"aws_attributes": "aws", "azure_attributes": "azure", "gcp_attributes": "gcp"}
_TAG_LENGTHS: dict[Cloud, tuple[int, int]] = {"aws": (127, 255), "azure": (512, 256), "gcp": (63, 63)}  # Key, value.


def check_cloud(scope: Scope, compute: Node) -> None:
    """With no host to tell the cloud by, the node type tells it, and the rest must agree."""
    fields = compute.value
    node_types = [fields[field] for field in ("node_type_id", "driver_node_type_id") if field in fields]
    cloud = scope.cloud or (cloud_of_node_type(node_types[0].text()) if node_types else None)
    if cloud is None:
        return

    def report(check: Check, what: str, owner: Cloud, node: Node, hint: str) -> None:
        teller = "workspace" if scope.cloud else "node type"
        witness = scope.bundle.config.get("workspace", "host") if scope.cloud else node_types[0]
        notes = [Note(f"the {teller} is set", witness.definition.location)] if witness else []
        summary = f"{what} is for {_NAMES[owner]}, but the {teller} is on {_NAMES[cloud]}"
        scope.report(check, summary, node, hint=hint, notes=notes)

    for node in node_types:
        if (owner := cloud_of_node_type(node.text())) and owner != cloud:
            report(CLOUD_MISMATCH, f"the node type {node.value}", owner, node, f"use a node type of {_NAMES[cloud]}.")
    for block, owner in _BLOCKS.items():
        if owner != cloud and block in fields and fields[block].value:
            is_reported = (owner, cloud) == ("aws", "azure")  # No report of a refusal is known for the other pairs.
            check = CLOUD_MISMATCH if is_reported else LIKELY_REFUSED
            report(check, block, owner, fields[block], f"use {cloud}_attributes.")


def check_tags(scope: Scope, tags: Node) -> None:
    if scope.cloud is None:
        return
    for key, node in tags.value.items():
        if problem := _tag_problem(key, node.text(), scope.cloud):
            scope.report(INVALID_TAG, problem[0], node, hint=problem[1])


@lru_cache(maxsize=4096)
def _tag_problem(key: str, value: str, cloud: Cloud) -> tuple[str, str] | None:
    for part, text, longest in zip(("key", "value"), (key, value), _TAG_LENGTHS[cloud], strict=True):
        if "${" in text or "{{" in text:
            continue
        if (allowed := as_cloud_tag(text, cloud, is_key=part == "key")) != text:
            return f'{_NAMES[cloud]} does not allow "{text}" as a tag {part}', f'write it like "{allowed}".'
        if len(text) > longest:
            return f"this tag's {part} has {len(text)} characters, and {_NAMES[cloud]} allows {longest}", "shorten it."
    return None
