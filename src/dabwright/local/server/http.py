"""HTTP/1.1 on loopback: reads each request within limits, checks its token, and writes the reply."""

from __future__ import annotations

import hmac
import os
import socket
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from urllib.parse import parse_qsl

from dabwright.local.server.routing import ApiError, Reply, Request
from dabwright.local.server.workspace import LocalWorkspace

LOOPBACK = "127.0.0.1"
_LARGEST_JSON = 16 << 20
_LARGEST_FILE = 500 << 20  # A real workspace's limit.
_UPLOADS = ("/api/2.0/workspace-files/import-file/", "/api/2.0/fs/files/")
_NEEDS_NO_TOKEN = "/.well-known/databricks-config"  # SDKs ask before they log in.


class Server(ThreadingTCPServer):
    allow_reuse_address = os.name != "nt"  # On Windows it would let two servers take one port.
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, workspace: LocalWorkspace, users: Mapping[str, str], port: int) -> None:
        """`users` gives the user's name for each token."""
        super().__init__((LOOPBACK, port), _Handler)
        self.workspace = workspace
        self.users = users
        self.answer: Callable[[Request], Reply] = workspace.answer
        self.url = f"http://{LOOPBACK}:{self.server_address[1]}"
        self.connections: set[socket.socket] = set()
        self._stopping = False
        self._thread = threading.Thread(target=self._accept, name="embedded-workspace", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping = True
        # `serve_forever` would notice only at its next poll. A connection wakes this loop at once.
        socket.create_connection((LOOPBACK, self.server_address[1])).close()
        self._thread.join()
        self.server_close()
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def user_for(self, authorization: str) -> str:
        scheme, _, given = authorization.partition(" ")
        for token, user in self.users.items():
            if scheme.lower() == "bearer" and hmac.compare_digest(token.encode(), given.encode()):
                return user
        raise ApiError("The token is missing, or is not this workspace's.", "UNAUTHENTICATED", 401)

    def _accept(self) -> None:
        while not self._stopping:
            self.handle_request()


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = 1 << 16  # Headers and a small body leave as one packet.

    def handle(self) -> None:
        self.server.connections.add(self.connection)
        with suppress(OSError):  # The client went away.
            super().handle()

    def finish(self) -> None:
        self.server.connections.discard(self.connection)
        with suppress(OSError):
            super().finish()

    def handle_expect_100(self) -> bool:
        super().handle_expect_100()
        self.wfile.flush()
        return True

    def log_message(self, format: str, *args: object) -> None:
        pass

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        """What the standard library refuses is refused in the API's shape too."""
        self.close_connection = True
        self.request_version = self.protocol_version
        self._send(
            ApiError(message or "The request is not valid HTTP.", "BAD_REQUEST", code if code < 500 else 400).reply
        )

    def _serve(self) -> None:
        try:
            request = self._read()
        except ApiError as error:
            self.close_connection = True  # What is left of the body would be read as the next request.
            self._send(error.reply)
            self._discard_input()
        else:
            self._send(self.server.answer(request))

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def _read(self) -> Request:
        path, _, query = self.path.partition("?")
        user = "" if path == _NEEDS_NO_TOKEN else self.server.user_for(self.headers.get("Authorization", ""))
        content = self._read_body(_LARGEST_FILE if path.startswith(_UPLOADS) else _LARGEST_JSON)
        request = Request(self.server.workspace, user, self.command, path, dict(parse_qsl(query)), content)
        request.content_type = self.headers.get("Content-Type", "")
        return request

    def _read_body(self, limit: int) -> bytes:
        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            return self._read_part(self.headers.get("Content-Length", "0"), 10, limit)
        body = bytearray()
        while chunk := self._read_part(self.rfile.readline(256).partition(b";")[0], 16, limit - len(body)):
            body += chunk
            self.rfile.readline(2)
        while self.rfile.readline(1 << 12).strip():
            pass  # Trailers.
        return bytes(body)

    def _read_part(self, length: str | bytes, base: int, room: int) -> bytes:
        try:
            size = int(length, base)
        except ValueError:
            size = -1
        if size > room:
            raise ApiError("The request is too large.", "MAX_REQUEST_SIZE_EXCEEDED", 413)
        if size < 0 or len(part := self.rfile.read(size)) < size:
            raise ApiError("The body is not as long as the request says.", "MALFORMED_REQUEST")
        return part

    def _discard_input(self) -> None:
        """Closing on unread input resets the connection, and the client would lose the reply."""
        self.wfile.flush()
        self.connection.shutdown(socket.SHUT_WR)
        self.connection.settimeout(1)
        while self.connection.recv(1 << 16):
            pass

    def _send(self, reply: Reply) -> None:
        self.send_response_only(reply.status)
        headers = {"Content-Length": str(len(reply.content)), **reply.headers}
        headers["X-Databricks-Org-Id"] = str(self.server.workspace.number)
        if self.close_connection:
            headers["Connection"] = "close"
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.content)
