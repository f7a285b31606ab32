"""The fields of resources that may hold a path into the project."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import cache

from dabwright.model.jobs import tasks_of
from dabwright.model.resource_types import RESOURCE_TYPES
from dabwright.model.resource_types.row import PathKind
from dabwright.model.tree import KeyPath, Node, Resource

_Fields = dict[str, tuple[tuple[tuple[str, ...], PathKind], ...]]

# By first key, so that a task is searched only for what it has.
_TASK_FIELDS: _Fields = {
    "notebook_task": ((("notebook_path",), "notebook"),),
    "spark_python_task": ((("python_file",), "file"),),
    "dbt_task": ((("project_directory",), "folder"),),
    "sql_task": ((("file", "path"), "file"),),
    "alert_task": ((("workspace_path",), "file"),),
    "ai_runtime_task": ((("deployments", "*", "command_path"), "file"),),
    "libraries": ((("*", "requirements"), "file"), (("*", "whl"), "library"), (("*", "jar"), "library")),
}


@cache
def _resource_fields(type_name: str) -> _Fields:
    fields: _Fields = {}
    for pattern, kind in RESOURCE_TYPES[type_name].paths.items() if type_name in RESOURCE_TYPES else ():
        key, *rest = pattern.split(".")
        fields[key] = (*fields.get(key, ()), (tuple(rest), kind))
    return fields


def path_fields(resource: Resource) -> Iterator[tuple[KeyPath, Node, PathKind]]:
    """Each such field that holds text. The paths of a job with `git_source` are in that repository, so it has none."""
    own = _resource_fields(resource.type)
    if not own or (resource.type == "jobs" and resource.node.entries("git_source")):
        return
    holders = [(resource.path, resource.node, own)]
    if resource.type == "jobs":
        holders += [(path, task, _TASK_FIELDS) for path, task in tasks_of(resource)]
    for path, holder, fields in holders:
        for key in holder.value:
            for pattern, kind in fields.get(key, ()):
                for at, node in holder.value[key].select(pattern, (*path, key)):
                    if type(node.value) is str and (node.value or key == "root_path"):  # "" is its file's folder.
                        yield at, node, kind


def in_moved_folders(resources: Node | None, moves: Mapping[str, str]) -> Iterator[tuple[Node, str]]:
    """Each text that names one of these workspace folders, with what it says once the folder has moved."""
    pattern = re.compile(rf"({'|'.join(map(re.escape, sorted(moves, reverse=True)))})(?![\w.-])")
    for _, node in resources.walk() if resources else ():
        if type(node.value) is str and (text := pattern.sub(lambda it: moves[it[0]], node.value)) != node.value:
            yield node, text
