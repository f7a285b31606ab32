"""The official `metadata.json`, through which a job's page in the workspace links to its bundle and source file."""

from __future__ import annotations

import json

from dabwright.deploy.deployment import Deployment
from dabwright.deploy.state.format import Key
from dabwright.deploy.state.ledger import METADATA_FILE
from dabwright.model.plain_data import JsonObject, only
from dabwright.model.resource_types import RESOURCE_TYPES
from dabwright.reports.diagnostic_text import display_path

_VERSION = 1
_LISTED = {name: row.metadata for name, row in RESOURCE_TYPES.items() if row.metadata is not None}


def write_metadata(deployment: Deployment) -> None:
    """Unless the workspace has the same already."""
    bundle, store = deployment.bundle, deployment.store
    settings = bundle.config.read("bundle")
    is_linked = bool(bundle.config.read("presets", "source_linked_deployment"))
    immutable = bundle.is_immutable and bundle.config.text("workspace", "snapshot_path")
    files = f"{immutable}/files" if immutable else bundle.workspace_path("file_path")
    in_git_folder = bundle.repository is not None and bundle.repository.as_posix().startswith("/Workspace/")
    metadata = {
        "version": _VERSION,
        "config": {
            "bundle": {
                **only(settings, "name", "target", "mode"),
                "git": only(settings.get("git") or {}, "branch", "origin_url", "commit", "bundle_root_path"),
            },
            "workspace": {"file_path": bundle.sync_root.as_posix() if is_linked else files},
            "resources": _resources(deployment),
            "presets": {"source_linked_deployment": is_linked},
        },
        "extra": {"git_folder_path": str(bundle.repository)} if in_git_folder else {},
    }
    content = json.dumps(metadata, indent=2).encode()
    if store.metadata != content:
        store.files.write(store.path(METADATA_FILE), content)


def _resources(deployment: Deployment) -> JsonObject:
    bundle = deployment.bundle
    groups: JsonObject = {}
    paths: dict[str, str] = {}
    for resource in bundle.resources(*_LISTED):
        entry, location = deployment.store.entries.get(Key(resource.type, resource.key)), resource.node.location
        if entry and location:
            if location.file not in paths:
                paths[location.file] = display_path(location.file, bundle.root)
            described = {"id": entry.id, "relative_path": paths[location.file]}
            described |= {field: resource.node.text(field) for field in _LISTED[resource.type]}
            groups.setdefault(resource.type, {})[resource.key] = described
    return groups
