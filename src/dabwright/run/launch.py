"""dbx's `launch`, which knows a workflow by its name rather than by a key."""

from __future__ import annotations

from collections.abc import Mapping

from dabwright.client.http import Client
from dabwright.deploy.inventory import deployed_ids
from dabwright.host.console import Console
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import did_you_mean, failure
from dabwright.model.plain_data import JsonObject
from dabwright.run.options import RunOptions
from dabwright.run.results import RunResult
from dabwright.run.start import run_by_id

_JOB_FIELDS = {
    **dict.fromkeys(("dbt_commands", "jar_params", "python_params", "spark_submit_params"), list),
    **dict.fromkeys(
        ("job_parameters", "notebook_params", "pipeline_params", "python_named_params", "sql_params"), dict
    ),
}
_UPDATE_FIELDS = {"full_refresh": bool, "refresh_selection": list, "full_refresh_selection": list}
_KIND_NAMES: Mapping[type, str] = {list: "a list", dict: "an object", bool: "true or false"}


def launch(
    bundle: Bundle,
    client: Client,
    name: str,
    is_pipeline: bool,
    parameters: JsonObject,
    options: RunOptions,
    console: Console,
) -> RunResult:
    """`parameters` holds fields of `jobs/run-now`, or of a pipeline's update."""
    type, id = _find(bundle, client, name, ("pipelines",) if is_pipeline else ("jobs", "pipelines"))
    _check_fields(parameters, _UPDATE_FIELDS if type == "pipelines" else _JOB_FIELDS)
    if type == "pipelines":
        options = options._replace(
            full_refresh_all=parameters.get("full_refresh", False),
            refresh=parameters.get("refresh_selection", ()),
            full_refresh=parameters.get("full_refresh_selection", ()),
        )
    else:
        task_params = {field: value for field, value in parameters.items() if field != "job_parameters"}
        options = options._replace(params=parameters.get("job_parameters", {}), task_params=task_params)
    return run_by_id(bundle, client, type, id, options, console)


def _check_fields(parameters: JsonObject, kinds: Mapping[str, type]) -> None:
    for field, value in parameters.items():
        if field not in kinds:
            hint = did_you_mean(field, kinds) or f"it takes {', '.join(kinds)}."
            raise failure("run-option", f'--parameters has the unknown field "{field}"', hint=hint)
        if not isinstance(value, kinds[field]):
            raise failure("run-option", f"{field} in --parameters must be {_KIND_NAMES[kinds[field]]}")


def _find(bundle: Bundle, client: Client, name: str, types: tuple[str, ...]) -> tuple[str, str]:
    """Among the deployed workflows first, and then, as dbx did, in the whole workspace."""
    ids = deployed_ids(bundle, client)
    named = [(r.type, r.key) for r in bundle.resources(*types) if name in (r.node.text("name"), r.key)]
    found = [(type, ids[type, key]) for type, key in named if (type, key) in ids]
    for type in types:
        found = found or [(type, id) for id in _ids_named(client, type, name)]
    if len(found) > 1:
        hint = "rename or delete all but one, or use `dabwright run KEY`."
        raise failure("resource-ambiguous", f'{len(found)} workflows are named "{name}"', hint=hint)
    if not found:
        names = (resource.node.text("name") for resource in bundle.resources(*types))
        hint = "deploy it first." if named else did_you_mean(name, names)
        raise failure("resource-unknown", f'the workspace has no workflow named "{name}"', hint=hint)
    return found[0]


def _ids_named(client: Client, type: str, name: str) -> list[str]:
    if type == "jobs":
        jobs = client.items("/api/2.2/jobs/list", "jobs", {"name": name})
        return [str(job["job_id"]) for job in jobs if job["settings"].get("name") == name]
    pipelines = client.items("/api/2.0/pipelines", "statuses", {"max_results": 100})
    return [pipeline["pipeline_id"] for pipeline in pipelines if pipeline.get("name") == name]
