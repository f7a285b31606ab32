"""Python that the server runs for a task, such as a UDF, gets that task's libraries, variables and import path."""

from __future__ import annotations

import marshal
import os
import sys
import sysconfig
from pathlib import Path
from typing import Any

from pyspark.serializers import CloudPickleSerializer

from dabwright.host.files import write_atomically
from dabwright.local.spark.replacing import Method, around
from dabwright.local.task import worker
from dabwright.local.task.utility import TaskState


def share_environment(session: Any, runtime: TaskState) -> None:
    """The server starts the Python of the task's own virtual environment, where a `.pth` file does the rest."""
    state = Path(sys.prefix, "task-state")
    folders = {name: runtime.assignment[name] for name in ("storage", "workspace")}

    @around(CloudPickleSerializer, "dumps")
    def dumps(original: Method, serializer: Any, function: Any) -> Any:
        described = {**folders, "variables": dict(os.environ), "path": list(map(str, sys.path)), "folder": os.getcwd()}
        write_atomically(state, marshal.dumps(described))
        return original(serializer, function)

    root = str(Path(worker.__file__).parents[3])
    line = (
        f"import os, sys; {worker.SIGN!r} in os.environ and (sys.path.insert(0, {root!a}), "
        f"__import__({worker.__name__!r}, fromlist=['_']).join({str(state)!a}), sys.path.remove({root!a}))"
    )
    Path(sysconfig.get_path("purelib"), "~worker.pth").write_text(line, encoding="ascii")
    session.conf.set("spark.sql.execution.pyspark.python", sys.executable)
