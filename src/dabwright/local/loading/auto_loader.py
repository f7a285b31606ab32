"""Auto Loader, and `read_files`. Spark's file stream takes each file once; the schema and its changes are kept here."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pyspark.sql import types as T

from dabwright.host.files import write_atomically
from dabwright.local.loading.files import SourceFiles
from dabwright.local.loading.options import FIXED_SCHEMAS, LoadOptions, sort_options
from dabwright.local.loading.schemas import combined, field_names, parse_schema
from dabwright.local.spark.warehouse import Warehouse
from dabwright.local.task.channel import Unsupported
from dabwright.model.stored import StoredFormat

_SCHEMA_FILE = StoredFormat(1, "local-store", "delete it, and the schema is inferred again.")


class UnknownFieldException(Exception):
    """Files have columns that the stream's schema lacks."""


class Loaders:
    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse = warehouse
        self.managed: Path | None = None  # A pipeline's folder for the schemas of the flow that is being read.

    def cloud_files(self, path: str, given: Mapping[str, object], schema: str) -> Any:
        options = sort_options(given, "Auto Loader", self._warehouse.runtime.note)
        if not options.format:
            raise ValueError("Auto Loader needs the option cloudFiles.format")
        return self._stream(path, options, schema)

    def read_files(self, path: str, given: Mapping[str, object], schema: str, *, streaming: bool) -> Any:
        options = sort_options(given, "read_files", self._warehouse.runtime.note).with_defaults(inferColumnTypes="true")
        if streaming:
            return self._stream(path, options, schema)
        files = self._files(path, options, schema)
        if schema:
            return self._with_schema(files, schema, streaming=False)
        whole, partitions = self._first_schema(files)
        return files.read(files.hinted(whole), partitions, options.rescued_column(has_schema=False))

    def _files(self, path: str, options: LoadOptions, schema: str) -> SourceFiles:
        if schema and "schemahints" in options.loader:
            raise ValueError("schemaHints are for a schema that is inferred: give the hints or the schema")
        by_position = bool(schema) and not options.rescued_column(has_schema=True)
        defaults = {"header": str(not schema), "enforceSchema": str(by_position)}
        return SourceFiles(self._warehouse, path, options.with_defaults(**defaults))

    def _stream(self, path: str, options: LoadOptions, schema: str) -> Any:
        if path.removeprefix("file:").startswith("/Workspace/"):
            raise Unsupported(f"Auto Loader reads volumes and DBFS, and {path} is among the workspace's files")
        files = self._files(path, options, schema)
        if schema:
            return self._with_schema(files, schema, streaming=True)
        fixed = files.format in FIXED_SCHEMAS and "schemalocation" not in options.loader
        whole, partitions = self._first_schema(files) if fixed else self._evolved_schema(files)
        return files.read(whole, partitions, options.rescued_column(has_schema=False), streaming=True)

    def _with_schema(self, files: SourceFiles, text: str, *, streaming: bool) -> Any:
        schema = parse_schema(self._warehouse.session, text)
        if files.options.evolution(has_schema=True) == "failOnNewColumns" and streaming:
            _refuse_new_columns(schema, combined(schema, files.infer(files.uris), widen=False), retry=False)
        folders, is_named = files.partitions(), "partitioncolumns" in files.options.loader
        schema = combined(schema, folders, widen=False) if is_named else schema
        partitions = [name for name in folders.names if name in schema.names]
        return files.read(schema, partitions, files.options.rescued_column(has_schema=True), streaming=streaming)

    def _first_schema(self, files: SourceFiles) -> tuple[T.StructType, list[str]]:
        schema, folders = files.infer(files.uris), files.partitions()
        if not schema.names and "schemahints" not in files.options.loader:
            raise ValueError(f"[CF_EMPTY_DIR_FOR_SCHEMA_INFERENCE] {files.path} has no data to infer a schema from")
        return combined(schema, folders, widen=False), folders.names

    def _evolved_schema(self, files: SourceFiles) -> tuple[T.StructType, list[str]]:
        """Types stay as they were first inferred. Only files that are new can add columns."""
        store, mode = self._schema_file(files), files.options.evolution(has_schema=False)
        if not store.exists():
            schema, partitions = self._first_schema(files)
            self._save(store, schema, partitions, files)
            return files.hinted(schema), partitions
        with _SCHEMA_FILE.reading(store.read_bytes(), str(store)) as stored:
            known, partitions, seen = (
                T.StructType.fromJson(stored["schema"]),
                stored["partitions"],
                set(stored["files"]),
            )
        fresh = [uri for uri in files.uris if files.shown(uri) not in seen]
        if not fresh or mode in ("rescue", "none"):
            return files.hinted(known), partitions
        grown = combined(known, files.infer(fresh), widen=False)
        before, after = files.hinted(known), files.hinted(grown)
        if mode == "failOnNewColumns":
            _refuse_new_columns(before, after, retry=False)
        self._save(store, grown, partitions, files)
        if not self.managed:  # A pipeline would restart by itself.
            _refuse_new_columns(before, after, retry=True)
        return after, partitions

    def _schema_file(self, files: SourceFiles) -> Path:
        if self.managed:
            from hashlib import sha256

            return self.managed / f"{sha256(files.path.rstrip('/').encode()).hexdigest()[:16]}.json"
        if not (location := files.options.loader.get("schemalocation")):
            raise ValueError("Auto Loader needs a schema, or the option cloudFiles.schemaLocation to infer one")
        return Path(os.path.join(self._warehouse.runtime.paths.of_uri(location), "_schemas", "schema.json"))

    @staticmethod
    def _save(store: Path, schema: T.StructType, partitions: list[str], files: SourceFiles) -> None:
        fields = {"schema": schema.jsonValue(), "partitions": partitions, "files": list(map(files.shown, files.uris))}
        store.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(store, _SCHEMA_FILE.encode(fields))


def _refuse_new_columns(known: T.StructType, grown: T.StructType, *, retry: bool) -> None:
    if new := sorted(set(field_names(grown)) - set(field_names(known))):
        remedy = "The schema now has them, so a retry succeeds" if retry else "schemaEvolutionMode is failOnNewColumns"
        raise UnknownFieldException(f"[UNKNOWN_FIELD_EXCEPTION] New files have the columns {', '.join(new)}. {remedy}")
