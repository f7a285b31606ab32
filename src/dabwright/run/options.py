"""What can be asked of a run."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from dabwright.model.diagnostics import failure

JOB_OPTIONS = ("params", "only", "task_params", "arguments")
PIPELINE_OPTIONS = ("refresh", "full_refresh", "refresh_all", "full_refresh_all", "validate_only")
LOCAL_OPTIONS = ("skip_unsupported", "spark_remote", "follow_triggers")


class RunOptions(NamedTuple):
    wait: bool = True
    active_runs: Literal["pass", "wait", "cancel"] = "pass"  # What to do about runs that have not ended.
    cancel_on_interrupt: bool = False  # A run on the embedded workspace always is.
    # Jobs.
    params: Mapping[str, str] = {}
    only: Sequence[str] = ()
    task_params: Mapping[str, Any] = {}  # Fields of `jobs/run-now`, such as `python_params`.
    arguments: Sequence[str] = ()  # What follows `--`.
    # Pipelines.
    refresh: Sequence[str] = ()
    full_refresh: Sequence[str] = ()
    refresh_all: bool = False
    full_refresh_all: bool = False
    validate_only: bool = False
    # Jobs on the embedded workspace.
    skip_unsupported: bool = False
    spark_remote: str = ""
    follow_triggers: bool = False

    def flags(self, names: Collection[str]) -> list[str]:
        """Those of the named options that are set, as the command line spells them."""
        given = [name for name in names if getattr(self, name)]
        spellings = {"task_params": list(map(as_flag, self.task_params)), "arguments": ["arguments"]}
        return [flag for name in given for flag in spellings.get(name, [as_flag(name)])]

    def refuse(self, names: Collection[str], what: str, hint: str = "") -> None:
        if flags := self.flags(names):
            raise failure("run-option", f"{what} does not take {' or '.join(flags)}", hint=hint)


def as_flag(name: str) -> str:
    return "--" + name.replace("_", "-")
