"""An exception as the user needs it: their cell, their line, and none of our frames."""

from __future__ import annotations

import linecache
import os
import sys
import traceback
from typing import Any

from dabwright.local.driver.notebooks import Notebooks
from dabwright.local.spark.names import in_users_words
from dabwright.local.task.channel import RequestFailed, Unsupported
from dabwright.local.task.paths import Paths

_OURS = os.path.dirname(os.path.dirname(__file__))
_SIGNS_OF_A_GAP = (
    "The embedded workspace does not serve",
    "JVM_ATTRIBUTE_NOT_SUPPORTED",
)
_MODULE_HINT = (
    "add its package to the task's libraries, or to its environment's dependencies. "
    "If Databricks has it preinstalled, install it beside dabwright."
)
_ENGINE_GAPS = ("PySparkNotImplementedError",)


def describe(error: BaseException, paths: Paths, notebooks: Notebooks) -> dict[str, Any]:
    if isinstance(error, SystemExit) and isinstance(error.code, int) and error.__context__:
        error = error.__context__  # The code caught the real error, logged it and gave up.
    for file, cells in notebooks.cells.items():
        linecache.cache[file] = (0, None, _lines(cells), file)
    summary = traceback.TracebackException.from_exception(error)
    frames = [(frame.filename, frame.lineno or 0) for frame in summary.stack]
    if isinstance(error, SyntaxError) and error.filename:
        frames.append((error.filename, error.lineno or 0))
    _trim(summary)
    trace = "".join(summary.format()).replace(f"{Unsupported.__module__}.", "").partition("\nJVM stacktrace:")[0]
    calls = [f"Through %run in {at.file}, line {at.line}\n" for at in notebooks.stack[:-1]]
    return {
        "error": paths.shown(in_users_words(_headline(error))),
        "trace": paths.shown("".join(calls) + in_users_words(trace)),
        "place": _place(frames, paths, notebooks) | _hint(error),
        "unsupported": isinstance(error, Unsupported) or _is_engine_gap(error),
    }


def _headline(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"SystemExit: {error.code}"
    text = (error.msg if isinstance(error, SyntaxError) else str(error)).strip().partition("\n")[0]
    if isinstance(error, Unsupported | RequestFailed):
        return text
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def _is_engine_gap(error: BaseException) -> bool:
    return type(error).__name__ in _ENGINE_GAPS or any(sign in str(error) for sign in _SIGNS_OF_A_GAP)


def _hint(error: BaseException) -> dict[str, str]:
    if isinstance(error, KeyError) and "os.environ" in "".join(traceback.format_tb(error.__traceback__)):
        return {"hint": "a task does not inherit your shell's variables: set this one in its cluster's spark_env_vars."}
    if "COLUMN_IS_NOT_VARIANT_TYPE" in str(error):
        return {"hint": "column:field takes a VARIANT, or JSON text unless --spark-remote names the server."}
    if isinstance(error, ModuleNotFoundError) and error.name != "pyspark":
        return {"hint": _MODULE_HINT}
    if any(sign in str(error) for sign in ("[TABLE_OR_VIEW_NOT_FOUND]", "[PATH_NOT_FOUND]")):
        return {"hint": "if only a real workspace has it, give it data under `seeds` in dabwright.yml."}
    return {}


def _place(frames: list[tuple[str, int]], paths: Paths, notebooks: Notebooks) -> dict[str, Any]:
    """The deepest line of the user's own files, or else the running cell's, or else the wheel's."""
    running = notebooks.stack[-1:]
    own = [frame for frame in frames if frame[0] in notebooks.cells or frame[0].startswith(paths.workspace)]
    candidates = own or [(at.file, at.line) for at in running] or _in_entry_package(frames)
    if not candidates:
        return {}
    file, line = candidates[-1]
    shown = paths.shown(file).replace(os.sep, "/").rpartition("/site-packages/")[2]
    place = {"file": shown, "line": line, "code": linecache.getline(file, line).strip()}
    # The running cell comes first, since the cells of a compact Jupyter file all start on one line.
    cells = [at.cell for at in running if at.file == file] + notebooks.cells.get(file, [])
    cells = [cell for cell in cells if 0 <= line - cell["first_line"] <= cell["source"].count("\n")]
    cells += [at.cell for at in running]
    if cells and cells[0]["number"]:
        place["cell"] = cells[0]["title"] or f"cell {cells[0]['number']}"
    return place


def _in_entry_package(frames: list[tuple[str, int]]) -> list[tuple[str, int]]:
    foreign = [frame for frame in frames if not frame[0].startswith((_OURS, "<"))]
    return [frame for frame in foreign if frame[0].startswith(os.path.dirname(foreign[0][0]))]


def _lines(cells: list[dict[str, Any]]) -> list[str]:
    numbered: dict[int, str] = {}
    for cell in cells:
        magic = f"%{cell['magic']} " if cell.get("magic") and not cell["language"] else ""
        numbered.update(enumerate((magic + cell["source"]).split("\n"), cell["first_line"]))
    return [numbered.get(number, "") + "\n" for number in range(1, max(numbered, default=0) + 1)]


def _trim(summary: traceback.TracebackException | None) -> None:
    spark = os.path.dirname(getattr(sys.modules.get("pyspark"), "__file__", None) or __file__)
    if summary:
        summary.stack[:] = [frame for frame in summary.stack if not frame.filename.startswith((_OURS, spark))]
        _trim(summary.__cause__ or summary.__context__)
