"""The Spark server of an embedded workspace: its jars, its command line and its life. It never imports PySpark."""
