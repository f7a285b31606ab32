"""Connects a task to the embedded workspace's Spark server, or to the one that --spark-remote names."""

from __future__ import annotations

import os
import socket
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.logger import PySparkLogger
from pyspark.sql.connect.client import DefaultChannelBuilder
from pyspark.sql.connect.client.retries import DefaultPolicy
from pyspark.sql.connect.session import SparkSession

from dabwright.local.spark.expressions import route_expressions
from dabwright.local.spark.patches import route_through
from dabwright.local.spark.released_tables import import_released_tables
from dabwright.local.spark.warehouse import RemoteWarehouse, Warehouse
from dabwright.local.spark.workers import share_environment
from dabwright.local.task.utility import TaskState

_THIS_MACHINE = ("127.0.0.1", "localhost", "[::1]")
_CONNECT_SECONDS = 10


def start_spark(runtime: TaskState) -> Warehouse:
    os.environ["no_grpc_proxy"] = "127.0.0.1,localhost"  # noqa: SIM112
    for name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
        PySparkLogger.getLogger(name).disabled = True  # They repeat each error as JSON, even one that is caught.
    remote = runtime.assignment["spark_remote"]
    session = _connect(remote or runtime.channel.ask("spark_session"))
    warehouse: Warehouse
    if remote:
        warehouse = RemoteWarehouse(session, runtime, session.client.host in _THIS_MACHINE)
        if "delta" in (session.conf.get("spark.sql.extensions", None) or "").lower():
            session.conf.set("spark.sql.sources.default", "delta")
        else:
            runtime.note("The Spark server has no Delta Lake, so tables take its default format.")
    else:
        warehouse = Warehouse(session, runtime)
        share_environment(session, runtime)
        session.conf.set("dabwright.user", runtime.assignment["tags"]["user"])
    configure(session, _runtime_settings() | runtime.assignment["spark_conf"], runtime)
    warehouse.use(warehouse.current)
    route_through(warehouse)
    route_expressions(warehouse)
    if not remote:
        import_released_tables(warehouse)
    return warehouse


def configure(session: Any, settings: dict[str, Any], runtime: TaskState) -> None:
    for key, value in settings.items():
        try:
            if key not in ("spark.master", "spark.remote", "spark.app.name") and value is not None:
                session.conf.set(key, value)
        except AnalysisException:
            runtime.note(f"The Spark server does not let a session set {key}.")


def _runtime_settings() -> dict[str, str]:
    """Serverless compute, and runtimes from 17 on, refuse a bad cast. Older ones give NULL."""
    major = os.environ.get("DATABRICKS_RUNTIME_VERSION", "").partition(".")[0]
    return {
        "spark.sql.ansi.enabled": "false" if major.isdigit() and int(major) < 17 else "true",
        "spark.sql.session.timeZone": "UTC",
        "spark.databricks.workspaceUrl": os.environ.get("DATABRICKS_HOST", "").partition("://")[2],
        "spark.databricks.clusterUsageTags.clusterId": "local",
    }


def _connect(url: str) -> Any:
    """The client's own retries would go on for ten minutes before they said that nothing listens."""
    endpoint = DefaultChannelBuilder(url).endpoint
    host, _, port = endpoint.rpartition(":")
    try:
        socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
    except OSError as error:
        raise ConnectionError(f"no Spark Connect server answers at {endpoint}: {error}") from None
    session = SparkSession(url)
    session.client.set_retry_policies([DefaultPolicy(max_retries=4)])
    return session
