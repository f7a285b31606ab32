"""Applying a dataset's expectations to its rows, and counting who passed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyspark.sql import functions as F

from dabwright.local.pipelines.graph import Dataset, Expectation
from dabwright.model.plain_data import JsonObject

VIOLATION = "[EXPECTATION_VIOLATION] "


def as_column(expression: Any) -> Any:
    return F.expr(expression) if isinstance(expression, str) else expression


def _holds(rule: Expectation, exempt: Any) -> Any:
    """A condition that is NULL is not met."""
    return F.coalesce(as_column(rule.condition), F.lit(False)) | exempt


def enforced(frame: Any, rules: Sequence[Expectation], exempt: Any = False) -> Any:
    """A row that must fail the update does so even if another rule would drop it."""
    kept = F.lit(True)
    for rule in rules:
        if rule.action == "drop":
            kept &= _holds(rule, exempt)
    for rule in rules:
        if rule.action == "fail":
            words = F.lit(f"{VIOLATION}a row breaks the expectation {rule.name}: ")
            row = F.to_json(F.struct("*"), {"ignoreNullFields": "false"})
            kept = F.when(~_holds(rule, exempt), F.raise_error(F.concat(words, F.substring(row, 1, 500)))).otherwise(
                kept
            )
    return frame.where(kept) if rules else frame


def observed(batches: Sequence[Any], name: str) -> list[Sequence[Any]]:
    """The values of a stream's `observe`, for each batch. Spark Connect sends a row as its values and its schema."""
    rows = (batch.observedMetrics[name] for batch in batches if name in batch.observedMetrics)
    return [row.asDict().get("values", row) for row in rows]


class QualityCounts:
    """For one run of one flow: the counts of its table's expectations, and of the views that it reads."""

    def __init__(self) -> None:
        self._observed: dict[str, Dataset] = {}
        self._totals: dict[Dataset, list[int]] = {}

    def checked(self, frame: Any, dataset: Dataset, exempt: Any = False) -> Any:
        if rules := dataset.expectations:
            counts = [F.count("*").alias("rows")]
            counts += [F.count_if(~_holds(rule, exempt)).alias(f"failed_{n}") for n, rule in enumerate(rules)]
            if frame.isStreaming:
                name = f"expectations_{len(self._observed)}"
                self._observed[name] = dataset
                frame = frame.observe(name, *counts)
            else:
                self._add(dataset, frame.agg(*counts).first())
        return enforced(frame, dataset.expectations, exempt)

    def take_progress(self, batches: Sequence[Any]) -> None:
        for name, dataset in self._observed.items():
            for counts in observed(batches, name):
                self._add(dataset, counts)

    def _add(self, dataset: Dataset, counts: Sequence[int | None]) -> None:
        before = self._totals.get(dataset, [0] * len(counts))
        self._totals[dataset] = [total + (count or 0) for total, count in zip(before, counts, strict=True)]

    def as_json(self) -> list[JsonObject]:
        """As the event log has them, plus the action."""
        return [
            {
                "name": rule.name,
                "dataset": dataset.label,
                "passed_records": rows - failed,
                "failed_records": failed,
                "action": rule.action,
            }
            for dataset, (rows, *failures) in self._totals.items()
            for rule, failed in zip(dataset.expectations, failures, strict=True)
        ]
