"""Databricks' ways to load files, built from Spark's own readers: Auto Loader, `read_files` and `COPY INTO`."""
