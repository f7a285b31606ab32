"""What a gateway in front of a served workspace does."""

from contextlib import suppress
from urllib.parse import quote

from dabwright.client.errors import RequestError
from dabwright.local.server.routing import Reply


def page(status):
    return Reply(status, b"<html><title>Gateway</title></html>", {"Content-Type": "text/html"})


def pass_on(workspace, request):
    """Carry out a recorded request, and lose its answer."""
    client, path = workspace.client, quote(request.path)
    with suppress(RequestError):
        if "/import-file/" in path:
            client.upload(request.method, path, request.body, request.query)
        elif request.method != "GET":
            client.request(request.method, path, request.json if request.body else None, query=request.query)
