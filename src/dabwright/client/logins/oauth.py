"""Tokens from Databricks itself: for a client secret, or in exchange for another provider's identity token."""

from __future__ import annotations

import math
from base64 import b64encode
from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path
from urllib.parse import quote, urlsplit

from dabwright.client.logins.transport import LoginError, LoginToken, Transport, json_object, text_in
from dabwright.client.network import LOOPBACK
from dabwright.host.files import read_text

IdentitySource = Callable[[Transport, str], str]  # Takes the audience.


def personal_token(transport: Transport) -> LoginToken:
    token = transport.setting("token")
    if not (token.isascii() and token.isprintable()):
        raise LoginError("the token holds characters that no token has")
    return LoginToken({"Authorization": f"Bearer {token}"}, math.inf)


def password(transport: Transport) -> LoginToken:
    return LoginToken(_basic(transport, "username", "password"), math.inf)


def client_secret(transport: Transport) -> LoginToken:
    login = _basic(transport, "client_id", "client_secret")
    endpoint, _ = _discover(transport)
    return LoginToken.of(transport.ask(endpoint, login, {"grant_type": "client_credentials", **_scope(transport)}))


def federated(identity: IdentitySource, transport: Transport) -> LoginToken:
    """RFC 8693. With no client id, the account's own federation policy decides."""
    endpoint, audience = _discover(transport)
    form = {
        "grant_type": "urn:ietf:params:oauth:grant-type:token-exchange",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "subject_token": transport.secret(identity(transport, audience)),
        **_scope(transport),
    }
    if client_id := transport.settings.get("client_id"):
        form["client_id"] = client_id
    return LoginToken.of(transport.ask(endpoint, form=form))


def github_identity(transport: Transport, audience: str) -> str:
    url, login = (
        transport.variable("ACTIONS_ID_TOKEN_REQUEST_URL"),
        _bearer(transport, "ACTIONS_ID_TOKEN_REQUEST_TOKEN"),
    )
    return text_in(transport.ask(f"{url}{'&' if '?' in url else '?'}audience={quote(audience)}", login), "value")


def azure_devops_identity(transport: Transport, _: str) -> str:
    login = _bearer(transport, "SYSTEM_ACCESSTOKEN")
    names = ("TEAMFOUNDATIONCOLLECTIONURI", "TEAMPROJECTID", "HOSTTYPE", "PLANID", "JOBID")
    collection, project, hub, plan, job = (transport.variable(f"SYSTEM_{name}").rstrip("/") for name in names)
    url = f"{collection}/{project}/_apis/distributedtask/hubs/{hub}/plans/{plan}/jobs/{job}/oidctoken"
    answer = transport.ask(f"{url}?api-version=7.2-preview.1", {**login, "Content-Type": "application/json"}, form={})
    return text_in(answer, "oidcToken")


def identity_in_variable(transport: Transport, _: str) -> str:
    name = transport.settings.get("oidc_token_env")
    return transport.variable(name) if name else transport.setting("oidc_token")


def identity_in_file(transport: Transport, _: str) -> str:
    """Read at each login, because the platform that writes the file also renews it."""
    path = transport.setting("oidc_token_filepath")
    if not (token := read_text(Path(path), is_users_own=True).strip()):
        raise LoginError(f"{path} is empty")
    return token


def official_cli(transport: Transport) -> LoginToken:
    """The login of `databricks auth login`, wherever that tool keeps it."""
    profile = transport.settings.get("profile")
    choice = ["--profile", profile] if profile else ["--host", transport.host]
    answer = transport.run(transport.settings.get("databricks_cli_path", "databricks"), ["auth", "token", *choice])
    # Its expires_in is the lifetime of the token when that was new.
    return LoginToken.of(answer)._replace(expires=datetime.fromisoformat(text_in(answer, "expiry")).timestamp())


def editor(transport: Transport) -> LoginToken:
    """The login that Databricks' extension for an editor shares with its terminals."""
    url = transport.setting("metadata_service_url")
    if urlsplit(url).hostname not in LOOPBACK:
        raise LoginError("the metadata service must be on this machine")
    return LoginToken.of(
        transport.ask(url, {"X-Databricks-Metadata-Version": "1", "X-Databricks-Host": transport.host})
    )


def _discover(transport: Transport) -> tuple[str, str]:
    """The token endpoint, and the audience that an identity token must name. Older hosts have no description."""
    settings = transport.settings
    described = json_object(transport.send(f"{transport.host}/.well-known/databricks-config").data)
    account = str(settings.get("account_id") or described.get("account_id") or "")
    root = str(described.get("oidc_endpoint") or f"{transport.host}/oidc").replace("{account_id}", account)
    url = settings.get("discovery_url") or f"{root.rstrip('/')}/.well-known/oauth-authorization-server"
    endpoint = text_in(transport.ask(url), "token_endpoint")
    if transport.host.startswith("https:") and not endpoint.startswith("https:"):
        raise LoginError(f"the token endpoint {endpoint} is not encrypted")
    is_shared_host = "oidc_endpoint" in described and not described.get("workspace_id")
    offered = described.get("token_federation_default_oidc_audiences") or [account if is_shared_host else ""]
    return endpoint, settings.get("token_audience") or str(offered[0]) or endpoint


def _scope(transport: Transport) -> dict[str, str]:
    settings = transport.settings
    form = {
        "scope": " ".join(settings.get("scopes", "all-apis").replace(",", " ").split()),
        "assume_group": settings.get("group_id"),
        "authorization_details": settings.get("authorization_details"),
    }
    return {key: value for key, value in form.items() if value}


def _basic(transport: Transport, name: str, secret: str) -> Mapping[str, str]:
    pair = f"{transport.setting(name)}:{transport.setting(secret)}"
    return {"Authorization": f"Basic {transport.secret(b64encode(pair.encode()).decode())}"}


def _bearer(transport: Transport, variable: str) -> Mapping[str, str]:
    return {"Authorization": f"Bearer {transport.secret(transport.variable(variable))}"}
