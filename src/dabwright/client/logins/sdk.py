"""Logins that `databricks-sdk` does for us: Google's, and its own for a browser or a Databricks runtime.

It searches the environment and the profiles by itself, so it runs in a process that holds no login but the chosen one.
"""

from __future__ import annotations

import base64
import json
import os
import ssl
import sys
import tempfile
import time
from pathlib import Path

from dabwright.client.logins.transport import UNKNOWN_LIFETIME, LoginToken, Transport, json_object, text_in
from dabwright.client.network import authorities_variable, trusted_context

_PROGRAM = """
import contextlib, json, sys
from databricks.sdk.config import Config
try:
    with contextlib.redirect_stdout(sys.stderr):
        headers = Config(**json.load(sys.stdin)).authenticate()
except Exception as error:
    sys.exit(str(error).partition(". Config: ")[0].partition(". Env: ")[0])
json.dump(headers, sys.stdout)
"""


def log_in(method: str, transport: Transport) -> LoginToken:
    # The SDK would try an unreachable host for five minutes. Given a method, it tries no other.
    settings = {"retry_timeout_seconds": 10, **transport.settings, "host": transport.host, "auth_type": method}
    settings |= {"profile": None, "config_file": os.devnull}
    with tempfile.TemporaryDirectory() as folder:
        variables = {"REQUESTS_CA_BUNDLE": _authorities_file(transport, Path(folder)), "DATABRICKS_CONFIG_PROFILE": ""}
        headers = transport.run(sys.executable, ["-P", "-c", _PROGRAM], variables, json.dumps(settings))
    return LoginToken(headers, _expiry(text_in(headers, "Authorization")))


def _authorities_file(transport: Transport, folder: Path) -> str:
    if variable := authorities_variable(transport.environment):
        return transport.environment[variable]
    context = trusted_context(transport.credentials._replace(settings={}), transport.environment)
    file = folder / "authorities.pem"
    file.write_text("".join(map(ssl.DER_cert_to_PEM_cert, context.get_ca_certs(binary_form=True))), encoding="ascii")
    return str(file)


def _expiry(header: str) -> float:
    """The one that a JSON web token states."""
    claims = header.split(".")[1] if header.count(".") == 2 else ""
    return float(json_object(base64.urlsafe_b64decode(claims + "==")).get("exp") or time.time() + UNKNOWN_LIFETIME)
