import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dabwright.local.spark.names import in_users_words, schema_of, stored_schema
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
        ("SELECT * FROM ((s.a JOIN s.b USING (k)), s.c) JOIN f(TABLE(s.d), s.x) ON g(s.y)", "s.a s.b s.c f s.d"),
        ("WITH RECURSIVE t(n) AS (SELECT 1 FROM t), u (a, b) AS (FROM s.v) SELECT * FROM t, u", "s.v"),
        ("SELECT * FROM (WITH w AS (SELECT 1) SELECT * FROM w), w ORDER BY a DESC, s.b", "w"),
        ("SELECT trim(BOTH 'x' FROM (s.a)) FROM t WHERE a LIKE s.b AND EXISTS (FROM s.c)", "t s.c"),
        ("CREATE TABLE s.a SHALLOW CLONE s.b", "s.a s.b"),
    ],
)
def test_table_names_are_told_from_columns(query, tables):
    assert [token.text for token in table_tokens(tokenize(query))] == tables.split()


@pytest.mark.parametrize("opening", ["/*", "'", "`"])
def test_what_is_never_closed_reaches_the_engine_in_one_piece(opening):
    assert list(split_statements(f"SELECT {opening} a; b")) == [(0, f"SELECT {opening} a; b")]


@pytest.mark.parametrize("comment", ["/* a /* b */; DROP TABLE t; */", "/* /*+ hint */", "-- a \\\n; DROP TABLE t;\n"])
def test_a_comment_ends_where_it_does_for_spark(comment):
    assert [text for _, text in split_statements(f"SELECT 1; {comment} SELECT 2")] == ["SELECT 1", "SELECT 2"]


def test_a_block_is_one_statement():
    block = "BEGIN IF a THEN SELECT CASE WHEN b THEN 1 END; END IF; BEGIN CASE WHEN c THEN SELECT 2; END CASE; END; END"
    assert list(split_statements(f"SELECT begin;\n{block};\nSELECT 3")) == [
        (0, "SELECT begin"),
        (1, block),
        (2, "SELECT 3"),
    ]


@given(st.tuples(*[st.lists(st.sampled_from(["a", "_", "-", "é", "0x2d", "x", "0"]), min_size=1).map("".join)] * 2))
def test_no_two_schemas_are_stored_as_one(name):
    assert re.fullmatch("[a-z0-9_]+", stored_schema(name))
    assert schema_of(stored_schema(name)) == name


def test_messages_have_the_users_names():
    message = "`my0x2dxshop__sales`.`t` is not in `spark_catalog`.`main__default`, says my__module.py"
    assert in_users_words(message) == "`my-shop`.`sales`.`t` is not in `main`.`default`, says my__module.py"
