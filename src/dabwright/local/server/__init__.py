"""The embedded workspace: the Databricks REST API on loopback, kept in SQLite."""
