"""Spark for a task: a Spark Connect session, with Unity Catalog names on top. Runs in the task's process."""
