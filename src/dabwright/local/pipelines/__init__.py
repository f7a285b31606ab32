"""Declarative pipelines, run from a task's process as plain Spark queries and streams."""
