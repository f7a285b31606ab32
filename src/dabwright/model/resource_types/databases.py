"""Lakebase: database instances, and Postgres projects with what they hold."""

from dabwright.model.resource_types.row import (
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

_LEVELS = ("CAN_CREATE", "CAN_USE", "CAN_MANAGE")
_PARENT = {"parent": "str!", "replace_existing": "bool"}
_ENDPOINTS = "default_endpoint_settings"
_BY_NAME = Terraform(id="name")

ROWS = (
    ResourceType(
        "database_instances",
        fields("database.DatabaseInstance"),
        access=Permissions("database-instances", "database-instances", _LEVELS, view="CAN_USE"),
        terraform=Terraform(id="name", access_prefix="database_instance"),
    ),
    ResourceType(
        "database_catalogs",
        fields("database.DatabaseCatalog"),
        terraform=Terraform("database_database_catalog", "name"),
    ),
    ResourceType(
        "synced_database_tables",
        fields("database.SyncedDatabaseTable"),
        terraform=Terraform("database_synced_database_table", "name"),
    ),
    ResourceType(
        "postgres_projects",
        fields("postgres.ProjectSpec", project_id="str!", purge_on_delete="bool"),
        answer="postgres.Project",
        naming=Naming("project_id"),
        access=Permissions("database-projects", "database-projects", _LEVELS, view="CAN_USE", id_field="project_id"),
        api=Rest(
            "POST 2.0/postgres/projects",
            "GET 2.0/postgres/{id}",
            "PATCH 2.0/postgres/{id}",
            "DELETE 2.0/postgres/{id}",
            id_field="name",
            id="projects/{project_id}",
            listing=Listing("2.0/postgres/projects", "projects", paged_by="page_size"),
            envelope=Envelope(create="spec", update="spec", in_effect="status"),
            mask=Mask(
                "leaves",
                groups={f"{_ENDPOINTS}.suspension": below(_ENDPOINTS, "no_suspension", "suspend_timeout_duration")},
                clears=False,
            ),
            wait=Operation("GET 2.0/postgres/{id}"),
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
        naming=Naming("branch_id"),
        terraform=_BY_NAME,
    ),
    ResourceType(
        "postgres_endpoints",
        fields("postgres.EndpointSpec", endpoint_id="str!", **_PARENT),
        naming=Naming("endpoint_id"),
        terraform=_BY_NAME,
    ),
    ResourceType(
        "postgres_databases",
        fields("postgres.DatabaseDatabaseSpec", database_id="str!", **_PARENT),
        naming=Naming("database_id"),
        terraform=_BY_NAME,
    ),
    ResourceType(
        "postgres_roles",
        fields("postgres.RoleRoleSpec", role_id="str!", **_PARENT),
        naming=Naming("role_id"),
        terraform=_BY_NAME,
    ),
    ResourceType(
        "postgres_catalogs",
        fields("postgres.CatalogCatalogSpec", catalog_id="str!"),
        naming=Naming("catalog_id"),
        terraform=_BY_NAME,
    ),
    ResourceType(
        "postgres_synced_tables",
        fields("postgres.SyncedTableSyncedTableSpec", synced_table_id="str!"),
        naming=Naming("synced_table_id"),
        terraform=_BY_NAME,
    ),
)
