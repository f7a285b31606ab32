"""One task of a job run: its attempts, and the kinds of task that steer other work."""

from __future__ import annotations

import json
import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import replace

from dabwright.local.engine.code_tasks import CODE_KINDS, run_code
from dabwright.local.engine.conditions import compare
from dabwright.local.engine.context import RunContext
from dabwright.local.engine.dynamic_values import DynamicValues, as_text, flatten, task_values
from dabwright.local.engine.outcomes import FAILED, SKIPPED, UNSUPPORTED_CODE, RunOutcome, TaskFailure, unsupported
from dabwright.local.engine.pipeline_tasks import run_pipeline
from dabwright.local.engine.stopping import POLL_SECONDS, Cancellation, Stopped
from dabwright.model.diagnostics import DabwrightError
from dabwright.model.plain_data import JsonObject

_RETRY_WAIT_SECONDS = 0.2
_MAX_PROCESSES = max(8, os.cpu_count() or 1)
_REASONS = {
    "spark_jar_task": "JAR tasks need a JVM on a Databricks cluster",
    "spark_submit_task": "spark-submit tasks need a Databricks cluster",
    "dbt_task": "dbt tasks need a Databricks SQL warehouse",
}
_SKIP_HINT = "--skip-unsupported reports such a task as skipped, and runs the rest."


class TaskRuns:
    def __init__(self, context: RunContext, run_job: Callable[[JsonObject, Cancellation], RunOutcome]) -> None:
        self._context = context
        self._run_job = run_job
        self._processes = threading.Semaphore(_MAX_PROCESSES)
        self.stops: dict[int, Cancellation] = {}

    def run(
        self,
        task: JsonObject,
        run: JsonObject,
        references: DynamicValues,
        stop: Cancellation,
        loop: JsonObject | None = None,
    ) -> tuple[JsonObject, RunOutcome]:
        """Try a task until it succeeds or has no retry left. Returns the last attempt."""
        context = self._context
        while True:
            own = self.stops[run["run_id"]] = Cancellation(stop)
            outcome = context.end(run, self._attempt(task, run, references.plus(task_values(run)), own))
            if stop.outcome or not _is_retried(task, run["attempt_number"], outcome):
                return run, outcome
            attempts = loop["iterations"] if loop else context.run["tasks"]
            run = context.add_task_run(task, attempts, run["attempt_number"] + 1, parent=loop)
            self._wait_to_retry(task)

    def _wait_to_retry(self, task: JsonObject) -> None:
        seconds = task.get("min_retry_interval_millis", 0) / 1000
        if seconds > _RETRY_WAIT_SECONDS:
            change = f"from {seconds:g} s to {_RETRY_WAIT_SECONDS} s"
            self._context.note(f"The wait between retries of {task['task_key']} is shortened {change}.")
        if task["max_retries"] < 0:
            self._context.note(f"{task['task_key']} is retried without limit. Ctrl-C stops it.")
            seconds = _RETRY_WAIT_SECONDS
        time.sleep(min(seconds, _RETRY_WAIT_SECONDS))

    def _attempt(self, task: JsonObject, run: JsonObject, references: DynamicValues, stop: Cancellation) -> RunOutcome:
        try:
            outcome = self._perform(task, run, references, stop)
        except (TaskFailure, Stopped) as ended:
            outcome = ended.outcome
        except (DabwrightError, OSError) as error:
            outcome = TaskFailure(str(error)).outcome
        except Exception as error:  # The run must still end, and say why.
            outcome = TaskFailure(f"dabwright could not run the task: {error!r}", code="INTERNAL_ERROR").outcome
        if outcome.code != UNSUPPORTED_CODE:
            return outcome
        message = f"cannot run locally: {outcome.message}"
        if self._context.options.skip_unsupported:
            return RunOutcome(SKIPPED, message, output={"logs": outcome.output.get("logs", "")})
        place = {**outcome.output.get("dabwright", {}), "hint": _SKIP_HINT}
        return replace(outcome, message=message, output={**outcome.output, "error": message, "dabwright": place})

    def _perform(self, task: JsonObject, run: JsonObject, references: DynamicValues, stop: Cancellation) -> RunOutcome:
        kind = next((key for key in task if key.endswith("_task")), "")
        has_process = kind in (*CODE_KINDS, "pipeline_task")
        with self._process_slot(stop) if has_process else nullcontext():
            stop.check()
            stop.limit(task.get("timeout_seconds"))
            self._context.begin(run)
            if has_process:
                filled = {**task, "run_id": run["run_id"], kind: references.fill(task[kind])}
                if kind == "pipeline_task":
                    return run_pipeline(filled, self._context, stop)
                return run_code(filled, kind, self._context, stop)
        if kind == "condition_task":
            return self._condition(run, references.fill(task[kind]))
        if kind == "for_each_task":
            return self._loop(run, task[kind], references, stop)
        if kind == "run_job_task":
            return self._run_job(references.fill(task[kind]), stop)
        if not kind:
            raise TaskFailure("the task says nothing to run", hint="give it a notebook_task, for example.")
        raise unsupported(_REASONS.get(kind, f"{kind} needs a real workspace"))

    @contextmanager
    def _process_slot(self, stop: Cancellation) -> Iterator[None]:
        while not self._processes.acquire(timeout=POLL_SECONDS):
            stop.check()
        try:
            yield
        finally:
            self._processes.release()

    def _condition(self, run: JsonObject, settings: JsonObject) -> RunOutcome:
        branch = as_text(compare(as_text(settings["left"]), settings["op"], as_text(settings["right"])))
        self._context.update(run, condition_task={**run["condition_task"], "outcome": branch})
        return RunOutcome("SUCCESS", f"The condition is {branch}.", branch=branch)

    def _loop(self, run: JsonObject, settings: JsonObject, references: DynamicValues, stop: Cancellation) -> RunOutcome:
        context, task = self._context, settings["task"]
        inputs = _parse_inputs(references.fill(settings["inputs"]))
        context.update(run, iterations=[])
        runs = [context.add_task_run(task, run["iterations"], parent=run) for _ in inputs]
        results: Counter[str] = Counter()

        def iterate(first: JsonObject, value: object) -> RunOutcome:
            _, outcome = self.run(task, first, references.plus(flatten("input", value)), stop, run)
            with context.changing(run):
                results[outcome.result] += 1
                run["for_each_task"] = {**settings, "stats": _loop_stats(results, len(inputs))}
            return outcome

        context.update(run, for_each_task={**settings, "stats": _loop_stats(results, len(inputs))})
        with ThreadPoolExecutor(settings.get("concurrency") or 1) as pool:
            ordered = list(pool.map(iterate, runs, inputs))
        stop.check()
        failed = [(value, outcome) for value, outcome in zip(inputs, ordered, strict=True) if outcome.result in FAILED]
        if failed:
            value, first = failed[0]
            message = f"{len(failed)} of {len(inputs)} iterations failed, first for {as_text(value)}: {first.message}"
            return RunOutcome("FAILED", message, output={**first.output, "logs": "", "error": message})
        skipped = [outcome for outcome in ordered if outcome.result == SKIPPED]
        return RunOutcome(SKIPPED, skipped[0].message) if skipped else RunOutcome("SUCCESS")


def _is_retried(task: JsonObject, attempt: int, outcome: RunOutcome) -> bool:
    retries = task.get("max_retries", 0)
    if outcome.code == UNSUPPORTED_CODE or 0 <= retries <= attempt:
        return False
    return outcome.result == "FAILED" or (outcome.result == "TIMEDOUT" and bool(task.get("retry_on_timeout")))


def _parse_inputs(text: str) -> list[object]:
    try:
        inputs = json.loads(text)
    except ValueError:
        inputs = None
    if not isinstance(inputs, list):
        raise TaskFailure(f"the loop's inputs are not a JSON array: {text}", hint='write them like ["a", "b"].')
    return inputs


def _loop_stats(results: Counter[str], total: int) -> JsonObject:
    counts = {
        "total_iterations": total,
        "scheduled_iterations": total,
        "active_iterations": total - results.total(),
        "completed_iterations": results.total(),
        "succeeded_iterations": results["SUCCESS"],
        "failed_iterations": sum(results[result] for result in FAILED),
    }
    return {"task_run_stats": counts}
