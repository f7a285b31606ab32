"""Loads each new order file once, with every column as text, so that nothing is lost."""

import shutil
import sys
from pathlib import Path

from pyspark.sql import SparkSession

schema, samples = sys.argv[1:]
spark = SparkSession.builder.getOrCreate()

spark.sql(f"CREATE SCHEMA IF NOT EXISTS {schema}")
spark.sql(f"CREATE VOLUME IF NOT EXISTS {schema}.landing")
volume = f"/Volumes/{schema.replace('.', '/')}/landing"

# This stands in for the system that would deliver the files.
Path(volume, "orders").mkdir(exist_ok=True)
for sample in Path(samples).glob("*.csv"):
    if not (delivered := Path(volume, "orders", sample.name)).exists():
        shutil.copyfile(sample, delivered)

(
    spark.readStream.format("cloudFiles")
    .option("cloudFiles.format", "csv")
    .option("cloudFiles.schemaLocation", f"{volume}/bronze")
    .option("cloudFiles.schemaEvolutionMode", "rescue")
    .load(f"{volume}/orders")
    .writeStream.option("checkpointLocation", f"{volume}/bronze")
    .option("mergeSchema", True)
    .trigger(availableNow=True)
    .toTable(f"{schema}.bronze_orders")
    .awaitTermination()
)
print(f"Bronze has {spark.table(f'{schema}.bronze_orders').count()} rows.")
