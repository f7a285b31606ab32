"""The workspace's folders, files and notebooks. They are rows keyed by path, so no path can reach the disk."""

from __future__ import annotations

import posixpath

from dabwright.local.server.objects import ALERT, DASHBOARD, EXPERIMENT, now
from dabwright.local.server.routing import ApiError, Request, missing, taken
from dabwright.local.server.store import Database, Row
from dabwright.model.plain_data import JsonObject

ENTRY = "entry"
DIRECTORY = "DIRECTORY"
_LONGEST_PATH = 4096
_BUILT_IN = ("/", "/Users", "/Shared", "/Repos")
# These objects live in a folder, and go when it does.
_OWNERS = {"DASHBOARD": DASHBOARD, "ALERT": ALERT, "MLFLOW_EXPERIMENT": EXPERIMENT}


def canonical(path: str) -> str:
    """With no doubled or closing slash, and without /Workspace, which is another name for the root."""
    names = [name for name in path.split("/") if name]
    if not path.startswith("/"):
        raise ApiError(f"Path ({path}) doesn't start with '/'")
    if len(path) > _LONGEST_PATH or "\0" in path or "." in names or ".." in names:
        raise ApiError(f"Path ({path[:200]!r}) is not valid: it is too long, or holds '.', '..' or a null.")
    return "/" + "/".join(names[1:] if names[:1] == ["Workspace"] else names)


def prepare(store: Database, user: str) -> None:
    """Make the folders that every workspace has, and the user's home."""
    home = f"/Users/{user}"
    if not store.get(ENTRY, canonical(home)):
        with store.transaction():
            for path in (*_BUILT_IN, home):
                make_folders(store, path, user)


def get(store: Database, path: str) -> Row:
    if row := store.get(ENTRY, canonical(path)):
        return row
    raise missing(f"Path ({path}) doesn't exist.")


def children(store: Database, folder: Row) -> list[Row]:
    return sorted(store.scan(ENTRY, folder.id), key=lambda row: row.id)


def files_at(store: Database, path: str) -> list[Row]:
    path = canonical(path)
    rows = filter(None, (store.get(ENTRY, path), *store.below(ENTRY, path.rstrip("/"))))
    return [row for row in rows if row.body["object_type"] in ("FILE", "NOTEBOOK")]


def make_folders(store: Database, path: str, user: str) -> None:
    path = canonical(path)
    absent = []
    while not (row := store.get(ENTRY, path)):
        absent.append(path)
        if path == "/":
            break
        path = posixpath.dirname(path)
    if row and row.body["object_type"] != DIRECTORY:
        raise taken(f"Path ({path}) already exists, and is not a folder.")
    for folder in reversed(absent):
        parent = "" if folder == "/" else posixpath.dirname(folder)
        # The top folders are nobody's, and a home belongs to the user that it is named for.
        owner = posixpath.basename(folder) if parent == "/Users" else user
        store.put(ENTRY, folder, {"object_type": DIRECTORY}, label=parent, creator="" if folder in _BUILT_IN else owner)


def write(request: Request, path: str, info: JsonObject, content: bytes = b"", *, overwrite: bool) -> None:
    store, path = request.store, canonical(path)
    parent = store.get(ENTRY, posixpath.dirname(path))
    if not parent or parent.body["object_type"] != DIRECTORY:
        raise missing(f"The parent folder ({posixpath.dirname(path)}) does not exist.")
    old = store.get(ENTRY, path)
    if old and not overwrite:
        raise taken(f"Path ({path}) already exists.", 409)
    if old and old.body["object_type"] != info["object_type"]:
        raise ApiError(f"Cannot overwrite the {old.body['object_type']} at {path} with a {info['object_type']}.")
    times = {"created_at": old.body["created_at"] if old else now(), "modified_at": now()}
    store.put(ENTRY, path, info | times, label=parent.id, creator=request.user, content=content)


def place(request: Request, object_type: str, id: str, path: str, old_path: str = "") -> None:
    """Show a dashboard, alert or experiment in its folder, or move it from `old_path`."""
    if old_path:
        request.store.delete(ENTRY, old_path)
    write(request, path, {"object_type": object_type, "resource_id": id}, overwrite=False)


def delete(store: Database, path: str, *, recursive: bool) -> None:
    row = get(store, path)
    if row.id in _BUILT_IN or posixpath.dirname(row.id) == "/Users":
        raise ApiError(f"Folder {row.id} is protected.", "DIRECTORY_PROTECTED")
    if not recursive and any(store.scan(ENTRY, row.id)):
        raise ApiError(f"Folder ({row.id}) is not empty.", "DIRECTORY_NOT_EMPTY")
    for entry in (row, *store.below(ENTRY, row.id)):
        if owner := _OWNERS.get(entry.body["object_type"]):
            store.delete(owner.name, entry.body["resource_id"])
    store.delete_below(ENTRY, row.id)
    store.delete(ENTRY, row.id)
