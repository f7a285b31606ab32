import pytest
from hypothesis import given
from hypothesis import strategies as st

from dabwright.local.spark.sql_text import literal, parse_name, quote_name, split_statements, table_tokens, tokenize

AWKWARD = st.text("a;'\"`\\-/*:.\n ", max_size=12)


@given(st.lists(AWKWARD, max_size=4))
def test_no_value_can_end_its_statement(values):
    statements = [f"SELECT {literal(value)}" for value in values]
    assert [text for _, text in split_statements("; -- it's over;\n".join(statements))] == statements


@given(st.lists(AWKWARD.filter(bool), min_size=1, max_size=3).map(tuple))
def test_a_quoted_name_reads_back(name):
    assert parse_name(quote_name(name)) == name


@pytest.mark.parametrize(
    ("query", "tables"),
    [
        ("SELECT s.a, b FROM s.t, s.u x JOIN c.s.v ON x.a = 1 WHERE f(a, s.b)", "s.t s.u c.s.v"),
        ("WITH w AS (SELECT * FROM t), x AS (SELECT 1) SELECT * FROM w, x, (SELECT a, b FROM u) q, v", "t u v"),
        ("SELECT extract(year FROM s.day), a IS DISTINCT FROM s.b, 'FROM no' FROM t -- FROM no", "t"),
        ("MERGE INTO s.t USING s.u ON a = b WHEN MATCHED THEN UPDATE SET t.a = 1, t.b = 2", "s.t s.u"),
    ],
)
def test_table_names_are_told_from_columns(query, tables):
    assert [token.text for token in table_tokens(tokenize(query))] == tables.split()


@pytest.mark.parametrize("opening", ["/*", "'", "`"])
def test_what_is_never_closed_reaches_the_engine_in_one_piece(opening):
    assert list(split_statements(f"SELECT {opening} a; b")) == [(0, f"SELECT {opening} a; b")]
