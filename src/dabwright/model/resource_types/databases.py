"""Lakebase's database instances, with their catalogs and synced tables."""

from dabwright.model.resource_types.row import (
    NO_UPDATE,
    FieldRule,
    Listing,
    Mask,
    Permissions,
    ResourceType,
    Rest,
    Terraform,
    Until,
    below,
    collection,
    fields,
    set_by_workspace,
)

LEVELS = ("CAN_CREATE", "CAN_USE", "CAN_MANAGE")

_ADDRESSES = ("read_write_dns", "read_only_dns")

ROWS = (
    ResourceType(
        "database_instances",
        fields("database.DatabaseInstance"),
        access=Permissions("database-instances", "database-instances", LEVELS, view="CAN_USE"),
        api=Rest(
            *collection("2.0/database/instances", delete="?purge=true"),
            id_field="name",
            id="{name}",
            listing=Listing("2.0/database/instances", "database_instances", paged_by="page_size"),
            mask=Mask("everything"),
            wait=Until(("state",), "AVAILABLE", ("STOPPED", "DELETING"), after=("create",)),
            creator="creator",
            stable=("uid", "read_write_dns"),
            loses="its databases",
        ),
        drift=(
            FieldRule("recreate", "parent_instance_ref", why="it says what the instance was copied from"),
            FieldRule("server_default", "capacity", why="the workspace chooses it"),
            FieldRule(
                "write_only",
                *("custom_tags", "enable_*", "node_count", "retention_window_in_days", "stopped", "usage_policy_id"),
                "parent_instance_ref.lsn",
                why="a read gives only the values in effect",
            ),
            set_by_workspace(
                *("effective_*", "child_instance_refs", "creat*", "pg_version", "state", "uid", *_ADDRESSES),
                *below("parent_instance_ref", "uid", "effective_lsn", "branch_time"),
            ),
        ),
        page="compute/database-instances/{id}",
        terraform=Terraform(id="name", access_prefix="database_instance"),
    ),
    ResourceType(
        "database_catalogs",
        fields("database.DatabaseCatalog"),
        api=Rest(
            *collection("2.0/database/catalogs", update=""),
            id_field="name",
            id="{name}",
            gone_says="database catalog with name",
        ),
        drift=(
            NO_UPDATE,
            FieldRule("write_only", "create_database_if_not_exists", why="it steers the create"),
            set_by_workspace("uid"),
        ),
        page="explore/data/{path}",
        terraform=Terraform("database_database_catalog", "name"),
    ),
    ResourceType(
        "synced_database_tables",
        fields("database.SyncedDatabaseTable"),
        api=Rest(
            *collection("2.0/database/synced_tables", update=""),
            id_field="name",
            id="{name}",
            loses="its pipeline, and its place in the source table's changes",
        ),
        drift=(
            NO_UPDATE,
            FieldRule(
                "write_only",
                "database_instance_name",
                "logical_database_name",
                *below("spec", "accelerated_sync", "create_*", "existing_pipeline_id", "new_pipeline_spec"),
                why="a read leaves them out",
            ),
            set_by_workspace("effective_*", "data_synchronization_status", "unity_catalog_provisioning_state"),
        ),
        page="explore/data/{path}",
        terraform=Terraform("database_synced_database_table", "name"),
    ),
)
