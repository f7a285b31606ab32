"""Spark for a task: an engine behind Spark Connect, with Unity Catalog names on top. Runs in the task's process."""
