"""A statement in a `%sql` cell or a SQL file, with its widgets and parameters."""

from __future__ import annotations

import re
from typing import Any

from dabwright.local.driver.runtime import Runtime
from dabwright.local.spark.sql_text import literal, splice, tokenize, unquote
from dabwright.local.task.utility import display

_QUERIES = ("SELECT", "WITH", "FROM", "VALUES", "TABLE", "SHOW", "DESCRIBE", "DESC", "EXPLAIN", "EXECUTE", "BEGIN", "(")


def run_statement(text: str, runtime: Runtime) -> Any:
    """Run it, and print and return what a query finds."""
    widgets = runtime.dbutils.widgets
    tokens = tokenize(text)
    words = [token.word for token in tokens]
    if words[:2] == ["CREATE", "WIDGET"] and "DEFAULT" in words[:-1]:
        widgets.text(unquote(tokens[3].text), unquote(tokens[words.index("DEFAULT") + 1].text))
        return None
    if words[:2] == ["REMOVE", "WIDGET"]:
        widgets.remove(unquote(tokens[-1].text))
        return None
    result = runtime.spark.sql(_with_parameters(text, runtime))
    if words[0] not in _QUERIES or (words[0] == "WITH" and {"INSERT", "MERGE"} & set(words)):
        return None
    if not result.columns:
        return None
    display(result)
    return result


def _with_parameters(text: str, runtime: Runtime) -> str:
    """`:name` and `{{name}}` become strings. The older `${name}` and `$name` are pasted in as they are."""
    widgets = runtime.dbutils.widgets
    values = widgets.getAll()
    text = re.sub(r"\$\{(\w+)\}|\$(\w+)", lambda found: values.get(found[1] or found[2], found[0]), text)
    markers = [token for token in tokenize(text) if token.kind == "marker"]
    return splice(text, [(t.start, t.end, literal(widgets.get(t.text.strip(":{} ")))) for t in markers])
