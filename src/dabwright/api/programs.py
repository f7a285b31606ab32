"""Running a script of the bundle, or any program, so that it ends in a result like a job's."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from dabwright.client.http import Client
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import DabwrightError, failure
from dabwright.run.options import JOB_OPTIONS, LOCAL_OPTIONS, PIPELINE_OPTIONS, RunOptions
from dabwright.run.results import RunResult
from dabwright.run.scripts import run_command, run_script
from dabwright.run.start import RUNNABLE

_FOR_RESOURCES = JOB_OPTIONS + PIPELINE_OPTIONS + LOCAL_OPTIONS


def script(bundle: Bundle, client: Client | None, name: str, options: RunOptions) -> RunResult:
    options.refuse(_FOR_RESOURCES, "a script", "pass values in environment variables.")
    return _result(name, run_script(bundle, client, name))


def command(
    bundle: Bundle, client: Client | None, words: Sequence[str], folder: Path, options: RunOptions
) -> RunResult:
    if not words:
        raise _nothing_to_run(bundle)
    options.refuse(_FOR_RESOURCES, "a command")
    return _result(words[0], run_command(bundle, client, words, folder))


def _result(name: str, status: int) -> RunResult:
    errors = failure("command-failed", f"{name} failed with exit status {status}").diagnostics if status else ()
    return RunResult(name, "FAILED" if status else "SUCCESS", "", {}, errors=errors, exit_status=status)


def _nothing_to_run(bundle: Bundle) -> DabwrightError:
    keys = sorted([*(resource.key for resource in bundle.resources(*RUNNABLE)), *bundle.config.entries("scripts")])
    shown = ", ".join(keys[:20]) + (", ..." if len(keys) > 20 else "")
    return failure("usage", "say what to run", hint=f"this target has {shown or 'no job, pipeline, app or script'}.")
