"""An environment's workflows: their names, types and keys, and which of them are selected."""

from __future__ import annotations

import re
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from dabwright.dbx.dialect import given, require_kind
from dabwright.model.clouds import without_accents
from dabwright.model.diagnostics import did_you_mean, failure
from dabwright.model.scalars import format_scalar
from dabwright.model.tree import Node

_TYPES = {"job-v2.1": "jobs", "job-v2.0": "jobs", "pipeline": "pipelines"}


class Workflow(NamedTuple):
    type: str  # "jobs" or "pipelines".
    key: str
    name: str
    node: Node


def read_workflows(environment: Node, selected: Sequence[str] = ()) -> list[Workflow]:
    """All of them, or those that are named."""
    listed = given(environment, "jobs") or given(environment, "workflows")
    hint = "list them under `workflows:`, each starting with `- name:`."
    if listed is None and not {"jobs", "workflows"} & environment.entries().keys():
        raise failure("dbx-shape", "this environment has no workflows", environment.key_location, hint=hint)
    require_kind(listed, [], "workflows", hint)
    by_name: dict[str, Workflow] = {}
    for node in listed.value if listed else ():
        require_kind(node, {}, "a workflow", hint)
        workflow = _read_workflow(node)
        if (earlier := by_name.setdefault(workflow.name, workflow)) is not workflow:
            places = node.get("name"), earlier.node.get("name")
            summary = f'two workflows are named "{workflow.name}"'
            raise failure("dbx-duplicate", summary, *places, hint="rename one: a deploy finds each by its name.")
    for name in selected:
        if name not in by_name:
            hint = did_you_mean(name, by_name) or f"choose from {', '.join(list(by_name)[:10])}."
            summary = f'this environment has no workflow "{name}"'
            raise failure("dbx-workflow", summary, environment.key_location, hint=hint)
    return [workflow for name, workflow in by_name.items() if not selected or name in selected]


def slug(text: str) -> str:
    """The nearest text that can be a key in a `${...}`."""
    words = re.sub(r"[^A-Za-z0-9-]+", "_", without_accents(text)).strip("_-")
    return words if words[:1].isalpha() else f"n_{words}".rstrip("_")


def _read_workflow(node: Node) -> Workflow:
    written = node.get("name")
    if written is None or type(written.value) in (dict, list) or not (name := format_scalar(written.value)):
        raise failure("dbx-workflow", "this workflow has no name", written or node, hint="give it one, as text.")
    name = written.spelling or name
    kind = given(node, "workflow_type")
    if kind is not None and kind.text() not in _TYPES:
        hint = did_you_mean(kind.text(), _TYPES) or f"use one of {', '.join(_TYPES)}."
        raise failure("dbx-workflow", f'the workflow "{name}" has an unknown workflow_type', kind, hint=hint)
    # Several files deploy into one state, so a key depends on the name alone, and two names never share one.
    key = name if slug(name) == name else f"{slug(name)}_{zlib.crc32(name.encode()):08x}"
    return Workflow(_TYPES[kind.value] if kind else "jobs", key, name, node)
