"""Dashboards, Genie spaces and alerts that are defined in a file of their own."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from pathlib import Path

from dabwright.host.confinement import require_readable
from dabwright.host.files import read_text
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import failure
from dabwright.model.origins import Layer
from dabwright.model.references import has_reference
from dabwright.model.resource_types import RESOURCE_TYPES
from dabwright.model.schema import type_named
from dabwright.model.tree import Node, Resource
from dabwright.resolve.local_paths import RELATIVE_PATH_HINT
from dabwright.sources.coercion import coerce
from dabwright.sources.yaml_reader import read_yaml

_BESIDE_ALERT_FILE = ("warehouse_id", "display_name", "file_path", "permissions", "lifecycle")
_ALERT_LINES = {"query_lines": "query_text", "custom_description_lines": "custom_description"}
FROM_FILE = Layer("file", "named by file_path")


def inline_files(bundle: Bundle, resources: Sequence[Resource]) -> None:
    for resource in resources:
        if RESOURCE_TYPES[resource.type].paths.get("file_path") == "inlined":
            with bundle.recording_errors():
                _inline(bundle, resource)


def _inline(bundle: Bundle, resource: Resource) -> None:
    node, file_path = resource.node, resource.node.get("file_path")
    inline_space = node.get("serialized_space")
    if file_path is None or not file_path.value:
        if inline_space is not None and type(inline_space.value) in (dict, list):
            inline_space.assign(_compact_json(inline_space), inline_space.set_by)
        elif inline_space is not None and not isinstance(inline_space.value, str | None):
            at, hint = (*resource.path, "serialized_space"), "write the space as JSON text, or as a map."
            summary = "serialized_space is not a space's definition"
            raise failure("inlined-file", summary, inline_space, path=at, hint=hint)
        return
    was_read = any(child.layer is FROM_FILE for child in node.value.values())
    if was_read and file_path.set_by.kind != "mutator":
        return
    if inline_space is not None and inline_space.value is not None and not was_read:
        summary = "both file_path and serialized_space are set"
        raise failure("inlined-file", summary, inline_space, file_path, path=resource.path, hint="keep one of them.")
    path = bundle.root / file_path.value
    require_readable(path, file_path, file_path.value)
    if not os.path.isfile(path):
        at = (*resource.path, "file_path")
        raise failure("missing-file", f"{file_path.value} not found", file_path, path=at, hint=RELATIVE_PATH_HINT)
    if field := RESOURCE_TYPES[resource.type].serialized:
        node.put(field, read_text(path), FROM_FILE, file_path.mark)
    else:
        _inline_alert(bundle, resource, path)


def _compact_json(node: Node) -> str:
    text = json.dumps(node.plain(), sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    # The official CLI escapes these three, and a different text would look like a change.
    return text.replace("<", "\\u003c").replace(">", "\\u003e").replace("&", "\\u0026")


def _inline_alert(bundle: Bundle, alert: Resource, path: Path) -> None:
    for key, value in alert.node.value.items():
        if key not in _BESIDE_ALERT_FILE and value.value is not None:
            hint = f"set it in {path.name}. Beside file_path only {', '.join(_BESIDE_ALERT_FILE)} are allowed."
            summary = f"{key} cannot be set beside file_path"
            raise failure("inlined-file", summary, value, path=(*alert.path, key), hint=hint)
    content = read_yaml(path, FROM_FILE)
    file_path, at = alert.node.get("file_path"), (*alert.path, "file_path")
    if type(content.value) is not dict:
        raise failure("inlined-file", f"{path.name} must hold a JSON object", content, file_path, path=at)
    if reference := next((node for _, node in content.walk() if has_reference(node.value)), None):
        hint = "to use variables, write the alert in YAML."
        raise failure("inlined-file", "an alert file cannot hold ${...}", reference, file_path, path=at, hint=hint)
    fields = type_named("alerts").fields
    wanted = fields.keys() - {"id", *_BESIDE_ALERT_FILE}
    taken = {key: node for key, node in content.value.items() if key in wanted}
    for key, field in _ALERT_LINES.items():
        taken.pop(field, None)
        if lines := content.items(key):
            taken[field] = Node("".join(f"{line.value}\n" for line in lines), lines[0].mark)
    for key, node in taken.items():
        if coerce(bundle, node, fields[key], (*alert.path, key)):
            node.layer = FROM_FILE
            alert.node.attach(key, node)
