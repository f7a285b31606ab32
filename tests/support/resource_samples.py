"""One resource of each deployable type, with an edit to it and a way to change it behind the bundle's back."""

from collections.abc import Callable
from typing import NamedTuple

from support.checkouts import job, pipeline

UC = "/api/2.1/unity-catalog"
CLUSTER = {"spark_version": "17.3.x-scala2.13", "node_type_id": "i3.xlarge", "num_workers": 1}
DASHBOARD = '{"pages": [{"name": "%s"}]}'


class Sample(NamedTuple):
    sdk: str  # The SDK's methods for it, as a pattern. Its requests are compared with theirs.
    config: dict
    edit: dict  # Updates it in place.
    tamper: Callable  # (client, id): changes or deletes it in the workspace.
    recreating_edit: dict | None = None
    access: dict | None = None


def levels(level):
    return {"permissions": [{"level": level, "group_name": "users"}]}


def grants(privilege):
    return {"grants": [{"principal": "users", "privileges": [privilege]}]}


def sends(method, path, body=None):
    """`{id}` in the path, and a value of `...` in the body, stand for the resource's id."""

    def send(client, id):
        fields = {name: id if value is ... else value for name, value in (body or {}).items()}
        return client.request(method, path.format(id=id), fields)

    return send


def endpoint_config(version):
    entity = {"entity_name": "main.default.churn", "entity_version": version, "workload_size": "Small"}
    return {"served_entities": [{**entity, "scale_to_zero_enabled": True}]}


ALERT = {
    "display_name": "late orders",
    "query_text": "select 1 as late",
    "warehouse_id": "abc123",
    "evaluation": {
        "comparison_operator": "GREATER_THAN",
        "source": {"name": "late"},
        "threshold": {"value": {"double_value": 2}},
    },
    "schedule": {"quartz_cron_schedule": "0 0 6 * * ?", "timezone_id": "UTC"},
}
MONITOR = {"output_schema_name": "main.default", "snapshot": {}}
IN_DEFAULT_SCHEMA = {"catalog_name": "main", "schema_name": "default"}

SAMPLES = {
    "jobs": Sample(
        "jobs.JobsAPI.*",
        job("orders", tags={"team": "a"}, run_as={"user_name": "user@example.com"}),
        {"tags": {"team": "b"}},
        lambda client, id: client.post(
            "/api/2.2/jobs/update", {"job_id": int(id), "new_settings": {"timeout_seconds": 9}}
        ),
        access=levels("CAN_VIEW"),
    ),
    "pipelines": Sample(
        "pipelines.PipelinesAPI.*",
        pipeline("orders", storage="dbfs:/one"),
        {"configuration": {"a": "b"}},
        sends(
            "PUT",
            "/api/2.0/pipelines/{id}",
            {"name": "by hand", "storage": "dbfs:/one", "libraries": [{"file": {"path": "/x.py"}}]},
        ),
        {"storage": "dbfs:/two"},
        levels("CAN_RUN"),
    ),
    "cluster_policies": Sample(
        "compute.ClusterPoliciesAPI.*",
        {"name": "small", "definition": {"num_workers": {"type": "range", "maxValue": 4}}},
        {"definition": {"num_workers": {"type": "range", "maxValue": 8}}},
        sends("POST", "/api/2.0/policies/clusters/edit", {"policy_id": ..., "name": "small", "definition": "{}"}),
        access=levels("CAN_USE"),
    ),
    "clusters": Sample(
        "compute.ClustersAPI.*",
        {"cluster_name": "shared", **CLUSTER},
        {"spark_conf": {"spark.sql.ansi.enabled": "true"}},
        sends("POST", "/api/2.1/clusters/edit", {"cluster_id": ..., "cluster_name": "by hand", **CLUSTER}),
        access=levels("CAN_RESTART"),
    ),
    "instance_pools": Sample(
        "compute.InstancePoolsAPI.*",
        {"instance_pool_name": "warm", "node_type_id": "i3.xlarge"},
        {"min_idle_instances": 2},
        sends(
            "POST",
            "/api/2.0/instance-pools/edit",
            {"instance_pool_id": ..., "instance_pool_name": "x", "node_type_id": "i3.xlarge"},
        ),
        {"preloaded_spark_versions": ["17.3.x-scala2.13"]},
        levels("CAN_ATTACH_TO"),
    ),
    "sql_warehouses": Sample(
        "sql.WarehousesAPI.*",
        {"name": "reports", "cluster_size": "Small"},
        {"auto_stop_mins": 15},
        sends("POST", "/api/2.0/sql/warehouses/{id}/edit", {"name": "reports", "cluster_size": "Large"}),
        access=levels("CAN_USE"),
    ),
    "catalogs": Sample(
        "catalog.CatalogsAPI.*",
        {"name": "sales", "comment": "one"},
        {"comment": "two"},
        sends("PATCH", UC + "/catalogs/{id}", {"comment": "by hand"}),
        {"storage_root": "s3://bucket/sales"},
        grants("USE_CATALOG"),
    ),
    "schemas": Sample(
        "catalog.SchemasAPI.*",
        {"name": "bronze", "catalog_name": "main", "comment": "one"},
        {"comment": "two"},
        sends("PATCH", UC + "/schemas/{id}", {"comment": "by hand"}),
        {"name": "silver"},
        grants("USE_SCHEMA"),
    ),
    "volumes": Sample(
        "catalog.VolumesAPI.*",
        {"name": "landing", **IN_DEFAULT_SCHEMA},
        {"comment": "two"},
        sends("PATCH", UC + "/volumes/{id}", {"comment": "by hand"}),
        {"volume_type": "EXTERNAL", "storage_location": "s3://bucket/landing/"},
        grants("READ_VOLUME"),
    ),
    "registered_models": Sample(
        "catalog.RegisteredModelsAPI.*",
        {"name": "churn", **IN_DEFAULT_SCHEMA},
        {"comment": "two"},
        sends("PATCH", UC + "/models/{id}", {"comment": "by hand"}),
        {"name": "retention"},
        grants("EXECUTE"),
    ),
    "external_locations": Sample(
        "catalog.ExternalLocationsAPI.*",
        {"name": "raw", "url": "s3://bucket/raw", "credential_name": "reader", "skip_validation": True},
        {"comment": "two", "url": "s3://bucket/landing", "read_only": True},
        sends("PATCH", UC + "/external-locations/{id}", {"url": "s3://bucket/by-hand"}),
        {"credential_name": "writer"},
        grants("READ_FILES"),
    ),
    "models": Sample(
        "ml.ModelRegistryAPI.*",
        {"name": "churn", "description": "one"},
        {"description": "two"},
        sends("PATCH", "/api/2.0/mlflow/registered-models/update", {"name": ..., "description": "by hand"}),
        {"name": "retention"},
        levels("CAN_READ"),
    ),
    "experiments": Sample(
        "ml.ExperimentsAPI.*",
        {"name": "/Workspace/Users/user@example.com/churn"},
        {"name": "/Users/user@example.com/retention"},
        sends(
            "POST",
            "/api/2.0/mlflow/experiments/update",
            {"experiment_id": ..., "new_name": "/Users/user@example.com/x"},
        ),
        {"artifact_location": "dbfs:/runs"},
        levels("CAN_READ"),
    ),
    "model_serving_endpoints": Sample(
        "serving.ServingEndpointsAPI.*",
        {"name": "churn", "config": endpoint_config("1")},
        {
            "config": endpoint_config("2"),
            "tags": [{"key": "team", "value": "a"}],
            "ai_gateway": {"usage_tracking_config": {"enabled": True}},
            "email_notifications": {"on_update_failure": ["orders-team@example.com"]},
        },
        sends("PATCH", "/api/2.0/serving-endpoints/{id}/tags", {"add_tags": [{"key": "by", "value": "hand"}]}),
        {"description": "scores churn"},
        levels("CAN_QUERY"),
    ),
    "quality_monitors": Sample(
        "catalog.QualityMonitorsAPI.*",
        {"table_name": "main.default.orders", "assets_dir": "/Shared/one", "warehouse_id": "abc123", **MONITOR},
        {"slicing_exprs": ["country"]},
        sends("PUT", UC + "/tables/{id}/monitor", {**MONITOR, "slicing_exprs": ["by hand"]}),
        {"assets_dir": "/Shared/two"},
    ),
    "dashboards": Sample(
        "dashboards.LakeviewAPI.*",
        {"display_name": "orders", "warehouse_id": "abc123", "serialized_dashboard": DASHBOARD % "one"},
        {"serialized_dashboard": DASHBOARD % "two"},
        sends("PATCH", "/api/2.0/lakeview/dashboards/{id}", {"serialized_dashboard": DASHBOARD % "by hand"}),
        {"parent_path": "/Workspace/Users/user@example.com/boards"},
        levels("CAN_READ"),
    ),
    "alerts": Sample(
        "sql.AlertsV2API.*",
        ALERT,
        {"query_text": "select 2 as late"},
        sends("PATCH", "/api/2.0/alerts/{id}?update_mask=query_text", {**ALERT, "query_text": "by hand"}),
        {"parent_path": "/Workspace/Users/user@example.com/alerts"},
        access=levels("CAN_RUN"),
    ),
    "apps": Sample(
        "apps.AppsAPI.*",
        {"name": "orders", "source_code_path": "app", "description": "one"},
        {"description": "two"},
        sends(
            "POST",
            "/api/2.0/apps/{id}/update",
            {"app": {"name": "orders", "description": "x"}, "update_mask": "description"},
        ),
        {"name": "returns"},
        levels("CAN_USE"),
    ),
    "postgres_projects": Sample(
        "postgres.PostgresAPI.*_project",
        {
            "project_id": "orders",
            "display_name": "one",
            "pg_version": 17,
            "purge_on_delete": True,
            "default_endpoint_settings": {"autoscaling_limit_max_cu": 2},
        },
        {"display_name": "two"},
        sends("PATCH", "/api/2.0/postgres/{id}?update_mask=spec.display_name", {"spec": {"display_name": "by hand"}}),
        {"project_id": "returns"},
        levels("CAN_USE"),
    ),
    "secret_scopes": Sample(
        "workspace.SecretsAPI.*",
        {"name": "orders"},
        levels("WRITE"),
        sends("POST", "/api/2.0/secrets/acls/put", {"scope": ..., "principal": "admins", "permission": "READ"}),
        {"name": "returns"},
        levels("READ"),
    ),
}


def one_of_each(*left_out):
    return {
        name: {f"my_{name}": {**sample.config, **(sample.access or {})}}
        for name, sample in SAMPLES.items()
        if name not in left_out
    }
