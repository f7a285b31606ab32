"""Which tasks of a job run, given how the others ended."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping, Sequence
from graphlib import TopologicalSorter

from dabwright.local.engine.outcomes import FAILED, SKIPPED, RunOutcome, TaskFailure
from dabwright.local.engine.workspace import Refused
from dabwright.model.graph import reachable, task_dependencies, task_graph_flaw
from dabwright.model.plain_data import JsonObject

_NUMERIC = {
    "GREATER_THAN": operator.gt,
    "GREATER_THAN_OR_EQUAL": operator.ge,
    "LESS_THAN": operator.lt,
    "LESS_THAN_OR_EQUAL": operator.le,
}


class TaskGraph:
    def __init__(self, tasks: Sequence[JsonObject]) -> None:
        self.tasks = {task["task_key"]: task for task in tasks}
        self._upstream = task_dependencies(tasks)
        if flaw := task_graph_flaw(self._upstream):
            raise Refused(flaw)
        self._downstream: dict[str, list[str]] = {key: [] for key in self.tasks}
        for key, others in self._upstream.items():
            for other in others:
                self._downstream[other].append(key)
        self.order = TopologicalSorter(self._upstream)
        self.order.prepare()

    def select(self, only: Iterable[str]) -> set[str]:
        """The keys that `only` names. `+key` adds what is upstream, and `key+` what is downstream."""
        selected: set[str] = set()
        for word in only:
            key = word.strip("+")
            if key not in self.tasks:
                raise Refused(f'The job has no task "{key}". It has: {", ".join(self.tasks)}.')
            selected.add(key)
            if word.startswith("+"):
                selected |= reachable([key], self._upstream.__getitem__)
            if word.endswith("+"):
                selected |= reachable([key], self._downstream.__getitem__)
        return selected

    def job_outcome(self, outcomes: Mapping[str, RunOutcome]) -> RunOutcome:
        """A job is judged by its last tasks: one that handles a failure makes it a success with failures."""
        broken = [key for key, outcome in outcomes.items() if outcome.result in ("FAILED", "TIMEDOUT", "CANCELED")]
        active = {key for key, outcome in outcomes.items() if outcome.result != "DISABLED"}
        last = [key for key in active if active.isdisjoint(self._downstream[key])]
        if any(outcomes[key].result in FAILED for key in last):
            return RunOutcome("FAILED", f"Task {broken[0]} failed: {outcomes[broken[0]].message}")
        if broken:
            return RunOutcome("SUCCESS_WITH_FAILURES", f"Failed tasks: {', '.join(broken)}.")
        skipped = [key for key, outcome in outcomes.items() if outcome.result == SKIPPED]
        return RunOutcome("SUCCESS", f"Skipped as unsupported: {', '.join(skipped)}." if skipped else "")


def reason_not_to_run(task: JsonObject, outcomes: Mapping[str, RunOutcome], selected: set[str]) -> RunOutcome | None:
    """Apply `run_if`. Dependencies outside the selected tasks do not count."""
    upstream = [(d, outcomes[d["task_key"]]) for d in task.get("depends_on", ()) if d["task_key"] in selected]
    states = [_state(*pair) for pair in upstream]
    if not states:
        return None
    failed, succeeded = states.count("failed"), states.count("succeeded") + states.count("excluded")
    if all(state in ("excluded", "other branch") for state in states):
        return RunOutcome("EXCLUDED", "Nothing that it depends on leads here.")
    rule = task.get("run_if") or "ALL_SUCCESS"
    met = {
        "ALL_SUCCESS": succeeded == len(states),
        "AT_LEAST_ONE_SUCCESS": succeeded > 0,
        "NONE_FAILED": not failed and "succeeded" in states,
        "ALL_DONE": True,
        "AT_LEAST_ONE_FAILED": failed > 0,
        "ALL_FAILED": failed == len(states),
    }
    if met[rule]:
        return None
    if failed and rule != "ALL_FAILED":
        if all(outcome.result.endswith("CANCELED") for _, outcome in upstream if outcome.result in FAILED):
            return RunOutcome("UPSTREAM_CANCELED", "A task that it depends on was cancelled.")
        return RunOutcome("UPSTREAM_FAILED", "A task that it depends on failed.")
    if "disabled" in states:
        return RunOutcome("DISABLED", "A task that it depends on is disabled.")
    return RunOutcome("EXCLUDED", f"Its condition {rule} is not met.")


def compare(left: str, op: str, right: str) -> bool:
    """A condition task's test: equality compares text, and order compares numbers."""
    if op in ("EQUAL_TO", "NOT_EQUAL"):
        return (left == right) == (op == "EQUAL_TO")
    try:
        return bool(_NUMERIC[op](float(left), float(right)))
    except ValueError:
        raise TaskFailure(f'{op} compares numbers, but got "{left}" and "{right}"') from None


def _state(dependency: JsonObject, outcome: RunOutcome) -> str:
    if outcome.result in FAILED:
        return "failed"
    if outcome.result in ("EXCLUDED", "DISABLED"):
        return outcome.result.lower()
    return "other branch" if str(dependency.get("outcome", outcome.branch)).lower() != outcome.branch else "succeeded"
