"""What a local run puts in place of `{{job.run_id}}`, `{{tasks.load.values.rows}}` and the like."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any

from dabwright.local.engine.context import TableCommit
from dabwright.local.engine.outcomes import RunOutcome, TaskFailure
from dabwright.model.diagnostics import did_you_mean
from dabwright.model.dynamic_values import (
    DYNAMIC_VALUE,
    misspelling,
    names_in,
)
from dabwright.model.plain_data import JsonObject, map_text


class DynamicValues:
    """The values that one task can refer to. `finished` gives those of another task, by its key."""

    def __init__(self, values: Mapping[str, object], finished: Callable[[str], Mapping[str, object]]) -> None:
        self._values = values
        self._finished = finished

    def plus(self, values: Mapping[str, object]) -> DynamicValues:
        return DynamicValues({**self._values, **values}, self._finished)

    def fill(self, value: Any) -> Any:
        return map_text(value, lambda _, text: re.sub(DYNAMIC_VALUE, self._replace, text))

    def _replace(self, found: re.Match[str]) -> str:
        names = names_in(found)
        if not names:
            return found[0]
        if hint := misspelling(names):
            raise TaskFailure(f"{found[0]} has no value in this run", hint=hint)
        name = ".".join(names)
        if names[:3] == ("job", "trigger", "table_update"):  # The case of a table's name does not count.
            name = name.lower()
        values = self._finished(names[1]) if names[0] == "tasks" else self._values
        if name in values:
            return as_text(values[name])
        if names[:2] == ("job", "trigger"):  # It belongs to a trigger, or a table, that did not start this run.
            return ""
        if len(names) == 1 and name != "input":  # A task's own value, outside any task.
            return found[0]
        hint = did_you_mean(name, values)
        if names[0] == "tasks" and not hint:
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


def job_values(run: JsonObject, host: str, updated_tables: Mapping[str, TableCommit]) -> JsonObject:
    time = _time_values(run["start_time"])
    commits = {
        name: {
            "commit_timestamp": _time_values(commit.time),
            "version": "" if commit.version is None else commit.version,
        }
        for name, commit in updated_tables.items()
    }
    trigger = {
        "type": run["trigger"].lower(),
        "time": time,
        "table_update": {"updated_tables": list(commits), **commits},
    }
    job = {"id": run.get("job_id", ""), "name": run["run_name"], "run_id": run["run_id"], "repair_count": 0}
    return {
        **flatten("job", {**job, "start_time": time, "trigger": trigger}),
        **flatten("backfill", time),  # A local run stands for the present.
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


def _time_values(milliseconds: int) -> JsonObject:
    moment = datetime.fromtimestamp(milliseconds / 1000, UTC)
    return {
        "iso_date": moment.date().isoformat(),
        "iso_datetime": moment.replace(tzinfo=None).isoformat(timespec="milliseconds"),
        "iso_weekday": moment.isoweekday(),
        "is_weekday": moment.isoweekday() < 6,
        "timestamp_ms": milliseconds,
        **{part: getattr(moment, part) for part in ("year", "month", "day", "hour", "minute", "second")},
    }
