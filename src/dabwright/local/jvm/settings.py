"""The server's command line. It holds no secret."""

from __future__ import annotations

import os
from pathlib import Path

from dabwright.local.jvm.java_runtime import QUICK_START

_OPENED = """
    java.lang java.lang.invoke java.lang.reflect java.io java.net java.nio java.util java.util.concurrent
    java.util.concurrent.atomic jdk.internal.ref sun.nio.ch sun.nio.cs sun.util.calendar
"""
_JAVA = (
    *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in _OPENED.split()),
    "--sun-misc-unsafe-memory-access=allow",
    "--enable-native-access=ALL-UNNAMED",
    "-XX:MaxRAMPercentage=40",
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:ReservedCodeCacheSize=256m",
    "-Xms256m",
    "-Xss8m",
)
_PROPERTIES = {
    "io.netty.tryReflectionSetAccessible": "true",
    "io.netty.allocator.type": "pooled",
    "java.awt.headless": "true",
    "java.net.preferIPv4Stack": "true",
    "user.timezone": "UTC",
    "user.language": "en",
    "user.country": "US",
    "log4j.configurationFile": Path(__file__).with_name("log4j2.properties").as_uri(),
}
_ON_LOOPBACK = {
    "spark.master": "local[*]",
    "spark.app.name": "dabwright",
    "spark.ui.enabled": "false",
    "spark.authenticate": "true",  # For the ports of Spark's own RPC, with a secret that it makes up.
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.connect.grpc.binding.address": "127.0.0.1",
    "spark.connect.grpc.binding.port": "0",
    "spark.connect.session.manager.defaultSessionTimeout": "-1",  # The keeper closes a session with its task.
}
_STORAGE = {
    "spark.hadoop.fs.defaultFS": "dbfs:///",
    "spark.hadoop.fs.dbfs.impl": "dabwright.Dbfs",
    "spark.hadoop.fs.file.impl": "dabwright.LocalFiles",
    "spark.delta.logStore.class": "io.delta.storage.LocalLogStore",
    "spark.sql.streaming.checkpointFileManagerClass": (
        "org.apache.spark.sql.execution.streaming.checkpointing.FileSystemBasedCheckpointFileManager"
    ),
    "spark.sql.warehouse.dir": "dbfs:/__tables",
    "spark.checkpoint.dir": "dbfs:/__tables/.scratch/checkpoints",
    "spark.hadoop.hive.exec.scratchdir": "dbfs:/__tables/.scratch/hive",
    "spark.sql.catalogImplementation": "hive",
    "spark.hadoop.javax.jdo.option.ConnectionURL": "jdbc:derby:;databaseName=../tables/.metastore;create=true",
}
_AS_ON_DATABRICKS = {
    "spark.sql.extensions": ",".join(
        (
            "dabwright.Parameters",
            "io.delta.sql.DeltaSparkSessionExtension",
            "dabwright.Parameters",
            "dabwright.CodeForLargeInputs",
            "dabwright.FieldsOfText",
            "dabwright.TaskUser",
        )
    ),
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.sql.sources.default": "delta",
    "spark.sql.connect.serverStacktrace.enabled": "false",
}
_FOR_ONE_MACHINE = {
    "spark.sql.shuffle.partitions": str(min(max((os.cpu_count() or 1) // 2, 1), 4)),
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",  # Until CodeForLargeInputs says otherwise.
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.codegen.cache.maxEntries": "2000",
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.ui.retainedExecutions": "10",
    "spark.ui.retainedJobs": "10",
    "spark.ui.retainedStages": "10",
    "spark.ui.showConsoleProgress": "false",
}


def java_options(workspace: Path, scratch: Path) -> list[str]:
    folders = {
        "dabwright.dbfs": workspace / "dbfs",
        "dabwright.dbfs/Volumes": workspace / "volumes",
        "dabwright.dbfs/__tables": workspace / "tables" / ".data",
        "java.io.tmpdir": scratch,
        "user.home": scratch,
        "hadoop.home.dir": scratch,
    }
    properties = {**_PROPERTIES, **_ON_LOOPBACK, **_STORAGE, **_AS_ON_DATABRICKS, **_FOR_ONE_MACHINE, **folders}
    return [*QUICK_START, *_JAVA, *(f"-D{name}={value}" for name, value in properties.items())]
