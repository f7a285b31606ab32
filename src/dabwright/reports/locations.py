"""`--include-locations`: where each resource and task is written, in the shape that editors expect."""

from __future__ import annotations

from dabwright.host.files import relative_path
from dabwright.model.bundle import Bundle
from dabwright.model.key_paths import format_path
from dabwright.model.plain_data import JsonObject

_TASKS = ("resources", "jobs", "*", "tasks")
_LOCATED = (("*",), ("resources", "*"), ("resources", "*", "*"), _TASKS, (*_TASKS, "*"))


def with_locations(config: JsonObject, bundle: Bundle) -> JsonObject:
    nodes = (found for pattern in _LOCATED for found in bundle.config.select(pattern))
    places = {format_path(path): place for path, node in nodes if (place := node.location)}
    names = {file: relative_path(file, bundle.root) for file in {place.file for place in places.values()}}
    files = sorted(set(names.values()))
    numbers = {name: index for index, name in enumerate(files)}
    locations = {path: [[numbers[names[it.file]], it.line, it.column]] for path, it in places.items()}
    return config | {"__locations": {"version": 1, "files": files, "locations": locations}}
