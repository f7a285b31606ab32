"""SQL text inside the DataFrame API, and the functions that tell who and where a task is."""

from __future__ import annotations

from typing import Any

from pyspark.sql.connect import functions
from pyspark.sql.connect.expressions import SQLExpression

from dabwright.local.spark.replacing import Method, around
from dabwright.local.spark.sql_names import session_values, translated
from dabwright.local.spark.warehouse import Warehouse


def route_expressions(warehouse: Warehouse) -> None:
    @around(SQLExpression, "__init__")
    def expression(original: Method, node: Any, expr: Any) -> None:
        original(node, translated(warehouse, expr) if isinstance(expr, str) else expr)

    def constant(name: str) -> Method:
        return lambda: functions.lit(session_values(warehouse)[name]).alias(f"{name.lower()}()")

    for name in session_values(warehouse):
        setattr(functions, name.lower(), constant(name))
