"""The statements of a SQL pipeline. Queries stay as text, for Spark."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from dabwright.local.loading.sql_reader import SqlReader, constant, items, pairs
from dabwright.local.pipelines.graph import (
    MATERIALIZED_VIEW,
    STREAMING_TABLE,
    VIEW,
    ChangeRules,
    Dataset,
    Expectation,
    Flow,
    Graph,
    SourceLine,
)
from dabwright.local.spark.sql_text import Name, parse_name, unquote
from dabwright.local.spark.warehouse import Warehouse
from dabwright.local.task.channel import Unsupported

KINDS = {
    "MATERIALIZED VIEW": MATERIALIZED_VIEW,
    "LIVE TABLE": MATERIALIZED_VIEW,
    "STREAMING TABLE": STREAMING_TABLE,
    "STREAMING LIVE TABLE": STREAMING_TABLE,
    "INCREMENTAL LIVE TABLE": STREAMING_TABLE,
    **dict.fromkeys(("VIEW", "LIVE VIEW", "STREAMING LIVE VIEW", "STREAMING VIEW", "INCREMENTAL LIVE VIEW"), VIEW),
}
_CHANGES = ("AUTO CDC", "APPLY CHANGES")
_CHANGE_CLAUSES = (
    *("IGNORE NULL UPDATES", "APPLY AS DELETE WHEN", "APPLY AS TRUNCATE WHEN", "SEQUENCE BY"),
    *("COLUMNS", "STORED AS", "TRACK HISTORY ON", "SYSTEM SEQUENCE BY", "WHERE"),
)
_TABLE_CLAUSES = (
    *("PARTITIONED BY", "CLUSTER BY", "COMMENT", "TBLPROPERTIES", "USING DELTA", "SCHEDULE", "TRIGGER ON UPDATE"),
    *("REFRESH POLICY", "LOCATION", "WITH", "DEFAULT COLLATION", "FLOW", "AS"),
)


class SqlDeclarations:
    """Reads one file. Its USE and SET statements hold for the rest of that file."""

    def __init__(self, graph: Graph, warehouse: Warehouse) -> None:
        self._graph = graph
        self._warehouse = warehouse
        self._schema: Name | None = None
        self.conf: dict[str, str] = {}

    def read(self, statement: str, place: SourceLine) -> Dataset | None:
        self._reader = reader = SqlReader(statement)
        self._place = place
        dataset = None
        if reader.take("SET"):
            key = "".join(unquote(token.text) for token in SqlReader(reader.until("=")).tokens)
            reader.expect("=")
            value = reader.until()
            self.conf[key] = unquote(value) if len(SqlReader(value).tokens) == 1 else value
        elif word := reader.take("USE CATALOG", "USE SCHEMA", "USE DATABASE", "USE"):
            name = parse_name(unquote(reader.token().text) if reader.next_is("string") else self._written_name())
            current = self._schema or self._graph.schema
            self._schema = (name[0], "default") if word == "USE CATALOG" else (current[0], *name)[-2:]
        elif reader.take(*_CHANGES):
            self._changes_into("")
        elif reader.take("CREATE FLOW"):
            self._named_flow()
        elif reader.take("CREATE OR REFRESH", "CREATE OR REPLACE", "CREATE"):
            dataset = self._dataset()
        else:
            raise reader.error("CREATE, AUTO CDC, APPLY CHANGES, SET or USE")
        reader.expect_end()
        return dataset

    def _dataset(self) -> Dataset:
        """[PRIVATE] kind name [(column or constraint, ...)] [clause ...] [AS query | FLOW ...]"""
        reader = self._reader
        private = bool(reader.take("PRIVATE", "TEMPORARY", "TEMP"))
        words = reader.expect(*KINDS)
        reader.take("IF NOT EXISTS")
        dataset = self._graph.add(Dataset(self._name(), KINDS[words], self._place, private))
        names = self._columns(dataset) if reader.sees("(") else []
        while not reader.done:
            clause = reader.expect(*_TABLE_CLAUSES)
            if clause == "AS":
                query = reader.until()
                self._flow(dataset.name[-1], dataset.name, self._query(query, names), is_own=True)
                dataset.published_query = query if words == "VIEW" and not private else ""
            elif clause == "FLOW" and reader.take("AUTO CDC"):
                self._changes(dataset.name[-1], dataset.name, once=False)
            elif clause == "FLOW":
                self._insert(dataset.name[-1], dataset.name)
            else:
                self._clause(clause, dataset)
        return dataset

    def _clause(self, clause: str, dataset: Dataset) -> None:
        reader = self._reader
        if clause == "PARTITIONED BY":
            dataset.partitions = [unquote(SqlReader(item).token("name").text) for item in items(reader.group())]
        elif clause == "COMMENT":
            dataset.comment = constant(reader.token("string").text, self._warehouse)
        elif clause == "TBLPROPERTIES":
            dataset.properties = pairs(reader.group(), self._warehouse)
        elif clause in ("LOCATION", "WITH", "DEFAULT COLLATION"):
            what = "WITH ROW FILTER" if clause == "WITH" else clause
            raise Unsupported(f"{dataset.label} has {what}, which a local pipeline does not have")
        else:  # These decide when and how fast it is refreshed, and no result.
            reader.until(*_TABLE_CLAUSES)
            if clause in ("SCHEDULE", "TRIGGER ON UPDATE"):
                self._warehouse.runtime.note(f"The {clause} of {dataset.label} never fires locally.")

    def _columns(self, dataset: Dataset) -> list[str]:
        """Returns the names of columns that have no types, which rename the query's."""
        names = []
        for item in items(self._reader.group(), of_types=True):
            entry = SqlReader(item)
            first = entry.token("name").text
            if first.upper() == "CONSTRAINT" and (name := entry.token().text) and entry.take("EXPECT"):
                condition = entry.group()
                violation = entry.take("ON VIOLATION DROP ROW", "ON VIOLATION FAIL UPDATE")
                entry.expect_end()
                action: Any = violation.split()[2].lower() if violation else "warn"
                dataset.expectations.append(Expectation(unquote(name), condition, action))
            elif first.upper() != "CONSTRAINT" and (entry.done or entry.sees("COMMENT")):
                names.append(unquote(first))
            else:
                dataset.columns.append(item)
        return names

    def _named_flow(self) -> None:
        """CREATE FLOW name [COMMENT text] AS {AUTO CDC ... | INSERT ...}"""
        reader = self._reader
        name = unquote(reader.token("name").text)
        if reader.take("COMMENT"):
            reader.token("string")
        reader.expect("AS")
        if reader.take(*_CHANGES):
            self._changes_into(name)
        else:
            self._insert(name, None)

    def _insert(self, name: str, target: Name | None) -> None:
        """INSERT [ONCE] [INTO [ONCE] target] BY NAME query"""
        reader = self._reader
        reader.expect("INSERT")
        once = reader.take("ONCE")
        if target is None:
            reader.expect("INTO")
            once += reader.take("ONCE")
            target = self._name()
        reader.expect("BY NAME")
        if reader.sees("REPLACE"):
            raise Unsupported("a local pipeline has no REPLACE flows")
        self._flow(name, target, self._query(reader.until(), []), once=bool(once))

    def _changes_into(self, name: str) -> None:
        once = self._reader.take("ONCE")
        self._reader.expect("INTO")
        target = self._name()
        self._changes(name or target[-1], target, once=bool(once))

    def _changes(self, name: str, target: Name, *, once: bool) -> None:
        """FROM source KEYS (key, ...) [clause ...]"""
        reader = self._reader
        reader.expect("FROM")
        source = reader.until("KEYS")
        reader.expect("KEYS")
        rules = ChangeRules(list(items(reader.group())))
        while not reader.done:
            rules = self._change_clause(rules, reader.expect(*_CHANGE_CLAUSES))
        if rules.sequence_by is None:
            raise reader.error("SEQUENCE BY")
        self._flow(name, target, self._query(f"SELECT * FROM {source}", []), once=once, changes=rules)

    def _change_clause(self, rules: ChangeRules, clause: str) -> ChangeRules:
        reader = self._reader
        if clause in ("SYSTEM SEQUENCE BY", "WHERE") or reader.sees("ON", "TO UPDATE", "BITEMPORAL"):
            raise Unsupported(f"auto CDC in a local pipeline has no {clause} {reader.until(*_CHANGE_CLAUSES)}")
        if clause == "IGNORE NULL UPDATES":
            return rules._replace(ignore_nulls=True)
        if clause == "STORED AS":
            return rules._replace(keeps_history=reader.expect("SCD TYPE 1", "SCD TYPE 2").endswith("2"))
        if clause in ("COLUMNS", "TRACK HISTORY ON"):
            if reader.take("* EXCEPT"):
                left_out = list(items(reader.group()))
                return (
                    rules._replace(except_columns=left_out)
                    if clause == "COLUMNS"
                    else rules._replace(untracked=left_out)
                )
            if reader.take("*"):
                return rules
            listed = list(items(reader.group() if reader.sees("(") else reader.until(*_CHANGE_CLAUSES)))
            return rules._replace(columns=listed) if clause == "COLUMNS" else rules._replace(tracked=listed)
        expression = reader.until(*_CHANGE_CLAUSES)
        if clause == "SEQUENCE BY":
            return rules._replace(sequence_by=f"struct({expression})" if [*items(expression)][1:] else expression)
        return rules._replace(deletes=expression) if "DELETE" in clause else rules._replace(truncates=expression)

    def _written_name(self) -> str:
        return self._reader.table_name(self._warehouse)

    def _name(self) -> Name:
        return self._graph.full_name(self._written_name(), self._schema)

    def _query(self, text: str, names: list[str]) -> Callable[[], Any]:
        session = self._warehouse.session
        return lambda: session.sql(text).toDF(*names) if names else session.sql(text)

    def _flow(self, name: str, target: Name, query: Callable[[], Any], **settings: Any) -> None:
        schema = self._schema or self._graph.lookup_schema
        self._graph.add_flow(Flow(name, target, query, self._place, schema, dict(self.conf), **settings))
