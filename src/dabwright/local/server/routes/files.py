"""The Workspace API."""

from __future__ import annotations

import base64
import io
import posixpath

from dabwright.host.notebooks import EXTENSION_OF, language_of, remote_name
from dabwright.local.server import file_tree
from dabwright.local.server.objects import DASHBOARD
from dabwright.local.server.routing import ApiError, Reply, Request, Routes, listing
from dabwright.local.server.store import Row
from dabwright.model.plain_data import JsonObject

routes = Routes()

_LARGEST_INLINE = 10 << 20
_BYTES = {"Content-Type": "application/octet-stream"}


@routes("GET /api/2.0/workspace/get-status")
def status(request: Request) -> JsonObject:
    return _info(request, file_tree.get(request.store, request.text("path")))


@routes("GET /api/2.0/workspace/list")
def list_folder(request: Request) -> JsonObject:
    row = file_tree.get(request.store, request.text("path"))
    rows = file_tree.children(request.store, row) if row.body["object_type"] == file_tree.DIRECTORY else [row]
    return listing("objects", (_info(request, child) for child in rows))


@routes("POST /api/2.0/workspace/mkdirs")
def make_folders(request: Request) -> None:
    file_tree.make_folders(request.store, request.text("path"), request.user)


@routes("POST /api/2.0/workspace/delete")
def delete(request: Request) -> None:
    file_tree.delete(request.store, request.text("path"), recursive=request.flag("recursive"))


@routes("GET /api/2.0/workspace/export")
def export(request: Request) -> JsonObject | Reply:
    path = request.text("path")
    reply = download(request, path)
    if request.flag("direct_download"):
        return reply
    if len(reply.content) > _LARGEST_INLINE:
        raise ApiError("The file is over 10 MB: use direct_download.", "MAX_NOTEBOOK_SIZE_EXCEEDED")
    return {"content": base64.b64encode(reply.content).decode(), "file_type": posixpath.splitext(path)[1][1:]}


@routes("GET /api/2.0/workspace-files/**")
def download(request: Request, path: str) -> Reply:
    row = file_tree.get(request.store, path)
    if row.body["object_type"] == file_tree.DIRECTORY:
        return Reply(200, _archive(request, row), _BYTES)
    if row.body["object_type"] == "DASHBOARD":
        dashboard = DASHBOARD.get(request.store, row.body["resource_id"]).body
        return Reply(200, dashboard.get("serialized_dashboard", "").encode(), _BYTES)
    return Reply(200, request.store.content(row), _BYTES)


@routes("POST /api/2.0/workspace-files/import-file/**")
def import_file(request: Request, path: str) -> None:
    _write_detected(request, path, request.content, overwrite=request.query.get("overwrite") == "true")


@routes("POST /api/2.0/workspace/import")
def import_object(request: Request) -> None:
    if request.content_type.startswith("multipart/form-data"):
        fields = _form_fields(request)
        content = fields.pop("content", b"")
        request.json = {name: value.decode(errors="replace") for name, value in fields.items()}
    else:
        content = request.decoded("content", "")
    path, format, overwrite = request.text("path"), request.text("format", "SOURCE"), request.flag("overwrite")
    if format == "AUTO":
        _write_detected(request, path, content, overwrite=overwrite)
    elif format == "RAW":
        file_tree.write(request, path, _file(content), content, overwrite=overwrite)
    elif format in ("SOURCE", "JUPYTER"):
        language = request.text("language", "PYTHON" if format == "JUPYTER" else None)
        file_tree.write(request, path, _notebook(language, content), content, overwrite=overwrite)
    else:
        raise ApiError(f"The embedded workspace does not import the format {format}.")


@routes("POST /api/2.0/repos/snapshots")
def create_snapshot(request: Request) -> JsonObject:
    """An immutable folder, although nothing here keeps it from being written to."""
    import zipfile

    fields = _form_fields(request)
    request.json = {name: value.decode(errors="replace") for name, value in fields.items() if name != "file"}
    folder = f"/Workspace/Users/snapshots/.snapshots/{request.text('bundle_id')}/{request.text('snapshot_id')}"
    try:
        with zipfile.ZipFile(io.BytesIO(fields.get("file", b""))) as archive:
            for name in archive.namelist():
                file_tree.make_folders(request.store, posixpath.dirname(f"{folder}/{name}"), request.user)
                _write_detected(request, f"{folder}/{name}", archive.read(name), overwrite=True)
    except zipfile.BadZipFile:
        raise ApiError("The file is not a zip archive.") from None
    return {"snapshot": {"path": folder}}


def _archive(request: Request, folder: Row) -> bytes:
    """A folder as a zip, in which notebooks have their extensions. The format SOURCE leaves other files out."""
    import zipfile

    format = request.text("format", "SOURCE")
    if format not in ("AUTO", "SOURCE"):
        raise ApiError(f"The embedded workspace does not export a folder as {format}.")
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as members:
        size = 0
        for row in file_tree.files_at(request.store, folder.id):
            name = row.id.removeprefix(posixpath.dirname(folder.id)).lstrip("/")
            if row.body.get("repos_export_format") == "JUPYTER":
                name = name.removesuffix(".ipynb") + ".ipynb"
            elif language := row.body.get("language"):
                name += EXTENSION_OF.get(language, "")
            elif format == "SOURCE":
                continue
            if (size := size + row.body["size"]) > _LARGEST_INLINE:
                raise ApiError("The folder is over 10 MB.", "MAX_NOTEBOOK_SIZE_EXCEEDED")
            members.writestr(name, request.store.content(row))
    return archive.getvalue()


def _write_detected(request: Request, path: str, content: bytes, *, overwrite: bool) -> None:
    if language := language_of(posixpath.splitext(path)[1].lower(), content):
        file_tree.write(request, remote_name(path), _notebook(language, content), content, overwrite=overwrite)
    else:
        file_tree.write(request, path, _file(content), content, overwrite=overwrite)


def _file(content: bytes) -> JsonObject:
    return {"object_type": "FILE", "size": len(content)}


def _notebook(language: str, content: bytes) -> JsonObject:
    export_format = "JUPYTER" if content.lstrip().startswith(b"{") else "SOURCE"
    return {"object_type": "NOTEBOOK", "language": language, "size": len(content), "repos_export_format": export_format}


def _info(request: Request, row: Row) -> JsonObject:
    mount = "/Workspace" if request.text("path").startswith("/Workspace") else ""
    info = {"path": mount + row.id, "object_id": row.number, "resource_id": str(row.number), **row.body}
    if info["object_type"] != "FILE":
        info.pop("size", None)  # The API gives it only for files.
    if not request.flag("return_export_info"):
        info.pop("repos_export_format", None)
    return info


def _form_fields(request: Request) -> dict[str, bytes]:
    from email import message_from_bytes

    form = message_from_bytes(f"Content-Type: {request.content_type}\r\n\r\n".encode() + request.content)
    parts = (
        (part.get_param("name", header="Content-Disposition"), part.get_payload(decode=True)) for part in form.walk()
    )
    return {str(name): value for name, value in parts if name and isinstance(value, bytes)}
