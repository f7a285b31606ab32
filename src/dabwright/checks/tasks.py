"""One task: what it runs, on what, from where, and with which libraries."""

from __future__ import annotations

import json
import re
from functools import cache, lru_cache

from dabwright.checks.limits import report_conflict
from dabwright.checks.scope import Inspection, Scope
from dabwright.model.checks import (
    COMPUTE_CONFLICT,
    ENVIRONMENT_ON_CLUSTER,
    INCOMPLETE,
    INVALID_CONDITION,
    INVALID_LOOP,
    INVALID_SOURCE,
    LIKELY_REFUSED,
    MISSED_OVERRIDE,
    NOTHING_TO_RUN,
    SERVERLESS_LIBRARIES,
    SEVERAL_TASK_TYPES,
    TWO_VERSIONS,
    UNDEFINED_ENVIRONMENT,
)
from dabwright.model.diagnostics import did_you_mean
from dabwright.model.jobs import CLUSTER_FIELDS, COMPUTE_FIELDS, cluster_of
from dabwright.model.references import has_reference
from dabwright.model.schema import type_named
from dabwright.model.tree import Node
from dabwright.model.wording import listed

_ANY_COMPUTE = frozenset(COMPUTE_FIELDS)
_ENVIRONMENT_BASES = frozenset(
    ("environment_version", "client", "base_environment", "image_uri", "project_environment")
)


def check_task(scope: Scope, task: Node) -> None:
    scope.task, fields = task, task.value
    kinds = [field for field in _task_types().intersection(fields) if fields[field].value is not None]
    if not kinds:
        _report_no_type(scope, task)
    elif len(kinds) > 1:
        report_conflict(scope, task, sorted(kinds), SEVERAL_TASK_TYPES)
    if "for_each_task" in kinds:
        _check_loop(scope, task, fields["for_each_task"])
    compute = _ANY_COMPUTE.intersection(fields)
    if len(compute) > 1:
        _report_two_computes(scope, task)
    elif ("environment_key" in compute if compute else "notebook_task" in kinds) and task.items("libraries"):
        hint = "list them under the dependencies of one of the job's environments, or give the task a cluster."
        summary = f'the task "{task.text("task_key")}" is serverless, so it cannot have libraries'
        scope.report(SERVERLESS_LIBRARIES, summary, fields["libraries"], hint=hint)


def defined_in(field: str, key_field: str) -> Inspection:
    def rule(scope: Scope, key: Node) -> None:
        known = [entry.text(key_field) for entry in scope.resource.node.items(field)]
        if key.value not in known and not any(map(has_reference, (*known, scope.resource.node.text(field)))):
            hint = did_you_mean(key.value, known) or f"define it under the job's {field}."
            scope.report(UNDEFINED_ENVIRONMENT, f'the job has no "{key.value}" under {field}', key, hint=hint)

    return rule


def check_environment(scope: Scope, spec: Node) -> None:
    if _ENVIRONMENT_BASES.isdisjoint(spec.value):
        hint = "set environment_version, or base_environment."
        scope.report(INCOMPLETE, "this environment names no version to build on", spec, hint=hint)


def _check_loop(scope: Scope, outer: Node, loop: Node) -> None:
    for field in ("max_retries", "min_retry_interval_millis", "retry_on_timeout"):
        if outer.read(field):
            summary = f"a loop cannot have {field}"
            scope.report(INVALID_LOOP, summary, outer.value[field], hint="move it to for_each_task.task.")
    if loop.items("task", "depends_on"):
        summary, hint = "a loop's inner task cannot have depends_on", "move it to the task that holds the loop."
        scope.report(LIKELY_REFUSED, summary, loop.value["task"].value["depends_on"], hint=hint)
    if nested := loop.get("task", "for_each_task"):
        hint = "put the inner loop in a job of its own, and start that with run_job_task."
        scope.report(INVALID_LOOP, "a loop cannot hold another loop", nested, hint=hint)


def check_loop_inputs(scope: Scope, inputs: Node) -> None:
    try:
        valid = "{{" in inputs.value or type(json.loads(inputs.value)) is list
    except (ValueError, RecursionError):
        valid = False
    if not valid:
        hint = """write it like '["a", "b"]', with double quotes inside, or use a {{...}} reference."""
        scope.report(INVALID_LOOP, "a loop's inputs must be a JSON array", inputs, hint=hint)


def check_condition(scope: Scope, condition: Node) -> None:
    operator = condition.text("op")
    if not operator.startswith(("GREATER_", "LESS_")):
        return
    for side in ("left", "right"):
        if (text := condition.text(side)) and "{" not in text:
            try:
                float(text)
            except ValueError:
                summary = f'{operator} compares numbers, and "{text}" is not one'
                hint = "compare text with EQUAL_TO or NOT_EQUAL."
                scope.report(INVALID_CONDITION, summary, condition.value[side], hint=hint)


def sourced(field: str, *, follows_job: bool = True) -> Inspection:
    """`follows_job`: with no `source`, even a full path means the job's `git_source`. A relative one always does."""

    def rule(scope: Scope, holder: Node) -> None:
        has_git = "git_source" in scope.resource.node.value and scope.resource.node.read("git_source") is not None
        if not has_git and "source" not in holder.value:
            return
        path = holder.text(field)
        is_relative = path and not path.startswith(("/", "$", "{")) and ":/" not in path
        source = holder.text("source") or ("GIT" if follows_job or is_relative else "WORKSPACE")
        if source == "GIT" and not has_git:
            hint = "add git_source to the job, or remove this line to run the bundle's own files."
            scope.report(
                INVALID_SOURCE, "source is GIT, but the job has no git_source", holder.value["source"], hint=hint
            )
        elif source == "GIT" and path.startswith("/"):
            hint = "write it from the top of the repository with no leading /, or set `source: WORKSPACE`."
            scope.report(
                INVALID_SOURCE, f"{path} is absolute, but the code comes from Git", holder.value[field], hint=hint
            )
        elif source == "GIT" and path.startswith("../"):
            hint = "in a job with git_source, a path starts at the top of the repository and not at this file."
            scope.report(INVALID_SOURCE, f"{path} is outside the Git repository", holder.value[field], hint=hint)
        elif source == "WORKSPACE" and has_git and is_relative:
            summary = f"{path} is relative, but the code comes from the workspace"
            hint = "set `source: GIT`, or start the path with ${workspace.file_path}/."
            scope.report(INVALID_SOURCE, summary, holder.value[field], hint=hint)

    return rule


def missed_override(scope: Scope, item: Node, key_field: str, siblings: str) -> bool:
    """Reports an incomplete item that only a target wrote: it was meant to change another, and became its own."""
    key = item.get(key_field)
    if key is None or key.set_by.kind != "target" or key.replaced is not None:
        return False
    others = [other for other in scope.resource.node.items(siblings) if other.set_by.kind != "target"]
    if others:
        summary = f'{key.set_by} overrides "{key.value}", but the job has no such entry under {siblings}'
        known = [other.text(key_field) for other in others]
        hint = did_you_mean(key.value, known) or f"use {listed(known[:8], 'or')}. Another key adds an entry."
        scope.report(MISSED_OVERRIDE, summary, key, hint=hint)
    return bool(others)


@cache
def _task_types() -> frozenset[str]:
    return frozenset(field for field in type_named("jobs.Task").fields if field.endswith("_task"))


def _report_no_type(scope: Scope, task: Node) -> None:
    if not missed_override(scope, task, "task_key", "tasks"):
        summary = f'the task "{task.text("task_key")}" has nothing to run'
        scope.report(NOTHING_TO_RUN, summary, task, hint="give it a notebook_task, or another kind of task.")


def _report_two_computes(scope: Scope, task: Node) -> None:
    clusters = [field for field in CLUSTER_FIELDS if task.read(field)]
    if len(clusters) > 1:
        report_conflict(scope, task, clusters, COMPUTE_CONFLICT)
    elif clusters and "environment_key" in task.value:
        cluster = cluster_of(scope.bundle, scope.resource, task)
        if cluster is None or "dependency_mode" not in cluster.value:
            report_conflict(scope, task, [*clusters, "environment_key"], ENVIRONMENT_ON_CLUSTER)


def check_versions(scope: Scope, libraries: Node) -> None:
    if len(libraries.value) < 2:
        return
    first_pin: dict[str, tuple[str, Node]] = {}
    for entry in libraries.value:
        node = entry.get("pypi", "package") or entry.get("maven", "coordinates") or entry.get("whl") or entry
        if pin := _pin(node.text()):
            version, earlier = first_pin.setdefault(pin[0], (pin[1], node))
            if _release(version) != _release(pin[1]):
                hint = "keep one. A target adds to this list and replaces nothing: put the version in a variable."
                summary = f"{pin[0]} is listed as both {version} and {pin[1]}"
                scope.report(TWO_VERSIONS, summary, node, earlier, hint=hint)


@lru_cache(maxsize=4096)
def _pin(text: str) -> tuple[str, str] | None:
    """The package and exact version of a requirement, a wheel's file or Maven coordinates."""
    if found := re.fullmatch(r"([\w.-]+:[\w.-]+):([\w.-]+)", text):
        return found[1], found[2]
    found = re.fullmatch(r"([\w.-]+)(?:\[.*\])? *== *([\w.+!]+)", text) or re.fullmatch(
        r"([\w.]+)-(\d[\w.+!]*)-.*\.whl", text.rpartition("/")[2]
    )
    return (re.sub(r"[-_.]+", "-", found[1]).lower(), found[2]) if found else None


def _release(version: str) -> str:
    """1.2 and 1.2.0 are one version."""
    while version.endswith(".0"):
        version = version[:-2]
    return version
