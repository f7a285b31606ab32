"""Runs a notebook's cells, keeping track of where in the user's files it is."""

import sys

from dabwright.local.task.channel import Unsupported

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dabwright.local.driver.runtime import Runtime

    Json = dict[str, Any]

_IGNORED_CELLS = ("md", "md-sandbox", "skip", "environment")
_WHOLE_CELL_MAGICS = ("sh", "bash", "fs")
_MAX_RUN_DEPTH = 50
_MAX_ROWS = 1000


class RunningCell:
    """A cell that is running, and the line of its file. `%run` makes a stack of these."""

    def __init__(self, file: str, cell: "Json") -> None:
        self.file = file
        self.cell = cell
        self.line: int = cell["first_line"]


class Notebooks:
    def __init__(self, runtime: "Runtime") -> None:
        self._runtime = runtime
        self.namespace = runtime.new_main_module()
        self.stack: list[RunningCell] = []
        self.cells: dict[str, list[Json]] = {}

    def run(self, notebook: "Json") -> None:
        self.cells[notebook["file"]] = notebook["cells"]
        for cell in notebook["cells"]:
            if cell["magic"] in _IGNORED_CELLS or not (cell["source"] or cell["magic"]):
                continue
            self.stack.append(RunningCell(notebook["file"], cell))
            self._run_cell(notebook, cell)
            self.stack.pop()  # Not on an error: the report needs it.
            if self._runtime.restart_requested:
                self._restart()

    def run_sql_file(self, file: str, text: str) -> "list[Json] | None":
        """Returns the rows of the last query, which later tasks can refer to."""
        import json

        cell = {"title": "", "number": 0, "first_line": 1, "source": text}
        self.cells[file] = [cell]
        self.stack.append(RunningCell(file, cell))
        result = self._run_sql(text)
        rows = [row.asDict(True) for row in result.take(_MAX_ROWS)] if result is not None else None
        return json.loads(json.dumps(rows, default=str))  # type: ignore[no-any-return]

    def _run_cell(self, notebook: "Json", cell: "Json") -> None:
        magic, language, source = cell["magic"], cell["language"], cell["source"]
        if language == "python" or magic == "time":
            self._run_python(source)
        elif language == "sql":
            self.namespace["_sqldf"] = self._run_sql(source)
        elif language:
            raise Unsupported(f"{language.title()} cells need a Databricks cluster")
        elif magic == "run":
            self._include(notebook["path"], *cell["run"])
        elif magic in _WHOLE_CELL_MAGICS:
            self._magic(magic, source)
        else:
            self._run_python(f"%{magic} {source}")

    def _run_python(self, source: str) -> None:
        position = self.stack[-1]
        source = "\n" * (position.line - 1) + source
        try:
            code = compile(source, position.file, "exec")
        except SyntaxError:
            code = None
        if code is None:
            from dabwright.local.driver.magics import CALL, as_python

            self.namespace[CALL] = self._magic
            code = compile(as_python(source), position.file, "exec")
        exec(code, self.namespace)

    def _magic(self, name: str, text: str) -> None:
        from dabwright.local.driver.magics import run_magic

        run_magic(name, text, self._runtime, self.namespace)

    def _run_sql(self, source: str) -> "Any":
        from dabwright.local.driver.sql_cells import run_statement
        from dabwright.local.spark.sql_text import split_statements

        position, result = self.stack[-1], None
        for offset, statement in split_statements(source):
            position.line = position.cell["first_line"] + offset
            result = run_statement(statement, self._runtime)
        return result

    def _include(self, caller: str, path: str, widgets: "dict[str, str]") -> None:
        if len(self.stack) > _MAX_RUN_DEPTH:
            del self.stack[2:]
            raise RecursionError(f"%run goes more than {_MAX_RUN_DEPTH} deep: do notebooks include each other?")
        self._runtime.dbutils.widgets.given.update(widgets)
        self.run(self._runtime.channel.ask("notebook", caller, path))

    def _restart(self) -> None:
        """What a restart means to the code: its names are gone, and what pip installed is imported afresh."""
        self._runtime.restart_requested = False
        self.namespace = self._runtime.new_main_module()
        assignment = self._runtime.assignment
        for name, module in list(sys.modules.items()):
            file = str(getattr(module, "__dict__", {}).get("__file__"))
            if file.startswith(assignment["storage"]) and not file.startswith(assignment["preinstalled"]):
                del sys.modules[name]
