"""The folders that a bundle uploads to: whether they can be used, and the bundle's `permissions` on them."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from dabwright.client.errors import Interrupted, NotFound, PermissionDenied, RequestError
from dabwright.client.http import Client, escape
from dabwright.client.workspace_files import RemoteObject, WorkspaceFiles
from dabwright.model.bundle import WORKSPACE_FOLDERS, Bundle
from dabwright.model.checks import UNLISTED_FOLDER_ACCESS
from dabwright.model.diagnostics import Note, failure
from dabwright.model.identity import PRINCIPAL_FIELDS
from dabwright.model.permission_levels import level_rank, lost_access
from dabwright.model.plain_data import JsonObject

_LEVELS = {"CAN_VIEW": "CAN_READ"}
_ADMINS = ("group_name", "admins")


class _Grant(NamedTuple):
    principal: tuple[str, str]  # Its field and its name.
    level: str


def check_workspace(bundle: Bundle, client: Client) -> None:
    """What is found is added to `bundle.diagnostics`."""
    _check_folder_permissions(bundle, client)
    with bundle.recording_errors():
        require_artifact_volume(bundle, client)


def require_artifact_volume(bundle: Bundle, client: Client) -> None:
    path, place = bundle.workspace_path("artifact_path"), bundle.config.get("workspace", "artifact_path")
    if not path.startswith("/Volumes/"):
        return
    names = path.split("/")[2:5]
    volume = ".".join(names)
    try:
        client.get(f"/api/2.1/unity-catalog/volumes/{escape(volume)}")
    except PermissionDenied as error:
        hint = "ask for READ VOLUME and WRITE VOLUME on it."
        raise failure("artifact-volume", f"cannot use the volume {volume}: {error.message}", place, hint=hint) from None
    except NotFound:
        hint = "create it, or correct artifact_path."
        if any(resource.node.text("name") == names[2] for resource in bundle.resources("volumes")):
            hint = "this bundle creates it only after the upload. Deploy once without this artifact_path."
        raise failure("artifact-volume", f"the volume {volume} does not exist", place, hint=hint) from None


class FolderPlan:
    """The bundle's `permissions` replace each folder's own list."""

    def __init__(self, bundle: Bundle, client: Client) -> None:
        self._bundle = bundle
        self._client = client
        self._wanted = _declared(bundle)
        folders = _folders(bundle) if self._wanted else []
        held = dict(zip(folders, client.map(self._held, folders), strict=True))
        self._outdated = [folder for folder in folders if held[folder] != self._wanted]
        losses = ((folder, lost_access(_rights(held[folder]), _rights(self._wanted))) for folder in self._outdated)
        self.lost_access = {folder: lost for folder, lost in losses if lost}

    def apply(self) -> None:
        for folder in self._outdated:
            try:
                _set_permissions(self._client, folder, self._wanted)
            except Interrupted:
                raise
            except RequestError as error:
                summary = f"cannot set permissions on {folder}: {error.message}"
                hint = "check that each user, group and service principal exists, and that you can manage the folder."
                raise failure(
                    "folder-permissions", summary, self._bundle.config.get("permissions"), hint=hint
                ) from None

    def _held(self, folder: str) -> set[_Grant]:
        with suppress(PermissionDenied):  # Whoever may not read the list cannot replace it either.
            if entry := WorkspaceFiles(self._client).status(folder):
                # The workspace does not take the admins' access away.
                held = _grants(self._client, _endpoint(entry), inherited=False)
                return {grant for grant in held if grant.principal != _ADMINS or grant in self._wanted}
        return set()


def _rights(grants: set[_Grant]) -> dict[str, set[str]]:
    rights = defaultdict(set)
    for (_, name), level in grants:
        rights[name].add(level)
    return rights


def _check_folder_permissions(bundle: Bundle, client: Client) -> None:
    """Whoever can write to these folders can change the code that jobs run."""
    declared = _declared(bundle)
    if not (declared and bundle.severity_of(UNLISTED_FOLDER_ACCESS)):
        return
    for folder in _folders(bundle):
        try:
            present = set(_grants(client, _nearest_folder(client, folder), inherited=True))
        except PermissionDenied as error:
            bundle.not_checked(UNLISTED_FOLDER_ACCESS.id, f"who has access to {folder}: {error.message}")
            continue
        if beyond := sorted(grant for grant in present if not _is_covered(grant, declared)):
            bundle.report(
                UNLISTED_FOLDER_ACCESS,
                f"{folder} gives access that permissions does not list",
                bundle.config.get("permissions"),
                path="permissions",
                notes=[Note(f"{field} {name} has {level}") for (field, name), level in beyond],
                hint="add them to permissions, or take their access off the folder or its parents.",
            )


def _is_covered(grant: _Grant, declared: set[_Grant]) -> bool:
    levels = (other.level for other in declared if other.principal == grant.principal)
    return grant.principal == _ADMINS or any(level_rank(level) >= level_rank(grant.level) for level in levels)


def _declared(bundle: Bundle) -> set[_Grant]:
    entries = (entry for entry in bundle.config.read("permissions") or () if entry and entry.get("level"))
    return {_Grant(_principal(entry), _LEVELS.get(entry["level"], entry["level"])) for entry in entries}


def _folders(bundle: Bundle) -> list[str]:
    """The root, and those outside it. Everyone can write under /Workspace/Shared, whatever is set."""
    root = bundle.workspace_path("root_path").rstrip("/")
    outside = [path for path in map(bundle.workspace_path, WORKSPACE_FOLDERS) if not f"{path}/".startswith(f"{root}/")]
    return [path for path in (root, *outside) if not f"{path}/".startswith(("/Volumes/", "/Workspace/Shared/"))]


def _set_permissions(client: Client, folder: str, wanted: set[_Grant]) -> None:
    workspace = WorkspaceFiles(client)
    if not (entry := workspace.status(folder)):
        workspace.mkdirs(folder)
        entry = workspace.status(folder)
    entries = [{field: name, "permission_level": level} for (field, name), level in sorted(wanted)]
    client.request("PUT", _endpoint(entry), {"access_control_list": entries})


def _nearest_folder(client: Client, folder: str) -> str:
    """Where to ask for the permissions of a folder, or of the one that it would be created in."""
    while not (entry := WorkspaceFiles(client).status(folder)) and folder != "/":
        folder = posixpath.dirname(folder)
    return _endpoint(entry)


def _endpoint(folder: RemoteObject | None) -> str:
    return f"/api/2.0/permissions/directories/{folder and folder.object_id}"


def _grants(client: Client, endpoint: str, *, inherited: bool) -> Iterator[_Grant]:
    for holder in client.get(endpoint).get("access_control_list") or ():
        for permission in holder.get("all_permissions") or ():
            if inherited or not permission.get("inherited"):
                yield _Grant(_principal(holder), permission["permission_level"])


def _principal(entry: JsonObject) -> tuple[str, str]:
    return next(((field, entry[field]) for field in PRINCIPAL_FIELDS if entry.get(field)), ("user_name", ""))
