"""A resolved target as the content of one databricks.yml.

Templates, presets, standards and Python code have done their work, and are left out so that none does it twice.
What every deploy adds by itself, such as defaults and the deployer's permissions, is left for the deploy.
"""

from __future__ import annotations

import json
import posixpath
import shlex
from collections.abc import Iterable
from typing import Any

from dabwright.host.files import relative_path
from dabwright.model.bundle import Bundle
from dabwright.model.libraries import is_local_library, is_local_path, split_pip_flag
from dabwright.model.origins import FILE
from dabwright.model.path_fields import path_fields
from dabwright.model.plain_data import JsonObject, value_at
from dabwright.model.references import REFERENCE, variable_in
from dabwright.model.tree import KeyPath, Node, Resource
from dabwright.policies.places import is_built_in
from dabwright.render.portable import StandIns
from dabwright.resolve.inlined_files import FROM_FILE

_SETTLED = ("target", "environment", "mode", "cluster_id", "git")
_PRESETS_FOR_THE_DEPLOY = ("artifacts_dynamic_version", "source_linked_deployment")


def plain_config(bundle: Bundle, references: StandIns, base: str) -> JsonObject:
    """`base` is the way from the new bundle's folder to the files that it uploads."""
    config = bundle.config
    resources = _Resources(bundle, base)
    sync = {key: [_moved(base, name) for name in names] for key, names in config.read("sync").items() if names}
    sections = {
        "bundle": {**_without(config.read("bundle"), _SETTLED), "git": _written_git(config) or None},
        "sync": sync or {"paths": []},
        "artifacts": {key: _artifact(bundle, node, base) for key, node in config.entries("artifacts").items()},
        "presets": {key: config.read("presets", key) for key in _PRESETS_FOR_THE_DEPLOY},
        "permissions": config.read("permissions"),
        "run_as": config.read("run_as"),
        **_commands(bundle, base),
        "workspace": _without(_as_written(config.value["workspace"]), ["current_user"]),
        "resources": resources.written,
        "overrides": resources.overrides,
    }
    content = {key: _without(value, []) if type(value) is dict else value for key, value in sections.items()}
    content = references.restore({key: value for key, value in content.items() if value})
    target = {
        "default": True,
        "mode": bundle.mode if bundle.mode == "production" else None,  # That mode only checks. It changes nothing.
        "workspace": content.pop("workspace", None),
        "resources": content.pop("overrides", None),
    }
    content["targets"] = {bundle.target: _without(target, [])}
    variables = _variables(bundle, references, json.dumps(content, ensure_ascii=False))
    return {"bundle": content.pop("bundle"), **({"variables": variables} if variables else {}), **content}


def detach_changed_alerts(bundle: Bundle) -> None:
    """Little may be set beside an alert's `file_path`, so one that differs from its file is written out in full."""
    for alert in bundle.resources("alerts"):
        taken = [node for node in alert.node.value.values() if node.layer is FROM_FILE]
        if any(inner.set_by is not FROM_FILE for node in taken for _, inner in node.walk()):
            alert.node.detach("file_path")
            for node in taken:
                node.layer = FILE


def local_files(resource: Resource) -> list[tuple[KeyPath, Node]]:
    """The fields that still name a file of the project once it is resolved. Their paths start at the sync root."""
    return [
        (path, node)
        for path, node, kind in path_fields(resource)
        if (kind in ("library", "inlined", "watched") and is_local_path(node.value) and not node.value.startswith("${"))
        or (kind == "dependency" and is_local_library(node.value))
    ]


class _Resources:
    def __init__(self, bundle: Bundle, base: str) -> None:
        self.written: JsonObject = {}
        self.overrides: JsonObject = {}
        self._uploads = bundle.workspace_path("file_path")
        self._kept = {f"${{var.{name}}}" for name in _required_variables(bundle)}
        for resource in bundle.resources():
            fields = self.written.setdefault(resource.type, {})[resource.key] = _as_written(resource.node)
            for path, node, _ in path_fields(resource):
                _set(fields, path[3:], self._upload_path(node.value))
            for path, node in local_files(resource):
                _set(fields, path[3:], _moved(base, node.value))
            if self._kept:
                self._keep_variables(resource, fields)

    def _upload_path(self, value: str) -> str:
        flag, path = split_pip_flag(value)
        inside = f"{path}/".startswith(f"{self._uploads}/")
        return flag + "${workspace.file_path}" + path.removeprefix(self._uploads) if inside else value

    def _keep_variables(self, resource: Resource, fields: JsonObject) -> None:
        """A `from_variable` standard must still be met. What was added to a job cluster becomes an override."""
        for path, node in reversed(list(resource.node.walk())):
            if not (node.via and node.via[0].whole and node.via[0].text in self._kept):
                continue
            value, original = _as_written(node), node.via[0].target.plain()
            added = _additions(value, original) if path[::2] == ("job_clusters", "new_cluster") else None
            if added:
                entry = {"job_cluster_key": resource.node.text(*path[:2], "job_cluster_key"), "new_cluster": added}
                job = self.overrides.setdefault("jobs", {}).setdefault(resource.key, {"job_clusters": []})
                job["job_clusters"].append(entry)
            if path and (added or value == original):
                _set(fields, path, node.via[0].text)


def _as_written(node: Node) -> Any:
    if type(node.value) is dict:
        return {key: _as_written(kept) for key, child in node.value.items() if (kept := _before_the_deploy(child))}
    if type(node.value) is list:
        return [_as_written(kept) for child in node.value if (kept := _before_the_deploy(child))]
    return node.value


def _before_the_deploy(node: Node) -> Node | None:
    """The node, or what it was until a step that every deploy repeats changed it. None if such a step added it."""
    if node.layer is FROM_FILE or node.set_by.kind == "permissions":
        return None
    if is_built_in(node):
        return node.replaced and _before_the_deploy(node.replaced)
    return node


def _additions(value: Any, original: Any) -> JsonObject | None:
    """What merging must add to the original to give the value, or None if it takes more than that."""
    if type(value) is not dict or type(original) is not dict or original.keys() - value.keys():
        return None
    added = {key: item for key, item in value.items() if key not in original}
    for key in original:
        if value[key] != original[key]:
            if (inner := _additions(value[key], original[key])) is None:
                return None
            added[key] = inner
    return added


def _set(data: Any, path: KeyPath, value: object) -> None:
    value_at(data, path[:-1])[path[-1]] = value


def _without(entries: JsonObject, keys: Iterable[str]) -> JsonObject:
    return {key: value for key, value in entries.items() if key not in keys and value is not None}


def _moved(base: str, name: str) -> str:
    if base == ".":
        return name
    return base if name == "." else f"{base}/{name.removeprefix('./')}"


def _written_git(config: Node) -> JsonObject:
    return {key: node.value for key, node in config.entries("bundle", "git").items() if node.set_by.kind != "git"}


def _artifact(bundle: Bundle, artifact: Node, base: str) -> JsonObject:
    fields = {**_as_written(artifact), "path": _moved(base, relative_path(artifact.text("path"), bundle.sync_root))}
    if "files" in fields:
        sources = (relative_path(file.text("source"), bundle.sync_root) for file in artifact.items("files"))
        fields["files"] = [{"source": _moved(base, source)} for source in sources]
    return _without({"type": artifact.read("type"), **fields}, [])


def _commands(bundle: Bundle, base: str) -> JsonObject:
    """Hooks and scripts run in the bundle's folder, so they start by going to the one that they were written for."""
    folder = posixpath.normpath(_moved(base, relative_path(bundle.root, bundle.sync_root)))
    start = "" if folder == "." else f"cd {shlex.quote(folder)}\n"
    experimental = _without(bundle.config.read("experimental") or {}, ["python", "pydabs"])
    if hooks := experimental.get("scripts"):
        experimental["scripts"] = {name: start + command for name, command in hooks.items() if command}
    scripts = bundle.config.read("scripts") or {}
    moved = {name: {**script, "content": start + script["content"]} for name, script in scripts.items()}
    return {"experimental": experimental, "scripts": moved}


def _required_variables(bundle: Bundle) -> set[str]:
    return {node.value for _, node in bundle.settings.select(("standards", "*", "from_variable", "*"))}


def _variables(bundle: Bundle, references: StandIns, content: str) -> JsonObject:
    """Only those that the new bundle or its standards still use: setting any other would silently do nothing."""
    in_standards = (node.template or node.value for _, node in bundle.settings.walk())
    texts = [
        content,
        *(text for text in in_standards if type(text) is str),
        *(f"${{var.{name}}}" for name in _required_variables(bundle)),
    ]
    declared, secrets = bundle.config.entries("variables"), references.secret_variables
    variables: JsonObject = {}
    while texts:
        for reference in REFERENCE.findall(texts.pop()):
            if (name := variable_in(reference)) in variables:
                continue
            if name in secrets:
                variables[name] = {"description": f"A secret. Set it with BUNDLE_VAR_{name}."}
            elif name in declared:
                variables[name] = references.restore(_declaration(declared[name]), ("variables", name))
                texts.append(json.dumps(variables[name], ensure_ascii=False))
    return dict(sorted(variables.items()))


def _declaration(variable: Node) -> JsonObject:
    value = variable.read("value")
    source = {"lookup": variable.read("lookup")} if value is None else {"default": value}
    return _without({"description": variable.read("description"), "type": variable.read("type"), **source}, [])
