"""OAuth, proxies and certificates, against small servers on loopback."""

import base64
import datetime
import ipaddress
import json
import os
import ssl
import sys
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from support.commands import dabwright_process, write_files

from dabwright.client import errors
from dabwright.client.credentials import Credentials
from dabwright.client.http import Client, open_pool
from dabwright.client.profiles import find_credentials


class Echo(BaseHTTPRequestHandler):
    """An identity provider for the client "robot", and otherwise a mirror of the request."""

    def do_GET(self):
        url = self.server.url
        if self.path.endswith("databricks-config"):
            self.reply({"oidc_endpoint": f"{url}/oidc"})
        elif "well-known" in self.path:
            self.reply({"authorization_endpoint": f"{url}/authorize", "token_endpoint": f"{url}/token"})
        elif self.path.endswith("/Me"):
            self.reply({"userName": self.headers["Authorization"].split()[1]})
        elif self.path.startswith("/api/2"):
            self.reply({})
        else:
            self.reply({"path": self.path, **self.headers})

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        login = base64.b64decode(self.headers["Authorization"].split()[1]).decode()
        self.server.logins.append(login)
        if login == "robot:right-secret":
            self.reply({"access_token": "minted", "token_type": "Bearer", "expires_in": 3600})
        else:
            self.reply({"error": "invalid_client", "error_description": f"no such login as {login}"}, 401)

    def reply(self, body, status=200):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    def start(context=None):
        server = stack.enter_context(HTTPServer(("127.0.0.1", 0), Echo))
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.url, server.logins = f"{'https' if context else 'http'}://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        stack.callback(server.shutdown)
        return server

    with ExitStack() as stack:
        yield start


def connect(**environment):
    return Client(find_credentials({}, None, environment), environment)


def test_oauth_logs_in_once_and_ignores_a_token_for_another_host(serve, monkeypatch):
    server = serve()
    monkeypatch.setenv("DATABRICKS_TOKEN", "for-another-host")
    client = connect(DATABRICKS_HOST=server.url, DATABRICKS_CLIENT_ID="robot", DATABRICKS_CLIENT_SECRET="right-secret")
    assert {seen["Authorization"] for seen in client.map(client.get, ["/api/x"] * 4)} == {"Bearer minted"}
    assert server.logins == ["robot:right-secret"]


def test_oauth_in_a_process_that_has_not_used_the_sdk(serve, tmp_path):
    server = serve()
    login = {"DATABRICKS_HOST": server.url, "DATABRICKS_CLIENT_ID": "robot", "DATABRICKS_CLIENT_SECRET": "right-secret"}
    write_files(tmp_path, {"databricks.yml": "bundle: {name: b}"})
    config = dabwright_process(tmp_path, "validate", "-o", "json", env=os.environ | login).ok.json
    assert config["workspace"]["current_user"]["userName"] == "minted"


def test_a_refused_oauth_login_does_not_repeat_the_secret(serve):
    client = connect(DATABRICKS_HOST=serve().url, DATABRICKS_CLIENT_ID="robot", DATABRICKS_CLIENT_SECRET="wrong-secret")
    with pytest.raises(errors.CredentialsRefused, match="invalid_client") as raised:
        client.get("/api/x")
    assert "wrong-secret" not in str(raised.value)


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
def test_a_browser_login_comes_from_the_official_cli(serve, tmp_path):
    token = {"access_token": "kept", "token_type": "Bearer", "expiry": "2099-01-01T00:00:00Z"}
    profile = f"[DEFAULT]\nhost = {serve().url}\nauth_type = databricks-cli\n"
    write_files(tmp_path, {"cfg": profile, "databricks": f"#!/bin/sh\necho '{json.dumps(token)}'\n"})
    (tmp_path / "databricks").chmod(0o755)
    client = connect(DATABRICKS_CONFIG_FILE=str(tmp_path / "cfg"), DATABRICKS_CLI_PATH=str(tmp_path / "databricks"))
    assert client.get("/api/x")["Authorization"] == "Bearer kept"


def test_a_shared_host_is_told_which_workspace(serve):
    client = connect(DATABRICKS_HOST=f"{serve().url}/?o=42", DATABRICKS_TOKEN="t")
    assert client.get("/api/x")["X-Databricks-Workspace-Id"] == "42"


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
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "test")])
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
    )
    pem, file = serialization.Encoding.PEM, tmp_path / "test.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(certificate.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    login = {"DATABRICKS_HOST": serve(context).url, "DATABRICKS_TOKEN": "t"}

    with pytest.raises(errors.Unreachable) as raised:
        connect(**login).get("/api/x")
    assert "REQUESTS_CA_BUNDLE" in raised.value.diagnostics[0].hint
    assert connect(**login, REQUESTS_CA_BUNDLE=str(file)).get("/api/x")["Authorization"] == "Bearer t"
