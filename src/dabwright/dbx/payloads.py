"""Giving a workflow, which is nearly a REST payload, the shape of a bundle's resource."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from dabwright.dbx.dialect import given, require_kind
from dabwright.dbx.project_file import DBX
from dabwright.dbx.workflows import Workflow
from dabwright.model.bundle import Bundle
from dabwright.model.checks import DBX_PERMISSIONS
from dabwright.model.diagnostics import failure
from dabwright.model.jobs import clusters_of, tasks_of
from dabwright.model.list_keys import keyed_lists
from dabwright.model.tree import KeyPath, Node, Resource

SINGLE_TASK_KEY = "main"

_TASK_SETTINGS = (
    *("new_cluster", "existing_cluster_id", "existing_cluster_name", "libraries", "deployment_config"),
    *("max_retries", "min_retry_interval_millis", "retry_on_timeout"),
)
# dbx's older way to refer to something: its own field, the API's, and the prefix that now says the same.
_NAME_FIELDS = (
    ("existing_cluster_name", "existing_cluster_id", "cluster://"),
    ("instance_pool_name", "instance_pool_id", "instance-pool://"),
    ("driver_instance_pool_name", "driver_instance_pool_id", "instance-pool://"),
    ("policy_name", "policy_id", "cluster-policy://"),
    ("instance_profile_name", "instance_profile_arn", "instance-profile://"),
)
_PARAMETER_FIELDS = ("parameters", "base_parameters", "named_parameters")
_GIT_REVISIONS = ("git_branch", "git_tag", "git_commit")


def reshape(bundle: Bundle, workflow: Workflow, libraries: Sequence[Node], wheel: Node | None) -> Resource:
    """The workflow's node is changed in place. `libraries` go on every task, and so does `wheel` unless it opts out."""
    resource = Resource(workflow.type, workflow.key, workflow.node)
    resource.node.detach("workflow_type")
    spell_parameters(workflow)
    if resource.type == "jobs":
        if "tasks" not in resource.node.value:
            _make_single_task(resource.node)
        _check_job(resource)
        for task in resource.node.items("tasks"):
            is_exempt = task.read("deployment_config", "no_package") in (True, "true", "True")
            _add_libraries(task, [*libraries, *([wheel] if wheel and not is_exempt else ())])
        for _, task in tasks_of(resource):
            task.detach("deployment_config")
            _use_prefixes(task)
    resource.node.detach("deployment_config")
    for cluster in clusters_of([resource]):
        _use_prefixes(cluster.node)
        _use_prefixes(cluster.node.get("aws_attributes") or Node({}))
        if cluster.type == "dlt":
            cluster.node.remove("spark_version", DBX)
    _convert_access_list(bundle, resource)
    return resource


def spell_parameters(workflow: Workflow) -> None:
    """dbx sends these values as Python spells them, so `true` reaches the code as "True"."""
    for node in _parameter_values(workflow):
        if node.value is not None and type(node.value) not in (str, dict, list):
            node.convert(str(node.value))


def _parameter_values(workflow: Workflow) -> Iterator[Node]:
    node = workflow.node
    yield from node.entries("configuration").values() if workflow.type == "pipelines" else ()
    for task in node.items("tasks") or [node]:
        for kind in _task_kinds(task):
            if kind == "sql_task":
                continue
            for field in _PARAMETER_FIELDS:
                yield from task.items(kind, field) or task.entries(kind, field).values()


def _task_kinds(task: Node) -> list[str]:
    return [key for key, node in task.entries().items() if key.endswith("_task") and node.value is not None]


def _make_single_task(job: Node) -> None:
    moved = {key: job.detach(key) for key in (*_task_kinds(job), *_TASK_SETTINGS) if key in job.value}
    job.put("tasks", [{"task_key": SINGLE_TASK_KEY, **moved}], DBX, job.mark)


def _check_job(job: Resource) -> None:
    for field in ("tasks", "job_clusters"):
        key = keyed_lists("jobs")[field].key
        require_kind(given(job.node, field), [], field, f"start each entry with `- {key}:`.")
        _check_keys(job.node.items(field), key, (*job.path, field))
    for path, task in tasks_of(job):
        if len(kinds := _task_kinds(task)) != 1:
            summary = f"a task does one thing, and this has {' and '.join(kinds) or 'no *_task'}"
            hint = "give it one, such as notebook_task. A pipeline needs `workflow_type: pipeline`."
            raise failure("dbx-task", summary, task, path=path, hint=hint)
    source = job.node.get("git_source")
    if source and source.entries() and sum(given(source, field) is not None for field in _GIT_REVISIONS) != 1:
        hint = f"set one of {', '.join(_GIT_REVISIONS)}."
        raise failure("dbx-git-source", "git_source must name one revision", source, path=job.path, hint=hint)


def _check_keys(items: Sequence[Node], field: str, path: KeyPath) -> None:
    """A bundle would merge two items with one key, which in dbx is a mistake."""
    first_use: dict[str, Node] = {}
    for item in items:
        if (key := given(item, field)) is None or type(key.value) in (dict, list):
            summary = f"this entry has no {field}"
            raise failure("dbx-task", summary, key or item, path=path, hint="give it one, as text.")
        if (earlier := first_use.setdefault(str(key.value), key)) is not key:
            summary = f'the {field} "{key.value}" is used twice'
            raise failure("dbx-duplicate", summary, key, earlier, path=path, hint="rename one of them.")


def _add_libraries(task: Node, added: Sequence[Node]) -> None:
    own = given(task, "libraries")
    require_kind(own, [], "libraries", "start each library with a dash.")
    if added and "sql_task" not in task.entries():  # The API refuses libraries on a SQL task.
        holder = own or task.put("libraries", [], DBX, task.mark)
        holder.extend(_placed(library.copy(), task) for library in added)


def _placed(library: Node, task: Node) -> Node:
    """The implicit wheel is written nowhere, so it is shown at its task."""
    for _, node in library.walk():
        node.mark = node.mark or task.mark
    return library


def _use_prefixes(holder: Node) -> None:
    for own_field, field, prefix in _NAME_FIELDS:
        node = holder.detach(own_field) if own_field in holder.entries() else None
        if node and node.value is not None and given(holder, field) is None:
            node.convert(f"{prefix}{node.spelling or node.value}")
            holder.attach(field, node)


def _convert_access_list(bundle: Bundle, resource: Resource) -> None:
    if (inert := resource.node.detach("permissions")) and inert.value:
        hint = "to apply them, move access_control_list up one level, and add an IS_OWNER entry."
        summary = "dbx 0.8 never applied this `permissions` key, so it is ignored here too"
        bundle.report(DBX_PERMISSIONS, summary, inert.key_location, path=resource.path, hint=hint)
    entries = resource.node.detach("access_control_list")
    if entries is None or not entries.value:
        return
    require_kind(entries, [], "access_control_list", "start each entry with a dash.")
    for entry in entries.value:
        if given(entry, "permission_level") is None:
            raise failure("dbx-access", "this entry has no permission_level", entry, hint="add one, such as CAN_VIEW.")
        entry.rename("permission_level", "level")
    if (owners := sum(entry.text("level") == "IS_OWNER" for entry in entries.value)) != 1:
        summary = f"an access control list needs exactly one owner, and this has {owners}"
        hint = "give one user or service principal the level IS_OWNER."
        raise failure("dbx-access", summary, entries.key_location, path=resource.path, hint=hint)
    resource.node.attach("permissions", entries)
