"""Loads the order files with every column as text, so that nothing is lost."""

import sys

from pyspark.sql import SparkSession

schema, folder = sys.argv[1:]
spark = SparkSession.builder.getOrCreate()

columns = "order_id string, ordered_on string, country string, quantity string, unit_price string, updated_at string"
orders = spark.read.csv(f"file:{folder}", schema=columns, header=True)

spark.sql(f"CREATE SCHEMA IF NOT EXISTS {schema}")
orders.write.mode("overwrite").saveAsTable(f"{schema}.bronze_orders")
print(f"Loaded {spark.table(f'{schema}.bronze_orders').count()} rows.")
