"""The tasks that run the user's code: Python files, wheels, notebooks and SQL files."""

from __future__ import annotations

import json
import os
import posixpath
import shutil
import tempfile
from dataclasses import replace
from importlib.metadata import distributions
from pathlib import Path

from dabwright.host.files import read_text
from dabwright.host.notebooks import run_arguments, run_target
from dabwright.local.engine.compute import Compute, compute_for, process_variables
from dabwright.local.engine.context import RunContext
from dabwright.local.engine.environments import Environment, preinstalled, with_libraries
from dabwright.local.engine.outcomes import UNSUPPORTED_CODE, RunOutcome, TaskFailure, unsupported
from dabwright.local.engine.processes import Services, TaskProcess, describe_exit
from dabwright.local.engine.spark_sessions import SparkSessions
from dabwright.local.engine.stopping import Cancellation, Stopped
from dabwright.model.plain_data import JsonObject

CODE_KINDS = ("spark_python_task", "python_wheel_task", "notebook_task", "sql_task")
_PATH_FIELDS = {"spark_python_task": "python_file", "notebook_task": "notebook_path", "sql_task": "path"}
_MAX_VALUE_BYTES = 48 * 1024
_MAX_NOTEBOOK_DEPTH = 10


def run_code(task: JsonObject, kind: str, context: RunContext, stop: Cancellation) -> RunOutcome:
    """Make one attempt at a task whose references have been filled in."""
    settings = task[kind]
    if kind == "sql_task" and not settings.keys() & {"file", "text"}:
        raise unsupported("saved queries, alerts and dashboards live in a real workspace; only SQL files run here")
    if kind in _PATH_FIELDS:
        named, field = settings.get("file", settings), _PATH_FIELDS[kind]
        if named.get("source", "GIT" if "git_source" in context.job else "") == "GIT":
            root = context.files.check_out(context.options.repository, context.note)
            named = {**named, field: posixpath.normpath(f"{root}/{named[field]}")}
            task = {**task, kind: {**settings, "file": named} if "file" in settings else named, "git_root": root}
    return CodeTask(task, context, stop).run(kind, stop)


class CodeTask:
    def __init__(
        self, task: JsonObject, context: RunContext, stop: Cancellation, compute: Compute | None = None
    ) -> None:
        self._task = task
        self._context = context
        self._files = context.files
        self._values: dict[str, object] = {}
        self._compute = compute or compute_for(task, context)
        self._libraries = self._preinstalled = preinstalled(self._compute.machine_learning, context, stop)
        if requirements := self._compute.requirements:
            variables = process_variables(self._compute, context, context.folder)
            self._libraries = with_libraries(requirements, self._preinstalled, variables, context, stop)

    def run(self, kind: str, stop: Cancellation) -> RunOutcome:
        assign = {
            "spark_python_task": self._python_file,
            "python_wheel_task": self._wheel,
            "notebook_task": self._notebook,
            "sql_task": self._sql_file,
        }
        outcome = self.execute(assign[kind](self._task[kind]), stop)
        rows = {"rows": outcome.rows} if "text" in self._task[kind] else {}
        return replace(outcome, values=self._values, output=outcome.output | rows)

    def _python_file(self, settings: JsonObject) -> JsonObject:
        path = settings["python_file"]
        file = self._files.local(path)
        self._files.bundle_root(path if path.startswith("/") else "")
        arguments = self._context.request.get("python_params") or settings.get("parameters", [])
        return {"kind": "file", "file": str(file), "folder": str(file.parent), "arguments": arguments}

    def _wheel(self, settings: JsonObject) -> JsonObject:
        request, package, name = self._context.request, settings["package_name"], settings["entry_point"]
        arguments = request.get("python_params") or settings.get("parameters")
        if not arguments:
            named = settings.get("named_parameters", {}) | request.get("python_named_params", {})
            arguments = [f"--{key}={value}" for key, value in (named | self._context.parameters).items()]
        folders = [str(self._libraries.packages)]
        points = [point for found in distributions(name=package, path=folders) for point in found.entry_points]
        module, function = next(((p.module, p.attr) for p in points if p.name == name), (package, name))
        return {"kind": "wheel", "package": package, "module": module, "function": function, "arguments": arguments}

    def _notebook(self, settings: JsonObject) -> JsonObject:
        given = self._context.request.get("notebook_params", {})
        widgets = settings.get("base_parameters", {}) | given | self._context.parameters
        return self._notebook_assignment(settings["notebook_path"], widgets)

    def _notebook_assignment(self, path: str, widgets: JsonObject, depth: int = 0) -> JsonObject:
        root = self._files.paths.of_file(self._task.get("git_root", "")) or self._files.bundle_root()
        notebook = self._read_notebook(path)
        folder = self._files.paths.of_file(posixpath.dirname(notebook["path"]))
        assignment = {"kind": "notebook", "notebook": notebook, "folder": folder, "root": root, "depth": depth}
        return {**assignment, "widgets": widgets}

    def _sql_file(self, settings: JsonObject) -> JsonObject:
        if "text" in settings:  # From `local sql`.
            return {"kind": "sql", "file": "query", "text": settings["text"]}
        file = self._files.local(settings["file"]["path"])
        given = settings.get("parameters", {}) | self._context.request.get("sql_params", {})
        return {"kind": "sql", "file": str(file), "text": read_text(file), "widgets": given | self._context.parameters}

    def execute(self, assignment: JsonObject, stop: Cancellation, own_services: Services | None = None) -> RunOutcome:
        context = self._context
        home = Path(tempfile.mkdtemp(prefix="task-", dir=context.folder))
        own = Environment(home / "environment")
        own.create(self._libraries)
        variables = process_variables(self._compute, context, home)
        scripts = [str(own.scripts), str(self._libraries.scripts)]
        variables["PATH"] = os.pathsep.join([*scripts, variables.get("PATH", os.defpath)])
        variables["VIRTUAL_ENV"] = str(own.root)
        report: JsonObject = {}
        inner = Cancellation(stop)
        services: Services = {**self._services(inner, assignment.get("depth", 0)), "report": report.update}
        spark = SparkSessions(context, inner)
        services = {**services, **(own_services or {}), "spark_session": spark.open}
        process = TaskProcess(str(own.python), variables, assignment.get("folder", home), services)
        try:
            status = process.run({**self._surroundings(), **assignment}, inner)
        except Stopped as stopped:
            return replace(stop.outcome or stopped.outcome, output={"logs": process.logs})
        finally:
            spark.close()
            shutil.rmtree(home, ignore_errors=True)
        return _outcome(spark.explained(report), status, process.logs)

    def _surroundings(self) -> JsonObject:
        context = self._context
        tags = {
            "jobId": context.run.get("job_id", ""),
            "jobName": context.run["run_name"],
            "multitaskParentRunId": context.run["run_id"],
            "runId": self._task["run_id"],
            "taskKey": self._task["task_key"],
            "user": context.workspace.user_name,
        }
        return {
            "storage": str(context.workspace.directory),
            "workspace": self._files.paths.workspace,
            "preinstalled": str(self._preinstalled.packages),
            "spark_conf": self._compute.spark_conf,
            "spark_remote": context.options.spark_remote,
            "widgets": context.parameters,
            "tags": {name: str(value) for name, value in tags.items()},
        }

    def _services(self, stop: Cancellation, depth: int) -> Services:
        def run_notebook(caller: str, path: str, timeout: float, widgets: JsonObject) -> tuple[str, str, str, bool]:
            if depth >= _MAX_NOTEBOOK_DEPTH:
                raise TaskFailure(f"notebooks run each other more than {_MAX_NOTEBOOK_DEPTH} deep")
            limited = Cancellation(stop)
            limited.limit(timeout)
            outcome = self.execute(self._notebook_assignment(run_target(caller, path), widgets, depth + 1), limited)
            output = outcome.output
            problem = "" if outcome.result == "SUCCESS" else f"{outcome.message}\n{output.get('error_trace', '')}"
            result = output.get("notebook_output", {}).get("result", "")
            return result, output["logs"], problem, outcome.code == UNSUPPORTED_CODE

        return {
            "fetch": self._files.fetch,
            "notebook": lambda caller, path: self._read_notebook(run_target(caller, path)),
            "run_notebook": run_notebook,
            "secret": self._context.secrets.get,
            "secret_names": self._context.secrets.names,
            "set_value": self._set_value,
            "values": self._values_of,
            "pipeline_ids": lambda: list(self._context.workspace.pipelines()),
            "note": self._context.note,
            "table_updated": self._context.table_updated,
        }

    def _read_notebook(self, path: str) -> JsonObject:
        name, file, cells = self._files.notebook(path)
        described = [{**cell._asdict(), "run": run_arguments(cell) if cell.magic == "run" else None} for cell in cells]
        return {"path": name, "file": file, "cells": described}

    def _set_value(self, key: str, text: str) -> None:
        if len(text.encode()) > _MAX_VALUE_BYTES:
            raise TaskFailure(f'task value "{key}" is over the limit of 48 KiB')
        self._values[key] = json.loads(text)

    def _values_of(self, task_key: str) -> JsonObject | None:
        """None if the job has no such task."""
        if task_key == self._task["task_key"]:
            return dict(self._values)
        if task_key in self._context.finished:
            return dict(self._context.finished[task_key][1].values)
        return {} if any(task["task_key"] == task_key for task in self._context.job["tasks"]) else None


def _outcome(report: JsonObject, status: int, logs: str) -> RunOutcome:
    output: JsonObject = {"logs": logs}
    if "result" in report:
        output["notebook_output"] = {"result": report["result"], "truncated": False}
    if "error" in report:
        output |= {"error": report["error"], "error_trace": report["trace"], "dabwright": report["place"]}
        return RunOutcome("FAILED", report["error"], UNSUPPORTED_CODE if report["unsupported"] else "", output)
    if status:
        message = f"the task's process {describe_exit(status)}"
        return RunOutcome("FAILED", message, "DRIVER_ERROR", {**output, "error": message})
    return RunOutcome("SUCCESS", output=output, rows=report.get("rows"))
