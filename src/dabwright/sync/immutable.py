"""An immutable folder: all files and artifacts go up as one archive, to a read-only folder named for its content."""

from __future__ import annotations

import hashlib
import io
import json
import re
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from dabwright.client.errors import RequestError
from dabwright.client.http import Client
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import ERROR, Diagnostic, diagnose
from dabwright.model.identity import PRINCIPAL_FIELDS
from dabwright.model.path_fields import in_moved_folders
from dabwright.model.plain_data import JsonObject, map_text, only
from dabwright.sync.libraries import UPLOADED
from dabwright.sync.wheels import repack

# Stands for the folder until it is known: the workspace chooses where it lies.
UNKNOWN_FOLDER = "${workspace.snapshot_path}"
_MOST_COPIES = 20


class ImmutableFolder:
    """`artifacts` has each one's source, by its name in the folder."""

    def __init__(self, bundle: Bundle, client: Client, files: Iterable[str], artifacts: Mapping[str, Path]) -> None:
        self._bundle = bundle
        self._client = client
        readers = [{"user_name": bundle.user_name}, *filter(None, bundle.config.read("permissions") or ())]
        self._readers = json.dumps([only(it, *PRINCIPAL_FIELDS) | {"permission_level": "CAN_READ"} for it in readers])
        self._archive = self._pack(files, artifacts)
        digest = hashlib.sha256(self._archive).hexdigest()
        # A folder that has been unlocked is never used again, so the same content has further names.
        self._ids = [digest, *(hashlib.sha256(f"{digest} {n}".encode()).hexdigest() for n in range(1, _MOST_COPIES))]
        self._unlocked: list[str] = []
        self.path = ""

    def find(self, deployed: Iterable[JsonObject]) -> None:
        """If a deployed resource runs from a folder of this content, there is nothing to upload."""
        folders = sorted(set(folders_in(deployed)))
        self._unlocked = list(filter(self._is_unlocked, folders))
        self.path = next((it for it in folders if it.rpartition("/")[2] in self._ids and it not in self._unlocked), "")
        link_folder(self._bundle, self.path or UNKNOWN_FOLDER)

    def refusals(self) -> Iterator[Diagnostic]:
        """A deploy would silently undo an emergency fix."""
        hint = "copy any fix from it into the bundle, and then pass --force to deploy to a new folder."
        for folder in self._unlocked:
            summary = f"the immutable folder {folder} has been unlocked, and may have been edited"
            yield diagnose("immutable-folder-changed", ERROR, summary, hint=hint)

    def upload(self, lineage: str) -> None:
        taken = {it.rpartition("/")[2] for it in self._unlocked}
        folders = (self._send(id, lineage) for id in self._ids if id not in taken)
        self.path = next((it for it in folders if not self._is_unlocked(it)), "")
        if not self.path:
            raise RequestError("every immutable folder of this content has been unlocked", hint="change any file.")
        link_folder(self._bundle, self.path)

    def _send(self, id: str, lineage: str) -> str:
        fields = {"snapshot_id": id, "bundle_id": lineage, "access_control_list": self._readers}
        file = ("snapshot.zip", self._archive, "application/zip")
        answer = self._client.post_form("/api/2.0/repos/snapshots", {**fields, "file": file})
        if not (path := answer.get("snapshot", {}).get("path")):
            raise RequestError("the workspace does not say where it put the immutable folder")
        return str(path)

    def _is_unlocked(self, folder: str) -> bool:
        """Whether an admin has broken the glass. The API takes its argument in the body, although it is a GET."""
        asked = {"snapshot_content_path": folder}
        try:
            answer = self._client.request("GET", "/api/2.0/snapshots:inspect", asked, query=asked)
        except RequestError as error:
            if error.status in (404, 501) or error.code == "FEATURE_DISABLED":  # Nothing there can be unlocked.
                return False
            raise
        return bool(answer.get("status", {}).get("dirty"))

    def _pack(self, files: Iterable[str], artifacts: Mapping[str, Path]) -> bytes:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive, tempfile.TemporaryDirectory() as scratch:

            def add(name: str, data: bytes) -> None:
                entry = zipfile.ZipInfo(name, (2000, 1, 1, 0, 0, 0))
                entry.create_system = 3  # The same bytes on Windows.
                archive.writestr(entry, data, zipfile.ZIP_DEFLATED)

            for path in sorted(files):
                add(f"files/{path}", (self._bundle.sync_root / path).read_bytes())
            for name, source in sorted(artifacts.items()):
                if name != source.name:
                    repack(source, source := Path(scratch, name))
                add(f"artifacts/.internal/{name}", source.read_bytes())
            # Such a folder's permissions cannot change, so other readers must make another folder.
            metadata = {"permissions_hash": hashlib.sha256(self._readers.encode()).hexdigest()}
            add(".databricks/snapshot-metadata.json", json.dumps(metadata).encode())
        return content.getvalue()


def folders_in(settings: Iterable[JsonObject]) -> list[str]:
    """The immutable folders that these resources name."""
    found: list[str] = []

    def note(_: str, text: str) -> str:
        found.extend(
            re.findall(r"""/Workspace/[^\s"',;=]+?/[0-9a-f]{64}(?:/snapshot)?(?=/files\b|/artifacts\b)""", text)
        )
        return text

    for it in settings:
        map_text(it, note)
    return found


def link_folder(bundle: Bundle, folder: str) -> None:
    """Point at it whatever names the files or the artifacts, be it by a local path or by `${workspace.file_path}`."""
    moves = {bundle.workspace_path(f"{kind}_path").rstrip("/"): f"{folder}/{kind}s" for kind in ("file", "artifact")}
    moves[UNKNOWN_FOLDER] = folder
    bundle.config.ensure("workspace").put("snapshot_path", folder, UPLOADED)
    for node, text in in_moved_folders(bundle.config.get("resources"), moves):
        node.assign(text, UPLOADED)
