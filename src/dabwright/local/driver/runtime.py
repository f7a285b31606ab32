"""What Databricks gives a task's code without an import: `spark`, `dbutils` and `display`."""

import _thread
import sys

from dabwright.local.task.channel import Channel
from dabwright.local.task.dbutils import DBUtils
from dabwright.local.task.utility import TaskState, display

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dabwright.local.pipelines.dialect import PipelineDialect
    from dabwright.local.spark.warehouse import Warehouse


class Runtime(TaskState):
    def __init__(self, channel: Channel) -> None:
        super().__init__(channel)
        self.dbutils = DBUtils(self)
        self.spark = LazySession(self)
        self._dialect: PipelineDialect | None = None
        self._starting = _thread.allocate_lock()

    @property
    def dialect(self) -> "PipelineDialect":
        """Spark starts here, on first use."""
        with self._starting:
            if self._dialect is None:
                from dabwright.local.pipelines.standalone import extend
                from dabwright.local.spark.start import start_spark

                self._dialect = extend(start_spark(self))
        return self._dialect

    @property
    def warehouse(self) -> "Warehouse":
        return self.dialect.warehouse

    def names(self) -> "dict[str, Any]":
        return {
            "spark": self.spark,
            "sqlContext": self.spark,
            "sc": LazySession(self, "sparkContext"),
            "dbutils": self.dbutils,
            "display": display,
            "displayHTML": print,
            "getArgument": self.dbutils.widgets.getArgument,
            "table": lambda name: self.spark.table(name),
            "sql": lambda query: self.spark.sql(query),
            "udf": _udf,
        }

    def new_main_module(self) -> "dict[str, Any]":
        """The user's code gets a real `__main__`, where pickle and dataclasses look for its classes."""
        module = sys.modules["__main__"] = type(sys)("__main__")
        # With neither a spec nor a file, PySpark takes it for one of its own doctests.
        vars(module).update(self.names(), __spec__=type(sys.__spec__)("__main__", None))
        return vars(module)


class LazySession:
    """Stands for the Spark session, or an attribute of it, until it is used."""

    def __init__(self, runtime: Runtime, attribute: str = "") -> None:
        self._runtime = runtime
        self._attribute = attribute

    def __getattr__(self, name: str) -> "Any":
        if name.startswith("__"):
            raise AttributeError(name)
        session = self._runtime.warehouse.session
        return getattr(getattr(session, self._attribute) if self._attribute else session, name)

    @property  # type: ignore[misc]
    def __class__(self) -> "Any":
        """Passes `isinstance(spark, SparkSession)`, without starting anything."""
        return getattr(sys.modules.get("pyspark.sql"), "SparkSession", LazySession)


def _udf(*arguments: "Any", **options: "Any") -> "Any":
    from pyspark.sql.functions import udf

    return udf(*arguments, **options)
