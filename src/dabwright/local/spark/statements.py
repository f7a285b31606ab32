"""Runs a statement of Databricks SQL: the part about Unity Catalog here, and the rest on the server."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from dabwright.local.spark import definitions
from dabwright.local.spark.dialect import in_spark_sql
from dabwright.local.spark.sql_names import file_of, translations
from dabwright.local.spark.sql_text import Outline, closing, safe_name, splice, unquote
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

    def translated(self, start: int = 0, target: tuple[int, str] | None = None) -> str:
        """The text from token `start` on, with the server's names. `target` is a token's index, and its new text."""
        tokens = self.tokens[start:]
        others = [token for token in tokens if not target or token is not self.tokens[target[0]]]
        if target:  # What is being created need not exist, so it is not looked up.
            old = self.tokens[target[0]]
            others.insert(target[0] - start, old._replace(kind="symbol"))
        edits = translations(self.warehouse, others)
        if target:
            edits[old.start] = (old.start, old.end, target[1])
        return splice(self.text, [(0, tokens[0].start if tokens else 0, ""), *edits.values()])

    def _dispatch(self) -> Any:
        warehouse = self.warehouse
        created = self.match(_CREATE)
        found = created or self.match(_WRITE)
        if not found or file_of(self.after(found)):
            return self.run(self.translated())
        given = self.after(found).text
        text = self.translated(target=(self.index_after(found), warehouse.write_name(given)) if created else None)
        if created and created["kind"] != "TABLE":
            return self.run(text)
        with warehouse.writing(warehouse.full_name(given)):
            return self.run(text)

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
