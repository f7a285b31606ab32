"""Each value of `auth_type`, and which of them the settings call for."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from dabwright.client.credentials import LOGIN_VARIABLES, ci_system
from dabwright.client.logins import azure, oauth
from dabwright.client.logins.transport import LoginError, LoginToken, Transport
from dabwright.model.diagnostics import did_you_mean

AZURE_SOURCES: dict[str, azure.TokenSource] = {
    "azure-client-secret": azure.client_secret,
    "azure-msi": azure.managed_identity,
    "github-oidc-azure": azure.github_job,
    "azure-cli": azure.azure_cli,
}
_THROUGH_SDK = ("google-credentials", "google-id", "external-browser", "runtime", "runtime-oauth", "model-serving")


def _through_sdk(method: str, transport: Transport) -> LoginToken:
    from dabwright.client.logins import sdk

    return sdk.log_in(method, transport)


METHODS: dict[str, Callable[[Transport], LoginToken]] = {
    "pat": oauth.personal_token,
    "basic": oauth.password,
    "oauth-m2m": oauth.client_secret,
    "databricks-cli": oauth.official_cli,
    "metadata-service": oauth.editor,
    "github-oidc": partial(oauth.federated, oauth.github_identity),
    "azure-devops-oidc": partial(oauth.federated, oauth.azure_devops_identity),
    "env-oidc": partial(oauth.federated, oauth.identity_in_variable),
    "file-oidc": partial(oauth.federated, oauth.identity_in_file),
    **{name: partial(azure.log_in, source) for name, source in AZURE_SOURCES.items()},
    **{name: partial(_through_sdk, name) for name in _THROUGH_SDK},
}

# The setting that calls for each method, strongest first.
_CHOSEN_BY = {
    "token": "pat",
    "password": "basic",
    "client_secret": "oauth-m2m",
    "metadata_service_url": "metadata-service",
    "oidc_token_env": "env-oidc",
    "oidc_token_filepath": "file-oidc",
    "oidc_token": "env-oidc",
}
_CHOSEN_ON_AZURE_BY = {"azure_use_msi": "azure-msi", "azure_client_secret": "azure-client-secret"}
_CHOSEN_ON_GOOGLE_BY = {"google_credentials": "google-credentials", "google_service_account": "google-id"}


def candidates(transport: Transport) -> list[str]:
    """The methods to try in turn. One that the settings call for stands alone: another would be another identity."""
    settings = dict(transport.settings)
    if named := settings.get("auth_type"):
        if named not in METHODS:
            known = did_you_mean(named, METHODS) or f"it is one of {', '.join(METHODS)}"
            raise LoginError(f'there is no auth_type "{named}": {known}')
        return [named]
    if (
        len(rivals := [LOGIN_VARIABLES[name] for name in ("token", "client_secret", "password") if name in settings])
        > 1
    ):
        # Either identity could be the intended one, and they deploy to different folders.
        ways = f"{rivals[0]} and {rivals[1]}"
        raise LoginError(f"there are two ways to log in, {ways}. Remove one, or choose with DATABRICKS_AUTH_TYPE")
    if settings.get("azure_use_msi", "").lower() not in ("true", "t", "1"):
        settings.pop("azure_use_msi", None)
    names_principal = "client_id" in settings  # Then a cloud's login, or a person's, is someone else.
    on_azure = azure.applies(transport) and not names_principal
    clouds = {} if names_principal else _CHOSEN_ON_AZURE_BY if on_azure else _CHOSEN_ON_GOOGLE_BY
    if chosen := next((method for name, method in (_CHOSEN_BY | clouds).items() if name in settings), None):
        return [chosen]
    ci = ci_system(transport.environment)
    if ci == "github-oidc" and on_azure and "azure_client_id" in settings:
        return ["github-oidc-azure"]
    found = [ci] if ci else []
    found += ["azure-cli"] if on_azure and transport.find_program("az") else []
    has_cli = transport.find_program(settings.get("databricks_cli_path", "databricks"))
    found += ["databricks-cli"] if has_cli and not names_principal else []
    if not found:
        missing = "DATABRICKS_CLIENT_SECRET, or an OIDC token" if names_principal else "a token, a secret or a login"
        raise LoginError(f"it lacks {missing}")
    return found
