"""Dashboards, Genie spaces and alerts, which lie in a folder of the workspace."""

from dabwright.model.resource_types.row import (
    FieldRule,
    Listing,
    Mask,
    Naming,
    Permissions,
    ResourceType,
    Rest,
    RunsAsDeployer,
    TakesRunAs,
    Terraform,
    collection,
    fields,
)

FOLDER_LEVELS = ("CAN_READ", "CAN_RUN", "CAN_EDIT", "CAN_MANAGE")

_IN_RESOURCE_PATH = {"parent_path": "${workspace.resource_path}"}

ROWS = (
    ResourceType(
        "dashboards",
        fields(
            "dashboards.Dashboard",
            serialized_dashboard="any",
            embed_credentials="bool",
            dataset_catalog="str",
            dataset_schema="str",
            file_path="str",
        ),
        required=("display_name", "warehouse_id"),
        read_only=(("etag",),),
        naming=Naming("display_name", "text"),
        defaults={**_IN_RESOURCE_PATH, "embed_credentials": False},
        run_as=RunsAsDeployer(only_if="embed_credentials"),
        paths={"file_path": "inlined"},
        serialized="serialized_dashboard",
        folder_field="parent_path",
        mounts_folder=True,
        access=Permissions("dashboards", "dashboard", FOLDER_LEVELS, view="CAN_READ"),
        api=Rest(
            *collection("2.0/lakeview/dashboards"),
            id_field="dashboard_id",
            listing=Listing("2.0/lakeview/dashboards", "dashboards", {"page_size": 100}, "page_size"),
            create_query=("dataset_catalog", "dataset_schema"),
            gone={"lifecycle_state": ("TRASHED",)},
            has_etag=True,
            loses="its address, schedules and subscriptions",
        ),
        drift=(
            FieldRule("recreate", "parent_path", why="an update cannot move it"),
            FieldRule("ignore_remote", "serialized_dashboard", why="the workspace rewrites it, so the etag is watched"),
            FieldRule("write_only", "dataset_*", why="they are written into the datasets"),
            FieldRule(
                "ignore_remote", "dashboard_id", "path", "lifecycle_state", "*_time", why="the workspace sets them"
            ),
        ),
        page="dashboardsv3/{id}/published",
        metadata=("file_path",),
        terraform=Terraform(access_prefix="dashboard"),
    ),
    ResourceType(
        "genie_spaces",
        fields(
            description="str",
            etag="str",
            title="str",
            warehouse_id="str",
            parent_path="str",
            file_path="str",
            serialized_space="any",
        ),
        read_only=(("etag",),),
        naming=Naming("title", "text"),
        defaults=_IN_RESOURCE_PATH,
        paths={"file_path": "inlined"},
        serialized="serialized_space",
        folder_field="parent_path",
        mounts_folder=True,
        access=Permissions("genie", "genie", FOLDER_LEVELS, view="CAN_READ"),
        answer="dashboards.GenieSpace",
        api=Rest(
            "POST 2.0/genie/spaces",
            "GET 2.0/genie/spaces/{id}?include_serialized_space=true",  # Without it there is no etag.
            "PATCH 2.0/genie/spaces/{id}",
            "DELETE 2.0/genie/spaces/{id}",
            id_field="space_id",
            listing=Listing("2.0/genie/spaces", "spaces", {"page_size": 100}, "page_size"),
            gone_says="Genie space not found",
            has_etag=True,
            loses="its address and conversations",
        ),
        drift=(
            FieldRule("ignore_remote", "serialized_space", why="the workspace rewrites it, so the etag is watched"),
            FieldRule("server_default", "title", why="the workspace names a space that has no title"),
        ),
        page="genie/rooms/{id}",
    ),
    ResourceType(
        "alerts",
        fields("sql.AlertV2", file_path="str"),
        naming=Naming("display_name", "text"),
        defaults=_IN_RESOURCE_PATH,
        run_as=TakesRunAs(),
        paths={"file_path": "inlined"},
        folder_field="parent_path",
        access=Permissions("alertsv2", "alertv2", FOLDER_LEVELS, view="CAN_READ", run="CAN_RUN"),
        api=Rest(
            *collection("2.0/alerts", delete="?purge=true"),
            id_field="id",
            listing=Listing("2.0/alerts", "alerts", {"page_size": 100}, "page_size"),
            mask=Mask("everything"),
            gone={"lifecycle_state": ("DELETED",)},
            creator="owner_user_name",
        ),
        drift=(
            FieldRule("recreate", "parent_path", why="an update cannot move it"),
            FieldRule("server_default", "custom_template_format", why="the workspace chooses it"),
            FieldRule(
                "ignore_remote",
                "id",
                "lifecycle_state",
                "owner_user_name",
                "effective_run_as",
                "create_time",
                "update_time",
                why="the workspace sets them",
            ),
            FieldRule(
                "ignore_remote", "evaluation.state", "evaluation.last_evaluated_at", why="each evaluation sets them"
            ),
        ),
        page="sql/alerts-v2/{id}",
        terraform=Terraform("alert_v2", access_prefix="alert"),
    ),
)
