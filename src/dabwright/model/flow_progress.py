"""A flow's progress, as a pipeline's event log has it, in words."""

from __future__ import annotations

from dabwright.model.plain_data import JsonObject

_METRICS = {"num_output_rows": "written", "num_upserted_rows": "upserted", "num_deleted_rows": "deleted"}
_FAILED_ROWS = {"warn": "failed and kept", "drop": "dropped"}


def describe_progress(flow: str, progress: JsonObject) -> str:
    if progress["status"] == "SKIPPED":
        return f"{flow}: skipped, since a table that it reads failed"
    counts = [f"{n} row{'s' * (n != 1)} {_METRICS[name]}" for name, n in progress["metrics"].items()]
    lines = [f"{flow}: {', '.join(counts) or 'nothing new'}"]
    for rule in progress["data_quality"]["expectations"]:
        where = "" if flow.startswith(rule["dataset"]) else f" of {rule['dataset']}"
        failed = f"{rule['failed_records']} {_FAILED_ROWS.get(rule['action'], 'failed')}"
        lines.append(f"  expectation {rule['name']}{where}: {rule['passed_records']} passed, {failed}")
    return "\n".join(lines)
