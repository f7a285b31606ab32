"""Bringing edits that were made in the workspace back into the file of a deployed dashboard or Genie space."""

from __future__ import annotations

import json
from pathlib import Path
from threading import Event

from dabwright.client.http import Client
from dabwright.deploy.inventory import deployed_id, find_resource
from dabwright.generate.kinds import definition_text, read_existing, type_of
from dabwright.generate.output import refuse_tokens, write_files
from dabwright.host.console import Console
from dabwright.host.files import read_text, relative_path
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import failure
from dabwright.model.resource_types import RESOURCE_TYPES

_SECONDS_BETWEEN_LOOKS = 1.0


def refresh(
    bundle: Bundle, client: Client, kind: str, key: str, console: Console, *, force: bool, until: Event | None
) -> Path:
    """With `until`, it follows each later edit until that is set."""
    type = type_of(kind)
    if not RESOURCE_TYPES[type].serialized:
        raise failure("usage", "only the file of a dashboard or a Genie space can be refreshed")
    resource = find_resource(bundle, key, [type])
    if not resource.node.text("file_path"):
        hint = "move its definition to a file, and name that in file_path."
        raise failure("usage", f"{type}.{resource.key} has no file_path", resource.node.key_location, hint=hint)
    id, path = deployed_id(bundle, client, resource), (bundle.root / resource.node.text("file_path")).resolve()
    name, earlier = relative_path(path, bundle.root), None
    while True:
        remote, local = read_existing(client, type, id).definition or {}, _content(path)
        if remote not in (earlier, local):
            # A file that still holds the workspace's earlier version has nothing to lose.
            if not force and (earlier is None or local != earlier):
                hint = "pass --force to replace it with the workspace's version."
                raise failure("file-exists", f"{name} differs from the workspace", hint=hint)
            files = {path: definition_text(remote)}
            if not force:
                refuse_tokens(files, bundle.root)
            write_files(files, True, bundle.root, console)
        if earlier is None:
            console.say(f"{name} is as in the workspace.{' Watching for edits.' if until else ''}")
        earlier = remote
        if until is None or until.wait(_SECONDS_BETWEEN_LOOKS):
            return path


def _content(path: Path) -> object:
    text = read_text(path)
    try:
        return json.loads(text)
    except ValueError:
        return text
