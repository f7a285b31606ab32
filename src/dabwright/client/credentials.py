"""A workspace and a way to log in to it, in the terms of Databricks unified authentication."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from dabwright.model.secrets import mask

# Each setting's name in a profile, and its environment variable. These prove who the caller is, or say how to.
LOGIN_VARIABLES = {
    "token": "DATABRICKS_TOKEN",
    "username": "DATABRICKS_USERNAME",
    "password": "DATABRICKS_PASSWORD",
    "client_id": "DATABRICKS_CLIENT_ID",
    "client_secret": "DATABRICKS_CLIENT_SECRET",
    "oidc_token": "DATABRICKS_OIDC_TOKEN",
    "oidc_token_env": "DATABRICKS_OIDC_TOKEN_ENV",
    "oidc_token_filepath": "DATABRICKS_OIDC_TOKEN_FILEPATH",
    "metadata_service_url": "DATABRICKS_METADATA_SERVICE_URL",
    "google_service_account": "DATABRICKS_GOOGLE_SERVICE_ACCOUNT",
    "google_credentials": "GOOGLE_CREDENTIALS",
    "azure_workspace_resource_id": "DATABRICKS_AZURE_RESOURCE_ID",
    "azure_use_msi": "ARM_USE_MSI",
    "azure_client_id": "ARM_CLIENT_ID",
    "azure_client_secret": "ARM_CLIENT_SECRET",
    "azure_tenant_id": "ARM_TENANT_ID",
}
# These steer a login. Beside a chosen profile, the environment's are ignored.
STEERING_VARIABLES = {
    "auth_type": "DATABRICKS_AUTH_TYPE",
    "workspace_id": "DATABRICKS_WORKSPACE_ID",
    "account_id": "DATABRICKS_ACCOUNT_ID",
    "group_id": "DATABRICKS_GROUP_ID",
    "discovery_url": "DATABRICKS_DISCOVERY_URL",
    "token_audience": "DATABRICKS_TOKEN_AUDIENCE",
    "cloud": "DATABRICKS_CLOUD",
}
TOOL_VARIABLES = {
    "config_file": "DATABRICKS_CONFIG_FILE",
    "azure_environment": "ARM_ENVIRONMENT",
    "databricks_cli_path": "DATABRICKS_CLI_PATH",
    "rate_limit": "DATABRICKS_RATE_LIMIT",
}
_WORKSPACE_VARIABLES = {
    "host": "DATABRICKS_HOST",
    "profile": "DATABRICKS_CONFIG_PROFILE",
    **LOGIN_VARIABLES,
    **STEERING_VARIABLES,
}
# The Python SDK also reads the token's file from this.
OIDC_FILE_ALIAS = "DATABRICKS_OIDC_TOKEN_FILE"
SECRET_SETTINGS = (
    "token",
    "password",
    "client_secret",
    "oidc_token",
    "metadata_service_url",
    "azure_client_secret",
    "google_credentials",
)
_SHORTEST_SECRET = 8  # Masking a test server's one-word token would mangle every message.


class Credentials(NamedTuple):
    host: str  # With a scheme, and with no path or closing slash.
    settings: Mapping[str, str]  # Such as {"token": ...}, under the names that a profile uses.
    source: str = "the environment"  # Where they came from, for messages.
    embedded_id: str = ""  # Set for the embedded workspace, whose port changes at each start.

    def __repr__(self) -> str:
        return f"Credentials({self.host!r}, from {self.source})"

    @property
    def identity(self) -> str:
        """Equal for two sets of credentials exactly when they lead to the same workspace."""
        if self.embedded_id:
            return f"local:{self.embedded_id}"
        # Only a host that several workspaces share needs the id. Elsewhere it comes and goes with the way of login.
        if self.host.startswith(("https://adb-", "https://dbc-")) or self.host.endswith(".gcp.databricks.com"):
            return self.host
        workspace_id = self.settings.get("workspace_id")
        return f"{self.host}/?o={workspace_id}" if workspace_id else self.host

    def hide(self, text: str, *more_secrets: str) -> str:
        """Text from elsewhere, which may quote what it was sent, less the secrets."""
        secrets = (*(self.settings.get(name, "") for name in SECRET_SETTINGS), *more_secrets)
        return mask(text, [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET])

    def variables(self, environment: Mapping[str, str]) -> dict[str, str]:
        """What to lay over `environment` so that a child process has this login, and no part of another."""
        blanked = {name: "" for name in (*_WORKSPACE_VARIABLES.values(), OIDC_FILE_ALIAS) if name in environment}
        names = _WORKSPACE_VARIABLES | TOOL_VARIABLES
        own = {names[key]: value for key, value in self.settings.items() if key in names}
        if self.embedded_id and (environment.get("HTTP_PROXY") or environment.get("http_proxy")):
            # Python's libraries would send even loopback traffic to the proxy.
            direct = environment.get("no_proxy") or environment.get("NO_PROXY")
            own["no_proxy"] = own["NO_PROXY"] = f"{direct},127.0.0.1" if direct else "127.0.0.1"
        return {**blanked, **own, "DATABRICKS_HOST": self.host}


def ci_system(environment: Mapping[str, str]) -> str:
    """The login method of the CI system that offers this job an identity token, or ""."""
    if environment.get("ACTIONS_ID_TOKEN_REQUEST_URL") and environment.get("ACTIONS_ID_TOKEN_REQUEST_TOKEN"):
        return "github-oidc"
    return "azure-devops-oidc" if environment.get("SYSTEM_ACCESSTOKEN") and environment.get("SYSTEM_PLANID") else ""


def is_on_azure(host: str) -> bool:
    return host.endswith((".azuredatabricks.net", ".databricks.azure.us", ".databricks.azure.cn"))


def normalize_host(text: str) -> str:
    """The scheme and authority of an address as people paste it."""
    scheme, _, rest = text.strip().partition("://") if "://" in text else ("https", "", text.strip())
    for separator in "/?#":
        rest = rest.partition(separator)[0]
    host = f"{scheme}://{rest}".lower() if rest else ""
    return host.removesuffix(":443") if host.startswith("https:") else host
