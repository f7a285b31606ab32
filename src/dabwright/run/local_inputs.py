"""What a run on the embedded workspace takes from this machine: seed data, and the bundle's repository."""

from __future__ import annotations

import re
from pathlib import Path

from dabwright.host.git import find_work_tree
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import did_you_mean, failure
from dabwright.model.plain_data import JsonObject
from dabwright.model.schema import type_named
from dabwright.model.tree import Node
from dabwright.run.options import LOCAL_OPTIONS, RunOptions
from dabwright.sources.interpolation import Interpolator

_FORMATS = {".csv": "csv", ".json": "json", ".jsonl": "json", ".ndjson": "json", ".parquet": "parquet"}


def local_settings(bundle: Bundle, options: RunOptions) -> JsonObject:
    """The `dabwright` field of the request that starts a run or an update."""
    tables = [_table(bundle, *entry) for entry in bundle.settings.entries("seeds", "tables").items()]
    files = [_files(bundle, *entry) for entry in bundle.settings.entries("seeds", "files").items()]
    settings = {
        **{name: getattr(options, name) for name in LOCAL_OPTIONS},
        "seeds": {"tables": tables, "files": files} if tables or files else {},
        "repository": str(find_work_tree(bundle.root) or ""),
    }
    return {name: value for name, value in settings.items() if value}


def _table(bundle: Bundle, written: str, seed: Node) -> JsonObject:
    name, path = _name(bundle, written, seed).replace("`", "").lower(), _source(seed.get("path") or seed)
    if not re.fullmatch(r"[^.]+(\.[^.]+){2}", name):
        raise failure("seed", f"{name} is not a whole name", seed.key_location, hint="write catalog.schema.table.")
    files = [file for file in path.rglob("[!._]*") if file.is_file()] if path.is_dir() else [path]
    formats = {_FORMATS.get(file.suffix.lower()) for file in files}
    if len(formats) != 1 or None in formats:
        hint = f"name a file that ends in {', '.join(_FORMATS)}, or a folder with files of one kind."
        raise failure("seed", f"cannot tell the format of {path.name}", seed, hint=hint)
    return {"name": name, "path": str(path), "format": formats.pop(), "schema": seed.text("schema")}


def _files(bundle: Bundle, written: str, seed: Node) -> JsonObject:
    name = _name(bundle, written, seed).removeprefix("dbfs:")
    if not re.match(r"/Volumes(/[^/]+){3}|/(?!Volumes\b|Workspace\b)[^/]", name) or ".." in name.split("/"):
        hint = "write /Volumes/CATALOG/SCHEMA/VOLUME/..., or a path in DBFS such as /databricks-datasets/NAME."
        raise failure("seed", f"{name} is not in a volume or in DBFS", seed.key_location, hint=hint)
    source = _source(seed)
    is_volume = bool(re.fullmatch(r"/Volumes(/[^/]+){3}", name))
    return {"name": f"{name}/" if is_volume else name, "path": str(source)}


def _name(bundle: Bundle, written: str, seed: Node) -> str:
    """It may use the bundle's variables, and differ between targets."""
    node = Node(written, seed.mark)
    Interpolator(bundle).resolve(node, type_named("Lookup").fields["job"], ("seeds",))
    bundle.raise_if_failed()
    if "${" in str(node.value):
        raise failure("seed", f"{node.value} is not known before a deploy", seed.key_location, hint="use a variable.")
    return str(node.value)


def _source(written: Node) -> Path:
    path = written.path_from_file()
    if not path.exists():
        hint = did_you_mean(path.name, (it.name for it in path.parent.glob("*")))
        hint = hint or "the path starts at the folder of this file."
        raise failure("seed", f"{written.value} does not exist", written, hint=hint)
    return path
