"""What the groups of `dbutils` and Spark have in common."""

import os

from dabwright.local.task.channel import Channel, Unsupported
from dabwright.local.task.paths import Paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_DISPLAYED_ROWS = 100


class TaskState:
    """What a task was given, and its line to the engine."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.assignment = channel.assignment
        self.paths = Paths(self.assignment["storage"], self.assignment["workspace"], self._fetch)
        self.restart_requested = False
        self.at_end: list[Callable[[], None]] = []  # To do once the code has ended well.

    def note(self, text: str) -> None:
        self.channel.ask("note", text)

    def _fetch(self, path: str) -> None:
        if self.channel.is_open:
            self.channel.ask("fetch", path)


class Utility:
    """A group of functions. `absent` lists those that Databricks has and a local run has not."""

    absent: "tuple[str, ...]" = ()

    def __init__(self, task: TaskState) -> None:
        self._task = task
        self._ask = task.channel.ask

    def __getattr__(self, name: str) -> "Any":
        if name in self.absent:
            raise Unsupported(f"dbutils has no {name} outside a real workspace")
        raise AttributeError(f"dbutils has no {name}")


def display(value: "Any" = None, *_: object, **__: object) -> None:
    if type(value).__module__.startswith("pyspark") and hasattr(value, "show"):
        value.show(_DISPLAYED_ROWS, truncate=False)
    elif isinstance(value, list):
        print(*value, sep=os.linesep)
    else:
        print(value)
