"""Calls a bundle's Python functions. It runs as a script in the bundle's own environment, without dabwright.

The `databricks-bundles` package has an entry point for this, but it reports only the end result. Calling the
functions one at a time shows which mutator made each change.

Usage: python python_driver.py REQUEST.json ANSWER.json
"""

from __future__ import annotations

import copy
import importlib
import inspect
import json
import os
import pickle
import re
import sys
import traceback
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from typing import Any

_Object = dict[str, Any]
ROOT = os.getcwd()  # The bundle's code may change the working folder later.


class _Failure(Exception):
    def __init__(self, summary: str, **fields: Any) -> None:
        super().__init__(summary)
        self.problem = {"summary": summary, **fields}


def load_resources(request: _Object, core: Any) -> _Object:
    added, diagnostics = [], []
    for name in request["functions"]:
        function = import_function(name)
        if not callable(function):
            raise _Failure(f"{name} is not a function", function=name)
        try:
            loaded = function(*bundle_argument(function, 0, request, core)())
            if not isinstance(loaded, core.Resources):
                raise TypeError(f"it must return Resources, not {type(loaded).__name__}")
            locations = getattr(loaded, "_locations", {})
            for group, resources in resource_groups(loaded).items():
                for key, resource in resources.items():
                    location = locations.get(("resources", group, key))
                    place = [location.file, location.line or 1] if location else defined_at(function)
                    added.append(
                        {"function": name, "type": group, "key": key, "at": place, "fields": resource.as_dict()}
                    )
        except (Exception, SystemExit) as error:
            raise raised(f"the resource loader {name} failed", error, name, function) from None
        diagnostics += [located(item.as_dict()) for item in loaded.diagnostics.items]
    return {"added": added, "diagnostics": diagnostics}


def resource_groups(loaded: Any) -> _Object:
    """The package has one public property for each type that it knows, and it may know more than dabwright does."""
    values = {name: getattr(loaded, name) for name in dir(loaded) if not name.startswith("_")}
    return {name: value for name, value in values.items() if isinstance(value, dict)}


def located(diagnostic: _Object) -> _Object:
    """For a module that fails to load, the package gives a traceback. Keep its message and the project's last line."""
    detail = diagnostic.get("detail") or ""
    frames = [(file, int(line)) for file, line in re.findall(r'File "(.+)", line (\d+)', detail) if is_own_code(file)]
    if not frames:
        return diagnostic
    message = "\n".join(line for line in detail.splitlines() if not line.startswith((" ", "Traceback")))
    return {**diagnostic, "detail": message.strip(), "location": {"file": frames[-1][0], "line": frames[-1][1]}}


def apply_mutators(request: _Object, core: Any) -> _Object:
    by_group: dict[str, list[tuple[str, Any, Callable[[], list[Any]]]]] = {}
    for name in request["functions"]:
        mutator = import_function(name)
        if not isinstance(mutator, core.ResourceMutator):
            raise _Failure(
                f"{name} is not a mutator", function=name, hint="decorate it, for example with @job_mutator."
            )
        group = mutator.resource_type.__module__.split(".")[2]  # databricks.bundles.<group>...
        by_group.setdefault(group, []).append((name, mutator, bundle_argument(mutator.function, 1, request, core)))
    changed, problems = [], []
    for group, mutators in by_group.items():
        for key, fields in request["resources"].get(group, {}).items():
            try:
                if len(versions := mutate(fields, mutators, f"{group}.{key}")) > 1:
                    changed.append({"type": group, "key": key, "versions": versions})
            except _Failure as stop:
                problems.append({**stop.problem, "resource": [group, key]})
    return {"changed": changed, "problems": problems}


def mutate(fields: _Object, mutators: list[tuple[str, Any, Callable[[], list[Any]]]], label: str) -> list[_Object]:
    """The resource as the package reads it, and then as each mutator that changed it left it."""
    resource_type = mutators[0][1].resource_type
    try:
        resource = resource_type.from_dict(fields)
    except Exception as error:
        hint = "if the field is a new one, upgrade databricks-bundles."
        raise _Failure(f"databricks-bundles cannot read {label}: {error}", hint=hint) from None
    versions: list[_Object] = [{"fields": resource.as_dict()}]
    before = fingerprint(resource)
    for name, mutator, leading_arguments in mutators:
        try:
            resource = mutator.function(*leading_arguments(), resource)
            if not isinstance(resource, resource_type):
                raise TypeError(f"it must return a {resource_type.__name__}, not {type(resource).__name__}")
            if (after := fingerprint(resource)) != before:
                before = after
                versions.append({"function": name, "at": defined_at(mutator.function), "fields": resource.as_dict()})
        except (Exception, SystemExit) as error:
            raise raised(f"the mutator {name} failed on {label}", error, name, mutator.function) from None
    return versions


def fingerprint(resource: Any) -> object:
    """A mutator may change its argument in place. Pickling shows that at a tenth of the cost of `as_dict`."""
    try:
        return pickle.dumps(resource)
    except Exception:
        return resource.as_dict()


def import_function(name: str) -> Any:
    module, colon, attribute = name.partition(":")
    if not colon:
        raise _Failure(f"{name} does not name a function", function=name, hint="write package.module:function.")
    try:
        return getattr(importlib.import_module(module), attribute)
    except Exception as error:
        stop = raised(f"cannot import {name}", error, name, None)
        if isinstance(error, ModuleNotFoundError) and error.name and not f"{module}.".startswith(f"{error.name}."):
            stop.problem["missing"] = error.name
        raise stop from None


def bundle_argument(function: Any, other_arguments: int, request: _Object, core: Any) -> Callable[[], list[Any]]:
    """Makes the optional first argument. Each call gets its own, so one function cannot affect the next."""
    if len(inspect.signature(function).parameters) <= other_arguments:
        return list
    nested = any(isinstance(value, (dict, list)) for value in request["variables"].values())
    duplicate = copy.deepcopy if nested else dict
    return lambda: [core.Bundle(target=request["target"], variables=duplicate(request["variables"]))]


def defined_at(function: Any) -> list[Any] | None:
    code = getattr(inspect.unwrap(function), "__code__", None) if function else None
    return [code.co_filename, code.co_firstlineno] if code else None


def raised(summary: str, error: BaseException, name: str, function: Any) -> _Failure:
    """The error, at the last line of the project's own code that it passed through."""
    own_frames = [
        [frame.filename, frame.lineno]
        for frame in traceback.extract_tb(error.__traceback__)[1:]
        if is_own_code(frame.filename)
    ]
    if isinstance(error, SyntaxError):
        own_frames.append([error.filename, error.lineno])
    is_plain = type(error) in (ValueError, Exception) and str(error)
    message = str(error) if is_plain else f"{type(error).__name__}: {error}".removesuffix(": ")
    return _Failure(f"{summary}: {message}", function=name, at=own_frames[-1] if own_frames else defined_at(function))


def is_own_code(file: str) -> bool:
    return "site-packages" not in file and file.startswith(ROOT + os.sep)


def search_path(home: str, folders: list[str]) -> list[str]:
    """For inherited mutators: beside the file that lists them, and what is installed, but nothing of the bundle's."""
    return [home, *(it for it in folders if not is_own_code(os.path.realpath(it) + os.sep))]


def keep_bytecode_out_of_the_bundle() -> None:
    """A __pycache__ there would be uploaded. Libraries keep theirs, since uv installs them uncompiled."""
    write = SourceFileLoader.set_data

    def set_data(self: SourceFileLoader, path: str, data: Any, *, _mode: int = 0o666) -> None:
        if not is_own_code(path):
            write(self, path, data, _mode=_mode)

    SourceFileLoader.set_data = set_data  # type: ignore[method-assign]


def main(request_path: str, answer_path: str) -> None:
    keep_bytecode_out_of_the_bundle()
    with open(request_path, encoding="utf-8") as stream:
        request = json.load(stream)
    if "home" in request:
        sys.path[:] = search_path(request["home"], sys.path[1:])
        sys.dont_write_bytecode = True
    else:
        sys.path[0] = ROOT  # The bundle's modules, not this script's neighbours.
    try:
        core = importlib.import_module("databricks.bundles.core")
        answer = (load_resources if request["phase"] == "resources" else apply_mutators)(request, core)
    except ModuleNotFoundError:
        answer = {"problems": [{"summary": "databricks-bundles is not installed", "missing": "databricks-bundles"}]}
    except _Failure as stop:
        answer = {"problems": [stop.problem]}
    with open(answer_path, "w", encoding="utf-8") as stream:
        stream.write(json.dumps(answer, default=str))


if __name__ == "__main__":
    main(*sys.argv[1:])
