"""Runs a statement of Databricks SQL: the part about catalogs here, and the rest on the engine."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from pyspark.errors import PySparkException

from dabwright.local.spark import definitions
from dabwright.local.spark.sql_text import (
    Token,
    closing,
    literal,
    parse_name,
    safe_name,
    splice,
    table_tokens,
    tokenize,
    unquote,
)
from dabwright.local.spark.warehouse import EmbeddedWarehouse, Warehouse
from dabwright.local.spark.writes import merges_schemas, only_if_true
from dabwright.local.task.channel import Unsupported

_FILE_FORMATS = ("delta", "parquet", "csv", "json", "text", "avro", "orc", "binaryfile")
_UNSUPPORTED = {
    r"CREATE (OR \w+ )?(\w+ )?(MATERIALIZED VIEW|STREAMING|LIVE)\b|REFRESH (MATERIALIZED|STREAMING)\b": (
        "materialized views and streaming tables need the Databricks pipelines runtime"
    ),
    r"COPY INTO\b": "COPY INTO exists only on Databricks",
    r".* (READ_FILES|CLOUD_FILES) \(": "read_files and Auto Loader exist only on Databricks",
    r".* AI_(QUERY|PARSE_DOCUMENT|CLASSIFY|EXTRACT|GEN|SUMMARIZE|FORECAST) \(": "AI functions exist only on Databricks",
    r"CREATE .* WITH METRICS\b": "metric views exist only on Databricks",
}
_NOT_IN_SAIL = (
    r"DESC(RIBE)? (HISTORY|DETAIL)\b|RESTORE\b|DECLARE\b|BEGIN\b|EXECUTE IMMEDIATE\b"
    r"|SHOW TBLPROPERTIES\b|CREATE (OR REPLACE )?(TEMP\w* )?(FUNCTION|PROCEDURE)\b|QUALIFY\b|GROUP BY ALL\b|\* EXCEPT\b"
)
# Upkeep and governance: no query's result depends on them.
_WITHOUT_EFFECT = (
    r"(OPTIMIZE|VACUUM|ANALYZE|GRANT|REVOKE|COMMENT ON|REFRESH TABLE|(?:UN)?CACHE TABLE(?= \S+ $)|CLEAR CACHE)\b"
    r"|ALTER \w+ \S+ ((SET )?OWNER TO|(UN)?SET TAGS|CLUSTER BY|(ALTER|CHANGE) (COLUMN )?\S+ (COMMENT|SET TAGS))\b"
    r"|ALTER TABLE \S+ ADD (CONSTRAINT \S+ )?(PRIMARY|FOREIGN) KEY\b"
)
_NEEDS_TABLE = r"(OPTIMIZE|VACUUM|(ANALYZE|REFRESH|CACHE|ALTER|COMMENT ON) TABLE) (?=[\w`])"
_WRITE = (
    r"(WITH .*? )?(INSERT (INTO|OVERWRITE)|MERGE (WITH SCHEMA EVOLUTION )?INTO|DELETE FROM|UPDATE|ALTER(?= TABLE))"
    r" (TABLE )?(?=\S)"
)


class Statement:
    def __init__(self, warehouse: Warehouse, text: str, run: Callable[[str], Any]) -> None:
        """`run` sends text to the engine, with the statement's parameters."""
        self.warehouse = warehouse
        self.run = run
        self._read(text.strip().removesuffix(";"))
        self._fill_identifiers()

    def execute(self) -> Any:
        """Returns a DataFrame."""
        warehouse = self.warehouse
        for pattern, reason in _UNSUPPORTED.items():
            if self.match(pattern):
                raise Unsupported(reason)
        if found := self.match(_WITHOUT_EFFECT):
            return self._pass_over(found[1] or "ALTER for owners, tags, comments, keys or clustering")
        if self._changed_session():
            return self.nothing()
        if isinstance(warehouse, EmbeddedWarehouse):
            self._reword_for_sail()
            if found := re.search(rf"(?<!\S)({_NOT_IN_SAIL})", self._outline):
                return self._try_on_sail(found[0])
        return self._dispatch()

    def _pass_over(self, what: str) -> Any:
        if found := self.match(_NEEDS_TABLE):
            _ = self.warehouse.session.sql(f"SELECT * FROM {self.after(found).text}").schema
        self.warehouse.runtime.note(f"{what} has no effect locally.")
        return self.nothing()

    def _reword_for_sail(self) -> None:
        if " INTERSECT ALL " in self._outline:
            raise Unsupported("Sail keeps too many rows in INTERSECT ALL; DataFrame.intersectAll works")
        if found := self.match("TRUNCATE TABLE (?=\\S)"):
            self._read(f"DELETE FROM {self.text[self.after(found).start :]}")
        elif self.match("(CREATE|ALTER|REPLACE) .*TBLPROPERTIES"):
            # Sail refuses to keep a change feed. Only reading one should fail.
            self._read(self.text.replace("delta.enableChangeDataFeed", "unused.enableChangeDataFeed"))
        elif self.match("MERGE INTO ") and merges_schemas(self.warehouse.session):
            self._read(f"MERGE WITH SCHEMA EVOLUTION {self.text[self.tokens[1].start :]}")
        elif found := self.match(r"(INSERT INTO (?:TABLE )?\S+ REPLACE WHERE )(.*? )(?=(\( )?(SELECT|VALUES|WITH) )"):
            start, end = self.tokens[found[1].count(" ")].start, self.tokens[self.index_after(found) - 1].end
            self._read(splice(self.text, [(start, end, only_if_true(self.text[start:end]))]))

    def _try_on_sail(self, construct: str) -> Any:
        try:
            result = self._dispatch()
            _ = result.schema
        except PySparkException as error:
            is_blamed = construct.split()[-1] in str(error).upper()
            if is_blamed or construct == "* EXCEPT" or self.match(re.escape(construct)):
                raise Unsupported(f"Sail has no {construct}; a server given by --spark-remote may") from None
            raise
        return result

    def _dispatch(self) -> Any:
        if (result := definitions.define(self)) is not None:
            return result
        found = self.match(_WRITE)
        if not found or self._file_of(self.after(found)):
            return self.run(self.translated())
        name = self.warehouse.full_name(self.after(found).text)
        if " OVERWRITE " in found[0]:
            self.warehouse.check_overwrite(name)
        with self.warehouse.writing(name):
            return self.run(self.translated())

    def match(self, pattern: str) -> re.Match[str] | None:
        """Match from the start, against the tokens in upper case with one space after each."""
        return re.match(pattern, self._outline)

    def index_after(self, found: re.Match[str]) -> int:
        return found[0].count(" ")

    def after(self, found: re.Match[str]) -> Token:
        return self.tokens[self.index_after(found)]

    def nothing(self) -> Any:
        return self.warehouse.session.range(0).drop("id")

    def translated(self, start: int = 0, *, qualify: bool = False) -> str:
        """The text from token `start` on, with the engine's names. `qualify` spells out bare table names too."""
        warehouse, tokens = self.warehouse, self.tokens[start:]
        edits = [(0, tokens[0].start, "")] if tokens else []
        for token in table_tokens(tokens):
            if file := self._file_of(token):
                location = warehouse.for_engine(warehouse.path_to_read(file[1]), file[0])
                edits.append((token.start, token.end, f"{file[0]}.`{location}`"))
            elif (name := warehouse.read_name(token.text)) != token.text or qualify:
                full = qualify and len(parse_name(name)) == 1 and warehouse.prepare(warehouse.full_name(name))
                edits.append((token.start, token.end, full or name))
        for token, opening, end in zip(tokens, tokens[1:], tokens[2:], strict=False):
            if opening.text + end.text == "()" and (value := self._session_value(token.word)):
                edits.append((token.start, end.end, literal(value)))
        if start == 0 and (path := self.path_option()):
            edits.append((path.start, path.end, literal(warehouse.path_to_read(unquote(path.text)))))
        return splice(self.text, edits)

    def path_option(self) -> Token | None:
        """The value of `path` in the OPTIONS of a CREATE statement."""
        if found := self.match(r"CREATE .*?OPTIONS (?=\( )"):
            start = self.index_after(found)
            options = [token for token in self.tokens[start : closing(self.tokens, start)] if token.kind != "symbol"]
            return next((value for key, value in pairwise(options) if unquote(key.word) == "PATH"), None)
        return None

    def _read(self, text: str) -> None:
        self.text = text
        self.tokens = tokenize(text)
        self._outline = "".join("' " if t.kind == "string" else re.sub(r"\s", "_", t.word) + " " for t in self.tokens)

    def _fill_identifiers(self) -> None:
        """Engines take IDENTIFIER(...) in few places, so the engine works out each name first."""
        edits: list[tuple[int, int, str]] = []
        for index, token in enumerate(self.tokens[:-1]):
            if token.word == "IDENTIFIER" and self.tokens[index + 1].text == "(":
                end = self.tokens[closing(self.tokens, index + 1)].end
                name = self.run(f"SELECT {self.text[token.end : end]}").first()[0]
                edits.append((token.start, end, safe_name(name)))
        if edits:
            self._read(splice(self.text, edits))

    def _changed_session(self) -> bool:
        warehouse = self.warehouse
        if found := self.match(r"(USE|SET) CATALOG (?=\S+ $)"):
            warehouse.use((unquote(self.after(found).text).lower(), "default"))
        elif found := self.match(r"USE ((SCHEMA|DATABASE) )?(?=\S+ $)"):
            name = self.after(found)
            warehouse.use(warehouse.full_name(unquote(name.text) if name.kind == "string" else name.text, 2))
        elif found := self.match(r"SET TIME ZONE (?=' $)"):
            warehouse.session.conf.set("spark.sql.session.timeZone", unquote(self.after(found).text))
        elif found := self.match(r"SET (?=\S+ = )"):
            value = self.text[self.tokens[2].end :].strip()
            warehouse.session.conf.set(unquote(self.tokens[1].text), value)
        return found is not None

    def _session_value(self, function: str) -> str:
        catalog, schema = self.warehouse.current
        user = self.warehouse.runtime.assignment["tags"]["user"]
        values = {"CATALOG": catalog, "SCHEMA": schema, "DATABASE": schema, "USER": user}
        return str(values.get(function.removeprefix("CURRENT_"), "")) if function.startswith("CURRENT_") else ""

    @staticmethod
    def _file_of(token: Token) -> tuple[str, str] | None:
        """The format and path of a name such as delta.`/Volumes/a/b/c`."""
        kind, _, path = token.text.partition(".")
        return (kind, unquote(path)) if kind.lower() in _FILE_FORMATS and re.fullmatch("`.*/.*`", path) else None
