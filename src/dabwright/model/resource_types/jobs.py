"""Jobs, their runs, and pipelines."""

from dabwright.model.resource_types.compute import CLOUDS, MACHINES, single_node_rules
from dabwright.model.resource_types.row import (
    CatalogUse,
    Envelope,
    FieldRule,
    KeyedList,
    Listing,
    Lookup,
    Naming,
    Permissions,
    ResourceType,
    Rest,
    Tagging,
    TakesRunAs,
    Terraform,
    actions,
    below,
    collection,
    fields,
)

_MARK = ("deployment", "metadata_file_path")
_SET_BY_SERVICE = (("deployment", "deployment_id"), ("deployment", "version_id"))
_JOB_LISTS = {
    "tasks": KeyedList("task_key", sorted=True),
    "job_clusters": KeyedList("job_cluster_key"),
    "environments": KeyedList("environment_key", merges="never"),
    "environment_variables": KeyedList("environment_variables_key", merges="never"),
    "parameters": KeyedList("name"),
}
_VERSION = (
    FieldRule("ignore_remote", "deployment.version_id", why="the deployment service counts it up"),
    FieldRule("ignore_local", "deployment.version_id", why="a new version alone is no reason to update"),
)

ROWS = (
    ResourceType(
        "jobs",
        fields("jobs.JobSettings"),
        answer="jobs.Job",
        read_only=_SET_BY_SERVICE,
        naming=Naming(prefix="text"),
        tagging=Tagging(("tags",)),
        defaults={"name": "Untitled", "max_concurrent_runs": 1, "queue": {"enabled": True}},
        keyed_lists=_JOB_LISTS,
        run_as=TakesRunAs(legacy="run_as"),
        paths={
            "environments.*.spec.dependencies.*": "dependency",
            "environments.*.spec.project_environment": "file",
            "environment_variables.*.spec.files.*": "file",
        },
        access=Permissions(
            "jobs",
            "job",
            ("CAN_VIEW", "CAN_MANAGE_RUN", "CAN_EDIT", "CAN_MANAGE", "IS_OWNER"),
            view="CAN_VIEW",
            run="CAN_MANAGE_RUN",
            enum="jobs.JobPermissionLevel",
            needs_owner=True,
        ),
        api=Rest(
            *actions("2.2/jobs", update="reset"),
            id_field="job_id",
            listing=Listing("2.2/jobs/list", "jobs", {"limit": 100}, "limit"),
            envelope=Envelope(update="new_settings", read="settings"),
            mark=_MARK,
        ),
        drift=(
            *_VERSION,
            FieldRule("server_default", "run_as", why="a job that names no identity runs as its owner"),
            FieldRule("server_default", "format", why="the workspace says which API made the job"),
            FieldRule("server_default", "tasks.*.run_if", value="ALL_SUCCESS", why="every task gets a condition"),
            FieldRule("server_default", "timeout_seconds", "tasks.*.timeout_seconds", value=0, why="0 is no limit"),
            FieldRule(
                "server_default",
                "tasks.*_task.source",
                "tasks.*.file.source",
                usually="WORKSPACE",
                why="it follows from whether the job has a git_source",
            ),
            FieldRule(
                "server_default",
                *below("*.new_cluster", *MACHINES, "data_security_mode"),
                why="they follow from the node type, the pool or the workspace",
            ),
            FieldRule("ignore_remote", *below("*.new_cluster", *CLOUDS), why="the workspace fills in its cloud's"),
            FieldRule("write_only", "*.new_cluster.apply_policy_default_values", why="it is applied, and not kept"),
            *single_node_rules("*.new_cluster."),
            FieldRule("write_only", "trigger*.table_update.condition", why="a read leaves it out"),
            *(
                FieldRule("keyed", field, value=_JOB_LISTS[field].key, why="their order means nothing")
                for field in ("tasks", "job_clusters", "environments", "parameters")
            ),
            FieldRule("keyed", "*.depends_on", value="task_key", why="the API does not keep their order"),
            FieldRule("keyed", "*webhook_notifications.on_*", value="id", why="the API does not keep their order"),
        ),
        lookup=Lookup("job", name="settings.name"),
        page="jobs/{id}",
        metadata=(),
        terraform=Terraform(access_prefix="job"),
    ),
    ResourceType(
        "job_runs",
        fields("jobs.JobsAPI.run_now", lifecycle="RunLifecycle"),
        structs={
            "RunLifecycle": fields("Lifecycle", triggers="[RunTrigger]"),
            "RunTrigger": {"on_bundle_deploy": "bool", "on_file_change": "str"},
        },
        answer="jobs.Run",
        read_only=(("idempotency_token",),),
        paths={"lifecycle.triggers.*.on_file_change": "watched"},
        api=Rest("POST 2.2/jobs/run-now", "GET 2.2/jobs/runs/get", update="", delete="", id_field="run_id"),
        drift=(FieldRule("ignore_remote", "*", why="a run shows its parameters merged with the job's"),),
        page="jobs/{job_id}/runs/{id}",
    ),
    ResourceType(
        "pipelines",
        fields("pipelines.PipelinesAPI.create", cascade_on_destroy="bool"),
        answer="pipelines.GetPipelineResponse",
        read_only=_SET_BY_SERVICE,
        naming=Naming(prefix="text", is_unique=True),
        tagging=Tagging(("tags",)),
        defaults={"edition": "ADVANCED", "channel": "CURRENT"},
        keyed_lists={"clusters": KeyedList("label", default="default")},
        run_as=TakesRunAs(legacy="owner"),
        catalog_uses=(CatalogUse(catalog="catalog", schemas=("schema", "target")),),
        paths={
            "libraries.*.notebook.path": "notebook",
            "libraries.*.file.path": "file",
            "libraries.*.glob.include": "glob",
            "root_path": "folder",
            "environment.dependencies.*": "dependency",
        },
        access=Permissions(
            "pipelines",
            "pipelines",
            ("CAN_VIEW", "CAN_RUN", "CAN_EDIT", "CAN_MANAGE", "IS_OWNER"),
            view="CAN_VIEW",
            run="CAN_RUN",
            enum="pipelines.PipelinePermissionLevel",
            needs_owner=True,
        ),
        api=Rest(
            *collection("2.0/pipelines", update="PUT {}/{{id}}"),
            id_field="pipeline_id",
            listing=Listing("2.0/pipelines", "statuses", {"max_results": 100}, "max_results"),
            envelope=Envelope(read="spec"),
            delete_query={"cascade_on_destroy": "cascade"},
            unsent=("dry_run",),
            mark=_MARK,
            loses="its streaming tables and materialized views",
        ),
        drift=(
            *_VERSION,
            FieldRule("recreate", "storage", why="its tables and checkpoints cannot be moved"),
            FieldRule(
                "recreate",
                *below("gateway_definition", "connection_*", "gateway_storage_catalog", "gateway_storage_schema"),
                *below(
                    "ingestion_definition", "connection_name", "ingestion_gateway_id", "ingest_from_uc_foreign_catalog"
                ),
                why="the API cannot change where a pipeline ingests from",
            ),
            FieldRule("server_default", "storage", why="a pipeline with no catalog gets a folder in DBFS"),
            FieldRule("server_default", "event_log.catalog", "event_log.schema", why="they default to the pipeline's"),
            FieldRule(
                "server_default", "configuration.spark.sql.ansi.enabled", value="true", why="the workspace adds it"
            ),
            FieldRule(
                "server_default",
                *below("clusters.*", "node_type_id", "driver_node_type_id", "enable_local_disk_encryption"),
                why="the workspace chooses the machines",
            ),
            FieldRule(
                "write_only", "allow_duplicate_names", "dry_run", "cascade_on_destroy", why="they steer a request"
            ),
            FieldRule("ignore_remote", "run_as", "parent_path", why="a read does not always give them"),
            FieldRule("ignore_remote", "id", "ingestion_definition.source_type", why="the workspace sets them"),
            FieldRule("ignore_local", "id", why="the workspace sets it"),
        ),
        lookup=Lookup("pipeline"),
        page="pipelines/{id}",
        metadata=(),
        terraform=Terraform(access_prefix="pipeline"),
    ),
)
