"""What came of a run, and how that is printed."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from textwrap import shorten
from typing import Any, NamedTuple

from dabwright.model.diagnostics import Diagnostic
from dabwright.model.plain_data import JsonObject

_WIDTH = 80
_LEAST_REMARK = 30


class TaskResult(NamedTuple):
    key: str  # `loop[2]` for an iteration, and `caller/task` for a task of a job that another task ran.
    state: str  # Such as SUCCESS, FAILED or SKIPPED.
    message: str
    seconds: float | None  # None if it never started.
    attempts: int
    end_time: int
    output: Mapping[str, Any]  # From `jobs/runs/get-output`.

    @property
    def printed(self) -> str:
        """What the task wrote, and then what it returned."""
        output = self.output
        notebook = output.get("notebook_output") or {}
        parts = [output.get("logs") or "", notebook.get("result") or ""]
        parts += (json.dumps(output[kind], indent=2) for kind in ("sql_output", "dbt_output") if output.get(kind))
        if output.get("logs_truncated") or notebook.get("truncated"):
            parts.append("[cut short by the workspace]")
        return "\n".join(part.rstrip("\n") for part in parts if part)


class RunResult(NamedTuple):
    name: str
    state: str  # How it ended, or STARTED if it was not waited for.
    url: str
    ids: Mapping[str, str | int]  # Such as `run_id` or `update_id`.
    seconds: float | None = None
    message: str = ""
    tasks: Sequence[TaskResult] = ()
    errors: Sequence[Diagnostic] = ()
    triggered: Sequence[RunResult] = ()  # The runs that its table updates started, on the embedded workspace.
    exit_status: int | None = None  # Only of a script or a command.

    @property
    def succeeded(self) -> bool:
        return not any(run.errors for run in self.chain())

    def chain(self) -> Iterator[RunResult]:
        """This run, and all that it triggered."""
        yield self
        for run in self.triggered:
            yield from run.chain()

    def as_json(self) -> JsonObject:
        """The official CLI's keys, `task_outputs` and `update_id`, and more."""
        outputs = [
            {"TaskKey": task.key, "Output": output, "EndTime": task.end_time}
            for task in self.tasks
            if (output := _official_output(task.output))
        ]
        return {
            **self.ids,
            **{key: getattr(self, key) for key in ("name", "state", "url", "seconds", "message")},
            **({"task_outputs": outputs, "tasks": [t._asdict() for t in self.tasks]} if "job_id" in self.ids else {}),
            **({"triggered": [run.as_json() for run in self.triggered]} if self.triggered else {}),
        }


def output_text(result: RunResult) -> str:
    """What the tasks printed, in the order that they ended. A lone task's has no heading, so a script can use it."""
    sections = [
        (f"{run.name}: {task.key}" if result.triggered else task.key, text)
        for run in result.chain()
        for task in sorted(run.tasks, key=lambda task: task.end_time)
        if (text := task.printed)
    ]
    if len(sections) == 1:
        return sections[0][1]
    return "\n\n".join(f"== {title} ==\n{text}" for title, text in sections)


def summary_lines(run: RunResult) -> Iterator[str]:
    if run.state == "STARTED":
        return
    took = "" if run.seconds is None else f" in {duration(run.seconds)}"
    yield f"{run.name}: {spoken(run.state)}{took}" + (f". {run.message}" if run.message and not run.errors else "")
    rows = [(t.key, spoken(t.state), "" if t.seconds is None else duration(t.seconds), _remark(t)) for t in run.tasks]
    keys, states, times = (max((len(row[column]) for row in rows), default=0) for column in range(3))
    for key, state, time, remark in rows:
        row = f"  {key:<{keys}}  {state:<{states}}  {time:>{times}}  "
        if any(error.summary.startswith(f"task {key} ") for error in run.errors):  # It follows in full.
            remark = shorten(remark, max(_WIDTH - len(row), _LEAST_REMARK), placeholder=" ...")
        yield (row + remark).rstrip()


def spoken(state: str) -> str:
    words = {"SUCCESS": "succeeded", "TIMEDOUT": "timed out", "CANCELED": "cancelled"}
    return words.get(state) or state.lower().replace("_", " ")


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m {rest:02}s" if minutes < 60 else f"{minutes // 60}h {minutes % 60:02}m"


def _remark(task: TaskResult) -> str:
    tries = f"after {task.attempts} attempts" if task.attempts > 1 else ""
    return ". ".join(part for part in (tries, task.message.strip().partition("\n")[0]) if part)


def _official_output(output: Mapping[str, Any]) -> JsonObject | None:
    logs = (
        {"logs": output["logs"], "logs_truncated": bool(output.get("logs_truncated"))} if output.get("logs") else None
    )
    return output.get("notebook_output") or output.get("dbt_output") or output.get("sql_output") or logs
