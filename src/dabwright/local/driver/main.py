"""Runs one assignment, and reports how it went."""

import os
import sys

from dabwright.local.driver.imports import RuntimeModules
from dabwright.local.driver.notebooks import Notebooks
from dabwright.local.driver.runtime import Runtime
from dabwright.local.task.channel import Channel, Unsupported
from dabwright.local.task.dbutils import NotebookExit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def main() -> None:
    channel = Channel()
    assignment = channel.assignment
    if assignment["kind"] == "program":
        import subprocess

        sys.exit(subprocess.call(assignment["command"]))
    runtime = Runtime(channel)
    runtime.paths.redirect_python()
    RuntimeModules(runtime).install()
    if "folder" in assignment:
        sys.path.insert(0, assignment["folder"])
    if assignment.get("root"):
        sys.path.append(assignment["root"])
    notebooks = Notebooks(runtime)
    report = {}
    problem: BaseException | None = None
    try:
        try:
            report = _perform(runtime, notebooks)
        except NotebookExit as stop:
            report = {"result": stop.value}
        except SystemExit as stop:
            if stop.code:
                raise
        for finish in runtime.at_end:
            finish()
    except BaseException as error:
        problem = error
    if problem := Unsupported.first or problem:
        from dabwright.local.driver.failures import describe

        channel.ask("report", describe(problem, runtime.paths, notebooks))
        os._exit(1)  # Threads that the task left running must not keep it alive.
    if report:
        channel.ask("report", report)
    threading = sys.modules.get("threading")
    if (
        assignment["kind"] in ("notebook", "pipeline")
        and threading
        and sum(not t.daemon for t in threading.enumerate()) > 1
    ):
        os._exit(0)  # A notebook's run ends with its last cell.


def _perform(runtime: Runtime, notebooks: Notebooks) -> "dict[str, Any]":
    assignment = runtime.assignment
    kind = assignment["kind"]
    sys.argv = [assignment.get("file") or assignment.get("package", ""), *map(str, assignment.get("arguments", ()))]
    if kind == "sql":
        return {"rows": notebooks.run_sql_file(runtime.paths.shown(assignment["file"]), assignment["text"])}
    if kind == "pipeline":
        from dabwright.local.driver.pipeline_files import run_update

        return run_update(runtime, notebooks)
    if kind == "seed":
        warehouse = runtime.warehouse
        from dabwright.local.loading.seeds import plant_table

        for seed in assignment["tables"]:
            plant_table(seed, warehouse)
            runtime.channel.ask("planted", seed["name"])
    elif kind == "notebook":
        notebooks.run(assignment["notebook"])
    elif kind == "file":
        with open(assignment["file"], "rb") as stream:
            code = compile(stream.read(), assignment["file"], "exec")
        notebooks.namespace.update(__file__=assignment["file"], __spec__=None)
        exec(code, notebooks.namespace)
    else:
        function: Any = __import__(assignment["module"], fromlist=["__name__"])
        for name in assignment["function"].split("."):
            function = getattr(function, name)
        function()
    return {}
