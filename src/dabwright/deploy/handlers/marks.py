"""Which deployment a resource says it belongs to, and what that deployment's own records say.

A job or pipeline names its deployment's state folder. A dashboard, alert or experiment lies in its deployment's folder.
"""

from __future__ import annotations

import posixpath
import re
from contextlib import suppress
from typing import NamedTuple

from dabwright.client.errors import PermissionDenied
from dabwright.client.http import Client
from dabwright.client.workspace_files import WorkspaceFiles
from dabwright.deploy.handlers.base import Found, Handler
from dabwright.deploy.state.checkout import STATE_FILE
from dabwright.deploy.state.format import parse_state
from dabwright.deploy.state.ledger import LEDGER_FILE, METADATA_FILE, Identity, LastSuccess, Ledger, Owner
from dabwright.model.bundle import Bundle
from dabwright.model.plain_data import JsonObject
from dabwright.model.stored import Damaged

# The top of the workspace, its shared folder and a user's home hold more than any one bundle.
_COMMON_FOLDER = r"/Workspace(/Shared|/(Users|Repos)(/[^/]+)?)?(/\.bundle)?/*"
_DEFAULT_STATE_FOLDER = r".*/\.bundle/([^/]+)/([^/]+)/state"


class Neighbour(NamedTuple):
    """Another deployment, as far as the deployer may read it."""

    owner: Owner | None
    holds: frozenset[Identity]
    moved_to: str = ""  # A root.


class Marks:
    """A mark is given as its deployment's state folder, and is "" for a resource that has none."""

    def __init__(self, bundle: Bundle, client: Client) -> None:
        self._client = client
        self.own, self._root, self._resources = (
            mounted(bundle.workspace_path(name)) for name in ("state_path", "root_path", "resource_path")
        )
        self._neighbours: dict[str, Neighbour] = {}

    def of(self, handler: Handler, settings: JsonObject) -> str:
        return self.of_found(handler, handler.describe("", settings))

    def of_found(self, handler: Handler, found: Found) -> str:
        if not handler.type.folder_field:
            return found.home and posixpath.dirname(mounted(found.home))
        folder = folder_of(found)
        if is_within(folder, self._resources) and not is_common(self._resources):
            return self.own
        if (default := re.fullmatch(r"(.+)/resources(/.*)?", folder)) and self.neighbour(f"{default[1]}/state").owner:
            return self.own if self._was_moved_here(default[1]) else f"{default[1]}/state"
        return self.own if is_within(folder, self._root) and not is_common(self._root) else ""

    def is_earlier_place(self, folder: str, wanted: str) -> bool:
        """Whether a folder is the `wanted` one as it was before `deployment move`."""
        below = mounted(wanted).removeprefix(self._root)
        if folder == mounted(wanted) or not (is_within(mounted(wanted), self._root) and folder.endswith(below)):
            return False
        return self._was_moved_here(folder.removesuffix(below))

    def _was_moved_here(self, root: str) -> bool:
        state = self.own.removeprefix(self._root) if is_within(self.own, self._root) else "/state"
        seen = set()
        while root not in seen and (moved_to := self.neighbour(f"{root}{state}").moved_to):
            seen.add(root)
            if (root := mounted(moved_to)) == self._root:
                return True
        return False

    def neighbour(self, folder: str) -> Neighbour:
        if folder not in self._neighbours:
            self._neighbours[folder] = self._read(folder)
        return self._neighbours[folder]

    def _read(self, folder: str) -> Neighbour:
        default = re.fullmatch(_DEFAULT_STATE_FOLDER, folder)
        owner, holds = Owner(default[1], default[2]) if default else None, frozenset[Identity]()
        moved_to = ""
        paths = [f"{folder}/{name}" for name in (METADATA_FILE, LEDGER_FILE, STATE_FILE)]
        with suppress(PermissionDenied, Damaged):
            metadata, ledger, state = self._client.map(WorkspaceFiles(self._client).read, paths)
            records = Ledger.parse(ledger, paths[1])
            owner, moved_to = records.owner or LastSuccess.parse(metadata).owner or owner, records.moved_to
            entries = parse_state(state, paths[2]).entries if state else {}
            holds = frozenset((key.type, it.id) for key, it in entries.items() if not key.part)
        return Neighbour(owner, holds, moved_to)


def can_be_marked(handler: Handler) -> bool:
    return bool(handler.api.mark or handler.type.folder_field)


def folder_of(found: Found) -> str:
    """Of a resource that lies in one. An experiment's name is its path."""
    return mounted(found.home or posixpath.dirname(found.name))


def root_of(state_folder: str) -> str:
    """What `deployment move --from` takes for it."""
    return state_folder.removesuffix("/state")


def mounted(path: str) -> str:
    """The one spelling of a workspace path."""
    path = posixpath.normpath(f"/{path.lstrip('/')}")
    return path if is_within(path, "/Workspace") else f"/Workspace{path}".rstrip("/")


def is_common(folder: str) -> bool:
    return bool(re.fullmatch(_COMMON_FOLDER, folder))


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")
