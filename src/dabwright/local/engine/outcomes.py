"""How a run ends, and how the runs API spells its state."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from dabwright.model.plain_data import JsonObject

SUCCEEDED = frozenset({"SUCCESS", "SUCCESS_WITH_FAILURES"})
FAILED = frozenset({"FAILED", "TIMEDOUT", "CANCELED", "UPSTREAM_FAILED", "UPSTREAM_CANCELED"})
# Under --skip-unsupported. The API has a life cycle state for it, and no result.
SKIPPED = "SKIPPED"

# For each result: the life cycle state, and the termination code.
_ENDINGS = {
    "SUCCESS": ("TERMINATED", "SUCCESS"),
    "SUCCESS_WITH_FAILURES": ("TERMINATED", "SUCCESS_WITH_FAILURES"),
    "FAILED": ("TERMINATED", "RUN_EXECUTION_ERROR"),
    "TIMEDOUT": ("TERMINATED", "RUN_EXECUTION_ERROR"),
    "CANCELED": ("TERMINATED", "USER_CANCELED"),
    "DISABLED": ("SKIPPED", "DISABLED"),
    "EXCLUDED": ("SKIPPED", "SKIPPED"),
    "UPSTREAM_FAILED": ("SKIPPED", "SKIPPED"),
    "UPSTREAM_CANCELED": ("SKIPPED", "SKIPPED"),
    "MAXIMUM_CONCURRENT_RUNS_REACHED": ("SKIPPED", "MAX_CONCURRENT_RUNS_EXCEEDED"),
    SKIPPED: ("SKIPPED", "SKIPPED"),
}
UNSUPPORTED_CODE = "FEATURE_DISABLED"


@dataclass(frozen=True)
class RunOutcome:
    result: str
    message: str = ""
    code: str = ""  # A termination code, where the result's usual one says too little.
    output: JsonObject = field(default_factory=dict)  # As `runs/get-output` gives it.
    values: Mapping[str, object] = field(default_factory=dict)  # Task values.
    rows: list[JsonObject] | None = None  # What a SQL task's last query returned.
    branch: str = ""  # A condition task's "true" or "false".

    @property
    def termination_code(self) -> str:
        return self.code or _ENDINGS[self.result][1]


class TaskFailure(Exception):
    """A task cannot go on, for a reason outside the user's code."""

    def __init__(self, message: str, *, code: str = "INVALID_RUN_CONFIGURATION", hint: str = "", logs: str = ""):
        super().__init__(message)
        self.outcome = RunOutcome(
            "FAILED", message, code, {"error": message, "logs": logs, "dabwright": {"hint": hint}}
        )


def unsupported(reason: str) -> TaskFailure:
    return TaskFailure(reason, code=UNSUPPORTED_CODE)


def now() -> int:
    return time.time_ns() // 1_000_000


def active_state(life_cycle: str) -> JsonObject:
    state = {"life_cycle_state": life_cycle, "state_message": "", "user_cancelled_or_timedout": False}
    return {"state": state, "status": {"state": life_cycle}}


def final_state(run: JsonObject, outcome: RunOutcome) -> JsonObject:
    """The fields that change in `run` when it ends now."""
    state: JsonObject = {
        "life_cycle_state": _ENDINGS[outcome.result][0],
        "state_message": outcome.message,
        "user_cancelled_or_timedout": outcome.result in ("CANCELED", "TIMEDOUT"),
    }
    if outcome.result != SKIPPED:
        state["result_state"] = outcome.result
    kind = "SUCCESS" if outcome.result in SUCCEEDED else "CLIENT_ERROR"
    details = {"code": outcome.termination_code, "type": kind, "message": outcome.message}
    end = now()
    start = run.get("start_time") or end
    return {
        "state": state,
        "status": {"state": "TERMINATED", "termination_details": details},
        "start_time": start,
        "end_time": end,
        "execution_duration": end - start,
        "run_duration": end - start,
    }


def has_ended(run: JsonObject) -> bool:
    return bool(run["status"]["state"] == "TERMINATED")
