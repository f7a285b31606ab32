"""Clusters, their policies and pools, and SQL warehouses."""

from dabwright.model.resource_types.row import (
    FieldRule,
    Listing,
    Lookup,
    Naming,
    Permissions,
    ResourceType,
    Rest,
    Switch,
    Tagging,
    Terraform,
    Until,
    actions,
    collection,
    fields,
)

CLOUDS = ("aws_attributes", "azure_attributes", "gcp_attributes")
MACHINES = (
    "node_type_id",
    "driver_node_type_id",
    "driver_instance_pool_id",
    "enable_elastic_disk",
    "enable_local_disk_encryption",
)


def single_node_rules(cluster: str = "") -> tuple[FieldRule, ...]:
    why = "`is_single_node` adds it"
    return (
        FieldRule("server_default", f"{cluster}spark_conf.spark.master", why=why),
        FieldRule(
            "server_default", f"{cluster}spark_conf.spark.databricks.cluster.profile", value="singleNode", why=why
        ),
        FieldRule("server_default", f"{cluster}custom_tags.ResourceClass", value="SingleNode", why=why),
    )


_CLOUD_TAGS = Tagging(("custom_tags",), on_cloud=True)
_CLOUD_DEFAULTS = FieldRule("ignore_remote", *CLOUDS, why="the workspace fills in its cloud's")
_LEFT_AS_IT_IS = FieldRule("server_default", "lifecycle", why="without lifecycle.started, it may run or not")
_GONE = {"state": ("DELETING", "DELETED")}

ROWS = (
    ResourceType(
        "cluster_policies",
        fields("compute.ClusterPoliciesAPI.create", definition="any", policy_family_definition_overrides="any"),
        answer="compute.Policy",
        naming=Naming(prefix="text", is_unique=True),
        access=Permissions(
            "cluster-policies", "cluster-policy", ("CAN_USE",), enum="compute.ClusterPolicyPermissionLevel"
        ),
        api=Rest(
            *actions("2.0/policies/clusters"),
            id_field="policy_id",
            listing=Listing("2.0/policies/clusters/list", "policies"),
        ),
        lookup=Lookup("cluster_policy"),
        page="compute/policies/{id}",
    ),
    ResourceType(
        "clusters",
        fields("compute.ClusterSpec", lifecycle="StartableLifecycle", libraries="[compute.Library]"),
        paths={"libraries.*.whl": "library", "libraries.*.jar": "library", "libraries.*.requirements": "file"},
        answer="compute.ClusterDetails",
        naming=Naming("cluster_name", "text"),
        tagging=_CLOUD_TAGS,
        defaults={"autotermination_minutes": 60},
        access=Permissions(
            "clusters",
            "cluster",
            ("CAN_ATTACH_TO", "CAN_RESTART", "CAN_MANAGE"),
            view="CAN_ATTACH_TO",
            run="CAN_RESTART",
            enum="compute.ClusterPermissionLevel",
        ),
        api=Rest(
            *actions("2.1/clusters", delete="permanent-delete"),
            id_field="cluster_id",
            listing=Listing(
                "2.1/clusters/list", "clusters", {"page_size": 100, "filter_by.cluster_sources": "API"}, "page_size"
            ),
            wait=Until(
                ("state",), "RUNNING", ("TERMINATED", "ERROR", "DELETED"), after=("create",), detail=("state_message",)
            ),
            switch=Switch("POST 2.1/clusters/start", "POST 2.1/clusters/delete"),
            unsent=("libraries",),  # They have an API of their own.
            gone=_GONE,
            gone_says="Cannot access cluster",  # A workspace purges one that has been off for 30 days.
        ),
        drift=(
            FieldRule("server_default", *MACHINES, why="they follow from the node type, the pool or the workspace"),
            FieldRule("server_default", "single_user_name", why="a dedicated cluster is its creator's"),
            *single_node_rules(),
            _LEFT_AS_IT_IS,
            _CLOUD_DEFAULTS,
        ),
        lookup=Lookup("cluster", query={"filter_by.cluster_sources": ["API", "UI"]}),
        page="compute/clusters/{id}",
        terraform=Terraform(access_prefix="cluster"),
    ),
    ResourceType(
        "instance_pools",
        fields("compute.InstancePoolsAPI.create"),
        answer="compute.GetInstancePool",
        naming=Naming("instance_pool_name", "text"),
        tagging=_CLOUD_TAGS,
        access=Permissions(
            "instance-pools",
            "instance-pool",
            ("CAN_ATTACH_TO", "CAN_MANAGE"),
            view="CAN_ATTACH_TO",
            enum="compute.InstancePoolPermissionLevel",
        ),
        api=Rest(
            *actions("2.0/instance-pools"),
            id_field="instance_pool_id",
            listing=Listing("2.0/instance-pools/list", "instance_pools"),
            update_takes=(
                "instance_pool_name",
                "node_type_id",
                "min_idle_instances",
                "max_capacity",
                "custom_tags",
                "idle_instance_autotermination_minutes",
                "remote_disk_throughput",
                "total_initial_remote_disk_size",
            ),
        ),
        drift=(
            FieldRule(
                "recreate",
                "disk_spec",
                "node_type_flexibility",
                "preloaded_*",
                "enable_elastic_disk",
                *CLOUDS,
                why="an edit does not take them",
            ),
            FieldRule("server_default", "enable_elastic_disk", "max_capacity", why="they depend on the cloud"),
            FieldRule("server_default", "idle_instance_autotermination_minutes", value=60, why="the API's default"),
            _CLOUD_DEFAULTS,
        ),
        lookup=Lookup("instance_pool"),
        page="compute/instance-pools/{id}",
    ),
    ResourceType(
        "sql_warehouses",
        fields("sql.WarehousesAPI.create", lifecycle="StartableLifecycle"),
        answer="sql.GetWarehouseResponse",
        required=("name",),
        naming=Naming(prefix="text", is_unique=True),
        tagging=Tagging(("tags", "custom_tags"), as_list=True, on_cloud=True),
        defaults={
            "auto_stop_mins": 120,
            "enable_photon": True,
            "max_num_clusters": 1,
            "spot_instance_policy": "COST_OPTIMIZED",
        },
        access=Permissions(
            "sql/warehouses",
            "warehouses",
            ("CAN_VIEW", "CAN_MONITOR", "CAN_USE", "CAN_MANAGE", "IS_OWNER"),
            view="CAN_VIEW",
            run="CAN_MONITOR",
            enum="sql.WarehousePermissionLevel",
        ),
        api=Rest(
            *collection("2.0/sql/warehouses", update="POST {}/{{id}}/edit"),
            id_field="id",
            listing=Listing("2.0/sql/warehouses", "warehouses", paged_by="page_size"),
            wait=Until(("state",), "RUNNING", ("STOPPED", "ERROR", "DELETED"), after=(), detail=("health", "summary")),
            switch=Switch("POST 2.0/sql/warehouses/{id}/start", "POST 2.0/sql/warehouses/{id}/stop"),
            gone=_GONE,
            creator="creator_name",
        ),
        drift=(
            FieldRule(
                "server_default",
                "enable_serverless_compute",
                "statement_timeout",
                "max_dbu",
                "customer_version_label",
                why="they depend on the workspace",
            ),
            _LEFT_AS_IT_IS,
            FieldRule("ignore_remote", "id", "creator_name", why="the workspace sets them"),
            FieldRule(
                "ignore_remote",
                "channel",
                "tags",
                "warehouse_type",
                "min_num_clusters",
                why="the workspace gives them back in a form of its own",
            ),
        ),
        lookup=Lookup("warehouse"),
        page="sql/warehouses/{id}",
        terraform=Terraform("sql_endpoint", access_prefix="sql_endpoint"),
    ),
)
