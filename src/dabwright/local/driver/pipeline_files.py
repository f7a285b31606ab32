"""One update, from a task's assignment: reads the pipeline's files, runs it, and words its failures."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from dabwright.local.driver.failures import describe
from dabwright.local.driver.notebooks import Notebooks, RunningCell
from dabwright.local.driver.runtime import Runtime
from dabwright.local.pipelines.analysis import FlowFailed
from dabwright.local.pipelines.expectations import VIOLATION
from dabwright.local.pipelines.graph import Graph, PipelineError, SourceLine
from dabwright.local.pipelines.sql_grammar import SqlDeclarations
from dabwright.local.pipelines.tables import TableOwner
from dabwright.local.pipelines.update import Update
from dabwright.local.spark.sql_text import literal, splice, split_statements, tokenize
from dabwright.local.task.channel import Unsupported
from dabwright.model.plain_data import JsonObject


def run_update(runtime: Runtime, notebooks: Notebooks) -> JsonObject:
    """Returns the report of the first failure. An error in a file's own statements is raised."""
    assignment, warehouse, ask = runtime.assignment, runtime.warehouse, runtime.channel.ask
    graph = Graph(tuple(assignment["schema"]), warehouse.current if assignment["is_legacy"] else None)
    warehouse.use(graph.lookup_schema)
    _declare(graph, runtime, notebooks)
    owner = TableOwner(assignment["pipeline_id"], ask("pipeline_ids"))
    update = Update(graph, runtime.dialect, owner, lambda label, progress: ask("flow_progress", label, progress))
    reports = [_report(failure, runtime, notebooks) for failure in update.run(assignment["request"])]
    for report in reports:
        ask("flow_failed", report)
        Unsupported.first = None  # Its report has it, with the table's name.
    return reports[0] if reports else {}


def _declare(graph: Graph, runtime: Runtime, notebooks: Notebooks) -> None:
    read_early: list[str] = []

    def remember(name: str, streaming: bool, options: Mapping[str, Any]) -> None:
        read_early.append(name)

    runtime.dialect.graph = graph
    runtime.dialect.read_dataset = remember
    for source in runtime.assignment["sources"]:
        if source["language"] == "sql":
            _declare_sql(graph, source, runtime, notebooks)
        else:
            os.chdir(source["folder"])
            sys.path.append(source["folder"])
            notebooks.namespace = runtime.new_main_module()
            notebooks.run(source)
    runtime.dialect.read_dataset = None
    if not graph.datasets:
        raise PipelineError("the pipeline's files define no table")
    for name in read_early:
        if dataset := graph.find(name, graph.lookup_schema):
            raise PipelineError(f"{dataset.label} is part of the pipeline, so only a dataset's function can read it")


def _declare_sql(graph: Graph, source: JsonObject, runtime: Runtime, notebooks: Notebooks) -> None:
    declarations = SqlDeclarations(graph, runtime.warehouse)

    def setting(found: re.Match[str]) -> str:
        value = declarations.conf.get(found[1], runtime.spark.conf.get(found[1], None))
        if value is None:
            raise PipelineError(f"{found[0]} is not in the pipeline's configuration")
        return str(value)

    notebooks.cells[source["file"]] = source["cells"]
    for cell in source["cells"]:
        notebooks.stack.append(position := RunningCell(source["file"], cell))
        for offset, written in split_statements(cell["source"]):
            position.line = cell["first_line"] + offset
            tokens = tokenize(written)
            gaps = [(left.end, right.start, " ") for left, right in pairwise(tokens)]
            plain = splice(written, [gap for gap in gaps if "${" in written[gap[0] : gap[1]]])  # Comments.
            text = re.sub(r"\$\{([^{}]+)\}", setting, plain)
            markers = [token for token in tokenize(text) if token.kind == "marker" and token.text.startswith(":")]
            text = splice(text, [(t.start, t.end, literal(runtime.dbutils.widgets.get(t.text[1:]))) for t in markers])
            declarations.read(text, SourceLine(source["file"], position.line))
        notebooks.stack.pop()


def _report(failure: FlowFailed, runtime: Runtime, notebooks: Notebooks) -> JsonObject:
    """Spark is lazy, so most errors have no line of the user's. Those get the line that declares the flow."""
    position = RunningCell(failure.place.file, {"title": "", "number": 0, "first_line": 0, "source": ""})
    position.line = failure.place.line
    notebooks.stack[:] = [position]
    report = describe(failure.error, runtime.paths, notebooks)
    if violation := re.search(rf"{re.escape(VIOLATION)}(.*?: \{{.*?)(?: SQLSTATE|$)", str(failure.error), re.MULTILINE):
        report |= {"error": violation[1], "trace": ""}
    elif isinstance(failure.error, PipelineError):
        report |= {"error": str(failure.error), "trace": ""}
    return {**report, "error": f"{failure.label}: {report['error']}", "flow": failure.label}
