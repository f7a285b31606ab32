"""Development and production mode. A mode only fills in presets that are unset, so a preset beats it."""

from __future__ import annotations

from dabwright.model.bundle import WORKSPACE_PATHS, Bundle
from dabwright.model.checks import PRODUCTION_ROOT_PATH, PRODUCTION_ROOT_PATH_ADVICE, SOURCE_LINKED
from dabwright.model.clouds import as_cloud_tag
from dabwright.model.diagnostics import did_you_mean
from dabwright.model.identity import is_service_principal
from dabwright.model.origins import BUILT_IN, Layer
from dabwright.model.references import awaits_workspace

_MODES = ("development", "production")
_DEVELOPMENT_CONCURRENT_RUNS = 4
# Each setting, its value for running from the sources, and the one that takes its place.
_IN_PLACE = (
    (("presets", "source_linked_deployment"), True, False),
    (("workspace", "sync_mode"), "in-place", "overwrite"),
)


def apply_mode(bundle: Bundle) -> None:
    config = bundle.config
    for setting, in_place, uploading in _IN_PLACE:
        if (linked := config.get(*setting)) and linked.value == in_place:
            summary = "in-place deployment is for the official CLI in a workspace's own terminal, so files are uploaded"
            path = ("targets", bundle.target, *setting)
            bundle.report(SOURCE_LINKED, summary, linked, path=path, hint=f"remove {setting[-1]}.")
            linked.assign(uploading, BUILT_IN)
    if (status := config.get("presets", "trigger_pause_status")) and status.value not in ("", "PAUSED", "UNPAUSED"):
        summary = f'"{status.value}" is not a pause status'
        bundle.error("preset", summary, status, path="presets.trigger_pause_status", hint="use PAUSED or UNPAUSED.")
    if bundle.mode == "development":
        _fill_development_presets(bundle)
    elif bundle.mode not in ("", *_MODES):
        hint = did_you_mean(bundle.mode, _MODES) or "use development or production."
        summary = f'unknown mode "{bundle.mode}"'
        bundle.error("mode", summary, config.get("bundle", "mode"), path="bundle.mode", hint=hint)


def check_mode(bundle: Bundle) -> None:
    if bundle.mode == "development":
        _check_development(bundle)
    elif bundle.mode == "production":
        _check_production(bundle)


def _fill_development_presets(bundle: Bundle) -> None:
    config, layer = bundle.config, Layer("mode", "development")
    mark = config.value["bundle"].value["mode"].mark
    short_name = config.text("workspace", "current_user", "short_name")
    lock = config.ensure("bundle", "deployment", "lock")
    if lock.read("enabled") is None:
        lock.put("enabled", False, layer, mark)
    presets = config.ensure("presets")
    filled = {
        "name_prefix": f"[dev {short_name}] ",
        "jobs_max_concurrent_runs": _DEVELOPMENT_CONCURRENT_RUNS,
        "trigger_pause_status": "PAUSED",
    }
    for key, value in filled.items():
        if not presets.read(key):
            presets.put(key, value, layer, mark)
    if presets.read("pipelines_development") is None:
        presets.put("pipelines_development", True, layer, mark)
    if presets.get("tags", "dev") is None:
        presets.ensure("tags").put("dev", as_cloud_tag(short_name, bundle.cloud), layer, mark)


def _check_development(bundle: Bundle) -> None:
    presets, user = bundle.config.value["presets"], bundle.config.value["workspace"].value["current_user"]
    if presets.text("trigger_pause_status") == "UNPAUSED":
        summary = "development mode cannot unpause every trigger"
        hint = "set pause_status: UNPAUSED on the job that needs it."
        bundle.error(
            "mode", summary, presets.get("trigger_pause_status"), path="presets.trigger_pause_status", hint=hint
        )

    names = [user.text("userName"), user.text("short_name")]
    personal = {("workspace", field): names for field in WORKSPACE_PATHS}
    personal["presets", "name_prefix"] = [*names, user.text("domain_friendly_name")]
    shared = [path for path, allowed in personal.items() if not any(n in bundle.config.text(*path) for n in allowed)]
    # The other four paths follow the root, so the first of them is enough.
    for path in {path[0]: path for path in reversed(shared)}.values():
        node, field = bundle.config.get(*path), ".".join(path)
        if (incomplete := awaits_workspace(bundle.config.text(*path))) or bundle.facts.assumed_user:
            summary = f"whether {field} holds the deployer's name, as development mode requires"
            bundle.not_checked("mode", summary, node, path=path, hint="log in." if incomplete else "pass --user NAME.")
        else:
            summary = f"in development mode {field} must hold your name, so that developers do not share a deployment"
            bundle.error("mode", summary, node, path=path, hint="put ${workspace.current_user.short_name} in it.")


def _check_production(bundle: Bundle) -> None:
    for pipeline in bundle.resources("pipelines"):
        if (development := pipeline.node.get("development")) and development.value is True:
            summary = "production mode does not allow a pipeline in development"
            path = (*pipeline.path, "development")
            bundle.error("mode", summary, development, path=path, hint="set it only in the development target.")
    if bundle.targets[bundle.target].text("workspace", "root_path"):
        return
    mode, path = bundle.config.get("bundle", "mode"), ("targets", bundle.target)
    summary = f"the production target {bundle.target} sets no workspace.root_path, so each deployer gets a copy"
    hint = "set it in the target, such as /Workspace/Users/<owner>/.bundle/${bundle.name}/${bundle.target}."
    if is_service_principal(bundle.user_name) or all(job.node.get("run_as") for job in bundle.resources("jobs")):
        bundle.report(PRODUCTION_ROOT_PATH_ADVICE, summary, mode, path=path, hint=hint)
    elif bundle.facts.assumed_user:
        summary = f"target {bundle.target} has no workspace.root_path, so only a service principal can deploy it"
        bundle.not_checked(PRODUCTION_ROOT_PATH.id, summary, mode, path=path, hint="pass --user NAME.")
    else:
        bundle.report(PRODUCTION_ROOT_PATH, summary, mode, path=path, hint=hint)
