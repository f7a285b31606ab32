"""`{{...}}`: the values that a run fills in, and references to secrets."""

from __future__ import annotations

import re
from functools import lru_cache

from dabwright.checks.scope import Scope
from dabwright.model.checks import NOT_UPSTREAM, SECRET_REFERENCE, UNDEFINED_PARAMETER, UNKNOWN_DYNAMIC_VALUE
from dabwright.model.diagnostics import did_you_mean
from dabwright.model.tree import Node

_TIMES = "iso_weekday is_weekday iso_date iso_datetime year month day hour minute second timestamp_ms"
# What may follow each prefix. A name that is not a prefix here takes anything after it.
_MEMBERS = {
    "job": "id name run_id repair_count start_time parameters trigger",
    "job.start_time": _TIMES,
    "job.trigger": "type time file_arrival table_update model sql_condition job_completion",
    "job.trigger.time": _TIMES,
    "job.trigger.file_arrival": "location",
    "task": "name run_id execution_count notebook_path",
    "tasks.*": "run_id result_state error_code execution_count notebook_path values output",
    "workspace": "id url",
    "backfill": _TIMES,
}
_DYNAMIC_VALUE = r"\{\{ *((?:job|tasks?|workspace|backfill|input)(?:\.(?:`[^`]*`|[\w-]+))*) *\}\}"
_SETTINGS_WITH_SECRETS = ("spark_conf", "spark_env_vars", "configuration", "environment_vars", "variables")
_PARAMETERS = ("base_parameters", "named_parameters", "job_parameters", "parameters", "default")


def check_dynamic_values(scope: Scope, node: Node, fields: tuple[str, ...]) -> None:
    """`fields` lead from the resource to the text."""
    if "secret" in node.value.lower():
        _check_secret(scope, node, fields)
    if scope.resource.type != "jobs" or fields[-1] == "description":
        return
    for text, names, hint in _dynamic_values(node.value):
        if hint:
            scope.report(UNKNOWN_DYNAMIC_VALUE, f"there is no dynamic value {text}", node, hint=hint)
        elif names[:2] == ("job", "parameters") and len(names) > 2:
            _check_parameter(scope, node, ".".join(names[2:]))
        elif names[0] == "tasks" and fields[0] == "tasks":
            _check_upstream(scope, node, names[1])
        elif names[0] == "input" and fields[1:3] != ("for_each_task", "task"):
            summary = f"{text} has a value only in a loop's inner task"
            scope.report(UNKNOWN_DYNAMIC_VALUE, summary, node, hint="use it below for_each_task.task.")


@lru_cache(maxsize=4096)
def _dynamic_values(text: str) -> list[tuple[str, tuple[str, ...], str]]:
    """Each reference as written, its names, and a hint if it is misspelt."""
    found = []
    for match in re.finditer(_DYNAMIC_VALUE, text):
        names = tuple(name.strip("`") for name in re.findall(r"`[^`]*`|[^.]+", match[1]))
        if len(names) > 1 or names == ("input",):
            found.append((match[0], names, _misspelling(names)))
    return found


def _misspelling(names: tuple[str, ...]) -> str:
    prefix, rest = ("tasks.*", names[2:]) if names[0] == "tasks" else (names[0], names[1:])
    while prefix in _MEMBERS:
        members = _MEMBERS[prefix].split()
        if not rest or rest[0] not in members:
            nearest = did_you_mean(rest[0], members) if rest else ""
            return nearest or f"after {prefix} comes one of {', '.join(members)}."
        prefix, rest = f"{prefix}.{rest[0]}", rest[1:]
    return ""


def _check_parameter(scope: Scope, node: Node, name: str) -> None:
    declared = [parameter.text("name") for parameter in scope.resource.node.items("parameters")]
    if name not in declared:
        hint = did_you_mean(name, declared) or "declare it, with a default, under the job's parameters."
        scope.report(UNDEFINED_PARAMETER, f'the job has no parameter "{name}"', node, hint=hint)


def _check_upstream(scope: Scope, node: Node, name: str) -> None:
    tasks = scope.tasks_by_key()
    if name not in tasks:
        hint = did_you_mean(name, tasks) or "use the task_key of a task in this job."
        scope.report(NOT_UPSTREAM, f'the job has no task "{name}" to take a value from', node, hint=hint)
        return
    own = tasks.get(scope.task.text("task_key"), scope.task)
    pending, seen = [own], {own}
    while pending and tasks[name] not in seen:
        upstream = {tasks.get(entry.text("task_key"), own) for entry in pending.pop().items("depends_on")}
        pending += upstream - seen
        seen |= upstream
    if tasks[name] not in seen:
        summary = f'"{own.text("task_key")}" takes a value from "{name}", but does not wait for it'
        scope.report(NOT_UPSTREAM, summary, node, hint="add it to depends_on.")


def _check_secret(scope: Scope, node: Node, fields: tuple[str, ...]) -> None:
    if (is_valid := _is_valid_secret(node.value)) is None:
        return
    if not is_valid and fields[-1] in _SETTINGS_WITH_SECRETS:
        summary = f"{scope.field_of(node)} is not a reference to a secret, so it stays as text"
        scope.report(
            SECRET_REFERENCE, summary, node, hint="make the whole value {{secrets/SCOPE/KEY}}, with no spaces."
        )
    elif scope.resource.type == "jobs" and fields[-1] in _PARAMETERS and "spark_submit_task" not in fields:
        hint = "read it in the code with dbutils.secrets.get, or set it in the cluster's spark_env_vars."
        scope.report(SECRET_REFERENCE, "secrets are not filled in to parameters", node, hint=hint)


@lru_cache(maxsize=1024)
def _is_valid_secret(text: str) -> bool | None:
    """None for text that does not try to name a secret."""
    if not re.search(r"(?i)\{ *secrets?[/.:]", text):
        return None
    return re.fullmatch(r"\{\{secrets/[^/\s]+/[^/\s]+\}\}", text) is not None
