"""Where Sail alone gives a wrong answer. What reads and queries must give was taken from Apache Spark 4.2."""

import pytest

pytest.importorskip("pysail")

HELPERS = """
    from pyspark.sql import functions as F

    def rows(frame):
        print(sorted((tuple(map(str, row)) for row in frame.collect())))

    def refusal(action):
        try:
            action()
        except Exception as error:
            print(str(error).split()[0])

    def data(*values, schema="id int, s string"):
        return spark.createDataFrame(values, schema)

    def file(name, text):
        dbutils.fs.put(f"/Volumes/c/s/v/{name}", text)
        return f"/Volumes/c/s/v/{name}"
"""


def test_replacing_some_rows_keeps_those_for_which_the_condition_is_null(jobs):
    cell = """
        data((1, "a"), (2, None)).write.saveAsTable("t")
        data((3, "a")).write.saveAsTable("t", mode="overwrite", replaceWhere="s = 'a'")
        spark.sql("INSERT INTO t REPLACE WHERE s = 'a' SELECT 4, 'a'")
        data((5, "a")).writeTo("t").overwrite(F.col("s") == "a")
        refusal(lambda: data((6, "b")).write.saveAsTable("t", mode="overwrite", replaceWhere="s = 'a'"))
        rows(table("t"))
        table("t").write.saveAsTable("parts", partitionBy="s")
        data((7, "a")).writeTo("parts").overwritePartitions()
        rows(table("parts"))
    """
    expected = ["[DELTA_REPLACE_WHERE_MISMATCH]", "[('2', 'None'), ('5', 'a')]", "[('2', 'None'), ('7', 'a')]"]
    assert jobs.run_cells(HELPERS, cell).ok.lines() == expected


def test_delta_enforces_and_evolves_a_schema(jobs):
    cell = """
        data((1, "a")).write.saveAsTable("t")
        refusal(lambda: data((2.5, "b"), schema="id double, s string").write.saveAsTable("t", mode="append"))
        refusal(lambda: data((2,), schema="`order id` int").write.saveAsTable("spaced"))
        data((2,), schema="`order id` int").write.option("delta.columnMapping.mode", "name").saveAsTable("spaced")
        table("spaced").write.saveAsTable("spaced", mode="append")
        refusal(lambda: spark.sql("OPTIMIZE absent"))
        data(("b", 2), schema="S string, ID int").write.saveAsTable("t", mode="append")
        spark.conf.set("spark.databricks.delta.schema.autoMerge.enabled", "true")
        spark.sql("MERGE INTO t USING (SELECT 1 id, 'c' s, 9 x) n ON t.id = n.id WHEN MATCHED THEN UPDATE SET *")
        rows(table("t"))
    """
    refusals = ["[DELTA_FAILED_TO_MERGE_FIELDS]", "[DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES]", "Table"]
    assert jobs.run_cells(HELPERS, cell).ok.lines() == [*refusals, "[('1', 'c', '9'), ('2', 'b', 'None')]"]


def test_temporary_views_follow_their_tables(jobs):
    cell = """
        spark.range(1).write.saveAsTable("t")
        spark.sql("CREATE VIEW stored AS SELECT * FROM t")
        spark.sql("CREATE TEMP VIEW InSql AS SELECT * FROM stored")
        spark.sql("SELECT *\\nFROM\\ninsql").createOrReplaceTempView("InPython")
        table("t").createOrReplaceTempView("reused")
        table("reused").selectExpr("id + 1 AS id").createOrReplaceTempView("reused")
        table("t").createTempView("dropped")
        spark.catalog.dropTempView("dropped")
        spark.sql("INSERT INTO t VALUES (5)")
        print(table("INSQL").count(), table("inpython").count(), table("reused").agg(F.min("id")).first()[0])
        print(spark.catalog.tableExists("dropped"), spark.catalog.dropTempView("InPython"))
    """
    assert jobs.run_cells(HELPERS, cell).ok.lines() == ["2 2 1", "False True"]


def test_files_and_frames(jobs, tmp_path):
    cell = f"""
        options = dict(nullValue="NA", dateFormat="yyyy-dd-MM", ignoreLeadingWhiteSpace=True)
        rows(spark.read.csv(file("a.csv", "1, a,2024-01-05\\nx,NA,NA\\n"), "n int, s string, d date", **options))
        file("j/b=1/a.json", '{{"z": 1, "y": 2}}')
        print(spark.read.json("/Volumes/c/s/v/j").withColumnRenamed("Z", "c").columns)
        spark.sql(f"CREATE TEMP VIEW v USING csv OPTIONS (path '{{file('v.csv', 'text')}}')")
        rows(table("v"))
        rows(data((1, "a"), (1, "a")).intersectAll(data((1, "a"))))
        for name in "ab":
            spark.range(1, 2).toDF(name).write.parquet("/Volumes/c/s/v/p", mode="append")
        rows(spark.read.parquet("/Volumes/c/s/v/p", mergeSchema=True).select("a", "b"))
        refusal(lambda: spark.read.text({tmp_path.as_posix()!r}))
    """
    assert jobs.run_cells(HELPERS, cell).ok.lines() == [
        "[('1', 'a', '2024-05-01'), ('None', 'None', 'None')]",
        "['y', 'c', 'b']",
        "[('text',)]",
        "[('1', 'a')]",
        "[('1', 'None'), ('None', '1')]",
        "[PATH_NOT_FOUND]",
    ]


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        ("spark.read.csv(file('a.csv', 'a'), encoding='latin1')", "Sail would ignore the option encoding=latin1"),
        ("data((None, 'a')).write.partitionBy('id').parquet('/p')", "Sail can keep a NULL in the partition column id"),
        ("%sql\nSELECT 1 INTERSECT ALL SELECT 1", "Sail keeps too many rows in INTERSECT ALL"),
    ],
)
def test_a_wrong_answer_is_refused(jobs, cell, reason):
    assert jobs.run_cells(HELPERS, cell).output()["error"].startswith(f"cannot run locally: {reason}")
