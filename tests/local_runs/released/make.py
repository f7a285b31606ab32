# Databricks notebook source
# ruff: noqa: F821
# Run by release 0.1.0 with its workspace in /tmp/ws, this made what workspace.zip holds.
SCRIPT = """
CREATE TABLE old.sales.orders (id INT NOT NULL, amount DECIMAL(8, 2), day DATE, at TIMESTAMP, tags ARRAY<STRING>)
  TBLPROPERTIES (delta.enableChangeDataFeed = true);
INSERT INTO old.sales.orders VALUES (1, 9.99, DATE '2026-03-02', TIMESTAMP '2026-03-02 10:00:00', array('é')),
  (2, NULL, NULL, NULL, NULL), (3, 1, NULL, NULL, array());
DELETE FROM old.sales.orders WHERE id = 3;
CREATE TABLE `old-shop`.sales.`by-country` PARTITIONED BY (country) AS
  SELECT * FROM VALUES ('N L', 1), (NULL, 2) AS t(country, n);
CREATE TABLE old.sales.empty (a STRING);
USE old.sales;
CREATE VIEW paid (number, total) AS SELECT id, amount FROM orders WHERE amount > 0;
CREATE VIEW a_count AS SELECT count(*) AS n FROM paid
"""
for statement in SCRIPT.split(";"):
    spark.sql(statement)

frame = spark.sql("SELECT 'a' AS k, 1 AS n")
frame.write.format("parquet").partitionBy("k").saveAsTable("files")
frame.write.option("path", "/Volumes/old/sales/v/outside").saveAsTable("outside")
dbutils.fs.put("/Volumes/old/sales/v/text/a.csv", "k;n\na;1\n")
spark.sql("CREATE TABLE text USING csv OPTIONS (path '/Volumes/old/sales/v/text', header 'true', sep ';')")
spark.sql("CREATE VIEW on_path AS SELECT * FROM delta.`/Volumes/old/sales/v/outside`")
