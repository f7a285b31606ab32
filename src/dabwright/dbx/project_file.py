"""`.dbx/project.json`: each environment's login, and where it is deployed."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from dabwright.dbx.dialect import require_kind
from dabwright.model.diagnostics import failure
from dabwright.model.origins import Layer
from dabwright.model.tree import Node
from dabwright.sources.yaml_reader import read_yaml

DBX = Layer("dbx")


class ProjectFile(NamedTuple):
    path: Path
    environments: Mapping[str, Node]
    inplace_jinja: bool

    @property
    def name(self) -> str:
        """dbx has no project name, but its folders usually end in one. A checkout's folder may be called anything."""
        names: Counter[str] = Counter()
        for environment, entry in self.environments.items():
            folder = _experiment_folder(entry) or Node("")
            unmarked = re.sub(rf"(^|[-_/]){re.escape(environment)}(?=/|$)", "", folder.value)
            if last := posixpath.basename(unmarked.rstrip("/")):
                names[last] += 1
        name = names.most_common(1)[0][0] if names else self.path.parents[1].name
        return re.sub(r"[^\w.-]+", "_", name)

    def artifact_location(self, environment: str) -> str:
        entry = self.environments[environment]
        return entry.text("properties", "artifact_location") or entry.text("artifact_location")

    def workspace(self, environment: str) -> dict[str, Node]:
        """The `workspace` block of the environment's target."""
        entry, block = self.environments[environment], {}
        if entry.text("profile") not in ("", "DEFAULT"):
            block["profile"] = entry.value["profile"].copy()
        if folder := _experiment_folder(entry):
            # Beside dbx's own folder, which `destroy` must not touch, and the same for everyone who deploys.
            parent, name = posixpath.split(posixpath.normpath(f"/{folder.value.lstrip('/')}"))
            parent = posixpath.join("/Workspace", f"{parent}/".removeprefix("/Workspace/").strip("/"))
            root = posixpath.join(parent, ".bundle", name, re.sub(r"^\.|/", "_", environment))
            block["root_path"] = Node(root, folder.mark, layer=DBX)
        return block


def read_project_file(root: Path) -> ProjectFile:
    path = root / ".dbx" / "project.json"
    content = read_yaml(path, DBX)
    hint = 'write {"environments": {"default": {"profile": "DEFAULT"}}}.'
    if not content.entries("environments"):
        raise failure("dbx-environment", f"{path.name} names no environment", content, hint=hint)
    for name, entry in content.entries("environments").items():
        require_kind(entry, {}, f'the environment "{name}"', hint)
    return ProjectFile(path, content.entries("environments"), content.read("inplace_jinja_support") is True)


def _experiment_folder(entry: Node) -> Node | None:
    folder = entry.get("properties", "workspace_directory") or entry.get("workspace_dir")
    return folder if folder and folder.text() else None
