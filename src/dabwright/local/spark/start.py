"""Starts Sail inside the task's process, or connects to another Spark Connect server.

In the task's own process, UDFs see its libraries and variables, and the engine cannot outlive it.
"""

from __future__ import annotations

import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dabwright.local.task.imports import MISSING_SPARK
from dabwright.local.task.runtime import Runtime

if TYPE_CHECKING:
    from dabwright.local.spark.warehouse import Warehouse

_LOOPBACK = "127.0.0.1"
_CONNECT_SECONDS = 10
_engines: list[object] = []  # An engine stops when nothing refers to it.


def prepare_client() -> None:
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")


def share_session(session_class: Any, runtime: Runtime) -> None:
    """However code asks for a session, it gets the task's, as on a cluster."""

    def get_or_create(builder: Any) -> Any:
        session = runtime.warehouse.session
        _configure(session, builder._options, runtime)
        return session

    session_class.Builder.getOrCreate = get_or_create
    session_class.getActiveSession = session_class.active = staticmethod(lambda: runtime.warehouse.session)


def start_spark(runtime: Runtime) -> Warehouse:
    from dabwright.local.spark.patches import route_through
    from dabwright.local.spark.sail_patches import adapt_sail
    from dabwright.local.spark.warehouse import EmbeddedWarehouse, RemoteWarehouse

    os.environ["no_grpc_proxy"] = f"{_LOOPBACK},localhost"  # noqa: SIM112
    remote = runtime.assignment["spark_remote"]
    session = _connect(remote or _start_sail())
    warehouse: Warehouse
    if remote:
        warehouse = RemoteWarehouse(session, runtime, session.client.host in (_LOOPBACK, "localhost", "[::1]"))
        if "delta" in (session.conf.get("spark.sql.extensions", None) or "").lower():
            session.conf.set("spark.sql.sources.default", "delta")
        else:
            runtime.note("The Spark server has no Delta Lake, so tables take its default format.")
        route_through(warehouse)
    else:
        warehouse = EmbeddedWarehouse(session, runtime)
        adapt_sail(warehouse)
    _configure(session, _runtime_settings() | runtime.assignment["spark_conf"], runtime)
    warehouse.use(warehouse.current)
    return warehouse


def _runtime_settings() -> dict[str, str]:
    """Serverless compute, and runtimes from 17 on, refuse a bad cast. Older ones give NULL."""
    major = os.environ.get("DATABRICKS_RUNTIME_VERSION", "").partition(".")[0]
    return {
        "spark.sql.ansi.enabled": "false" if major.isdigit() and int(major) < 17 else "true",
        "spark.sql.session.timeZone": "UTC",
        "spark.databricks.workspaceUrl": os.environ.get("DATABRICKS_HOST", "").partition("://")[2],
        "spark.databricks.clusterUsageTags.clusterId": "local",
    }


def _start_sail() -> str:
    os.environ.setdefault("SAIL_EXECUTION__CHECKPOINT__PATH", (Path.home() / "checkpoints").as_uri())
    os.environ.setdefault("RUST_LOG", "off")
    try:
        from pysail.spark import SparkConnectServer  # type: ignore[import-untyped]
    except ModuleNotFoundError:
        raise ModuleNotFoundError(MISSING_SPARK, name="pyspark") from None
    engine = SparkConnectServer(_LOOPBACK, 0)
    engine.start()
    _engines.append(engine)
    assert engine.listening_address
    return f"sc://{_LOOPBACK}:{engine.listening_address[1]}"


def _connect(url: str) -> Any:
    """The client's own retries would go on for ten minutes before they said that nothing listens."""
    import socket

    from pyspark.sql.connect.client import DefaultChannelBuilder
    from pyspark.sql.connect.client.retries import DefaultPolicy
    from pyspark.sql.connect.session import SparkSession

    endpoint = DefaultChannelBuilder(url).endpoint
    host, _, port = endpoint.rpartition(":")
    try:
        socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
    except OSError as error:
        raise ConnectionError(f"no Spark Connect server answers at {endpoint}: {error}") from None
    session = SparkSession.builder.remote(url).create()
    session.client.set_retry_policies([DefaultPolicy(max_retries=4)])
    return session


def _configure(session: Any, settings: dict[str, Any], runtime: Runtime) -> None:
    from pyspark.errors import AnalysisException

    for key, value in settings.items():
        try:
            if key not in ("spark.master", "spark.remote", "spark.app.name"):
                session.conf.set(key, value)
        except AnalysisException:
            runtime.note(f"The Spark server does not let a session set {key}.")
