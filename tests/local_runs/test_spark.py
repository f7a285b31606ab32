import os
import shutil
from pathlib import Path

import pytest
from support.local_jobs import FOLDER, cluster, notebook, notebook_task, python_task, task, wheel

from dabwright.local.jvm import server

ROWS = "def rows(query): print(sorted(map(tuple, spark.sql(query).collect()), key=str))"


@pytest.fixture
def jobs(spark_jobs):
    spark_jobs.upload({"echo.py": "import sys; print(*sys.argv[1:], sep='\\n')"})
    return spark_jobs


def test_tables_are_delta_and_last_between_runs(jobs):
    assert jobs.run_cells(
        "spark.range(2).write.saveAsTable('Shop.Sales.Orders')",
        "spark.range(2, 3).write.mode('append').saveAsTable('shop.sales.orders')",
        "%sql\nUSE CATALOG shop; USE sales;\nCREATE VIEW big AS SELECT id FROM orders WHERE id > 0",
        "spark.range(5).write.saveAsTable('`other-shop`.sales.orders')",
    ).ok
    run = jobs.run_cells(
        ROWS,
        "rows('SELECT * FROM shop.sales.big')",
        "spark.sql('USE CATALOG `other-shop`'); print(spark.table('sales.orders').count())",
        "rows('SELECT count(*), current_catalog() FROM shop.sales.orders a, sales.orders b')",
        "print(*map(spark.catalog.tableExists, ['sales.orders', 'sales.none', 'none.none.none']))",
        "rows('SHOW TABLES IN shop.sales'); print([t.name for t in spark.catalog.listTables('sales')])",
        "rows('SELECT * FROM shop.sales.orders VERSION AS OF 0')",
    )
    assert run.ok.lines() == [
        "[(1,), (2,)]",
        "5",
        "[(15, 'other-shop')]",
        "True False False",
        "[('sales', 'big', False), ('sales', 'orders', False)]",
        "['orders']",
        "[(0,), (1,)]",
    ]
    assert len(list(jobs.workspace.embedded.workspace.directory.glob("tables/.data/*shop__sales.db/*/_delta_log"))) == 2


def test_the_statements_that_change_tables(jobs):
    script = """%sql
CREATE SCHEMA IF NOT EXISTS c2.s;
CREATE TABLE c2.s.t (id INT NOT NULL, name STRING COMMENT 'a; b', CONSTRAINT pk PRIMARY KEY (id)) CLUSTER BY (id);
CREATE TABLE IF NOT EXISTS c2.s.t (other INT);
INSERT INTO c2.s.t VALUES (1, 'a'), (2, 'b'), (3, 'c');
MERGE INTO c2.s.t t USING (SELECT 3 id, 'C' name UNION SELECT 4, 'D') n ON t.id = n.id
WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
DELETE FROM c2.s.t WHERE id = 1; UPDATE c2.s.t SET name = 'B' WHERE id = 2; OPTIMIZE c2.s.t;
GRANT SELECT ON c2.s.t TO all;
CREATE OR REPLACE TABLE c2.s.t COMMENT 'new' CLUSTER BY AUTO AS SELECT name || '!' AS loud, id FROM c2.s.t;
CREATE TABLE c2.s.empty AS SELECT * FROM c2.s.t; TRUNCATE TABLE c2.s.empty; ALTER TABLE c2.s.empty RENAME TO c2.s.void;
CREATE TABLE c2.s.gone (a INT); DROP TABLE c2.s.gone; DROP TABLE IF EXISTS c2.s.gone;
CREATE TABLE bare (a INT); DROP TABLE bare; DROP TABLE IF EXISTS bare"""
    refusals = """
        for attempt in (
            lambda: spark.sql("CREATE OR REPLACE TABLE c2.s.t AS SELECT missing FROM c2.s.t"),
            lambda: spark.range(1).write.saveAsTable("c2.s.t"),
            lambda: spark.range(1).toDF("new").write.mode("append").saveAsTable("c2.s.t"),
            lambda: spark.sql("DROP VIEW c2.s.t"),
            lambda: spark.sql("CREATE OR REPLACE VIEW c2.s.t AS SELECT 1"),
            lambda: spark.table("c2.s.gone").count(),
            lambda: spark.read.json("/Volumes/c2/s/v/missing").count(),
        ):
            try:
                print(attempt())
            except Exception as error:
                print(type(error).__name__)
    """
    run = jobs.run_cells(ROWS, script, refusals, "rows('SELECT loud, id FROM c2.s.t'); rows('SELECT * FROM c2.s.void')")
    assert run.ok.lines() == ["AnalysisException"] * 7 + ["[('B!', 2), ('C!', 3), ('D!', 4)]", "[]"]
    assert run.notes[-1] == "GRANT has no effect locally."


def test_the_dataframe_api(jobs):
    cell = """
        from delta.tables import DeltaTable
        from pyspark.dbutils import DBUtils
        from pyspark.sql import SparkSession, functions as F

        session = SparkSession.builder.appName("mine").master("local").getOrCreate()
        print(isinstance(spark, SparkSession), DBUtils(session) is dbutils, spark.conf.get("team.setting"))
        frame = session.createDataFrame([(1, "a"), (2, "b")], "id int, name string")
        frame.write.save("/Volumes/c3/s/v/delta")
        spark.read.format("delta").load("dbfs:/Volumes/c3/s/v/delta").writeTo("c3.s.t").createOrReplace()
        changes = frame.select((F.col("id") + 1).alias("id"), udf(str.upper)("name").alias("name"))
        merge = DeltaTable.forName(spark, "c3.s.t").alias("t").merge(changes.alias("n"), F.col("t.id") == F.col("n.id"))
        merge.whenMatchedUpdate(set={"name": "n.name"}).whenNotMatchedInsertAll().execute()
        DeltaTable.forName(spark, "c3.s.t").delete("id = 1")
        frame.limit(1).withColumn("extra", F.lit(9)).write.saveAsTable("c3.s.t", mode="append", mergeSchema=True)
        rows("SELECT * FROM c3.s.t")
        spark.sql("CREATE TABLE c3.s.k (n BIGINT GENERATED ALWAYS AS IDENTITY, id INT, name STRING)")
        frame.select("id").limit(1).write.mode("append").saveAsTable("c3.s.k")
        rows("SELECT * FROM c3.s.k")
        spark.table("c3.s.t").where("id > 2").write.mode("overwrite").saveAsTable("c3.s.t")
        spark.table("c3.s.t").createOrReplaceTempView("t")
        rows("SELECT * FROM t JOIN delta.`/Volumes/c3/s/v/delta` d ON t.id = d.id + 1")
        print(spark.sql("SELECT count(*) FROM IDENTIFIER(:name)", {"name": "c3.s.t"}).first()[0])
    """
    run = jobs.run_cells(ROWS, cell, new_cluster=cluster(spark_conf={"team.setting": "on"}))
    rows = ["[(1, 'a', 9), (2, 'A', None), (3, 'B', None)]", "[(1, 1, None)]", "[(3, 'B', None, 2, 'b')]", "1"]
    assert run.ok.lines() == ["True True on", *rows]


def test_databricks_sql(jobs):
    script = """%sql
CREATE TABLE `d-b`.s.`a-b` (id INT PRIMARY KEY) TBLPROPERTIES (delta.tuneFileSizesForRewrites = true);
CREATE FUNCTION `d-b`.s.twice(n INT) RETURNS INT RETURN 2 * n; CREATE VOLUME `d-b`.s.files; USE `d-b`.s;
BEGIN DECLARE n INT DEFAULT 4; INSERT INTO `d-b`.s.`a-b` VALUES (n); END; COMMENT ON COLUMN s.`a-b`.id IS 'key'"""
    cell = """
        from pyspark.sql import functions as F
        rows("SELECT iff(s.`a-b`.id > 0, `d-b`.s.twice(4), 0), CAST('x' AS INT) FROM (s.`a-b` CROSS JOIN range(1))")
        rows("EXECUTE IMMEDIATE 'SELECT id + :n FROM `d-b`.s.`a-b`' USING 1 AS n")
        rows("SHOW TABLES"); rows("SHOW VOLUMES")
        print(*table("`a-b`").select(F.current_catalog(), F.expr("current_user"), "id").first())
    """
    run = jobs.run_cells(ROWS, script, cell, "table('s.absent').count()", new_cluster=cluster(spark_version="15.4.x"))
    assert run.lines() == [
        "[(8, None)]",
        "[(5,)]",
        "[('s', 'a-b', False)]",
        "[('s', 'files')]",
        "d-b user@example.com 4",
    ]
    assert "`d-b`.`s`.`absent` cannot be found" in run.output()["error"]


def test_every_path_is_inside_the_workspace(jobs, spark_directory, tmp_path):
    cell = f"""
        root = {tmp_path.as_posix()!r}
        spark.sql(f"CREATE TABLE paths.s.t LOCATION '{{root}}/located' AS SELECT 1 AS id")
        spark.sql(f"INSERT OVERWRITE DIRECTORY '{{root}}/../{tmp_path.name}/text' USING json SELECT 1 AS id")
        spark.conf.set("spark.sql.streaming.checkpointLocation", f"{{root}}/checkpoints")
        stream = spark.readStream.table("paths.s.t").writeStream.trigger(availableNow=True)
        stream.start("/Volumes/paths/s/v/streamed", format="json").awaitTermination()
        print(spark.read.json("/Volumes/paths/s/v/streamed").select("_metadata.file_path").first()[0][:32])
    """
    assert jobs.run_cells(cell).ok.lines() == ["dbfs:/Volumes/paths/s/v/streamed"]
    assert not list(tmp_path.iterdir())
    inside = spark_directory / "dbfs" / tmp_path.relative_to(tmp_path.anchor)
    assert sorted(os.listdir(inside)) == ["checkpoints", "located", "text"]


def test_spark_changes_no_file_outside_the_workspace(jobs, spark_directory, tmp_path):
    (tmp_path / "mine.json").write_text('{"a": 1}', "utf-8")
    way_out = f"file:{spark_directory.as_posix()}/{Path(os.path.relpath(tmp_path, spark_directory)).as_posix()}"
    cell = f"""
        outside = "file:" + {tmp_path.as_posix()!r}
        mine = spark.read.json(outside)
        spark.conf.set("spark.sql.streaming.checkpointLocation", {way_out!r})
        for attempt in (
            lambda: spark.range(1).write.mode("overwrite").json(outside),
            lambda: spark.range(1).write.save(outside + "/delta"),
            lambda: spark.readStream.format("rate").load().writeStream.format("noop").trigger(once=True).start(),
        ):
            try:
                attempt()
            except Exception as error:
                print("is outside the embedded workspace" in str(error) or error)
        print(mine.count())
    """
    assert jobs.run_cells(cell).ok.lines() == ["True"] * 3 + ["1"]
    assert os.listdir(tmp_path) == ["mine.json"]


def test_a_colon_takes_fields_of_text(jobs):
    cell = """
        text = '{"Owner": "amy", "zip code": 7, "a": [{"b": 1.50}, null], "x": 1, "X": 2}'
        spark.createDataFrame([(text,), ("broken",)], "raw string").createTempView("t")
        rows("SELECT raw:OWNER, raw:['owner'], raw:`zip code`::int, raw:a[0].b, raw:a[1], raw:a, raw:['X'] FROM t")
        print(table("t").where("raw:owner = 'amy'").selectExpr("parse_json(raw):x::int", "raw:owner").first().owner)
        rows("SELECT raw:x FROM t")
    """
    run = jobs.run_cells(ROWS, cell)
    found = ("amy", None, 7, "1.50", None, '[{"b":1.50},null]', "2")
    assert run.lines() == [str([found, (None,) * 7]), "amy"], run.output()
    assert "x matches x and X" in run.output()["error"]


def test_translation_changes_no_meaning(jobs):
    script = """%sql
SET team.query = select 1 from a.b;
/* off /* why */; SELECT raise_error('ran'); */
CREATE TABLE same.s.t (n BIGINT PRIMARY KEY GENERATED ALWAYS AS IDENTITY, `a b` INT REFERENCES s.u COMMENT 'kept',
  v STRING) TBLPROPERTIES (delta.columnMapping.mode = 'name');
INSERT INTO same.s.t (`a b`) VALUES (1)"""
    cell = """
        from delta.tables import DeltaTable
        from pyspark.sql import functions as F
        DeltaTable.forName(spark, "same.s.t").update(F.col("a b") == 1, {"v": F.typeof(F.lit(0.1))})
        rows("SELECT * FROM same.s.t")
        print(spark.conf.get("team.query"), table("same.s.t").schema["a b"].metadata["comment"])
        rows("SELECT session_user, current_user FROM (SELECT 'column' AS session_user)")
        print(spark.sql("SELECT current_catalog(), concat('in ', current_schema(), '') AS c").first().asDict())
    """
    assert jobs.run_cells(ROWS, script, cell).ok.lines()[-4:] == [
        "[(1, 1, 'double')]",
        "select 1 from a.b kept",
        "[('column', 'user@example.com')]",
        "{'current_catalog()': 'main', 'c': 'in default'}",
    ]


def test_a_schema_keeps_its_clauses_and_is_created_once(jobs):
    create = "%sql\nCREATE SCHEMA once.s MANAGED LOCATION 's3://bucket' COMMENT 'kept'"
    run = jobs.run_cells(create, "print(spark.catalog.getDatabase('once.s').description)", create)
    assert run.lines() == ["kept"] and "SCHEMA_ALREADY_EXISTS" in run.output()["error"]


def test_a_task_waits_for_its_streams_and_runs_their_batches_itself(jobs):
    cell = """
        def each(batch, number):
            print(number, batch.count(), dbutils.widgets.getAll())
            batch.write.saveAsTable("streams.s.copy")
            raise ValueError("a bad batch")

        spark.range(2).write.saveAsTable("streams.s.source")
        spark.readStream.table("streams.s.source").writeStream.foreachBatch(each).trigger(availableNow=True).start()
    """
    run = jobs.run_cells(cell)
    assert (run.result, run.lines()) == ("FAILED", ["0 2 {}"])
    assert "ValueError: a bad batch" in run.output()["error_trace"]


def test_each_task_has_its_own_session_and_python(jobs):
    name, content = wheel("marker", {"marker.py": "TEXT = 'installed'"})
    code = """
        import importlib.util, os, sys

        def look():
            import beside
            with open("/Volumes/own/s/v/" + os.environ["WHO"]) as file:
                return f"{file.read()} {beside.TEXT} {bool(importlib.util.find_spec('marker'))}"

        dbutils.fs.put("/Volumes/own/s/v/" + os.environ["WHO"], os.environ["WHO"])
        spark.range(1).createTempView("mine")
        print(table("mine").select(udf(look)()).first()[0], spark.conf.get("team.name", "none"))
    """
    jobs.upload({name: content, "own.py": code, "beside.py": "TEXT = 'beside'"})
    first = cluster(spark_env_vars={"WHO": "a"}, spark_conf={"team.name": "x"})
    run = jobs.run(
        python_task("a", "own.py", new_cluster=first, libraries=[{"whl": f"{FOLDER}/{name}"}]),
        python_task("b", "own.py", new_cluster=cluster(spark_env_vars={"WHO": "b"})),
    )
    assert (run.ok.lines("a"), run.lines("b")) == (["a beside True x"], ["b beside False none"])


def test_what_the_release_stored_opens_whole(jobs, spark_directory):
    shutil.unpack_archive(Path(__file__).with_name("released") / "workspace.zip", spark_directory)
    for entry in spark_directory.glob("tables/old/sales/*.json"):
        entry.write_text(entry.read_text("utf-8").replace("/tmp/ws", spark_directory.as_posix()), "utf-8")
    cell = """
        spark.sql("USE old.sales")
        rows("SELECT id, string(amount), string(day), string(at), tags FROM orders")
        for name in "`old-shop`.sales.`by-country` empty a_count files outside text on_path".split():
            rows(f"SELECT * FROM {name}")
        rows("SELECT count(*) FROM orders VERSION AS OF 1")
        spark.sql("INSERT INTO orders (id, amount) VALUES (4, 2)")
        rows("SELECT number, int(total) FROM paid"); rows("SELECT id FROM table_changes('orders', 4)")
    """
    assert jobs.run_cells(ROWS, cell).ok.lines() == [
        "[(1, '9.99', '2026-03-02', '2026-03-02 10:00:00', ['é']), (2, None, None, None, None)]",
        "[('N L', 1), (None, 2)]",
        "[]",
        "[(1,)]",
        "[(1, 'a')]",
        "[('a', 1)]",
        "[('a', '1')]",
        "[('a', 1)]",
        "[(3,)]",
        "[(1, 9), (4, 2)]",
        "[(4,)]",
    ]
    assert not list(spark_directory.glob("tables/old*/sales/*.json"))


def test_sql_files_and_notebooks_take_parameters_and_name_the_failing_line(jobs):
    jobs.upload(
        {
            "query.sql": "USE CATALOG {{catalog}};\nSELECT :text AS said, ':text' AS kept, '1'::INT AS n",
            "book.sql": notebook(("Totals", "SELECT :said;\n\n-- next\nSELECT * FROM absent"), comment="--"),
        }
    )
    query = {"warehouse_id": "1", "file": {"path": f"{FOLDER}/query.sql"}, "parameters": {"text": "it's; \\"}}
    run = jobs.run(
        task("query", sql_task=query),
        python_task("echo", "echo.py", "{{tasks.query.output.first_row}}", after=["query"]),
        notebook_task("book", "book", {"said": "hello"}),
        parameters=[{"name": "catalog", "default": "shop"}],
    )
    assert run.lines("echo") == ['{"said":"it\'s; \\\\","kept":":text","n":1}']
    assert "|hello|" in run.lines("book")
    place = {"file": f"{FOLDER}/book.sql", "line": 6, "cell": "Totals", "code": "SELECT * FROM absent"}
    hint = "if only a real workspace has it, give it data under `seeds` in dabwright.yml."
    assert run.output("book")["dabwright"] == {**place, "hint": hint}


def test_iterations_append_to_one_new_table_side_by_side(jobs):
    jobs.upload({"add.py": "spark.range(1).write.mode('append').saveAsTable('c6.s.t'); print(table('c6.s.t').count())"})
    run = jobs.run(
        task("each", for_each_task={"inputs": "[1,2,3]", "concurrency": 3, "task": python_task("a", "add.py")})
    )
    iterations = run.ok.other(run.task()["run_id"]).json["iterations"]
    assert max(run.lines(run_id=it["run_id"]) for it in iterations) == ["3"]


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        ("spark.read.csv('s3://bucket/key')", "s3://bucket/key is in remote storage"),
        ("spark.readStream.option('skipRows', 1).csv('/a')", "Apache Spark's readers do not have skipRows"),
        ("%sql\nSELECT raw:`a.b` FROM t", "column:`a.b` needs brackets"),
        ("%sql\nSELECT * FROM samples.nyctaxi.trips", "samples.nyctaxi.trips is a table that only a real workspace"),
    ],
)
def test_what_the_engine_lacks_is_named(jobs, cell, reason):
    assert jobs.run_cells(cell).output()["error"].startswith(f"cannot run locally: {reason}")


def test_triggers_wait_for_all_tables_and_never_loop(jobs):
    jobs.upload({"write.py": "import sys\nfor _ in 'ab': spark.range(1).write.mode('append').saveAsTable(sys.argv[1])"})

    def watching(*tables, condition="ANY_UPDATED"):
        return {"table_update": {"table_names": tables, "condition": condition}, "pause_status": "PAUSED"}

    first = jobs.create(python_task("t", "write.py", "c8.s.a"), name="first", trigger=watching("c8.s.b"))
    jobs.create(python_task("t", "write.py", "c8.s.b"), name="second", trigger=watching("c8.s.A"))
    report = python_task(
        "t", "echo.py", "{{job.trigger.table_update.updated_tables}} {{job.trigger.table_update.`c8.s.a`.version}}"
    )
    jobs.create(report, name="both", trigger=watching("c8.s.a", "c8.s.b", condition="ALL_UPDATED"))
    run = jobs.start(first, dabwright={"follow_triggers": True}).wait().ok
    (second,) = map(run.other, run.json["dabwright"]["triggered_runs"])
    (both,) = map(run.other, second.ok.json["dabwright"]["triggered_runs"])
    assert (second.json["run_name"], both.ok.lines()) == ("second", ['["c8.s.a","c8.s.b"] 1'])
    assert any("The trigger of first is not followed" in note for note in second.notes)


def test_another_spark_connect_server(jobs, spark_directory):
    """The shared one stands in for it, unless SPARK_CONNECT_URL names one on this machine."""
    create = "%sql\nUSE CATALOG far;\nCREATE OR REPLACE TABLE sales.big AS SELECT * FROM sales.orders WHERE id > 0"
    write = "spark.range(3).write.mode('overwrite').saveAsTable('far.sales.orders')"
    read = """
        dbutils.fs.put("/Volumes/far/s/v/a.json", '{"a": 1}')
        rows("SELECT * FROM far.sales.big JOIN json.`/Volumes/far/s/v`")
        print(spark.client.token or "[REDACTED]")
    """
    with server.session(spark_directory, print, lambda: None) as shared:
        url = os.environ.get("SPARK_CONNECT_URL", shared.partition(";session_id")[0])
        request = {"dabwright": {"spark_remote": url}}
        assert jobs.run_cells(write, create, request=request).ok
        assert jobs.run_cells(ROWS, read, request=request).ok.lines() == ["[(1, 1), (2, 1)]", "[REDACTED]"]
    token = shared.partition("token=")[2].partition(";")[0].encode()
    assert not [file for file in spark_directory.glob("workspace.db*") if token in file.read_bytes()]
