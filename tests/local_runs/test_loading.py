"""Auto Loader, read_files and COPY INTO. The assertions run inside a task, so that one start serves many."""

import textwrap

import pytest
from support.local_bundles import SCRIPT_JOB, LocalBundle

PRELUDE = """\
import json, os
from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
V = "/Volumes/CAT/s/v"
spark.sql("USE CAT.s")

def put(name, text):
    os.makedirs(os.path.dirname(f"{V}/{name}"), exist_ok=True)
    with open(f"{V}/{name}", "w", encoding="utf-8", newline="") as file:
        file.write(text)

def same(query, *rows):
    found = sorted(map(tuple, spark.sql(query).collect()), key=str)
    assert found == sorted(rows, key=str), found

def rescued(name, **fields):
    return json.dumps({**fields, "_file_path": f"{V}/{name}"}, separators=(",", ":"), ensure_ascii=False)

def refused(words, action):
    try:
        action()
    except Exception as error:
        assert words in str(error), error
    else:
        raise AssertionError(f"no error with {words}")
"""


@pytest.fixture
def script(tmp_path, shared_spark):
    def run(code):
        shop = LocalBundle(tmp_path / "bundle", shared_spark)
        shop.deploy({"task.py": PRELUDE + textwrap.dedent(code)}, jobs={"j": SCRIPT_JOB})
        return shop.run("j")

    return run


def test_auto_loader_takes_each_file_once_and_evolves_its_schema(script):
    assert script(r"""
        def load(folder, format, **options):
            reader = spark.readStream.format("cloudFiles").option("cloudFiles.format", format)
            reader = reader.option("cloudFiles.schemaLocation", f"{V}/state/{folder}").options(**options)
            writer = reader.load(f"{V}/{folder}").writeStream.option("checkpointLocation", f"{V}/state/{folder}")
            writer.option("mergeSchema", True).trigger(availableNow=True).toTable(folder).awaitTermination()

        hints = {"cloudFiles.schemaHints": "n INT"}
        put("j/day=1/a.json", '\ufeff{"id": 1, "n": 1, "o": {"k":[1]}}\r\n\r\n{"id": 2, "n": "two", "ID": 9}\r\n')
        load("j", "json", **hints)
        put("j/day=2/b.json", '[{"id": 3, "more": true}]')
        os.utime(f"{V}/j/day=2/b.json", (0, 1e9))
        refused("New files have the columns more", lambda: load("j", "json", **hints))
        load("j", "json", **hints)
        same(
            "SELECT id, n, o, day, more, _rescued_data FROM j",
            ("1", 1, '{"k":[1]}', "1", None, None),
            ("2", None, None, "1", None, rescued("j/day=1/a.json", n="two", ID=9)),
            ("3", None, None, "2", "true", None),
        )

        rescue = {"cloudFiles.schemaEvolutionMode": "rescue", "cloudFiles.inferColumnTypes": True}
        put("c/a.csv", 'id,name\n1,"Ann, B"\n')
        load("c", "csv", **rescue)
        put("c/b [é].csv", "name,extra,id\nBo,x,2\nCy,,1.5\n")
        load("c", "csv", **rescue)
        lost = [rescued("c/b [é].csv", extra="x"), rescued("c/b [é].csv", id="1.5")]
        same("SELECT * FROM c", (1, "Ann, B", None), (2, "Bo", lost[0]), (None, "Cy", lost[1]))
        put("c/d.csv", "id,other\n1,2\n")
        refused("other", lambda: load("c", "csv", **{"cloudFiles.schemaEvolutionMode": "failOnNewColumns"}))
        refused("schemaLocation", lambda: spark.readStream.load(f"{V}/c", "cloudFiles", **{"cloudFiles.format": "csv"}))
    """).ok


def test_read_files_infers_types_and_rescues_the_rest(script):
    failed = script(r"""
        put("c/a.csv", "id;at\n1;2024-01-31\n2;2024-02-01;surplus\n")
        source = f"read_files('{V}/c', format => 'csv', sep => ';'"
        types = spark.sql(f"SELECT * FROM {source})").dtypes
        assert types == [("id", "int"), ("at", "date"), ("_rescued_data", "string")]
        rows = (1, None, "a.csv"), (2, rescued("c/a.csv", _c2="surplus"), "a.csv")
        same(f"SELECT f.* EXCEPT (at), _metadata.file_name FROM {source}) f", *rows)
        same(f"SELECT count(*) FROM {source}, mode => 'DROPMALFORMED')", (1,))
        refused("malformed", lambda: same(f"SELECT id FROM {source}, mode => 'FAILFAST')"))
        same(f"SELECT * FROM {source}, schema => 'a int')", (None,), (1,), (2,))

        put("j/a.json", '[\n{"u": {"id": 1, "x": 2}, "t": [1, "b"], "m": {"k": 1}},\n{"u": null}\n]')
        same(
            f"SELECT u.id, m.k, _rescued_data FROM read_files('{V}/j/*.json', multiLine => true, "
            "schema => 'u struct<id: int>, t array<int>, m map<string, int>', schemaEvolutionMode => 'rescue')",
            (1, 1, rescued("j/a.json", u={"x": 2}, t=[1, "b"])),
            (None, None, None),
        )
        spark.sql("SELECT 1 AS id, 'x' AS v, 7 AS p").write.partitionBy("p").parquet(f"{V}/p")
        same(f"SELECT * FROM read_files('{V}/p')", (1, "x", 7, None))
        narrow = f"read_files('{V}/p', schema => 'id int', rescuedDataColumn => 'lost')"
        same(f"SELECT id, get_json_object(lost, '$.v') FROM {narrow}", (1, "x"))
        same("SELECT stream, 1 FROM (SELECT 0, 2 stream) stream", (2, 1))
        spark.sql(f"SELECT * FROM {source}, heder => true)")
    """)
    assert 'read_files has no option heder; did you mean "header"?' in " ".join(failed.stderr.split()), failed.stderr


def test_copy_into_loads_each_file_once(script):
    assert script(r"""
        put("in/a.csv", "id,v\n1,a\n")
        put("in/skip.txt", "id,v\n9,z\n")
        copy = f"COPY INTO t FROM '{V}/in' FILEFORMAT = CSV PATTERN = '*.csv' "
        copy += "FORMAT_OPTIONS ('header' = 'true', 'inferSchema' = 'true') COPY_OPTIONS ('mergeSchema' = 'true'"
        spark.sql("CREATE TABLE t")
        same(copy + ")", (1, 1, 0))
        same(copy + ")", (0, 0, 0))
        put("in/b.csv", "v,id\nb,2\n")
        same(copy + ")", (1, 1, 0))
        same(copy + ", 'force' = 'true')", (2, 2, 0))
        same("SELECT * FROM t", (1, "a"), (1, "a"), (2, "b"), (2, "b"))
        spark.sql("CREATE OR REPLACE TABLE t (id bigint, file string)")
        copy = f"COPY INTO t FROM (SELECT id::bigint id, _metadata.file_name file FROM '{V}/in')"
        spark.sql(f"{copy} FILEFORMAT = CSV FILES = ('b.csv') FORMAT_OPTIONS ('header' = 'true')")
        same("SELECT * FROM t", (2, "b.csv"))
    """).ok


def test_streaming_tables_and_materialized_views_in_sql(script):
    assert script(r"""
        put("in/a.json", '{"n": 1}\n{"n": -1}')
        create = "CREATE OR REFRESH STREAMING TABLE st (CONSTRAINT p EXPECT (n > 0) ON VIOLATION DROP ROW) "
        create += f"AS SELECT n FROM STREAM read_files('{V}/in')"
        spark.sql(create)
        spark.sql("CREATE MATERIALIZED VIEW mv AS SELECT sum(n) total FROM st")
        refused("already exists", lambda: spark.sql("CREATE MATERIALIZED VIEW mv AS SELECT 1"))
        put("in/b.json", '{"n": 2}')
        spark.sql(create)
        same("SELECT * FROM mv", (1,))
        spark.sql("REFRESH MATERIALIZED VIEW mv")
        same("SELECT * FROM mv", (3,))
        os.remove(f"{V}/in/a.json")
        spark.sql("REFRESH STREAMING TABLE st FULL")
        same("SELECT * FROM st", (2,))
        spark.sql("CREATE STREAMING TABLE counted AS SELECT count(*) n FROM STREAM(st)")
        same("SELECT * FROM counted", (1,))
        spark.sql("DROP MATERIALIZED VIEW mv")
        assert not spark.catalog.tableExists("mv")
    """).ok
