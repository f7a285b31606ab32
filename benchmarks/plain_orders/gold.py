"""Sums revenue by day and country."""

import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

(schema,) = sys.argv[1:]
spark = SparkSession.builder.getOrCreate()

revenue = (
    spark.table(f"{schema}.silver_orders")
    .groupBy("ordered_on", "country")
    .agg(
        F.count("*").alias("orders"),
        F.sum(F.col("quantity") * F.col("unit_price")).cast("decimal(12, 2)").alias("revenue"),
    )
)

revenue.write.mode("overwrite").saveAsTable(f"{schema}.gold_daily_revenue")
spark.table(f"{schema}.gold_daily_revenue").orderBy("ordered_on", "country").show()
