"""Lakebase's Postgres projects, and what they hold."""

from typing import Any

from dabwright.model.resource_types.databases import LEVELS
from dabwright.model.resource_types.row import (
    NO_UPDATE,
    Envelope,
    FieldRule,
    Listing,
    Mask,
    Naming,
    Operation,
    Permissions,
    ResourceType,
    Rest,
    Terraform,
    below,
    fields,
)

_CALLS = ("GET 2.0/postgres/{id}", "PATCH 2.0/postgres/{id}", "DELETE 2.0/postgres/{id}")
_READ, _UPDATE, _DELETE = _CALLS
_SPEC = Envelope(create="spec", update="spec", in_effect="status")
_OPERATION = Operation(_READ)
_PROJECT = "projects/{project_id}"
_BRANCH = f"{_PROJECT}/branches/{{branch_id}}"
_PARENT = {"parent": "str!", "replace_existing": "bool"}
_ENDPOINTS = "default_endpoint_settings"
_SUSPENSION = ("no_suspension", "suspend_timeout_duration")
_EXPIRATION = ("expire_time", "ttl", "no_expiry")
_BY_NAME = Terraform(id="name")
_REPLACES = (
    FieldRule("write_only", "replace_existing", why="it steers the create"),
    FieldRule("ignore_local", "replace_existing", why="it steers the create"),
)
_IN_EFFECT = "a read gives the values in effect, which need not be those that were sent"


def _held(parent: str, plural: str, own_id: str, groups: dict[str, tuple[str, ...]], **more: Any) -> Rest:
    return Rest(
        f"POST 2.0/postgres/{{parent}}/{plural}",
        *_CALLS,
        id_field="name",
        id=f"{{parent}}/{plural}/{{{own_id}}}",
        parent=parent,
        listing=Listing(f"2.0/postgres/{{parent}}/{plural}", plural, paged_by="page_size"),
        envelope=_SPEC,
        mask=Mask("leaves", groups=groups, clears=False),
        wait=_OPERATION,
        create_query=(own_id, "replace_existing"),
        stable=("uid", "create_time"),
        **more,
    )


def _registered(plural: str, own_id: str, loses: str = "") -> Rest:
    """In Unity Catalog, and so in no project."""
    return Rest(
        f"POST 2.0/postgres/{plural}",
        _READ,
        "",
        _DELETE,
        id_field="name",
        id=f"{plural}/{{{own_id}}}",
        envelope=_SPEC,
        wait=_OPERATION,
        create_query=(own_id,),
        loses=loses,
    )


ROWS = (
    ResourceType(
        "postgres_projects",
        fields("postgres.ProjectSpec", project_id="str!", purge_on_delete="bool"),
        answer="postgres.Project",
        naming=Naming("project_id"),
        access=Permissions("database-projects", "database-projects", LEVELS, view="CAN_USE", id_field="project_id"),
        api=Rest(
            "POST 2.0/postgres/projects",
            *_CALLS,
            id_field="name",
            id="projects/{project_id}",
            listing=Listing("2.0/postgres/projects", "projects", paged_by="page_size"),
            envelope=_SPEC,
            mask=Mask(
                "leaves",
                groups={f"{_ENDPOINTS}.suspension": below(_ENDPOINTS, *_SUSPENSION)},
                clears=False,
            ),
            wait=_OPERATION,
            create_query=("project_id",),
            delete_query={"purge_on_delete": "purge"},
            gone={"delete_time": ()},
            frees_id_with="purge_on_delete",
            creator="owner",
            stable=("uid",),
            loses="its branches, and the databases in them",
        ),
        drift=(
            FieldRule("recreate", "pg_version", why="it is fixed when the project is created"),
            FieldRule("server_default", "display_name", why="the workspace may name it after its id"),
            FieldRule(
                "ignore_remote",
                "budget_policy_id",
                "custom_tags",
                "default_branch",
                "default_endpoint_settings",
                "enable_pg_native_login",
                "history_retention_duration",
                "pg_version",
                why="a read gives the values in effect, which need not be those that were sent",
            ),
            FieldRule("write_only", "purge_on_delete", why="it steers the delete"),
        ),
        terraform=Terraform(id="name", access_prefix="postgres_project"),
    ),
    ResourceType(
        "postgres_branches",
        fields("postgres.BranchSpec", branch_id="str!", purge_on_delete="bool", **_PARENT),
        answer="postgres.Branch",
        naming=Naming("branch_id"),
        api=_held(
            _PROJECT,
            "branches",
            "branch_id",
            {"expiration": _EXPIRATION},
            delete_query={"purge_on_delete": "purge"},
            gone={"delete_time": ()},
            loses="its databases",
        ),
        drift=(
            FieldRule("recreate", "source_*", why="they say what it was copied from"),
            FieldRule("ignore_remote", "source_*", *_EXPIRATION, why=_IN_EFFECT),
            FieldRule("server_default", "is_protected", why="protection that was added by hand is left on"),
            FieldRule("write_only", "purge_on_delete", why="it steers the delete"),
            *_REPLACES,
        ),
        terraform=_BY_NAME,
    ),
    ResourceType(
        "postgres_endpoints",
        fields("postgres.EndpointSpec", endpoint_id="str!", **_PARENT),
        answer="postgres.Endpoint",
        naming=Naming("endpoint_id"),
        api=_held(_BRANCH, "endpoints", "endpoint_id", {"suspension": _SUSPENSION}),
        drift=(
            FieldRule("recreate", "endpoint_type", why="an update does not take it"),
            FieldRule("server_default", "autoscaling_limit_*", "disabled", why="they come from the project"),
            FieldRule("ignore_remote", "endpoint_type", "group", "settings", *_SUSPENSION, why=_IN_EFFECT),
            *_REPLACES,
        ),
        terraform=_BY_NAME,
    ),
    ResourceType(
        "postgres_databases",
        fields("postgres.DatabaseDatabaseSpec", database_id="str!", **_PARENT),
        answer="postgres.Database",
        naming=Naming("database_id"),
        api=_held(_BRANCH, "databases", "database_id", {}, loses="its tables"),
        drift=(FieldRule("server_default", "postgres_database", "role", why="the workspace chooses them"), *_REPLACES),
        terraform=_BY_NAME,
    ),
    ResourceType(
        "postgres_roles",
        fields("postgres.RoleRoleSpec", role_id="str!", **_PARENT),
        answer="postgres.Role",
        naming=Naming("role_id"),
        api=_held(_BRANCH, "roles", "role_id", {}),
        drift=(
            FieldRule("recreate", "postgres_role", "auth_method", "identity_type", why="an update does not take them"),
            FieldRule("ignore_remote", "postgres_role", "auth_method", "identity_type", why=_IN_EFFECT),
            FieldRule("server_default", "attributes", "membership_roles", why="a role may have inherited them"),
            *_REPLACES,
        ),
        terraform=_BY_NAME,
    ),
    ResourceType(
        "postgres_catalogs",
        fields("postgres.CatalogCatalogSpec", catalog_id="str!"),
        answer="postgres.Catalog",
        naming=Naming("catalog_id"),
        api=_registered("catalogs", "catalog_id"),
        drift=(NO_UPDATE, FieldRule("ignore_remote", "branch", "postgres_database", "create_*", why=_IN_EFFECT)),
        page="explore/data/{path}",
        terraform=_BY_NAME,
    ),
    ResourceType(
        "postgres_synced_tables",
        fields("postgres.SyncedTableSyncedTableSpec", synced_table_id="str!"),
        answer="postgres.SyncedTable",
        naming=Naming("synced_table_id"),
        api=_registered("synced_tables", "synced_table_id", loses="its copy of the source table"),
        drift=(NO_UPDATE, FieldRule("ignore_remote", "*", why="a read gives only the state of the sync")),
        page="explore/data/{path}",
        terraform=_BY_NAME,
    ),
    ResourceType(
        "postgres_snapshot_schedules",
        fields(branch="str!", schedule="[postgres.ScheduleCadence]"),
        answer="postgres.SnapshotSchedule",
        naming=Naming("branch"),
        # Every branch has one, so it is set and emptied, and never created or deleted.
        api=Rest(
            _UPDATE,
            _READ,
            _UPDATE,
            _UPDATE,
            id_field="name",
            id="{branch}/snapshot-schedule",
            parent=_BRANCH,
            wait=_OPERATION,
        ),
    ),
)
