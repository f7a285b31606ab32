"""Workflows to resources, with dbx's `name://` and `file://` references said the way a bundle says them."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Sequence
from typing import NamedTuple

from dabwright.dbx.build import requirement_libraries
from dabwright.dbx.payloads import reshape
from dabwright.dbx.project_file import DBX
from dabwright.dbx.workflows import Workflow, slug
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import DabwrightError
from dabwright.model.jobs import clusters_of
from dabwright.model.references import (
    resource_reference,
)
from dabwright.model.schema import type_at, type_named
from dabwright.model.tree import KeyPath, Node, Resource
from dabwright.sources.coercion import coerce

_LOOKUP_PREFIXES = (
    *("cluster", "instance-pool", "instance-profile", "cluster-policy", "pipeline"),
    *("service-principal", "warehouse", "query", "dashboard", "alert"),
)
_FILE_PREFIXES = ("file", "file:fuse")


class NamedObject(NamedTuple):
    kind: str  # As a bundle's `lookup` names it.
    name: str


class NameUse(NamedTuple):
    node: Node
    lookup: NamedObject


class FileUse(NamedTuple):
    node: Node
    file: str  # From the project's root.
    path: KeyPath
    is_mounted: bool  # Written `file:fuse://`, for code that opens it as a local file.

    @property
    def is_library(self) -> bool:
        return self.path[-1] in ("whl", "jar") and self.path[-3] == "libraries" and self.path[1] == "jobs"


class Conversion:
    """One environment's resources. What is wrong with a workflow is left in the bundle's diagnostics."""

    def __init__(self, bundle: Bundle, workflows: Sequence[Workflow], wheel: str | None) -> None:
        self.resources: list[Resource] = []
        self.names: list[NameUse] = []
        self.files: list[FileUse] = []
        self.variables: dict[NamedObject, str] = {}
        self.named_policies: set[Node] = set()  # The `policy_id` nodes that were given by name.
        self._own = {NamedObject(workflow.type[:-1], workflow.name): workflow for workflow in workflows}
        self._taken: set[str] = set()
        libraries = requirement_libraries(bundle)
        wheel_library = Node.of({"whl": f"file://{wheel}"}, DBX) if wheel else None
        for workflow in workflows:
            try:
                resource = reshape(bundle, workflow, libraries, wheel_library)
            except DabwrightError as error:
                bundle.diagnostics += error.diagnostics
                continue
            _move_init_scripts(resource)
            self._convert(resource.node, resource.path)
            coerce(bundle, resource.node, type_named(resource.type), resource.path)
            self.resources.append(resource)

    def _convert(self, holder: Node, path: KeyPath) -> None:
        if type(holder.value) is dict:
            holder.arrange({key: child for key, child in holder.value.items() if child.value is not None})
        for step, node in holder.children():
            value = node.value
            if type(value) is dict or type(value) is list:
                self._convert(node, (*path, step))
            elif type(value) is str and "://" in value:
                self._convert_reference(node, (*path, step))
            elif value in ("True", "False") and (expected := type_at(*path, step)) and expected.kind == "bool":
                node.convert(value == "True")

    def _convert_reference(self, node: Node, path: KeyPath) -> None:
        prefix, _, name = node.value.partition("://")
        if prefix in _FILE_PREFIXES:
            use = FileUse(node, posixpath.normpath(name.replace(os.sep, "/")), path, prefix == "file:fuse")
            self.files.append(use)
            node.rewrite(use.file if use.is_library else f"${{workspace.file_path}}/{use.file}")
        elif prefix in _LOOKUP_PREFIXES or (prefix == "job" and path[-1] == "job_id"):
            node.rewrite(self._reference(node, NamedObject(prefix.replace("-", "_"), name)))

    def _reference(self, node: Node, lookup: NamedObject) -> str:
        if workflow := self._own.get(lookup):
            return resource_reference(workflow.type, workflow.key, "id")
        self.names.append(NameUse(node, lookup))
        if lookup.kind == "cluster_policy":
            self.named_policies.add(node)
        if lookup not in self.variables:
            self.variables[lookup] = claim_name(slug(f"{lookup.kind}_{lookup.name}"), self._taken)
        return f"${{var.{self.variables[lookup]}}}"


def prefix_length(text: str) -> int:
    """How much of the text is the prefix of a reference: 10 for `cluster://x`, and 0 for `s3://x`."""
    prefix, separator, _ = text.partition("://")
    return len(prefix + separator) if separator and prefix in (*_LOOKUP_PREFIXES, *_FILE_PREFIXES) else 0


def claim_name(wanted: str, taken: set[str]) -> str:
    """The name, with a number after it if it is taken."""
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted}_{number}"
    taken.add(name)
    return name


def _move_init_scripts(resource: Resource) -> None:
    """An uploaded script is a workspace file here, and a cluster reads it only if its entry says so."""
    for cluster in clusters_of([resource]):
        for script in cluster.node.items("init_scripts"):
            for kind, store in list(script.entries().items()):
                if store.text("destination").partition("://")[0] in _FILE_PREFIXES and kind != "workspace":
                    script.remove(kind, DBX)
                    script.put("workspace", {"destination": store.value["destination"]}, DBX, store.mark)
