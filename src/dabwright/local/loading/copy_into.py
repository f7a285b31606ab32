"""`COPY INTO`. The commit that loads files also names them, so each is loaded once whatever is interrupted."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock
from pyspark.errors import AnalysisException
from pyspark.sql import functions as F
from pyspark.sql import types as T

from dabwright.host.files import write_atomically
from dabwright.local.folder import FLOWS
from dabwright.local.loading.files import SourceFiles
from dabwright.local.loading.options import sort_options
from dabwright.local.loading.schemas import combined
from dabwright.local.loading.sql_reader import SqlReader, constant, items, pairs
from dabwright.local.spark.sql_text import quote_name, unquote
from dabwright.local.spark.warehouse import Warehouse
from dabwright.local.task.channel import Unsupported
from dabwright.model.stored import StoredFormat

_MARK = "COPY INTO "
_LOADED_FILES = StoredFormat(1, "local-store", "delete it. Files that were loaded over 30 days ago then load again.")
_RESULT = "num_affected_rows long, num_inserted_rows long, num_skipped_corrupt_files long"


class _Copy(NamedTuple):
    table: str
    columns: list[str]
    selection: list[str]
    path: str
    format: str = ""
    files: list[str] | None = None
    pattern: str = ""
    format_options: Mapping[str, str] = {}
    force: bool = False
    merges_schema: bool = False


def copy_into(text: str, warehouse: Warehouse) -> Any:
    copy, session = _parse(SqlReader(text), warehouse), warehouse.session
    options = sort_options({**copy.format_options, "format": copy.format}, "COPY INTO", warehouse.runtime.note)
    options = options.with_defaults(inferColumnTypes=str(options.is_on("inferSchema") or options.format != "csv"))
    files = SourceFiles(warehouse, f"{copy.path.rstrip('/')}/{copy.pattern}" if copy.pattern else copy.path, options)
    table_id = session.sql(f"DESCRIBE DETAIL {copy.table}").first()["id"]
    record = Path(warehouse.runtime.assignment["storage"], FLOWS, "copied", f"{table_id}.json")
    record.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(record.with_suffix(".lock")):
        version, loaded = _loaded(session, copy.table, record)
        files.only = [uri for uri in _chosen(files, copy) if copy.force or files.shown(uri) not in loaded]
        rows = 0
        if files.only:
            names = list(map(files.shown, files.only))
            frame = _fitted(_read(files, files.only, copy), copy, session)
            writer = frame.write.options(userMetadata=_MARK + json.dumps(names), mergeSchema=copy.merges_schema)
            writer.mode("append").saveAsTable(copy.table)
            commit = session.sql(f"DESCRIBE HISTORY {copy.table} LIMIT 1").first()
            version, rows = commit["version"], int(commit["operationMetrics"].get("numOutputRows", 0))
            loaded |= set(names)
        write_atomically(record, _LOADED_FILES.encode({"table_version": version, "files": sorted(loaded)}))
    return session.createDataFrame([(rows, rows, 0)], _RESULT)


def _loaded(session: Any, table: str, record: Path) -> tuple[int, set[str]]:
    """The table's version, and its files. The record outlasts the history, which Delta cuts after 30 days."""
    version, loaded = -1, set[str]()
    if record.exists():
        with _LOADED_FILES.reading(record.read_bytes(), str(record)) as stored:
            version, loaded = stored["table_version"], set(stored["files"])
    history = session.sql(f"DESCRIBE HISTORY {table}").select("version", "operation", "userMetadata").collect()
    for number, operation, mark in sorted(commit for commit in map(tuple, history) if commit[0] > version):
        if "REPLACE TABLE" in operation:
            loaded = set()
        if (mark or "").startswith(_MARK):
            loaded |= set(json.loads(mark.removeprefix(_MARK)))
        version = number
    return version, loaded


def _chosen(files: SourceFiles, copy: _Copy) -> list[str]:
    try:
        uris = files.uris
    except AnalysisException as error:
        if copy.pattern and "PATH_NOT_FOUND" in str(error):  # Nothing matches yet.
            return []
        raise
    if copy.files is None:
        return uris
    by_name = {files.shown(uri): uri for uri in uris}
    wanted = [f"{copy.path.removeprefix('dbfs:').rstrip('/')}/{name}" for name in copy.files]
    if missing := [name for name in wanted if name not in by_name]:
        raise AnalysisException(f"[PATH_NOT_FOUND] Path does not exist: {missing[0]}")
    return [by_name[name] for name in dict.fromkeys(wanted)]


def _read(files: SourceFiles, uris: list[str], copy: _Copy) -> Any:
    folders = files.partitions()
    schema = files.hinted(combined(files.infer(uris), folders, widen=False))
    frame = files.read(schema, folders.names, files.options.loader.get("rescueddatacolumn", ""))
    frame = frame.selectExpr(*copy.selection) if copy.selection else frame
    return frame.toDF(*copy.columns) if copy.columns else frame


def _fitted(frame: Any, copy: _Copy, session: Any) -> Any:
    """Columns go by name, and Delta refuses another type. Only CSV with no header goes by position."""
    target: T.StructType = T.StructType()
    try:
        target = session.table(copy.table).schema
    except AnalysisException as error:
        if "WITHOUT_COLUMNS" not in str(error):
            raise
    if target.names and frame.columns == [f"_c{index}" for index in range(len(target))]:
        return frame.select(*(F.col(f"_c{i}").cast(f.dataType).alias(f.name) for i, f in enumerate(target)))
    return frame


def _parse(reader: SqlReader, warehouse: Warehouse) -> _Copy:
    """COPY INTO table [(columns)] FROM {path | (SELECT list FROM path)} FILEFORMAT = format [clause ...]"""
    reader.expect("COPY INTO")
    written = reader.table_name(warehouse)
    if "/" in written:
        raise Unsupported("COPY INTO loads a table by its name, and not by its path")
    columns = [unquote(name) for name in items(reader.group())] if reader.sees("(") else []
    if reader.sees("BY POSITION"):
        raise Unsupported("COPY INTO has no BY POSITION: list the columns")
    reader.expect("FROM")
    source, selection = reader, []
    if reader.sees("("):
        source = SqlReader(reader.group())
        source.expect("SELECT")
        selection = list(items(source.until("FROM")))
        source.expect("FROM")
    path = constant(source.token("string").text, warehouse)
    if source.sees("WITH"):
        raise Unsupported("COPY INTO takes no credential or encryption")
    if source is not reader:
        source.expect_end()
    copy = _Copy(quote_name(warehouse.full_name(written)), columns, selection, path)
    while not reader.done or not copy.format:
        copy = _with_clause(copy, reader, warehouse)
    if copy.pattern and copy.files is not None:
        raise ValueError("COPY INTO takes FILES or PATTERN, and not both")
    return copy


def _with_clause(copy: _Copy, reader: SqlReader, warehouse: Warehouse) -> _Copy:
    if reader.sees("VALIDATE"):
        raise Unsupported("COPY INTO has no VALIDATE")
    clause = reader.expect("FILEFORMAT =", "FILES =", "PATTERN =", "FORMAT_OPTIONS", "COPY_OPTIONS")
    if clause == "FILEFORMAT =":
        return copy._replace(format=unquote(reader.token().text))
    if clause == "FILES =":
        return copy._replace(files=[constant(name, warehouse) for name in items(reader.group())])
    if clause == "PATTERN =":
        return copy._replace(pattern=constant(reader.token("string").text, warehouse))
    options = pairs(reader.group(), warehouse)
    if clause == "FORMAT_OPTIONS":
        return copy._replace(format_options=options)
    flags = {name.lower(): value.lower() == "true" for name, value in options.items()}
    if unknown := [name for name in options if name.lower() not in ("force", "mergeschema")]:
        raise Unsupported(f"COPY INTO has no copy option {unknown[0]}")
    return copy._replace(force=flags.get("force", False), merges_schema=flags.get("mergeschema", False))
