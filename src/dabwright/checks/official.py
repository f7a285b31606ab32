"""The checks that the official CLI makes too: on the configuration as written, and on particular resource types."""

from __future__ import annotations

import re
from collections.abc import Callable

from dabwright.host.patterns import is_glob
from dabwright.model.bundle import Bundle
from dabwright.model.checks import (
    APP_PERMISSION,
    NO_COMPUTE,
    OLD_RUNTIME_FOR_WHEEL,
    PATTERN_IN_ROOT,
    REFERENCE_IN_LOGIN,
    REFERENCE_IN_NAME,
    SINGLE_NODE,
    TERRAFORM_ENGINE,
    UNDEFINED_JOB_CLUSTER,
)
from dabwright.model.diagnostics import did_you_mean
from dabwright.model.identity import PRINCIPAL_FIELDS
from dabwright.model.jobs import COMPUTE_FIELDS, Cluster, clusters_of, runtime_of, tasks_of
from dabwright.model.libraries import is_local_library, is_local_path
from dabwright.model.origins import BUILT_IN
from dabwright.model.references import REFERENCE, has_reference, is_reference, resource_fields_in, resource_reference
from dabwright.model.resource_types import RESOURCE_TYPES
from dabwright.model.tree import KeyPath, Node, Resource
from dabwright.policies.runtimes import FIRST_WITH_WORKSPACE_LIBRARIES, version_of

_LOGIN_VARIABLES = {
    "host": "DATABRICKS_HOST",
    "profile": "DATABRICKS_CONFIG_PROFILE",
    "auth_type": "DATABRICKS_AUTH_TYPE",
    "metadata_service_url": "DATABRICKS_METADATA_SERVICE_URL",
    "client_id": "DATABRICKS_CLIENT_ID",
    "google_service_account": "DATABRICKS_GOOGLE_SERVICE_ACCOUNT",
    "azure_workspace_resource_id": "DATABRICKS_AZURE_RESOURCE_ID",
    "azure_use_msi": "ARM_USE_MSI",
    "azure_client_id": "ARM_CLIENT_ID",
    "azure_tenant_id": "ARM_TENANT_ID",
    "azure_environment": "ARM_ENVIRONMENT",
    "azure_login_app_id": "DATABRICKS_AZURE_LOGIN_APP_ID",
    "account_id": "DATABRICKS_ACCOUNT_ID",
    "workspace_id": "DATABRICKS_WORKSPACE_ID",
}
# These are read before variables have values.
_EARLY_BLOCKS = (("bundle",), ("bundle", "git"), ("git",), ("workspace",), ("sync",), ("sync", "*"), ("variables",))
_VERSION_BOUND = r"(>=|<=|>|<|!=)? ?(\d+\.\d+\.\d+(-\w+)?|\d+\.\d+\.\*|\d+\.\*)"

# A notebook with no compute runs serverless.
_NEED_COMPUTE = frozenset(("python_wheel_task", "spark_python_task", "spark_jar_task", "spark_submit_task", "dbt_task"))
_GRANTED_TO_APPS = ("job", "sql_warehouse", "serving_endpoint", "experiment", "postgres", "uc_securable")


def check_definitions(bundle: Bundle) -> None:
    """What must hold whichever target is chosen."""
    config = bundle.config
    pin = config.get("bundle", "databricks_cli_version")
    if pin and pin.value and not re.fullmatch(f"{_VERSION_BOUND}(, {_VERSION_BOUND})?", pin.value):
        hint = 'write it like ">= 0.218.0" or ">= 0.218.0, < 2.0.0".'
        path: KeyPath = ("bundle", "databricks_cli_version")
        bundle.error("cli-version", f'"{pin.value}" is not a version constraint', pin, path=path, hint=hint)

    definitions = config.select(("resources", "*", "*"))
    for path, node in definitions + config.select(("targets", "*", "resources", "*", "*")):
        if has_reference(path[-1]):
            hint = "use the reference in the resource's name, or generate keys in a *.yml.j2 template."
            bundle.error("reference-in-key", f'the key "{path[-1]}" holds a reference', node, path=path, hint=hint)

    for pattern in _EARLY_BLOCKS:
        for path, node in config.select(pattern) + config.select(("targets", "*", *pattern)):
            if is_reference(node.value):
                summary = f"{path[-1]} cannot be a reference, because it is read before variables have values"
                hint = "write it out, and use references in its values."
                bundle.error("reference-as-block", summary, node, path=path, hint=hint)

    if is_glob(str(bundle.root)):
        summary = f"{bundle.root} has *, ? or [ in its path, which the official CLI takes for a pattern"
        bundle.report(PATTERN_IN_ROOT, summary, hint="rename or move the folder.")

    first_use: dict[object, tuple[KeyPath, Node]] = {}
    for path, node in definitions + config.select(("scripts", "*")):
        first_path, earlier = first_use.setdefault(path[-1], (path, node))
        if earlier is not node:
            hint = "rename one: keys are unique across all resource types and scripts."
            summary = f'the key "{path[-1]}" is used twice'
            bundle.error("duplicate-key", summary, node, earlier, path=first_path, hint=hint)


def check_settings(bundle: Bundle) -> None:
    """What must hold of the chosen target, while references are still as written."""
    config = bundle.config
    for resource in bundle.resources():
        if resource.node.value is None:
            hint = "indent its fields under the key, or remove the key."
            bundle.error("empty-resource", f"{resource.key} is empty", resource.node, path=resource.path, hint=hint)
    for field, variable in _LOGIN_VARIABLES.items():
        if (node := config.get("workspace", field)) and has_reference(node.value):
            hint = f"set {variable}, or write the value in each target."
            summary = f"references are not resolved in workspace.{field} when logging in"
            bundle.report(REFERENCE_IN_LOGIN, summary, node, path=("workspace", field), hint=hint)
    if has_reference(bundle.name):
        summary = "the bundle's name holds a reference, so each value of it makes a separate deployment"
        hint = "use a fixed name, and vary presets.name_prefix."
        bundle.report(REFERENCE_IN_NAME, summary, config.get("bundle", "name"), path="bundle.name", hint=hint)
    _check_engine(bundle)
    _check_scripts(bundle)
    _check_secret_values(bundle)


def _check_engine(bundle: Bundle) -> None:
    engine = bundle.config.get("bundle", "engine")
    if engine is None or engine.value in ("", "direct"):
        return
    if engine.value == "terraform":
        summary = "the Terraform engine is deprecated, and dabwright deploys without it"
        hint = "run `dabwright deployment migrate`, then remove this line."
        bundle.report(TERRAFORM_ENGINE, summary, engine, path="bundle.engine", hint=hint)
    else:
        bundle.error("engine", f'unknown engine "{engine.value}"', engine, path="bundle.engine", hint='use "direct".')


def _check_scripts(bundle: Bundle) -> None:
    for path, script in bundle.config.select(("scripts", "*")):
        content = script.get("content")
        if content is None or not content.value:
            bundle.error("script", f"the script {path[-1]} has no content", script, path=(*path, "content"))
        elif found := REFERENCE.search(content.value):
            hint = "set a variable under the script's env, and use it as $NAME."
            summary = f"{found[0]} cannot be used in a script's content"
            bundle.error("script", summary, content, path=(*path, "content"), hint=hint)
        for at, value in script.select(("env", "*"), path):
            for name in REFERENCE.findall(value.value):
                if name.partition(".")[0] not in ("bundle", "workspace", "var", "variables"):
                    hint = "only ${bundle...}, ${workspace...} and ${var...} are known when a script runs."
                    bundle.error("script", f"${{{name}}} cannot be used in a script's env", value, path=at, hint=hint)


def _check_secret_values(bundle: Bundle) -> None:
    """These errors name the line but quote none of it, since it may hold the secret."""
    for secret in bundle.resources("secrets"):
        value, path = secret.node.get("value"), (*secret.path, "value")
        hint = "use a variable with no default, and set it with BUNDLE_VAR_<name>."
        if value is None or not is_reference(value.value):
            summary = "a secret's value must be one ${var...}"
            bundle.error("secret-in-file", summary, value or secret.node, path=path, hint=hint)
        elif default := bundle.config.get("variables", value.value[2:-1].removeprefix("var."), "default"):
            if default.text():
                bundle.file_secrets[default.text()] = secret.key
            summary = "a secret's variable must have no default"
            bundle.error("secret-in-file", summary, default, value, path=path, hint=hint)


def check_resources(bundle: Bundle) -> None:
    resources = list(bundle.resources())
    for resource in resources:
        _check_fields(bundle, resource)
        if check := _BY_TYPE.get(resource.type):
            check(bundle, resource)
    for cluster in clusters_of(resources):
        _check_single_node(bundle, cluster)
    _check_app_folders(bundle)


def _check_fields(bundle: Bundle, resource: Resource) -> None:
    node = resource.node
    for field in RESOURCE_TYPES[resource.type].required:
        if not node.text(field).strip():
            bundle.error("required", f"{resource.key} needs a {field}", node, path=resource.path)
    for path in RESOURCE_TYPES[resource.type].read_only:
        if node.text(*path):
            summary = f"{path[-1]} is set by the deploy"
            at = resource.path if path == ("etag",) else (*resource.path, *path)
            bundle.error("read-only", summary, node.get(*path), node, path=at, hint="remove it.")
    for index, grant in enumerate(node.items("grants")):
        for field in ("principal", "privileges"):
            if not grant.read(field):
                bundle.error("required", f"this grant has no {field}", grant, path=(*resource.path, "grants", index))


def _check_job(bundle: Bundle, job: Resource) -> None:
    clusters = {entry.text("job_cluster_key"): entry for entry in job.node.items("job_clusters")}
    for path, task in tasks_of(job):
        fields = task.value
        key = fields.get("job_cluster_key")
        if key is not None and key.value not in clusters:
            hint = did_you_mean(key.value, clusters) or "define it under the job's job_clusters."
            summary = f'the job has no job cluster "{key.value}"'
            bundle.report(UNDEFINED_JOB_CLUSTER, summary, key, path=(*path, "job_cluster_key"), hint=hint)
        if fields.keys().isdisjoint(COMPUTE_FIELDS) and not _NEED_COMPUTE.isdisjoint(fields):
            hint = "set job_cluster_key, environment_key, existing_cluster_id or new_cluster."
            bundle.report(NO_COMPUTE, f'the task "{task.text("task_key")}" has no compute', task, path=path, hint=hint)
        if "libraries" in fields:
            _check_runtime_for_libraries(bundle, job, task, path)


def _check_runtime_for_libraries(bundle: Bundle, job: Resource, task: Node, path: KeyPath) -> None:
    written = runtime_of(bundle, job, task)
    version = version_of(written.text()) if written else None
    if not version or version >= FIRST_WITH_WORKSPACE_LIBRARIES:
        return
    local = any(is_local_library(entry.text("whl") or entry.text("jar")) for entry in task.items("libraries"))
    if local and not bundle.config.read("experimental", "python_wheel_wrapper"):
        summary = f"runtime {version[0]}.{version[1]} cannot install the local libraries of {task.text('task_key')}"
        bundle.report(OLD_RUNTIME_FOR_WHEEL, summary, written, task, path=path, hint="use runtime 13.3 or later.")


def _check_single_node(bundle: Bundle, cluster: Cluster) -> None:
    node = cluster.node
    workers = node.value.get("num_workers")
    if workers is None or workers.value != 0 or workers.layer is BUILT_IN:
        return
    if node.read("is_single_node") is True or node.text("policy_id"):
        return
    if (
        node.text("spark_conf", "spark.databricks.cluster.profile") != "singleNode"
        or not node.text("spark_conf", "spark.master").startswith("local")
        or node.text("custom_tags", "ResourceClass") != "SingleNode"
    ):
        summary = "this cluster has no workers, but is not set up as a single node, so Spark jobs would wait for ever"
        hint = "add workers, or set `is_single_node: true` with `kind: CLASSIC_PREVIEW`."
        bundle.report(SINGLE_NODE, summary, node.location, workers, path=cluster.path, hint=hint)


def _check_job_run(bundle: Bundle, run: Resource) -> None:
    for path, trigger in run.node.select(("lifecycle", "triggers", "*"), run.path):
        pattern, place = trigger.text("on_file_change"), trigger.get("on_bundle_deploy") or trigger
        if (trigger.read("on_bundle_deploy") is True) == bool(pattern.strip()):
            summary = "a trigger must set either `on_bundle_deploy: true` or `on_file_change`"
            bundle.error("run-trigger", summary, place, path=path)
        elif "**" in pattern or pattern.startswith("/") or not is_local_path(pattern or "."):
            summary, hint = f"{pattern} cannot be watched", "give a relative path, with a * for each level of folders."
            bundle.error("run-trigger", summary, trigger.get("on_file_change"), path=path, hint=hint)
        elif run.node.read("lifecycle", "prevent_destroy"):
            summary = "a run that has a trigger cannot have prevent_destroy"
            bundle.error("run-trigger", summary, run.node.get("lifecycle"), path=path, hint="keep one of them.")


def _check_secret_scope(bundle: Bundle, scope: Resource) -> None:
    for path, entry in scope.node.select(("permissions", "*"), scope.path):
        if not any(entry.text(field) for field in PRINCIPAL_FIELDS):
            hint = "set user_name, group_name or service_principal_name."
            bundle.error("required", "this permission names no one", entry, scope.node, path=path, hint=hint)


def _check_app(bundle: Bundle, app: Resource) -> None:
    if bool(app.node.text("source_code_path")) == (app.node.read("git_source") is not None):
        summary = f"the app {app.key} needs exactly one of source_code_path and git_source"
        bundle.error("app-source", summary, app.node, path=app.path)
    own_principal = resource_reference("apps", app.key, "service_principal_client_id")
    fields = (field for kind in _GRANTED_TO_APPS for _, field in app.node.select(("resources", "*", kind, "*")))
    for field in fields:
        used = next(iter(resource_fields_in(field.value)), None)
        listed = bundle.config.items("resources", used.type, used.key, "permissions") if used else ()
        if used and listed and all(entry.text("service_principal_name") != own_principal for entry in listed):
            summary = (
                f"the next deploy would remove the app's access to {used.type}.{used.key}, which lists its permissions"
            )
            hint = f"add `service_principal_name: {own_principal}` to that list."
            bundle.report(APP_PERMISSION, summary, app.node, field, path=app.path, hint=hint)


def _check_app_folders(bundle: Bundle) -> None:
    first_use: dict[str, Node] = {}
    for path, folder in bundle.config.select(("resources", "apps", "*", "source_code_path")):
        if (earlier := first_use.setdefault(folder.value, folder)) is not folder:
            hint = "give each app its own folder."
            bundle.error("app-source", "two apps have the same source_code_path", folder, earlier, path=path, hint=hint)


_BY_TYPE: dict[str, Callable[[Bundle, Resource], None]] = {
    "jobs": _check_job,
    "job_runs": _check_job_run,
    "secret_scopes": _check_secret_scope,
    "apps": _check_app,
}
