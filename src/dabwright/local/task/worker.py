"""Makes a Python that the Spark server has started for a task look like that task's own."""

import _thread
import marshal
import os
import signal
import sys
import time
from importlib.machinery import ModuleSpec, PathFinder

from dabwright.local.task.paths import Paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SIGN = "PYTHON_WORKER_FACTORY_SECRET"  # Spark sets it for each Python that it starts.
_joined: "list[TaskImports]" = []


class TaskImports:
    """An import finder for what the task has on `sys.path`, which may have grown since this process started."""

    def __init__(self, file: str) -> None:
        self._file = file

    def state(self) -> "Any":
        with open(self._file, "rb") as stream:
            return marshal.load(stream)

    def find_spec(self, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        return None if path else PathFinder.find_spec(name, self.state()["path"])


def join(file: str) -> None:
    if _joined or not os.path.exists(file):  # Python reads a virtual environment's `.pth` files twice.
        return
    _joined.append(imports := TaskImports(file))
    state = imports.state()
    os.environ.update(state["variables"])
    os.chdir(state["folder"])
    Paths(state["storage"], state["workspace"], lambda _: None).redirect_python()
    sys.meta_path.append(imports)
    _thread.start_new_thread(_end_with_task, (file,))


def _end_with_task(file: str) -> None:
    """Spark would keep this process for as long as the server runs."""
    while os.path.exists(file):
        time.sleep(1)
    os.kill(os.getpid(), signal.SIGTERM)
