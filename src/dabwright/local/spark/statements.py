"""Runs a statement of Databricks SQL: the part about Unity Catalog here, and the rest on the server."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from dabwright.local.spark import definitions
from dabwright.local.spark.dialect import in_spark_sql
from dabwright.local.spark.sql_names import file_of, translations
from dabwright.local.spark.sql_text import (
    Outline,
    closing,
    parse_name,
    quote_name,
    safe_name,
    splice,
    table_tokens,
    unquote,
)
from dabwright.local.spark.warehouse import Warehouse
from dabwright.local.task.channel import Unsupported

_UNSUPPORTED = {
    r".* AI_(QUERY|PARSE_DOCUMENT|CLASSIFY|EXTRACT|GEN|SUMMARIZE|FORECAST) \(": "AI functions exist only on Databricks",
    r"CREATE .* WITH METRICS\b": "metric views exist only on Databricks",
    r"CREATE (OR REPLACE )?(TEMP\w* )?FUNCTION .* LANGUAGE PYTHON\b": "only Databricks has SQL functions in Python",
    r"(CREATE|ALTER) (OR REPLACE )?TABLE .* (ROW FILTER|SET MASK)\b": "row filters and masks exist only on Databricks",
}
# Governance and statistics: no query's result depends on them.
_WITHOUT_EFFECT = (
    r"(ANALYZE|GRANT|REVOKE|(?:UN)?SET TAG(?= ON)|COMMENT ON (?:CATALOG|SCHEMA|DATABASE|VOLUME))\b"
    r"|ALTER \w+ \S+ ((SET )?OWNER TO|(UN)?SET TAGS|CLUSTER BY AUTO|(ALTER|CHANGE) (COLUMN )?\S+ (UN)?SET TAGS)\b"
    r"|ALTER \w+ \S+ (ENABLE|DISABLE|INHERIT) PREDICTIVE\b"
    r"|ALTER TABLE \S+ (ADD (CONSTRAINT \S+ )?|DROP )(PRIMARY|FOREIGN) KEY\b"
)
_NEEDS_TABLE = r"(ANALYZE|ALTER) TABLE (?=[\w`])"
_WRITE = (
    r"(WITH .*? )?((INSERT|MERGE) (WITH SCHEMA EVOLUTION )?(INTO|OVERWRITE(?! (LOCAL )?DIRECTORY))|DELETE FROM|UPDATE"
    r"|(ALTER|TRUNCATE)(?= TABLE)|RESTORE) (TABLE )?(?=[\w`])"
)
_CREATE = r"(CREATE (OR REPLACE )?|REPLACE )(EXTERNAL )?(?P<kind>TABLE|VIEW|FUNCTION) (IF NOT EXISTS )?(?=[\w`])"


class Statement(Outline):
    def __init__(self, warehouse: Warehouse, text: str, run: Callable[[str], Any]) -> None:
        """`run` sends text to the server, with the statement's parameters."""
        super().__init__(text.strip().removesuffix(";"))
        self.warehouse = warehouse
        self.run = run
        self._fill_identifiers()

    def execute(self) -> Any:
        """Returns a DataFrame."""
        for pattern, reason in _UNSUPPORTED.items():
            if self.match(pattern):
                raise Unsupported(reason)
        if found := self.match(_WITHOUT_EFFECT):
            return self._pass_over(found[1] or "ALTER for owners, tags, keys or automatic upkeep")
        if self._changed_schema():
            return self.nothing()
        if (result := definitions.define(self.warehouse, self, self.run)) is not None:
            return result
        self.read(in_spark_sql(self))
        return self._dispatch()

    def nothing(self) -> Any:
        return definitions.nothing(self.warehouse)

    def translated(self, start: int = 0) -> str:
        """The text from token `start` on, with the server's names."""
        tokens = self.tokens[start:]
        edits = translations(self.warehouse, tokens)
        return splice(self.text, [(0, tokens[0].start if tokens else 0, ""), *edits.values()])

    def _dispatch(self) -> Any:
        warehouse = self.warehouse
        if self.is_script:
            return self._run_script()
        if self.match(r"SET (?!VAR |VARIABLE )\S+\.\S+ = "):  # A setting's value is text, whatever it looks like.
            return self.run(self.text)
        created = self.match(_CREATE)
        found = created or self.match(_WRITE)
        if not found or file_of(self.after(found)):
            return self.run(self.translated())
        target = self.after(found)
        if created:  # It need not exist, so it is not looked up.
            tokens = [token._replace(kind="symbol") if token is target else token for token in self.tokens]
            name = (target.start, target.end, warehouse.write_name(target.text))
            text = splice(self.text, [name, *translations(warehouse, tokens).values()])
        else:
            text = self.translated()
        if created and created["kind"] != "TABLE":
            return self.run(text)
        with warehouse.writing(warehouse.full_name(target.text)):
            return self.run(text)

    def _run_script(self) -> Any:
        """The server runs BEGIN ... END whole, so every table that it names is made ready, and checked afterwards."""
        warehouse = self.warehouse
        names = {parse_name(token.text) for token in table_tokens(self.tokens) if not file_of(token)}
        tables = {warehouse.full_name(quote_name(name)) for name in names if len(name) <= 3}
        for table in tables:
            warehouse.schema(table[:2])
        before = {table: warehouse.version(table) for table in tables}
        result = self.run(self.translated())
        for table in tables:
            if warehouse.version(table) != before[table]:
                warehouse.updated(table)
        return result

    def _pass_over(self, what: str) -> Any:
        if found := self.match(_NEEDS_TABLE):
            _ = self.warehouse.session.sql(f"SELECT * FROM {self.after(found).text}").schema
        self.warehouse.runtime.note(f"{what} has no effect locally.")
        return self.nothing()

    def _fill_identifiers(self) -> None:
        """A name must be known to be translated, so the server works out each IDENTIFIER(...) first."""
        edits: list[tuple[int, int, str]] = []
        for index, token in enumerate(self.tokens[:-1] if not self.is_script else ()):
            if token.word == "IDENTIFIER" and self.tokens[index + 1].text == "(":
                end = self.tokens[closing(self.tokens, index + 1)].end
                if any(each.text == "?" and token.start < each.start < end for each in self.tokens):
                    raise Unsupported("IDENTIFIER(?) is not available; a named parameter works")
                name = self.run(f"SELECT {self.text[token.end : end]}").first()[0]
                edits.append((token.start, end, safe_name(name)))
        if edits:
            self.read(splice(self.text, edits))

    def _changed_schema(self) -> bool:
        warehouse = self.warehouse
        if found := self.match(r"(USE|SET) CATALOG (?=\S+ $)"):
            warehouse.use((self._name_after(found).strip("`").lower(), "default"))
        elif found := self.match(r"USE ((SCHEMA|DATABASE|NAMESPACE) )?(?=\S+ $)"):
            warehouse.use(warehouse.full_name(self._name_after(found), 2))
        return found is not None

    def _name_after(self, found: re.Match[str]) -> str:
        token = self.after(found)
        return unquote(token.text) if token.kind == "string" else token.text
