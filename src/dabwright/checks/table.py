"""Which rules apply where.

A row names places in the schema, separated by spaces: a type, or `type:field`. Its rules then hold wherever that
type is used, so a rule for tasks also covers the task inside a loop.

An error blocks a deploy, so it needs a source: the API's field descriptions, the documentation or a public report of
the refusal. A rule with none reports `LIKELY_REFUSED`.
"""

from __future__ import annotations

from dabwright.checks import clouds, clusters, identities, notifications, resources, schedules, task_graph, tasks
from dabwright.checks.clusters import check_runtime
from dabwright.checks.limits import any_of, at_most, between, named, needs, one_of, ordered
from dabwright.checks.scope import Inspection, Scope
from dabwright.checks.tasks import check_versions
from dabwright.model.checks import LIKELY_REFUSED
from dabwright.model.identity import PRINCIPAL_FIELDS
from dabwright.model.list_keys import keyed_lists
from dabwright.model.resource_types import RESOURCE_TYPES
from dabwright.model.tree import Node


def _each(types: str, fields: str) -> str:
    return " ".join(f"{name}:{field}" for name in types.split() for field in fields.split())


def _note_file(scope: Scope, path: Node) -> None:
    scope.files.append((scope.resource, None, path))


def _note_code(scope: Scope, path: Node) -> None:
    scope.files.append((scope.resource, scope.task, path))


def _note_script(scope: Scope, script: Node) -> None:
    if destination := script.get("destination"):
        _note_file(scope, destination)


_SIZED = "compute.ClusterSpec clusters"
_CLUSTERS = f"{_SIZED} pipelines.PipelineCluster"
_EMAILS = "jobs.JobEmailNotifications jobs.TaskEmailNotifications"
_NOTIFICATIONS = f"{_EMAILS} jobs.WebhookNotifications"
_SLOW, _BEHIND = "on_duration_warning_threshold_exceeded", "on_streaming_backlog_exceeded"
_EVENTS = f"on_start on_success on_failure {_SLOW} {_BEHIND}"
_WATCHERS = "jobs.FileArrivalTriggerConfiguration jobs.TableUpdateTriggerConfiguration jobs.ModelTriggerConfiguration"
_CRONS = "jobs.CronSchedule jobs.CronTriggerConfiguration catalog.MonitorCronSchedule"
_SQL_CRONS = "sql.CronSchedule pipelines.CronTrigger"
_TRIGGERS = ("file_arrival", "table_update", "periodic", "model", "job_completion")
_GIT_REFERENCES = ("git_branch", "git_tag", "git_commit")
_SQL_SOURCES = ("query", "dashboard", "alert", "file")
_KEY = named(r"[\w-]{1,100}", "up to 100 letters, digits, hyphens and underscores")
_CATALOG_NAME = named(r"[^. /\x00-\x1f\x7f]{1,255}", "one name of up to 255 characters, with no dot, space or slash")

_ROWS: tuple[tuple[str, *tuple[Inspection, ...]], ...] = (
    # Jobs.
    ("jobs", schedules.check_starters),
    ("jobs:name", at_most(4096)),
    ("jobs:description", at_most(27_700)),
    ("jobs:max_concurrent_runs", between(0, 1000)),
    ("jobs:timeout_seconds jobs.Task:timeout_seconds", between(0, check=LIKELY_REFUSED)),
    ("jobs:tasks", task_graph.check_graph, at_most(1000)),
    *(
        (f"jobs:{field}", task_graph.unique(keyed.key))
        for field, keyed in keyed_lists("jobs").items()
        if keyed.merges == "never"
    ),
    ("jobs.JobParameterDefinition:name", named(r"[\w.-]+", "letters, digits, hyphens, underscores and dots")),
    ("jobs.Task:task_key jobs.JobCluster:job_cluster_key jobs.JobEnvironment:environment_key", _KEY),
    (
        "jobs.Task:task_key jobs.JobCluster:job_cluster_key jobs.JobParameterDefinition:name",
        task_graph.check_merged_key,
    ),
    ("jobs.GitSource", one_of(*_GIT_REFERENCES), any_of(*_GIT_REFERENCES)),
    ("compute.Environment", one_of("environment_version", "base_environment")),
    ("jobs.JobEnvironment:spec", tasks.check_environment),
    # Tasks.
    ("jobs.Task", tasks.check_task),
    ("jobs.Task:max_retries", between(-1, check=LIKELY_REFUSED)),
    ("jobs.Task:environment_key", tasks.defined_in("environments", "environment_key")),
    ("jobs.Task:environment_variables_key", tasks.defined_in("environment_variables", "environment_variables_key")),
    (
        "jobs.Task:libraries compute.Environment:dependencies pipelines.PipelinesEnvironment:dependencies",
        check_versions,
    ),
    ("compute.Library", one_of("whl", "jar", "egg", "pypi", "maven", "cran", "requirements")),
    ("jobs.NotebookTask", tasks.sourced("notebook_path")),
    ("jobs.SparkPythonTask", tasks.sourced("python_file", follows_job=False)),
    ("jobs.SqlTaskFile", tasks.sourced("path")),
    ("jobs.DbtTask", tasks.sourced("project_directory")),
    ("jobs.DbtTask", needs("catalog", "warehouse_id"), one_of("profiles_directory", "warehouse_id")),
    ("jobs.DbtTask:commands", at_most(10)),
    ("jobs.SqlTask", one_of(*_SQL_SOURCES, check=LIKELY_REFUSED), any_of(*_SQL_SOURCES)),
    ("jobs.SqlTaskSubscription", one_of("user_name", "destination_id")),
    ("jobs.AlertTask", one_of("alert_id", "workspace_path")),
    ("jobs.PythonWheelTask", one_of("parameters", "named_parameters")),
    ("jobs.RunJobTask", one_of("jar_params", "notebook_params")),
    ("jobs.ConditionTask", tasks.check_condition),
    ("jobs.ForEachTask:inputs", tasks.check_loop_inputs),
    ("jobs.ForEachTask:concurrency", between(1, 100, or_zero=True, check=LIKELY_REFUSED)),
    # Schedules and triggers.
    (_each(_CRONS, "quartz_cron_expression"), schedules.check_cron),
    (_each(_SQL_CRONS, "quartz_cron_schedule"), schedules.check_cron),
    (_each(f"{_CRONS} {_SQL_CRONS} jobs.MaintenanceWindow", "timezone_id"), schedules.check_time_zone),
    ("pipelines.RestartWindow:time_zone_id", schedules.check_time_zone),
    ("pipelines.RestartWindow:start_hour jobs.MaintenanceWindow:start_hour", between(0, 23)),
    ("jobs.TriggerSettings", one_of(*_TRIGGERS, check=LIKELY_REFUSED)),
    ("jobs.TriggerConfiguration", one_of(*_TRIGGERS, "schedule", "continuous")),
    ("jobs.PeriodicTriggerConfiguration:interval", between(1, check=LIKELY_REFUSED)),
    (_each(_WATCHERS, "min_time_between_triggers_seconds wait_after_last_change_seconds"), between(60, or_zero=True)),
    ("jobs.TableUpdateTriggerConfiguration:table_names", at_most(10, LIKELY_REFUSED), resources.check_table_names),
    # Notifications.
    (_each(_NOTIFICATIONS, _SLOW), notifications.set_off_by("RUN_DURATION_SECONDS")),
    (_each(_NOTIFICATIONS, _BEHIND), notifications.set_off_by("STREAMING_BACKLOG_SECONDS")),
    (_each(_EMAILS, _EVENTS) + " pipelines.Notifications:email_recipients", notifications.check_recipients),
    (_each("jobs.WebhookNotifications", _EVENTS), at_most(3)),
    ("pipelines.Notifications:alerts", notifications.check_pipeline_alerts),
    # Compute.
    (_CLUSTERS, clusters.check_cluster),
    (f"{_CLUSTERS} instance_pools", clouds.check_cloud),
    (_SIZED, clusters.check_complete, needs("is_single_node", "kind"), needs("use_ml_runtime", "kind")),
    ("compute.ClusterSpec", clusters.check_job_cluster),
    (_each(_SIZED, "spark_version"), check_runtime),
    (_each(_CLUSTERS, "num_workers"), between(0, check=LIKELY_REFUSED)),
    (_each(_CLUSTERS, "ssh_public_keys"), at_most(10)),
    ("clusters:autotermination_minutes", between(10, 43_200, or_zero=True)),
    ("compute.AutoScale pipelines.PipelineClusterAutoscale", ordered("min_workers", "max_workers")),
    ("compute.AwsAttributes:ebs_volume_count", between(0, 10)),
    ("compute.ClusterLogConf", one_of("dbfs", "s3", "volumes")),
    ("compute.InitScriptInfo:dbfs", clusters.check_dbfs_script),
    ("instance_pools", ordered("min_idle_instances", "max_capacity", LIKELY_REFUSED)),
    ("sql_warehouses", ordered("min_num_clusters", "max_num_clusters")),
    ("sql_warehouses:min_num_clusters", between(1, 30, or_zero=True)),
    ("sql_warehouses:max_num_clusters", between(1, 40, or_zero=True)),
    # Tags.
    ("jobs:tags pipelines:tags", at_most(25), clouds.check_tags),
    (_each(f"{_CLUSTERS} instance_pools", "custom_tags"), at_most(45), clouds.check_tags),
    # Identities.
    *((f"{name}:permissions", identities.check_permissions) for name, row in RESOURCE_TYPES.items() if row.permissions),
    ("jobs.JobRunAs pipelines.RunAs sql.AlertV2RunAs", one_of(*PRINCIPAL_FIELDS)),
    (
        _each("jobs.JobRunAs pipelines.RunAs sql.AlertV2RunAs", "service_principal_name"),
        identities.check_application_id,
    ),
    # Pipelines and other resources.
    ("pipelines", resources.check_pipeline, one_of("schema", "target"), one_of("catalog", "storage")),
    ("pipelines", one_of("libraries", "ingestion_definition")),
    ("pipelines.PipelineLibrary", one_of("notebook", "file", "glob")),
    (_each("pipelines", "catalog schema target"), _CATALOG_NAME),
    (_each("catalogs schemas", "name") + " schemas:catalog_name", _CATALOG_NAME),
    (_each("volumes registered_models", "name catalog_name schema_name"), _CATALOG_NAME),
    ("volumes", resources.check_volume),
    ("experiments:name", named(r"/.+", "an absolute workspace path, such as /Shared/NAME")),
    ("apps:name", named(r"[a-z0-9-]{2,30}", "2 to 30 lower-case letters, digits and hyphens")),
    (
        "apps",
        needs("compute_min_instances", "compute_max_instances"),
        needs("compute_max_instances", "compute_min_instances"),
    ),
    ("model_serving_endpoints:name", named(r"[\w-]{1,63}", "up to 63 letters, digits, hyphens and underscores")),
    ("serving.TrafficConfig:routes", resources.check_traffic),
    ("secret_scopes:name", named(r"[\w@.-]{1,128}", "up to 128 letters, digits, hyphens, underscores, @ and dots")),
    # Files.
    ("jobs.NotebookTask:notebook_path jobs.SparkPythonTask:python_file", _note_code),
    ("jobs.SqlTaskFile:path compute.Library:requirements", _note_file),
    ("pipelines.NotebookLibrary:path pipelines.FileLibrary:path", _note_file),
    ("compute.InitScriptInfo:workspace", _note_script),
)

RULES: dict[str, list[Inspection]] = {}
for _places, *_rules in _ROWS:
    for _place in _places.split():
        RULES.setdefault(_place, []).extend(_rules)
