"""`delta.tables.DeltaTable`, which Databricks has preinstalled, expressed as SQL."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any

from dabwright.local.spark.sql_text import literal, quote_name, safe_name
from dabwright.local.task.channel import Unsupported

_PLAIN_TYPES = ("boolean", "integer", "long")
_ABSENT = re.compile("clone.*|generate|convertToDelta|create.*|replace|upgrade.*")


class _Absent(type):
    def __getattr__(cls, name: str) -> Any:
        if _ABSENT.fullmatch(name):
            raise Unsupported(f"DeltaTable.{name} is not available; use SQL")
        raise AttributeError(name)


class DeltaTable(metaclass=_Absent):
    def __init__(self, spark: Any, name: str, alias: str = "") -> None:
        self._spark = spark
        self._name = name
        self._alias = alias

    @classmethod
    def forName(cls, sparkSession: Any, tableOrViewName: str) -> DeltaTable:
        table = cls(sparkSession, tableOrViewName)
        _ = table.toDF().schema  # Fails if there is no such table, which callers rely on.
        return table

    @classmethod
    def forPath(cls, sparkSession: Any, path: str) -> DeltaTable:
        return cls.forName(sparkSession, f"delta.`{path}`")

    @classmethod
    def isDeltaTable(cls, sparkSession: Any, identifier: str) -> bool:
        from pyspark.errors import PySparkException

        try:
            return bool(cls.forPath(sparkSession, identifier))
        except PySparkException:
            return False

    def __getattr__(self, name: str) -> Any:
        return getattr(DeltaTable, name)

    def alias(self, aliasName: str) -> DeltaTable:
        return DeltaTable(self._spark, self._name, aliasName)

    def toDF(self) -> Any:
        frame = self._spark.sql(f"SELECT * FROM {self._name}")
        return frame.alias(self._alias) if self._alias else frame

    def delete(self, condition: Any = None) -> None:
        self._spark.sql(f"DELETE FROM {self._name} {self._alias} {_clause('WHERE', condition)}")

    def update(self, condition: Any = None, set: Mapping[str, Any] | None = None) -> None:
        self._spark.sql(f"UPDATE {self._name} {self._alias} {_assignments(set)} {_clause('WHERE', condition)}")

    def merge(self, source: Any, condition: Any) -> _Merge:
        return _Merge(self._spark, f"{self._name} {self._alias}", source, _sql(condition))

    def history(self, limit: int | None = None) -> Any:
        return self._spark.sql(f"DESCRIBE HISTORY {self._name} {'' if limit is None else f'LIMIT {limit:d}'}")

    def detail(self) -> Any:
        return self._spark.sql(f"DESCRIBE DETAIL {self._name}")

    def restoreToVersion(self, version: int) -> Any:
        return self._spark.sql(f"RESTORE TABLE {self._name} TO VERSION AS OF {version:d}")

    def restoreToTimestamp(self, timestamp: str) -> Any:
        return self._spark.sql(f"RESTORE TABLE {self._name} TO TIMESTAMP AS OF {literal(timestamp)}")

    def vacuum(self, retentionHours: float | None = None) -> Any:
        kept = "" if retentionHours is None else f"RETAIN {retentionHours} HOURS"
        return self._spark.sql(f"VACUUM {self._name} {kept}")

    def optimize(self) -> _Optimize:
        return _Optimize(self._spark, f"OPTIMIZE {self._name}")


class _Optimize:
    def __init__(self, spark: Any, statement: str) -> None:
        self._spark = spark
        self._statement = statement

    def where(self, partitionFilter: str) -> _Optimize:
        return _Optimize(self._spark, f"{self._statement} WHERE {partitionFilter}")

    def executeCompaction(self) -> Any:
        return self._spark.sql(self._statement)

    def executeZOrderBy(self, *cols: Any) -> Any:
        names = cols[0] if cols and not isinstance(cols[0], str) else cols
        return self._spark.sql(f"{self._statement} ZORDER BY ({', '.join(names)})")


class _Merge:
    def __init__(self, spark: Any, target: str, source: Any, condition: str) -> None:
        self._spark = spark
        self._target = target
        self._source = source
        self._condition = condition
        self._clauses: list[str] = []
        self._evolution = ""

    def whenMatchedUpdate(self, condition: Any = None, set: Mapping[str, Any] | None = None) -> _Merge:
        return self._when("MATCHED", condition, f"UPDATE {_assignments(set)}")

    def whenMatchedUpdateAll(self, condition: Any = None) -> _Merge:
        return self._when("MATCHED", condition, "UPDATE SET *")

    def whenMatchedDelete(self, condition: Any = None) -> _Merge:
        return self._when("MATCHED", condition, "DELETE")

    def whenNotMatchedInsert(self, condition: Any = None, values: Mapping[str, Any] | None = None) -> _Merge:
        names, items = ", ".join(values or {}), ", ".join(map(_sql, (values or {}).values()))
        return self._when("NOT MATCHED", condition, f"INSERT ({names}) VALUES ({items})")

    def whenNotMatchedInsertAll(self, condition: Any = None) -> _Merge:
        return self._when("NOT MATCHED", condition, "INSERT *")

    def whenNotMatchedBySourceUpdate(self, condition: Any = None, set: Mapping[str, Any] | None = None) -> _Merge:
        return self._when("NOT MATCHED BY SOURCE", condition, f"UPDATE {_assignments(set)}")

    def whenNotMatchedBySourceDelete(self, condition: Any = None) -> _Merge:
        return self._when("NOT MATCHED BY SOURCE", condition, "DELETE")

    def withSchemaEvolution(self) -> _Merge:
        self._evolution = "WITH SCHEMA EVOLUTION"
        return self

    def execute(self) -> Any:
        view = f"merge_source_{os.urandom(4).hex()}"
        alias = quote_name((getattr(self._source._plan, "_alias", view),))
        self._source.createTempView(view)
        try:
            head = f"MERGE {self._evolution} INTO {self._target} USING {view} AS {alias} ON {self._condition}"
            return self._spark.sql(" ".join([head, *self._clauses]))
        finally:
            self._spark.catalog.dropTempView(view)

    def _when(self, case: str, condition: Any, action: str) -> _Merge:
        self._clauses.append(f"WHEN {case} {_clause('AND', condition)} THEN {action}")
        return self


def _assignments(values: Mapping[str, Any] | None) -> str:
    return "SET " + ", ".join(f"{name} = {_sql(value)}" for name, value in (values or {}).items())


def _clause(word: str, condition: Any) -> str:
    return "" if condition is None else f"{word} ({_sql(condition)})"


def _sql(value: Any) -> str:
    """The SQL for a string, or for a Column made of names, literals, operators and plain function calls."""
    return value if isinstance(value, str) else _expression(value._expr)


def _expression(node: Any) -> str:
    kind = type(node).__name__
    if kind == "ColumnReference":
        return safe_name(node._unparsed_identifier)
    if kind == "SQLExpression":
        return f"({node._expr})"
    if kind == "LiteralExpression" and isinstance(node._value, str):
        return literal(node._value)
    if kind == "LiteralExpression" and (node._value is None or node._dataType.typeName() in _PLAIN_TYPES):
        return "NULL" if node._value is None else repr(node._value)
    if kind == "LiteralExpression" and node._dataType.typeName() == "double":
        return f"double('{node._value}')"  # To SQL, 0.1 is a decimal.
    if kind == "UnresolvedFunction":
        arguments = [_expression(argument) for argument in node._args]
        if len(arguments) == 2 and (node._name in ("and", "or") or not node._name[0].isalpha()):
            return f"({arguments[0]} {node._name} {arguments[1]})"
        return f"({node._name}({', '.join(arguments)}))"
    raise Unsupported(f"DeltaTable cannot take the column {node} here; write it as a SQL string")
