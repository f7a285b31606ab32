"""A set of files that a loader reads: which they are, what columns they have, and their rows."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, reduce
from typing import Any
from urllib.parse import unquote

from pyspark.sql import functions as F
from pyspark.sql import types as T

from dabwright.local.loading import rescue
from dabwright.local.loading.options import FIXED_SCHEMAS, FORMATS, LoadOptions
from dabwright.local.loading.schemas import as_strings, combined, parse_schema, with_hints
from dabwright.local.spark.warehouse import Warehouse
from dabwright.local.task.channel import Unsupported

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_PARTITION_TYPES = {
    r"-?\d{1,9}": T.IntegerType(),
    r"-?\d{1,18}": T.LongType(),
    r"-?\d+(\.\d+)?": T.DoubleType(),
    r"\d{4}-\d\d-\d\d": T.DateType(),
}
_COMPRESSED = (".gz", ".bz2", ".deflate", ".zst", ".lz4", ".snappy")
# Spark's own stream skips a file that is a week older than the newest.
_STREAM_DEFAULTS = {"maxfileage": "36500d", "maxfilespertrigger": "1000"}


class SourceFiles:
    def __init__(self, warehouse: Warehouse, path: str, options: LoadOptions) -> None:
        self._warehouse = warehouse
        self._session = warehouse.session
        self.path = path
        self.options = options
        self.only: list[str] | None = None  # Some of `uris`, to read in place of all.

    @cached_property
    def uris(self) -> list[str]:
        """Each file below the path, spelled as in `_metadata.file_path`."""
        reader = self._session.read.options(recursiveFileLookup=True, **self.options.listing)
        return sorted(reader.load(self.path, "binaryFile").inputFiles())

    @cached_property
    def format(self) -> str:
        if self.options.format:
            return self.options.format
        found = {name for uri in self.uris for name in uri.rpartition("/")[2].lower().split(".")[1:] if name in FORMATS}
        if len(found) != 1:
            raise ValueError(f"the names of the files in {self.path} do not show one format: give the format option")
        return found.pop()

    def shown(self, uri: str) -> str:
        """As the user would write it."""
        return self._warehouse.runtime.paths.shown(self._local(uri)).replace("\\", "/").removeprefix("/dbfs")

    def _local(self, uri: str) -> str:
        return self._warehouse.runtime.paths.of_uri(unquote(uri))

    def infer(self, uris: Sequence[str]) -> T.StructType:
        """The columns that these files hold. JSON's and CSV's are strings, unless inferColumnTypes is on."""
        if self.format in FIXED_SCHEMAS:
            return parse_schema(self._session, FIXED_SCHEMAS[self.format])
        typed = self.options.is_on("inferColumnTypes") or self.format == "parquet"
        options = {**self.options.reader, "inferschema": typed, "mergeschema": True}
        groups = self._by_first_line(uris) if self.format == "csv" else [uris]
        with self._case_sensitive():
            found = [self._session.read.options(**options).load(_paths(g), self.format).schema for g in groups if g]
        schema: T.StructType = reduce(lambda known, more: combined(known, more, widen=True), found, T.StructType())
        return schema if typed else as_strings(schema)

    def partitions(self) -> T.StructType:
        """The `key=value` folders. Files that disagree about them have none, unless partitionColumns names them."""
        depth = len(re.split(r"[*?\[{]", self.shown(self.path).rstrip("/") + "/")[0].split("/")) - 1
        below = [self.shown(uri).split("/")[depth:-1] for uri in self.uris]
        found = [dict(name.split("=", 1) for name in folders if "=" in name) for folders in below]
        names = list(found[0]) if len({tuple(keys) for keys in found}) == 1 else []
        if (named := self.options.loader.get("partitioncolumns")) is not None:
            names = [name.strip() for name in named.split(",") if name.strip()]

        def kind(name: str) -> Any:
            values = {keys[name] for keys in found if name in keys} - {_NULL_PARTITION}
            fitting = (t for pattern, t in _PARTITION_TYPES.items() if all(re.fullmatch(pattern, v) for v in values))
            return (
                next(fitting, T.StringType()) if values and self.options.is_on("inferColumnTypes") else T.StringType()
            )

        return T.StructType([T.StructField(name, kind(name)) for name in names])

    def hinted(self, schema: T.StructType) -> T.StructType:
        return with_hints(self._session, schema, self.options.loader.get("schemahints", ""))

    def read(self, schema: T.StructType, partitions: Sequence[str], rescued: str, *, streaming: bool = False) -> Any:
        """`partitions` names the columns of `schema` that come from folders, and `rescued` the column to add."""
        schema = T.StructType([field for field in schema if field.name != rescued])
        data = T.StructType([field for field in schema if field.name not in partitions])
        if self.format in FIXED_SCHEMAS:
            rescued = ""
        has_header = self.format == "csv" and self.options.is_on("header")
        if rescued or (has_header and not self.options.is_on("enforceSchema")):
            frame, columns = self._read_carefully(data, rescued, streaming)
        else:
            frame = self._load(self.format, data, self.options.reader, streaming)
            columns = {name: frame[f"`{name.replace('`', '``')}`"] for name in data.names}
        for name in partitions:
            folder = F.regexp_extract(rescue.file_path(), f".*/{re.escape(name)}=([^/]*)/", 1)
            value = _decoded(_decoded(folder))  # Once for the URI, and once for the folder's name.
            columns[name] = F.when(~value.isin("", _NULL_PARTITION), value).try_cast(schema[name].dataType)
        return frame.select(*(columns[name].alias(name) for name in (*schema.names, rescued) if name))

    def _read_carefully(self, schema: T.StructType, rescued: str, streaming: bool) -> tuple[Any, dict[str, Any]]:
        reader = self.options.reader
        corrupt = reader.get("columnnameofcorruptrecord", "_corrupt_record")
        rows = self._rows(T.StructType([field for field in schema if field.name != corrupt]), streaming)
        frame, mode = rows.frame, reader.get("mode", "PERMISSIVE").upper()
        if mode == "DROPMALFORMED":
            frame = frame.where(~rows.malformed)
        elif mode == "FAILFAST":
            words = F.lit("[MALFORMED_RECORD_IN_PARSING] The mode is FAILFAST, and a record is malformed in")
            frame = frame.where(F.assert_true(~rows.malformed, F.concat_ws(" ", words, rescue.file_path())).isNull())
        elif mode != "PERMISSIVE":
            raise ValueError(f"mode is {mode}, and not PERMISSIVE, DROPMALFORMED or FAILFAST")
        path = _decoded(F.regexp_replace(rescue.file_path(), "^dbfs:", ""))
        extra = {
            corrupt: F.when(rows.malformed, rows.text),
            rescued: rescue.rescued_json(rows.rescued, path),
        }
        return frame, extra | rows.columns

    def _rows(self, schema: T.StructType, streaming: bool) -> rescue.ParsedRows:
        reader = self.options.reader
        if self.format == "parquet":
            whole = combined(schema, self.infer(self.only or self.uris), widen=False)
            return rescue.parquet_rows(self._load("parquet", whole, reader, streaming), schema)
        if self.format == "csv":
            layouts = self._layouts(schema)
            cells = rescue.cell_schema(max(len(names) for _, names in layouts))
            frame = self._load("csv", cells, rescue.csv_options(reader), streaming)
            return rescue.csv_rows(frame, layouts, schema, reader)
        if not re.fullmatch(
            r"(?i)utf-?8|(us-)?ascii", encoding := reader.get("encoding", reader.get("charset", "utf8"))
        ):
            raise Unsupported(f"JSON with rescued data is read only as UTF-8, and the encoding is {encoding}")
        lines = {**reader, "wholetext": str(self.options.is_on("multiLine"))}
        texts = self._load("text", parse_schema(self._session, FIXED_SCHEMAS["text"]), lines, streaming)
        return rescue.json_rows(texts, schema, reader)

    def _layouts(self, schema: T.StructType) -> list[tuple[Any, Sequence[str]]]:
        """Spark takes a CSV's cells by position. A loader goes by each file's own header."""
        uris = self.only or self.uris
        if not self.options.is_on("header") or not uris:
            return [(F.lit(not self.options.is_on("header")), schema.names)]
        reader = self._session.read.options(**{**self.options.reader, "inferschema": False})
        groups = self._by_first_line(uris)
        return [(rescue.file_path().isin(group), reader.load(_paths(group[:1]), "csv").columns) for group in groups]

    def _by_first_line(self, uris: Sequence[str]) -> list[list[str]]:
        if not self.options.is_on("header"):
            return [list(uris)]
        groups: dict[object, list[str]] = {}
        comment = self.options.reader.get("comment", "\0").encode()
        for uri in uris:
            with open(self._local(uri), "rb") as stream:
                line = next((line for line in stream if line.strip() and not line.startswith(comment)), b"")
            is_plain = not uri.endswith(_COMPRESSED) and line.count(b'"') % 2 == 0
            groups.setdefault(line if is_plain else uri, []).append(uri)
        return list(groups.values())

    def _load(self, format: str, schema: T.StructType, options: dict[str, str], streaming: bool) -> Any:
        listing = dict(self.options.listing)
        if self.only is not None:
            return self._session.read.options(**options).load(_paths(self.only), format, schema)
        if not streaming:
            return self._session.read.options(recursiveFileLookup=True, **listing, **options).load(
                self.path, format, schema
            )
        rate = {name: value for name, value in self.options.loader.items() if name.endswith("pertrigger")}
        if "maxbytespertrigger" in rate:
            self._warehouse.runtime.note("maxBytesPerTrigger does not limit a local batch. The same rows are loaded.")
            del rate["maxbytespertrigger"]
        after, before = listing.pop("modifiedafter", None), listing.pop("modifiedbefore", None)
        reader = self._session.readStream.options(
            recursiveFileLookup=True, **_STREAM_DEFAULTS | rate | listing | options
        )
        frame, changed = reader.load(self.path, format, schema), F.col("_metadata.file_modification_time")
        frame = frame.where(changed > F.to_timestamp(F.lit(after))) if after else frame
        return frame.where(changed < F.to_timestamp(F.lit(before))) if before else frame

    @contextmanager
    def _case_sensitive(self) -> Iterator[None]:
        """Otherwise Spark refuses files that have both `id` and `ID`."""
        setting, conf = "spark.sql.caseSensitive", self._session.conf
        before = conf.get(setting)
        conf.set(setting, "true")
        try:
            yield
        finally:
            conf.set(setting, before)


def _decoded(text: Any) -> Any:
    return F.coalesce(F.try_url_decode(F.replace(text, F.lit("+"), F.lit("%2B"))), text)


def _paths(uris: Sequence[str]) -> list[str]:
    """A reader takes each as a pattern."""
    return [re.sub(r"[][{}*?]", r"\\\g<0>", unquote(uri)) for uri in uris]
