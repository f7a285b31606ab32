"""List what the newest databricks-sdk and databricks-bundles have that our schema and rows lack, and the reverse.

    python tools/whats_new.py              the newest releases, which pip installs apart from this environment
    python tools/whats_new.py --installed  those of this environment

It exits with 1 if it lists anything.
"""

import argparse
import dataclasses
import enum
import importlib
import json
import os
import pkgutil
import re
import subprocess
import sys
import tempfile
import typing
from importlib.metadata import version
from pathlib import Path

import generate_schema

from dabwright.model.resource_types import RESOURCE_TYPES
from dabwright.model.schema import type_named

PACKAGES = ("databricks-sdk", "databricks-bundles")


def schema_changes(ours):
    """Between the types of api_schema.json and those that the SDK gives now."""
    try:
        theirs = generate_schema.collect()
    except (AttributeError, ImportError) as error:
        yield f"a row names what the SDK no longer has: {error}"
        return
    for name in sorted(ours.keys() & theirs.keys()):
        was, now = ours[name], theirs[name]
        kind = "field" if isinstance(now, dict) else "value"
        yield from (f"new {kind} {name}.{it}" for it in now if it not in was)
        yield from (f"removed {kind} {name}.{it}" for it in was if it not in now)
        if kind == "field":
            changed = (it for it in now if it in was and was[it] != now[it])
            yield from (f"changed field {name}.{it}: {was[it]} -> {now[it]}" for it in changed)


def lost_calls(rows):
    """The calls of rows that no method of the SDK makes."""
    sources = Path(importlib.import_module("databricks.sdk.service").__file__).parent.glob("*.py")
    text = "".join(source.read_text(encoding="utf-8") for source in sources)
    calls = re.findall(r'\.do\(\s*"(\w+)",\s*f?"/api/([\d.]+/\w[^"]*)"', text)
    made = re.compile("|".join(f"{verb} " + re.sub(r"\{[^}]*\}", ".+", path) for verb, path in calls))
    for row in rows:
        for call in filter(None, (row.api.create, row.api.read, row.api.update, row.api.delete)):
            if not made.fullmatch(call.partition("?")[0]):
                yield f"removed call of {row.name}: {call}"


def python_classes():
    """The class of each resource type that databricks-bundles has."""
    package, core = (importlib.import_module(name) for name in ("databricks.bundles", "databricks.bundles.core"))
    for module in pkgutil.iter_modules(package.__path__):
        for it in vars(importlib.import_module(f"databricks.bundles.{module.name}")).values() if module.ispkg else ():
            if isinstance(it, type) and core.Resource in it.__bases__:
                yield module.name, it


def python_changes(rows):
    seen = set()

    def below(hint, ours, path):
        if isinstance(hint, type) and ours.kind != "any" and (hint, ours) not in seen:
            seen.add((hint, ours))
            if issubclass(hint, enum.Enum) and ours.values:
                yield from (f"new value {path}: {it.value}" for it in hint if it.value not in ours.values)
            elif dataclasses.is_dataclass(hint) and ours.kind == "struct":
                hints = typing.get_type_hints(hint)
                for field in (it.name for it in dataclasses.fields(hint)):
                    if inner := ours.fields.get(field):
                        yield from below(hints[field], inner, f"{path}.{field}")
                    else:
                        yield f"new field {path}.{field}"
        elif (origin := typing.get_origin(hint)) and origin.__name__ != "Variable":
            for argument in typing.get_args(hint):
                yield from below(argument, ours.item if origin in (list, dict) else ours, path)

    for name, resource in python_classes():
        yield from below(resource, type_named(name), name) if name in rows else [f"new resource type {name}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--installed", action="store_true")
    if not parser.parse_args().installed:
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--target", folder, *PACKAGES], check=True)
            return subprocess.call([sys.executable, __file__, "--installed"], env=os.environ | {"PYTHONPATH": folder})
    ours = json.loads(generate_schema.OUTPUT.read_bytes())["types"]
    found = {
        "databricks-sdk": [*schema_changes(ours), *lost_calls(RESOURCE_TYPES.values())],
        "databricks-bundles": list(python_changes(RESOURCE_TYPES)),
    }
    for package, lines in found.items():
        print(f"{package} {version(package)}:", *(lines or ["nothing new"]), sep="\n  ")
    return int(any(found.values()))


if __name__ == "__main__":
    sys.exit(main())
