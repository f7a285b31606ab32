"""Apps, and the secret scopes that they and jobs read."""

from dabwright.model.resource_types.row import (
    NO_UPDATE,
    Envelope,
    FieldRule,
    KeyedList,
    Listing,
    Mask,
    Permissions,
    ResourceType,
    Rest,
    RunsAsDeployer,
    ScopeAcls,
    Switch,
    Terraform,
    collection,
    fields,
)

_INSTANCES = ("compute_min_instances", "compute_max_instances")  # They must be set together.

ROWS = (
    ResourceType(
        "apps",
        fields("apps.App", config="AppConfig", lifecycle="StartableLifecycle"),
        structs={
            "AppConfig": {"command": "[str]", "env": "[AppVariable]"},
            "AppVariable": {"name": "str!", "value": "str", "value_from": "str"},
        },
        defaults={"description": ""},
        keyed_lists={"resources": KeyedList("name", merges="whole")},
        run_as=RunsAsDeployer(),
        paths={"source_code_path": "folder"},
        access=Permissions("apps", "apps", ("CAN_USE", "CAN_MANAGE"), view="CAN_USE", enum="apps.AppPermissionLevel"),
        api=Rest(
            *collection("2.0/apps", update="POST {}/{{id}}/update"),
            id_field="name",
            id="{name}",
            listing=Listing("2.0/apps", "apps", paged_by="page_size"),
            envelope=Envelope(update="app"),
            update_takes=(
                "description",
                "budget_policy_id",
                "usage_policy_id",
                "resources",
                "user_api_scopes",
                "compute_size",
                "forward_user_access_token",
                *_INSTANCES,
                "git_repository",
                "telemetry_export_destinations",
            ),
            mask=Mask("fields", in_body=True, groups={",".join(_INSTANCES): _INSTANCES}),
            switch=Switch("POST 2.0/apps/{id}/start", "POST 2.0/apps/{id}/stop"),
            unsent=("source_code_path", "git_source", "config"),  # They go with a deployment of its code.
            creator="creator",
            stable=("url", "service_principal_id", "service_principal_client_id", "service_principal_name"),
        ),
        drift=(
            FieldRule("server_default", "compute_size", "forward_user_access_token", why="the workspace chooses them"),
            FieldRule("server_default", "lifecycle", why="without lifecycle.started, it may run or not"),
            FieldRule("ignore_remote", "source_code_path", "git_source", why="`run` deploys code too"),
            FieldRule("ignore_remote", "space", why="an update does not take it"),
            FieldRule("ignore_remote", "resources.*.uc_securable.securable_kind", why="the workspace sets it"),
            FieldRule(
                "write_only",
                "config.env.*.value",
                "config.env.*.value_from",
                "git_repository.caller_credential_id",
                why="a read leaves them out",
            ),
        ),
        page="apps/{id}",
        terraform=Terraform(id="name", access_prefix="app"),
    ),
    ResourceType(
        "secret_scopes",
        fields(
            name="str!",
            backend_type="workspace.ScopeBackendType",
            keyvault_metadata="workspace.AzureKeyVaultSecretScopeMetadata",
        ),
        access=ScopeAcls(),
        api=Rest(
            "POST 2.0/secrets/scopes/create",
            read="",
            update="",
            delete="POST 2.0/secrets/scopes/delete",
            id_field="scope",
            id="{scope}",
            listing=Listing("2.0/secrets/scopes/list", "scopes"),
            aliases={
                "name": "scope",
                "backend_type": "scope_backend_type",
                "keyvault_metadata": "backend_azure_keyvault",
            },
            loses="its secrets",
        ),
        drift=(
            NO_UPDATE,
            FieldRule("server_default", "scope_backend_type", value="DATABRICKS", why="the API's default"),
        ),
        terraform=Terraform(id="name"),
    ),
)
