"""What a file of `facts pull` holds."""

from __future__ import annotations

from pathlib import Path

from dabwright.client.saved_facts import read_facts
from dabwright.model.plain_data import JsonObject


def facts_as_json(path: Path) -> JsonObject:
    facts = read_facts(path)
    counts = {kind: len(items) for kind, items in facts.objects.items()}
    counts["lookups"] = sum(map(len, facts.lookups.values()))
    return {"path": str(path), "host": facts.host, "counts": counts}


def facts_as_text(path: Path) -> str:
    held = facts_as_json(path)
    counts = ", ".join(f"{kind.replace('_', ' ')}: {count}" for kind, count in held["counts"].items())
    return f"Saved facts from {held['host']} in {path.relative_to(path.parents[2])} ({counts})."
