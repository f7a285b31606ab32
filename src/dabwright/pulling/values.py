"""A value of the workspace as the bundle would write it: without what the server, a policy or a preset adds."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dabwright.deploy.deployment import Deployment
from dabwright.editing.yaml_editor import LeftAlone
from dabwright.host.files import relative_path
from dabwright.host.notebooks import EXTENSIONS
from dabwright.model.plain_data import value_at
from dabwright.model.references import has_reference
from dabwright.model.tree import Node
from dabwright.policies.filled_values import PolicyValues, supplied_value
from dabwright.sync.libraries import UPLOADED

_LOCAL_FILES = ("notebook_path", "python_file", "path")
_ID_OF = {"job_id": "jobs", "pipeline_id": "pipelines", "dashboard_id": "dashboards", "existing_cluster_id": "clusters"}


def without_policy_values(value: Any, policies: PolicyValues) -> Any:
    """A copy in which no cluster has what its policy would fill in anyway."""
    if type(value) is list:
        return [without_policy_values(item, policies) for item in value]
    if type(value) is not dict:
        return value
    copy = {key: without_policy_values(item, policies) for key, item in value.items()}
    policy = policies.policy(copy["policy_id"]) if copy.get("policy_id") else None
    for rule in policy.rules.values() if policy else ():
        supplied = supplied_value(rule, bool(copy.get("apply_policy_default_values")))
        holder = value_at(copy, rule.path[:-1])
        is_there = supplied is not None and rule.path and type(holder) is dict
        if is_there and str(holder.get(rule.path[-1])).lower() == str(supplied).lower():
            del holder[rule.path[-1]]
    return copy


def with_references(text: str, node: Node) -> str:
    """The node's references, put back where their values still stand in the new text as words of their own."""
    values = {str(it.target.value): it.text for it in node.via if it.text.startswith("${") and it.target.value}
    patterns = {value: rf"(?<![^\W_]){re.escape(value)}(?![^\W_])" for value in values}
    unique = [it for value, it in patterns.items() if len(re.findall(it, text)) == 1 == str(node.value).count(value)]
    return re.sub("|".join(unique), lambda found: values[found[0]], text) if unique else text


class Spelling:
    """Turns what holds for one deployment, such as an id or an uploaded file's path, into what holds for any."""

    def __init__(self, deployment: Deployment) -> None:
        self._bundle = bundle = deployment.bundle
        self._ids = {(key.type, it.id): key.stored for key, it in deployment.store.entries.items() if not key.part}
        self._files = bundle.workspace_path("file_path")
        self._pause_status = bundle.config.text("presets", "trigger_pause_status") or "UNPAUSED"

    def of(self, value: Any, file: Path, field: str = "") -> Any:
        """For the file that it is written in, where its relative paths start."""
        if type(value) is dict:
            own = {key: it for key, it in value.items() if (key, it) != ("pause_status", self._pause_status)}
            return {key: self.of(item, file, key) for key, item in own.items()}
        if type(value) is list:
            return [self.of(item, file, field) for item in value]
        if resource := self._ids.get((_ID_OF.get(field, ""), str(value))):
            return f"${{{resource}.id}}"
        if type(value) is not str:
            return value
        if has_reference(value):
            raise LeftAlone("it holds ${...}, which the bundle would take for a reference")
        if "/.internal/" in value:
            return self._library(value, file)
        for folder in (self._files, self._files.removeprefix("/Workspace")):
            if value.startswith(f"{folder}/"):
                return self._uploaded(value.removeprefix(f"{folder}/"), file, field)
        return value.replace(f"{self._files}/", "${workspace.file_path}/")

    def _uploaded(self, name: str, file: Path, field: str) -> str:
        if field not in _LOCAL_FILES:
            return f"${{workspace.file_path}}/{name}"
        for extension in ("", *EXTENSIONS):
            if (local := self._bundle.sync_root / posixpath.normpath(name + extension)).is_file():
                return _from(file, local)
        raise LeftAlone(f"it names {name}, which is only in the workspace. Copy that into the bundle first")

    def _library(self, remote_path: str, file: Path) -> str:
        for written in self._written_as(remote_path):
            if written.mark and not has_reference(text := written.template or written.value):
                return _from(file, Path(written.mark.name.base, text))
        raise LeftAlone("it names an uploaded library, and no resource shows how the bundle writes that")

    def _written_as(self, remote_path: str) -> Iterator[Node]:
        for resource in self._bundle.resources():
            for _, node in resource.node.walk():
                if node.value == remote_path and node.layer == UPLOADED and node.replaced:
                    yield node.replaced


def _from(file: Path, local: Path) -> str:
    path = relative_path(local.resolve(), file.parent)
    return path if path.startswith("../") else f"./{path}"
