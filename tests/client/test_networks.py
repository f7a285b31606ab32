"""Proxies and certificates, against small servers on loopback."""

import base64
import json
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support.certificates import self_signed

from dabwright.client import errors
from dabwright.client.credentials import Credentials
from dabwright.client.http import Client
from dabwright.client.network import open_pool
from dabwright.client.profiles import find_credentials


class Echo(BaseHTTPRequestHandler):
    """A mirror of the request."""

    def do_GET(self):
        self.send_response(200)
        self.send_header("X-Databricks-Org-Id", "42")
        self.end_headers()
        self.wfile.write(json.dumps({"path": self.path, **self.headers}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    def start(context=None):
        server = stack.enter_context(HTTPServer(("127.0.0.1", 0), Echo))
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.url = f"{'https' if context else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        stack.callback(server.shutdown)
        return server

    with ExitStack() as stack:
        yield start


def connect(**environment):
    return Client(find_credentials({}, None, environment), environment)


def test_a_shared_host_is_told_which_workspace(serve):
    client = connect(DATABRICKS_HOST=f"{serve().url}/?o=42", DATABRICKS_TOKEN="t")
    assert client.get("/api/x")["X-Databricks-Workspace-Id"] == "42"


def test_a_host_that_is_another_workspace_is_refused(serve):
    url, me = serve().url, "/api/2.0/preview/scim/v2/Me"
    assert connect(DATABRICKS_HOST=f"{url}/?o=42", DATABRICKS_TOKEN="t").get(me)
    with pytest.raises(errors.RequestError, match="is workspace 42, and not 43"):
        connect(DATABRICKS_HOST=f"{url}/?o=43", DATABRICKS_TOKEN="t").get(me)


def test_requests_go_through_the_proxy_with_its_login(serve):
    proxy = serve().url.replace("//", "//me:p%40ss@")
    seen = connect(DATABRICKS_HOST="http://workspace.invalid", DATABRICKS_TOKEN="t", http_proxy=proxy).get("/api/x")
    assert seen["path"] == "http://workspace.invalid/api/x"
    assert base64.b64decode(seen["proxy-authorization"].split()[1]) == b"me:p@ss"


@pytest.mark.parametrize(("host", "is_proxied"), [("a.invalid", True), ("a.own.invalid", False), ("localhost", False)])
def test_no_proxy_and_loopback_bypass_the_proxy(host, is_proxied):
    environment = {"HTTP_PROXY": "proxy.invalid:3128", "NO_PROXY": "x, .own.invalid"}
    assert (open_pool(Credentials(f"http://{host}", {}), environment, 1).proxy is not None) == is_proxied


def test_a_certificate_must_be_signed_by_a_known_authority(serve, tmp_path):
    context = self_signed(file := tmp_path / "test.pem")
    login = {"DATABRICKS_HOST": serve(context).url, "DATABRICKS_TOKEN": "t"}

    with pytest.raises(errors.Unreachable) as raised:
        connect(**login).get("/api/x")
    assert "REQUESTS_CA_BUNDLE" in raised.value.diagnostics[0].hint
    assert connect(**login, REQUESTS_CA_BUNDLE=str(file)).get("/api/x")["Authorization"] == "Bearer t"
