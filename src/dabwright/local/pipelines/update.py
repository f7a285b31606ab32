"""Refreshes a pipeline's tables, each after those that it reads. One that fails stops only those below it."""

from __future__ import annotations

import re
import shutil
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import quote

from filelock import FileLock
from pyspark.errors import AnalysisException, StreamingQueryException
from pyspark.sql import functions as F

from dabwright.local.pipelines import changes
from dabwright.local.pipelines.analysis import Analysis, FlowFailed, blaming, version_of
from dabwright.local.pipelines.dialect import PipelineDialect
from dabwright.local.pipelines.expectations import QualityCounts, observed
from dabwright.local.pipelines.graph import MATERIALIZED_VIEW, VIEW, Dataset, Flow, Graph, PipelineError
from dabwright.local.pipelines.tables import ManagedTable, TableOwner
from dabwright.local.spark.sql_text import quote_name, splice, table_tokens, tokenize
from dabwright.model.diagnostics import did_you_mean
from dabwright.model.plain_data import JsonObject

# Takes a flow's name and its progress, as the event log has it.
ProgressListener = Callable[[str, JsonObject], None]

_WRITTEN = "written"


class Update:
    def __init__(self, graph: Graph, dialect: PipelineDialect, owner: TableOwner, report: ProgressListener) -> None:
        self._graph = graph
        self._session = dialect.warehouse.session
        self._analysis = Analysis(graph, dialect, owner)
        self._report = report

    def run(self, request: JsonObject) -> list[FlowFailed]:
        """`request` is as the API takes it."""
        analysis = self._analysis
        full = self._named(request.get("full_refresh_selection", ()))
        chosen = self._named(request.get("refresh_selection", ())) | full or set(analysis.tables)
        resettable = {it for it in chosen if it.properties.get("pipelines.reset.allowed", "").lower() != "false"}
        analysis.resets = resettable if request.get("full_refresh") else full & resettable
        analysis.run()
        if analysis.failures or request.get("validate_only"):
            return analysis.failures
        self._session.conf.set("spark.sql.streaming.numRecentProgressUpdates", "1000000")
        failures, stopped = [], set[Dataset]()
        for dataset in (it for it in analysis.schemas if it in chosen):
            if analysis.inputs[dataset] & stopped:
                stopped.add(dataset)
                self._report(dataset.label, {"status": "SKIPPED"})
                continue
            try:
                with (
                    blaming(dataset.label, dataset.place),
                    FileLock(analysis.tables[dataset].folder.with_suffix(".lock")),
                ):
                    self._refresh(dataset, analysis.tables[dataset])
            except FlowFailed as failure:
                stopped.add(dataset)
                failures.append(failure)
        return failures or self._publish_views()

    def _named(self, names: Sequence[str]) -> set[Dataset]:
        found = set()
        for name in names:
            dataset = self._graph.datasets.get(self._graph.full_name(name))
            if dataset is None or dataset.kind == VIEW:
                known = [it.name[-1] for it in self._analysis.tables]
                hint = did_you_mean(name.rpartition(".")[2], known) or f"it has {', '.join(known)}."
                raise PipelineError(f"the pipeline has no table {name} to refresh; {hint}")
            found.add(dataset)
        return found

    def _refresh(self, dataset: Dataset, table: ManagedTable) -> None:
        analysis, flows = self._analysis, self._graph.flows_into(dataset)
        if dataset.kind != MATERIALIZED_VIEW:
            if dataset in analysis.resets:
                table.start_afresh(analysis.schemas[dataset])
            else:
                table.update_properties()
            if analysis.inferred_schemas(dataset).exists():
                shutil.copytree(analysis.inferred_schemas(dataset), table.folder / "schemas", dirs_exist_ok=True)
        for flow in flows:
            counts, done = QualityCounts(), table.folder / f"{quote(flow.name, safe='')}.done"
            if flow.once and done.exists():
                continue
            with blaming(dataset.label, flow.place), analysis.inside(flow):
                metrics = self._run_flow(flow, dataset, table, counts)
            if flow.once:
                done.touch()
            label = dataset.label if flow.name == dataset.name[-1] else f"{dataset.label} ({flow.name})"
            quality = {"expectations": counts.as_json()}
            self._report(label, {"status": "COMPLETED", "metrics": metrics, "data_quality": quality})

    def _run_flow(self, flow: Flow, dataset: Dataset, table: ManagedTable, counts: QualityCounts) -> JsonObject:
        rules, log = flow.changes, (table.folder / "changes").as_posix()
        if rules and rules.sequence_by is None:
            self._take_snapshots(flow, dataset, table, counts)
        else:
            with self._analysis.reading(counts, table.folder / "schemas"):
                frame = self._analysis.query(flow)
            frame = counts.checked(frame, dataset, changes.removes(rules) if rules else False)
            if dataset.kind == MATERIALIZED_VIEW:
                table.replace_with(frame)
                return {"num_output_rows": self._session.table(table.quoted).count()}
            if not rules:
                return {"num_output_rows": self._append(table.fitted(frame), flow, table, counts, "")}
            self._append(changes.as_changes(frame, rules), flow, table, counts, log)
        all_rules = [other.changes for other in self._graph.flows_into(dataset) if other.changes]
        rules = next((it for it in all_rules if it.truncates is not None), all_rules[0])
        logged = self._logged(table)
        return changes.merge(table.fitted(changes.target_rows(logged, rules)), table.quoted, rules) if logged else {}

    def _logged(self, table: ManagedTable) -> Any:
        log = table.folder / "changes"
        return self._session.read.load(str(log), "delta") if any(log.glob("_delta_log/*.json")) else None

    def _take_snapshots(self, flow: Flow, dataset: Dataset, table: ManagedTable, counts: QualityCounts) -> None:
        assert flow.changes
        logged = self._logged(table)
        latest = logged.agg(F.max(changes.SEQUENCE)).first()[0] if logged and flow.next_snapshot else None
        while True:
            with self._analysis.reading(counts, table.folder / "schemas"):
                found = flow.next_snapshot(latest) if flow.next_snapshot else (self._analysis.query(flow), None)
            if not found:
                return
            if flow.next_snapshot and latest is not None and not found[1] > latest:
                raise PipelineError(f"snapshot versions must rise, and {found[1]} follows {latest}")
            version = version_of(found) if flow.next_snapshot else F.current_timestamp()
            rows = changes.snapshot_changes(
                counts.checked(found[0], dataset), version, self._logged(table), flow.changes
            )
            rows.write.save(str(table.folder / "changes"), "delta", "append", mergeSchema=True)
            if not flow.next_snapshot:
                return
            latest = found[1]

    def _append(self, frame: Any, flow: Flow, table: ManagedTable, counts: QualityCounts, path: str) -> int:
        """Writes what is new to the table, or to `path`, and returns the number of rows."""
        if not frame.isStreaming:
            rows = frame.localCheckpoint()
            writer = rows.write.format("delta").mode("append").option("mergeSchema", True)
            _ = writer.save(path) if path else writer.saveAsTable(table.quoted)
            return int(rows.count())
        checkpoint = table.folder / "checkpoints" / quote(flow.name, safe="").encode().hex()
        stream = frame.observe(_WRITTEN, F.count("*").alias("rows")).writeStream.format("delta")
        stream = stream.options(checkpointLocation=str(checkpoint), mergeSchema=True).trigger(availableNow=True)
        try:
            query = stream.start(path) if path else stream.toTable(table.quoted)
        except AnalysisException as error:
            # An aggregate with no watermark is a whole new result each time.
            if (
                "OUTPUT_MODE" not in str(error)
                or not flow.is_own
                or len(self._graph.flows_into(self._graph.datasets[flow.target])) > 1
            ):
                raise
            query = stream.outputMode("complete").toTable(table.quoted)
        try:
            query.awaitTermination()
        except StreamingQueryException:
            # Its message says only that a write failed, and prints the plan. The cause is in Java's trace.
            if causes := re.findall(r"(?m)^Caused by: [\w.$]+: (.+)", str(query.exception())):
                raise PipelineError(causes[-1]) from None
            raise
        batches = query.recentProgress
        counts.take_progress(batches)
        return sum(values[0] for values in observed(batches, _WRITTEN))

    def _without_live(self, query: str) -> str:
        live = (token for token in table_tokens(tokenize(query)) if token.word.startswith("LIVE."))
        return splice(query, [(it.start, it.end, quote_name(self._graph.full_name(it.text))) for it in live])

    def _publish_views(self) -> list[FlowFailed]:
        try:
            for view in self._analysis.views:
                if view.published_query:
                    with blaming(view.label, view.place), self._analysis.inside(self._graph.flows_into(view)[0]):
                        query = self._without_live(view.published_query)
                        self._session.sql(f"CREATE OR REPLACE VIEW {quote_name(view.name)} AS {query}")
        except FlowFailed as failure:
            return [failure]
        return []
