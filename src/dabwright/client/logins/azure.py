"""Tokens from Microsoft Entra ID: for a client secret, a GitHub job, a managed identity, or the Azure CLI's login."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from dabwright.client.credentials import is_on_azure, normalize_host
from dabwright.client.logins.oauth import github_identity
from dabwright.client.logins.transport import LoginError, LoginToken, Transport, text_in

TokenSource = Callable[[Transport, str], LoginToken]  # Takes the resource that the token is for.

INSTANCE_METADATA = "http://169.254.169.254/metadata/identity/oauth2/token"
_DATABRICKS_APP = "2ff814a6-3304-4ab8-85cb-cd0e6f879c1d"


class _Endpoints(NamedTuple):
    login: str
    service_management: str
    resource_manager: str


_PUBLIC = _Endpoints("login.microsoftonline.com", "management.core.windows.net", "management.azure.com")
_US = _Endpoints("login.microsoftonline.us", "management.core.usgovcloudapi.net", "management.usgovcloudapi.net")
_CHINA = _Endpoints("login.chinacloudapi.cn", "management.core.chinacloudapi.cn", "management.chinacloudapi.cn")


def applies(transport: Transport) -> bool:
    """An Entra token opens all of its owner's workspaces, so it never goes to a host that only claims to be one."""
    return not transport.host or is_on_azure(transport.host) or transport.settings.get("cloud", "").lower() == "azure"


def log_in(source: TokenSource, transport: Transport) -> LoginToken:
    if not applies(transport):
        raise LoginError(f"{transport.host} is not on Azure. For a custom domain, set DATABRICKS_CLOUD=azure")
    headers, expires = source(transport, _DATABRICKS_APP)
    headers = dict(headers)
    if resource_id := _resource_id(transport):
        headers["X-Databricks-Azure-Workspace-Resource-Id"] = resource_id
    # With this one, a principal that manages the workspace in Azure gets in before it is added as a user.
    with suppress(LoginError):
        management = source(transport, f"https://{_endpoints(transport).service_management}/")
        headers["X-Databricks-Azure-SP-Management-Token"] = management.headers["Authorization"].removeprefix("Bearer ")
        expires = min(expires, management.expires)
    return LoginToken(headers, expires)


def workspace_host(source: TokenSource, transport: Transport) -> str:
    manager = f"https://{_endpoints(transport).resource_manager}"
    url = f"{manager}{_resource_id(transport)}?api-version=2018-04-01"
    workspace = transport.ask(url, source(transport, f"{manager}/").headers)
    return normalize_host(text_in(workspace.get("properties") or {}, "workspaceUrl"))


def client_secret(transport: Transport, resource: str) -> LoginToken:
    return _from_entra(transport, resource, {"client_secret": transport.setting("azure_client_secret")})


def github_job(transport: Transport, resource: str) -> LoginToken:
    proof = {
        "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
        "client_assertion": transport.secret(github_identity(transport, "api://AzureADTokenExchange")),
    }
    return _from_entra(transport, resource, proof)


def managed_identity(transport: Transport, resource: str) -> LoginToken:
    query = {"api-version": "2018-02-01", "resource": resource}
    if client_id := transport.settings.get("azure_client_id"):
        query["client_id"] = client_id
    return LoginToken.of(transport.ask(f"{INSTANCE_METADATA}?{urlencode(query)}", {"Metadata": "true"}))


def azure_cli(transport: Transport, resource: str) -> LoginToken:
    command = ["account", "get-access-token", "--resource", resource, "--output", "json"]
    # `az` takes only one of the two, and neither when its own login is a managed identity.
    choices = [["--subscription", resource_id.split("/")[2]]] if (resource_id := _resource_id(transport)) else []
    choices += [["--tenant", tenant]] if (tenant := _tenant(transport)) else []
    errors = []
    for choice in (*choices, []):
        try:
            answer = transport.run("az", command + choice)
        except LoginError as error:
            errors.append(error)
        else:
            # Older releases give only expiresOn, in local time.
            expires = answer.get("expires_on") or datetime.fromisoformat(text_in(answer, "expiresOn")).timestamp()
            return LoginToken.of({"access_token": answer.get("accessToken"), "expires_on": expires})
    raise errors[0]


def _from_entra(transport: Transport, resource: str, proof: Mapping[str, str]) -> LoginToken:
    form = {"grant_type": "client_credentials", "client_id": transport.setting("azure_client_id"), "resource": resource}
    tenant = _tenant(transport) or transport.setting("azure_tenant_id")
    url = f"https://{_endpoints(transport).login}/{tenant}/oauth2/token"
    return LoginToken.of(transport.ask(url, form={**form, **proof}))


def _tenant(transport: Transport) -> str:
    """If none is set, the one that the workspace's login page redirects to."""
    tenant = transport.settings.get("azure_tenant_id", "")
    if not tenant and transport.host:
        location = transport.send(f"{transport.host}/aad/auth").headers.get("Location", "")
        tenant = urlsplit(location).path.lstrip("/").partition("/")[0]
    return _checked(tenant, r"\w[\w.-]*", "tenant")


def _resource_id(transport: Transport) -> str:
    resource_id = transport.settings.get("azure_workspace_resource_id", "")
    return _checked(resource_id, r"(?ai)/subscriptions/\w[\w-]*/[\w./()-]+", "resource id")


def _checked(text: str, pattern: str, what: str) -> str:
    """A bundle can set these, and they become part of an address or of a command."""
    if text and not re.fullmatch(pattern, text):
        raise LoginError(f'"{text}" is not an Azure {what}')
    return text


def _endpoints(transport: Transport) -> _Endpoints:
    host, named = transport.host, transport.settings.get("azure_environment", "").lower()
    if host.endswith(".azure.us") if is_on_azure(host) else "usgovernment" in named:
        return _US
    return _CHINA if (host.endswith(".azure.cn") if is_on_azure(host) else "china" in named) else _PUBLIC
