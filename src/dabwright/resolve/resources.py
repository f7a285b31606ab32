"""Steps on resources that belong to no one subject: their references, old field names and the bundle's mark."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from dabwright.model.bundle import Bundle
from dabwright.model.checks import SERVED_MODELS
from dabwright.model.origins import BUILT_IN
from dabwright.model.schema import type_named
from dabwright.model.tree import Resource
from dabwright.resolve import keyed_lists, local_paths
from dabwright.sources.interpolation import Interpolator

ResourceStep = Callable[[Bundle, Sequence[Resource]], None]


def interpolate_resources(bundle: Bundle) -> None:
    section = bundle.config.get("resources")
    if section is not None and not Interpolator(bundle).resolve(section, type_named("Resources"), ("resources",)):
        bundle.config.detach("resources")
    misfits = [resource for resource in bundle.resources() if type(resource.node.value) is not dict]
    if not bundle.failed:
        for resource in misfits:
            summary = f"{resource.key} must be a map of fields"
            hint = "only a complex variable can stand for a whole resource."
            bundle.error("empty-resource", summary, resource.node, path=resource.path, hint=hint)
    elif not misfits:
        _check_paths_early(bundle)


def rename_served_models(bundle: Bundle, resources: Sequence[Resource]) -> None:
    for endpoint in resources:
        if endpoint.type != "model_serving_endpoints" or not endpoint.node.items("config", "served_models"):
            continue
        config, path = endpoint.node.value["config"], (*endpoint.path, "config", "served_models")
        models, hint = config.value["served_models"], "list them under served_entities."
        config.detach("served_models")
        if config.items("served_entities"):
            summary = "an endpoint cannot have both served_models and served_entities"
            bundle.error("served-models", summary, endpoint.node, models, path=path, hint=hint)
            continue
        bundle.report(SERVED_MODELS, "served_models is deprecated", models, path=path, hint=hint)
        for model in models.value:
            model.arrange({re.sub("^model_", "entity_", key): node for key, node in model.entries().items()})
        config.attach("served_entities", models)


def stamp_deployment(bundle: Bundle) -> None:
    """Mark jobs and pipelines as this bundle's, exactly as the official CLI does, or each would rewrite the other's."""
    metadata = bundle.workspace_path("state_path").rstrip("/") + "/metadata.json"
    for resource in bundle.resources("jobs", "pipelines"):
        resource.node.put("deployment", {"kind": "BUNDLE", "metadata_file_path": metadata}, BUILT_IN)
        if resource.type == "jobs":
            resource.node.put("edit_mode", "UI_LOCKED", BUILT_IN)
            resource.node.put("format", "MULTI_TASK", BUILT_IN)


def _check_paths_early(bundle: Bundle) -> None:
    """A bad reference ends the run, so report missing files with it, unless a mutator might still change the paths."""
    if bundle.config.items("python", "mutators") or bundle.config.items("experimental", "python", "mutators"):
        return
    resources = list(bundle.resources())
    local_paths.anchor_paths(bundle)
    local_paths.expand_pipeline_globs(bundle, resources)
    keyed_lists.merge_keyed_lists(bundle, resources)
    local_paths.translate_paths(bundle)
