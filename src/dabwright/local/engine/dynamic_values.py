"""Dynamic value references, such as `{{job.run_id}}` and `{{tasks.load.values.rows}}`."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any

from dabwright.local.engine.outcomes import RunOutcome, TaskFailure
from dabwright.model.diagnostics import did_you_mean
from dabwright.model.plain_data import JsonObject, map_text

_PART = r"(?:[\w-]+|`[^`]+`|\[[^\[\]]+\])"
_REFERENCE = re.compile(rf"\{{\{{\s*({_PART}(?:\.{_PART})*)\s*\}}\}}")
# An unknown name in one of these is an error. Any other text in braces is left as it is.
_NAMESPACES = ("job", "task", "tasks", "workspace", "input")


class DynamicValues:
    """The values that one task can refer to. `finished` gives those of another task, by its key."""

    def __init__(self, values: Mapping[str, object], finished: Callable[[str], Mapping[str, object]]) -> None:
        self._values = values
        self._finished = finished

    def plus(self, values: Mapping[str, object]) -> DynamicValues:
        return DynamicValues({**self._values, **values}, self._finished)

    def fill(self, value: Any) -> Any:
        return map_text(value, lambda _, text: _REFERENCE.sub(self._replace, text))

    def _replace(self, found: re.Match[str]) -> str:
        name = re.sub(r"[`\[\]]", "", found[1])
        namespace, _, rest = name.partition(".")
        values = self._finished(rest.partition(".")[0]) if namespace == "tasks" else self._values
        if name in values:
            return as_text(values[name])
        if namespace not in _NAMESPACES:
            return found[0]
        hint = did_you_mean(name, values)
        if namespace == "tasks" and not hint:
            hint = "the task must be upstream of this one, be part of this run, and have set the value."
        raise TaskFailure(f"{found[0]} has no value in this run", hint=hint)


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def flatten(name: str, value: object) -> JsonObject:
    """A value under its name, and each field of it under a dotted name."""
    values: JsonObject = {name: value}
    if isinstance(value, dict):
        for key, item in value.items():
            values |= flatten(f"{name}.{key}", item)
    return values


def job_values(run: JsonObject, host: str, updated_tables: list[str]) -> JsonObject:
    moment = datetime.fromtimestamp(run["start_time"] / 1000, UTC)
    time = {
        "iso_date": moment.date().isoformat(),
        "iso_datetime": moment.replace(tzinfo=None).isoformat(timespec="milliseconds"),
        "iso_weekday": moment.isoweekday(),
        "is_weekday": moment.isoweekday() < 6,
        "timestamp_ms": run["start_time"],
        **{part: getattr(moment, part) for part in ("year", "month", "day", "hour", "minute", "second")},
    }
    trigger = {
        "type": run["trigger"].lower(),
        "time": time,
        "file_arrival": {"location": ""},
        "table_update": {"updated_tables": updated_tables},
    }
    job = {"id": run.get("job_id", ""), "name": run["run_name"], "run_id": run["run_id"], "repair_count": 0}
    return {
        **flatten("job", {**job, "start_time": time, "trigger": trigger}),
        "workspace.id": "0",
        "workspace.url": host,
        # The deprecated spellings.
        "job_id": job["id"],
        "parent_run_id": run["run_id"],
        "start_date": time["iso_date"],
        "start_time": run["start_time"],
    }


def task_values(run: JsonObject) -> JsonObject:
    return {
        **flatten("task", {"name": run["task_key"], **_run_values(run)}),
        "run_id": run["run_id"],
        "task_key": run["task_key"],
        "task_retry_count": run["attempt_number"],
    }


def finished_task_values(run: JsonObject, outcome: RunOutcome) -> JsonObject:
    values = {
        **_run_values(run),
        "result_state": outcome.result.lower(),
        "error_code": "" if outcome.result == "SUCCESS" else outcome.termination_code.title().replace("_", ""),
        "values": dict(outcome.values),
    }
    if outcome.rows is not None:
        values["output"] = {"rows": outcome.rows, "first_row": outcome.rows[0] if outcome.rows else {}}
    return flatten(f"tasks.{run['task_key']}", values)


def _run_values(run: JsonObject) -> JsonObject:
    return {
        "run_id": run["run_id"],
        "execution_count": run["attempt_number"] + 1,
        "notebook_path": run.get("notebook_task", {}).get("notebook_path", ""),
    }
