"""What a task's process has to work with: its line to the engine, its paths and `dbutils`. It imports little."""
