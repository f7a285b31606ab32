"""`dbutils`. Parameters keep the names that Databricks gives them, since code passes them by keyword."""

from dabwright.local.task.channel import RequestFailed, Unsupported
from dabwright.local.task.utility import TaskState, Utility

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dabwright.local.task.fs import FileSystem


class NotebookExit(BaseException):
    def __init__(self, value: object) -> None:
        self.value = "" if value is None else f"{value}"


class InputWidgetNotDefined(Exception):
    pass


class NotebookExecutionException(Exception):
    pass


class DBUtils(Utility):
    absent = ("credentials", "data", "meta", "preview", "api")

    def __init__(self, task: TaskState) -> None:
        super().__init__(task)
        self.widgets = Widgets(task)
        self.secrets = SecretUtils(task)
        self.notebook = Notebook(task, self.widgets)
        self.library = Library(task)
        self.jobs = self
        self.taskValues = TaskValues(task)
        self.entry_point = self.notebook.entry_point

    @property
    def fs(self) -> "FileSystem":
        from dabwright.local.task.fs import FileSystem

        return FileSystem(self._task)


class Widgets(Utility):
    def __init__(self, task: TaskState) -> None:
        super().__init__(task)
        self.given: dict[str, str] = {name: str(value) for name, value in task.assignment["widgets"].items()}
        self._defaults: dict[str, str] = {}

    def text(self, name: str, defaultValue: str = "", label: "str | None" = None) -> None:
        self._defaults.setdefault(name, defaultValue)

    def combobox(self, name: str, defaultValue: str, choices: "list[str]", label: "str | None" = None) -> None:
        self.text(name, defaultValue)

    def dropdown(self, name: str, defaultValue: str, choices: "list[str]", label: "str | None" = None) -> None:
        if defaultValue not in choices:
            raise ValueError(f'the default of widget "{name}" is not among its choices')
        self.text(name, defaultValue)

    multiselect = combobox

    def get(self, name: str) -> str:
        values = self.getAll()
        if name not in values:
            known = ", ".join(values) or "none"
            raise InputWidgetNotDefined(f'no widget or parameter is named "{name}" (there are: {known})')
        return values[name]

    def getArgument(self, name: str, defaultValue: "str | None" = None) -> str:
        return self.get(name) if defaultValue is None else self.getAll().get(name, defaultValue)

    def getAll(self) -> "dict[str, str]":
        return self._defaults | self.given

    def remove(self, name: str) -> None:
        self._defaults.pop(name, None)

    def removeAll(self) -> None:
        self._defaults.clear()


class SecretUtils(Utility):
    def get(self, scope: str, key: str) -> str:
        return self.getBytes(scope, key).decode()

    def getBytes(self, scope: str, key: str) -> bytes:
        return bytes(self._ask("secret", str(scope), str(key)))

    def listScopes(self) -> "Any":
        return _records("SecretScope", "name", self._ask("secret_names"))

    def list(self, scope: str) -> "Any":
        scopes = self._ask("secret_names")
        if scope not in scopes:
            raise RequestFailed(f"Secret scope {scope} does not exist")
        return _records("SecretMetadata", "key", scopes[scope])


class TaskValues(Utility):
    def set(self, key: str, value: object) -> None:
        import json

        self._ask("set_value", str(key), json.dumps(value, ensure_ascii=False))

    def get(self, taskKey: str, key: str, default: object = None, debugValue: object = None) -> "Any":
        """`debugValue` is for a notebook run by hand, so a job never sees it."""
        values = self._ask("values", str(taskKey))
        if values is None:
            raise ValueError(f'the job has no task "{taskKey}"')
        if key not in values and default is None:
            raise ValueError(f'task "{taskKey}" has set no value "{key}", and there is no default')
        return values.get(key, default)


class Notebook(Utility):
    def __init__(self, task: TaskState, widgets: Widgets) -> None:
        super().__init__(task)
        self.entry_point = _Context(task, widgets)

    def exit(self, value: object = "") -> None:
        raise NotebookExit(value)

    def run(self, path: str, timeout_seconds: float = 0, arguments: "dict[str, object] | None" = None) -> str:
        widgets = {str(name): str(value) for name, value in (arguments or {}).items()}
        caller = self.entry_point.notebookPath().get()
        result, logs, problem, unsupported = self._ask("run_notebook", caller, str(path), timeout_seconds, widgets)
        print(logs, end="")
        if problem:
            raise (Unsupported if unsupported else NotebookExecutionException)(f"notebook {path}: {problem.strip()}")
        return str(result)

    def getContext(self) -> "_Context":
        return self.entry_point


class Library(Utility):
    def restartPython(self) -> None:
        self._task.restart_requested = True


class _Option:
    """Scala's Option and Map, as the notebook context returns them."""

    def __init__(self, value: "Any") -> None:
        self._value = value

    def get(self, key: "str | None" = None) -> "Any":
        return self._value if key is None else _Option(self._value.get(key))

    def apply(self, key: str) -> "Any":
        return self._value[key]

    def getOrElse(self, default: object) -> "Any":
        return default if self._value is None else self._value

    def isDefined(self) -> bool:
        return self._value is not None

    def toString(self) -> str:
        return f"Some({self._value})"


class _Context:
    """`dbutils.notebook.entry_point.getDbutils().notebook().getContext()`: undocumented, and widely used."""

    def __init__(self, task: TaskState, widgets: Widgets) -> None:
        self._task = task
        self._widgets = widgets

    def getContext(self) -> "_Context":
        return self

    getDbutils = notebook = getContext

    def getCurrentBindings(self) -> "dict[str, str]":
        return self._widgets.getAll()

    def toJson(self) -> str:
        import json

        path = {"notebook_path": self.notebookPath().get()}
        return json.dumps({"tags": self.tags().get(), "attributes": self.tags().get() | path, "extraContext": path})

    safeToJson = toJson

    def __getattr__(self, name: str) -> "Any":
        import os

        assignment = self._task.assignment
        tags = assignment["tags"]
        values = {
            **tags,
            "tags": tags,
            "userName": tags["user"],
            "currentRunId": tags["runId"],
            "notebookPath": assignment.get("notebook", {}).get("path", "/").removeprefix("/Workspace"),
            "apiUrl": os.environ.get("DATABRICKS_HOST"),
            "apiToken": os.environ.get("DATABRICKS_TOKEN"),
        }
        if name.startswith("_"):
            raise AttributeError(name)
        return lambda: _Option(values.get(name))


def _records(kind: str, field: str, values: "list[str]") -> "Any":
    from collections import namedtuple

    return list(map(namedtuple(kind, [field]), values))
