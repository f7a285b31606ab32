"""Keeps the latest valid version of each order, and sets aside the rows that cannot be read."""

import sys

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

(schema,) = sys.argv[1:]
spark = SparkSession.builder.getOrCreate()

TYPES = {
    "order_id": "bigint",
    "ordered_on": "date",
    "country": "string",
    "quantity": "int",
    "unit_price": "decimal(10, 2)",
    "updated_at": "timestamp",
}
typed = {name: F.expr(f"try_cast(upper(trim({name})) AS {kind})") for name, kind in TYPES.items()}
readable = F.lit(True)
for column in typed.values():
    readable &= column.isNotNull()

bronze = spark.table(f"{schema}.bronze_orders").select(*TYPES)
newest_first = Window.partitionBy("order_id").orderBy(F.desc("updated_at"))
orders = (
    bronze.where(readable)
    .withColumns(typed)
    .withColumn("version", F.row_number().over(newest_first))
    .where("version = 1")
    .drop("version")
)

bronze.where(~readable).write.mode("overwrite").saveAsTable(f"{schema}.rejected_orders")
orders.write.mode("overwrite").saveAsTable(f"{schema}.silver_orders")
kept, rejected = (spark.table(f"{schema}.{name}_orders").count() for name in ("silver", "rejected"))
print(f"Kept {kept} orders, and set aside {rejected} rows.")
