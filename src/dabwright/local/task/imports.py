"""The modules through which code finds Spark and `dbutils` on Databricks, made to lead to the local ones."""

import builtins
import sys
from _frozen_importlib import ModuleSpec  # importlib.machinery has the same, at the cost of more imports.
from _frozen_importlib_external import PathFinder

from dabwright.local.task.channel import Unsupported

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType
    from typing import Any

    from dabwright.local.task.runtime import Runtime

MISSING_SPARK = (
    'Spark is not installed beside dabwright; run: pip install pysail "pyspark-client<4.3". '
    "Sail needs Python 3.14 or older: on a newer one, leave it out and use --spark-remote."
)
_ADAPTED = ("pyspark.sql", "pyspark.sql.connect.session")  # Each has a SparkSession.
_PROVIDED = ("databricks.sdk.runtime", "databricks.connect", "pyspark.dbutils", "delta", "delta.tables")


class RuntimeModules:
    """An import finder, and the loader of what it finds."""

    def __init__(self, runtime: "Runtime") -> None:
        self._runtime = runtime
        self._loaders: dict[str, Any] = {}

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name in _PROVIDED:
            return ModuleSpec(name, self, is_package=name == "delta")  # type: ignore[arg-type]
        if name == "dlt" and not PathFinder.find_spec(name):
            raise Unsupported("dlt belongs to the Databricks pipelines runtime")
        if name == "pyspark":
            # As on a cluster, the runtime's Spark wins over one that a library brings.
            if spec := PathFinder.find_spec(name, [self._runtime.assignment["preinstalled"]]):
                return spec
            raise ModuleNotFoundError(MISSING_SPARK, name=name)
        if name in _ADAPTED and (spec := PathFinder.find_spec(name, path)):
            self._loaders[name], spec.loader = spec.loader, self  # type: ignore[assignment]
            return spec
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: "Any") -> None:
        if module.__name__ in _PROVIDED:
            vars(module).update(self._contents(module.__name__))
            return
        from dabwright.local.spark.start import prepare_client, share_session

        module.__loader__ = module.__spec__.loader = loader = self._loaders[module.__name__]
        prepare_client()
        loader.exec_module(module)
        share_session(module.SparkSession, self._runtime)

    def _contents(self, name: str) -> "dict[str, Any]":
        runtime = self._runtime
        if name == "pyspark.dbutils":
            return {"DBUtils": lambda spark=None: runtime.dbutils}
        if name == "databricks.connect":
            return {"DatabricksSession": _SessionBuilder(runtime)}
        if name.startswith("delta"):
            from dabwright.local.spark.delta_tables import DeltaTable

            return {"DeltaTable": DeltaTable, "configure_spark_with_delta_pip": lambda builder, *_: builder}
        return runtime.names()

    def install(self) -> None:
        sys.meta_path.insert(0, self)
        plain_import = builtins.__import__

        def quick_import(
            name: str, globals: "Any" = None, locals: "Any" = None, fromlist: "Any" = (), level: int = 0
        ) -> "Any":
            """`from databricks.sdk.runtime import spark` is common, and need not wait a second for the whole SDK."""
            if name != "databricks.sdk.runtime" or not fromlist or level:
                return plain_import(name, globals, locals, fromlist, level)
            module = type(sys)(name)
            self.exec_module(module)
            return module

        builtins.__import__ = quick_import


class _SessionBuilder:
    """Databricks Connect's builder. Whatever it is told to connect to, it gives this run's session."""

    def __init__(self, runtime: "Runtime") -> None:
        self._runtime = runtime
        self.builder = self

    def getOrCreate(self) -> "Any":
        return self._runtime.warehouse.session

    create = getOrCreate

    def __getattr__(self, name: str) -> "Any":
        return lambda *_, **__: self
