"""The fields that exist only in bundles. The API's own, named `service.Class`, are generated into api_schema.json.

A dict is a struct and a list is an enum. A field's type is `str`, `int`, `float`, `bool`, `any`, `duration`,
`timestamp`, a name, `[item]` or `{value}`, and ends in `!` if it is required. The key "+" names the structs whose
fields are inherited. Each resource type's own are in its row.
"""

from __future__ import annotations

from dabwright.model.resource_types import RESOURCE_TYPES
from dabwright.model.resource_types.row import ResourceType

_PRINCIPAL = {"user_name": "str", "service_principal_name": "str", "group_name": "str"}

_OVERRIDABLE = {
    "bundle": "Bundle",
    "workspace": "Workspace",
    "artifacts": "{Artifact}",
    "resources": "Resources",
    "sync": "Sync",
    "permissions": "[Permission]",
    "presets": "Presets",
    "run_as": "jobs.JobRunAs",
}


def _texts(names: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), "str")


BUNDLE_TYPES: dict[str, dict[str, str] | list[str]] = {
    "Root": {
        **_OVERRIDABLE,
        "include": "[str]",
        "variables": "{Variable}",
        "targets": "{Target}",
        "environments": "{Target}",
        "experimental": "Experimental",
        "scripts": "{Script}",
        "python": "Python",
        "definitions": "any",
    },
    "Target": {
        **_OVERRIDABLE,
        **_texts("mode cluster_id compute_id"),
        "default": "bool",
        "variables": "{Variable}",
        "git": "Git",
    },
    "Bundle": {
        **_texts("target environment mode cluster_id compute_id engine databricks_cli_version uuid"),
        "name": "str!",
        "force": "bool",
        "git": "Git",
        "deployment": "Deployment",
        "terraform": "Terraform",
    },
    "Terraform": _texts("exec_path"),
    "Git": _texts("branch origin_url commit bundle_root_path actual_branch"),
    "Deployment": {"fail_on_active_runs": "bool", "lock": "Lock"},
    "Lock": {"enabled": "bool", "force": "bool"},
    "Workspace": {
        **_texts("root_path file_path resource_path artifact_path state_path snapshot_path"),
        **_texts("host profile auth_type metadata_service_url client_id google_service_account"),
        **_texts("azure_workspace_resource_id azure_client_id azure_tenant_id azure_environment azure_login_app_id"),
        **_texts("account_id workspace_id"),
        "azure_use_msi": "bool",
        "experimental_is_unified_host": "bool",
        "current_user": "User",
        "sync_mode": "SyncMode",
    },
    "SyncMode": ["overwrite", "in-place", "immutable"],
    "User": {
        **_texts("short_name domain_friendly_name userName displayName externalId id"),
        **dict.fromkeys(("emails", "entitlements", "groups", "roles"), "[{any}]"),
        "active": "bool",
        "name": "UserName",
        "schemas": "[str]",
    },
    "UserName": _texts("familyName givenName"),
    "Variable": {
        "type": "VariableType",
        "default": "any",
        "description": "str",
        "value": "any",
        "lookup": "Lookup",
        "sensitive": "bool",
    },
    "VariableType": ["complex"],
    "Lookup": _texts(
        "alert cluster cluster_policy dashboard instance_pool job metastore notification_destination pipeline query "
        "service_principal warehouse"
    ),
    "Artifact": {
        **_texts("path build"),
        "type": "ArtifactType",
        "executable": "Shell",
        "files": "[ArtifactFile]",
        "dynamic_version": "bool",
    },
    "ArtifactType": ["whl", "jar", "tgz"],
    "Shell": ["bash", "sh", "cmd"],
    "ArtifactFile": {"source": "str!", **_texts("patched remote_path")},
    "Sync": dict.fromkeys(("paths", "include", "exclude"), "[str]"),
    "Presets": {
        **_texts("name_prefix trigger_pause_status"),
        **dict.fromkeys(("pipelines_development", "source_linked_deployment", "artifacts_dynamic_version"), "bool"),
        "jobs_max_concurrent_runs": "int",
        "tags": "{str}",
    },
    "Experimental": {
        **dict.fromkeys(("immutable_folder", "python_wheel_wrapper", "use_legacy_run_as"), "bool"),
        **dict.fromkeys(("skip_artifact_cleanup", "skip_name_prefix_for_schema", "record_deployment_history"), "bool"),
        "scripts": "{str}",
        "python": "Python",
        "pydabs": "PyDabs",
    },
    "PyDabs": {"enabled": "bool"},
    "Python": {"resources": "[str]", "mutators": "[str]", "venv_path": "str"},
    "Script": {"content": "str!", "env": "{str}"},
    "Lifecycle": {"prevent_destroy": "bool", "depends_on": "[str]"},
    "StartableLifecycle": {"+": "Lifecycle", "started": "bool"},
    "Resources": {name: f"{{{name}}}" for name in RESOURCE_TYPES},
    "Resource": {**_texts("id url modified_status"), "lifecycle": "Lifecycle"},
}


def _add_resource_type(row: ResourceType) -> None:
    fields = {**row.schema, "+": f"Resource {row.schema['+']}"}
    if row.permissions:
        entry = row.permissions.enum.partition(".")[2].removesuffix("Level")  # Such as JobPermission.
        BUNDLE_TYPES[entry] = {"level": f"{row.permissions.enum}!", **_PRINCIPAL}
        fields["permissions"] = f"[{entry}]"
    elif row.access:
        fields["grants"] = "[catalog.PrivilegeAssignment]"
    BUNDLE_TYPES.update({row.name: fields, **row.structs})


for _row in RESOURCE_TYPES.values():
    _add_resource_type(_row)
