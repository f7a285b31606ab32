"""MLflow experiments and models, serving endpoints, and vector search."""

from dabwright.model.resource_types.row import (
    CatalogUse,
    Envelope,
    FieldRule,
    Grants,
    Listing,
    Naming,
    Permissions,
    ResourceType,
    Rest,
    RunsAsDeployer,
    Tagging,
    Terraform,
    Until,
    actions,
    below,
    collection,
    fields,
)

_MODELS = "2.0/mlflow/registered-models"
_TAG_LIST = Tagging(("tags",), as_list=True)
_FIXED_TAGS = (
    FieldRule("ignore_remote", "tags", why="MLflow and its users add their own"),
    FieldRule("ignore_local", "tags", why="an update does not take them"),
)

ROWS = (
    ResourceType(
        "models",
        fields("ml.ModelRegistryAPI.create_model"),
        answer="ml.ModelDatabricks",
        naming=Naming(prefix="text"),
        tagging=_TAG_LIST,
        access=Permissions(
            "registered-models",
            "registered-model",
            ("CAN_READ", "CAN_EDIT", "CAN_MANAGE_STAGING_VERSIONS", "CAN_MANAGE_PRODUCTION_VERSIONS", "CAN_MANAGE"),
            view="CAN_READ",
            enum="ml.RegisteredModelPermissionLevel",
            id_field="model_id",
        ),
        api=Rest(
            f"POST {_MODELS}/create",
            "GET 2.0/mlflow/databricks/registered-models/get",
            f"PATCH {_MODELS}/update",
            f"DELETE {_MODELS}/delete",
            id_field="name",
            id="{name}",
            envelope=Envelope(read="registered_model_databricks"),
            update_takes=("description",),
            read_as={"id": "model_id"},
            aliases={"registered_model_id": "model_id"},
            creator="user_id",
            loses="its versions",
        ),
        drift=_FIXED_TAGS,
        page="ml/models/{id}",
        terraform=Terraform("mlflow_model", access_prefix="mlflow_model"),
    ),
    ResourceType(
        "experiments",
        fields("ml.ExperimentsAPI.create_experiment"),
        answer="ml.Experiment",
        naming=Naming(prefix="last-part", default=".", is_unique=True),  # The official CLI's default.
        tagging=_TAG_LIST,
        folder_field="name",
        access=Permissions(
            "experiments",
            "mlflowExperiment",
            ("CAN_READ", "CAN_EDIT", "CAN_MANAGE"),
            view="CAN_READ",
            enum="ml.ExperimentPermissionLevel",
        ),
        api=Rest(
            *actions("2.0/mlflow/experiments", update="update"),
            id_field="experiment_id",
            envelope=Envelope(read="experiment"),
            gone={"lifecycle_stage": ("deleted",)},
            loses="its runs",
        ),
        drift=(
            FieldRule("recreate", "artifact_location", "trace_location", why="an update takes only the name"),
            FieldRule("server_default", "artifact_location", why="it gets a folder in DBFS"),
            FieldRule("ignore_remote", "*.effective_table_prefix", why="the workspace sets it"),
            *_FIXED_TAGS,
        ),
        page="ml/experiments/{id}",
        terraform=Terraform("mlflow_experiment", access_prefix="mlflow_experiment"),
    ),
    ResourceType(
        "model_serving_endpoints",
        fields("serving.ServingEndpointsAPI.create", config="EndpointConfig"),
        # The SDK requires a name, which only the URL of an update uses.
        structs={"EndpointConfig": fields("serving.EndpointCoreConfigInput", name="str")},
        answer="serving.ServingEndpointDetailed",
        naming=Naming(prefix="identifier"),
        run_as=RunsAsDeployer(),
        catalog_uses=(
            CatalogUse(("ai_gateway", "inference_table_config")),
            CatalogUse(("config", "auto_capture_config")),
        ),
        has_secret_fields=True,
        access=Permissions(
            "serving-endpoints",
            "serving-endpoint",
            ("CAN_VIEW", "CAN_QUERY", "CAN_MANAGE"),
            view="CAN_VIEW",
            run="CAN_QUERY",
            enum="serving.ServingEndpointPermissionLevel",
            id_field="endpoint_id",
        ),
        api=Rest(
            *collection("2.0/serving-endpoints", update=""),  # Each part has a call of its own.
            id_field="name",
            id="{name}",
            listing=Listing("2.0/serving-endpoints", "endpoints"),
            wait=Until(
                ("state", "config_update"),
                "NOT_UPDATING",
                ("UPDATE_FAILED", "UPDATE_CANCELED"),
                summary="its update ended as {state}",
                hint="see the endpoint's events and build logs.",
            ),
            read_as={"id": "endpoint_id"},
            creator="creator",
        ),
        drift=(
            FieldRule(
                "recreate",
                "description",
                "route_optimized",
                *below("config.auto_capture_config", "catalog_name", "schema_name", "table_name_prefix"),
                why="no call changes them",
            ),
            FieldRule("server_default", "config.traffic_config", why="a single entity gets all the traffic"),
            FieldRule(
                "server_default",
                "telemetry_config",
                "config.auto_capture_config.enabled",
                *below("config.served_entities.*", "name", "workload_type", "min_replicas", "max_replicas"),
                why="the workspace chooses them",
            ),
            FieldRule("write_only", "*_plaintext", why="they are secrets"),
            FieldRule(
                "write_only", "*.burst_scaling_enabled", "telemetry_config.table_names", why="a read leaves them out"
            ),
            FieldRule("ignore_remote", "telemetry_config.inference_table_config.name", why="the workspace sets it"),
            FieldRule(
                "ignore_remote", "budget_policy_id", "rate_limits", why="a read does not give them as they were set"
            ),
            FieldRule("ignore_local", "budget_policy_id", "rate_limits", why="they are sent only with the create"),
        ),
        page="ml/endpoints/{id}",
        terraform=Terraform("model_serving", access_prefix="model_serving"),
    ),
    ResourceType(
        "vector_search_endpoints",
        fields("vectorsearch.VectorSearchEndpointsAPI.create_endpoint"),
        access=Permissions(
            "vector-search-endpoints",
            "vector-search-endpoints",
            ("CAN_CREATE", "CAN_USE", "CAN_MANAGE"),
            view="CAN_USE",
            enum="vectorsearch.VectorSearchEndpointPermissionLevel",
            id_field="endpoint_uuid",
        ),
    ),
    ResourceType(
        "vector_search_indexes", fields("vectorsearch.VectorSearchIndexesAPI.create_index"), access=Grants("table")
    ),
)
