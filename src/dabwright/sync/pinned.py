"""Files that go to a folder named for their content and stay there, as a dbx project's do."""

from __future__ import annotations

import base64
import posixpath
import re
from pathlib import Path

from dabwright.client.http import Client
from dabwright.client.workspace_files import DBFS, WorkspaceFiles, size_on_dbfs, write_to_dbfs
from dabwright.host.console import Console
from dabwright.host.notebooks import notebook_language
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import failure
from dabwright.model.tree import Node
from dabwright.sync.libraries import UPLOADED
from dabwright.sync.records import is_inside
from dabwright.sync.wheels import artifact_digest


class PinnedPlan:
    """`upload` holds remote paths."""

    def __init__(self, bundle: Bundle, client: Client) -> None:
        self._client = client
        self._workspace = WorkspaceFiles(client)
        pinned = bundle.pinned_files
        names: dict[str, str] = {}
        self._remote_paths: dict[Node, str] = {}
        self._sources: dict[str, Path] = {}
        for node, written in pinned.uses:
            if written not in names:
                names[written] = _pinned_name(bundle, node, written)
            remote = f"{pinned.on_dbfs.get(node) or bundle.workspace_path('artifact_path')}/{names[written]}"
            self._remote_paths[node] = remote
            self._sources[re.sub("^/dbfs/", f"{DBFS}/", remote)] = bundle.root / written
        remotes = sorted(self._sources)
        is_there = client.map(self._is_uploaded, remotes)
        self.upload = [remote for remote, found in zip(remotes, is_there, strict=True) if not found]

    def link(self) -> None:
        for node, remote in self._remote_paths.items():
            node.assign(remote, UPLOADED)

    def apply(self, console: Console) -> None:
        def upload(remote: str) -> None:
            source = self._sources[remote]
            console.detail(f"Uploading {source.name}")
            if remote.startswith(DBFS):
                write_to_dbfs(self._client, remote, source)
            elif remote.startswith("/Volumes/") or not notebook_language(source):
                self._workspace.write(remote, source)
            else:
                self._write_as_file(remote, source)

        self._client.map(upload, self.upload)

    def _is_uploaded(self, remote: str) -> bool:
        if remote.startswith(DBFS):  # An upload that was cut off may have left a part.
            return size_on_dbfs(self._client, remote) == self._sources[remote].stat().st_size
        return self._workspace.status(remote) is not None

    def _write_as_file(self, remote: str, source: Path) -> None:
        """The usual upload would see its header and make a notebook of it."""
        self._workspace.mkdirs(posixpath.dirname(remote))
        content = base64.b64encode(source.read_bytes()).decode()
        body = {"path": remote, "format": "RAW", "content": content, "overwrite": True}
        self._client.post("/api/2.0/workspace/import", body, repeatable=True)


def _pinned_name(bundle: Bundle, node: Node, written: str) -> str:
    file = bundle.root / written
    if not file.is_file():
        hint = "a path starts at the project's root. If a build writes it, check that the build ran."
        raise failure("missing-file", f"file {written} not found", node, hint=hint)
    name = posixpath.normpath(written) if file.is_relative_to(bundle.root) else ""
    return f"{artifact_digest(file)[:16]}/{name if is_inside(name) else file.name}"
