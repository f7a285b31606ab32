"""MLflow experiments, and serving endpoints."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from dabwright.client.errors import NotFound
from dabwright.deploy.handlers.base import Edit, Handler, handles
from dabwright.deploy.state.drift import FieldChange
from dabwright.model.plain_data import JsonObject, only, without

_ENDPOINT = "2.0/serving-endpoints/{id}"


@handles("experiments")
class Experiments(Handler):
    def name(self, settings: JsonObject) -> str:
        return _as_listed(super().name(settings))

    def ids_named(self, names: Collection[str]) -> Iterable[str]:
        return filter(None, self.client.map(self._id_named, names))

    def reconsider(self, change: FieldChange, settings: JsonObject, remote: JsonObject) -> FieldChange:
        is_alias = change.path == ("name",) and self.name(settings) == self.name(remote)
        return change.skipped("alias") if is_alias else change

    def update_body(self, edit: Edit) -> JsonObject:
        return {"new_name": edit.settings["name"]}

    def _id_named(self, name: str) -> str | None:
        try:
            answer = self.call("GET 2.0/mlflow/experiments/get-by-name", query={"experiment_name": name})
        except NotFound:
            return None
        return str(answer["experiment"]["experiment_id"])


@handles("model_serving_endpoints")
class ServingEndpoints(Handler):
    def unwrapped(self, answer: JsonObject) -> JsonObject:
        remote = super().unwrapped(answer) | {"endpoint_details": answer}
        if config := answer.get("config"):  # `served_models` repeats `served_entities` under an older name.
            remote["config"] = without(config, "served_models")
        return remote

    def update(self, edit: Edit) -> str:
        id, settings = edit.id, edit.settings
        if "tags" in edit.changed:
            self.call(
                f"PATCH {_ENDPOINT}/tags", id, _tag_changes(settings.get("tags", []), edit.remote.get("tags", []))
            )
        if "ai_gateway" in edit.changed:
            self.call(f"PUT {_ENDPOINT}/ai-gateway", id, settings.get("ai_gateway", {}))
        if "email_notifications" in edit.changed:
            self.call(
                f"PATCH {_ENDPOINT}/notifications", id, {"email_notifications": settings.get("email_notifications", {})}
            )
        if "config" in edit.changed:
            self.steady(id)  # It takes one change of configuration at a time.
            self.call(f"PUT {_ENDPOINT}/config", id, without(settings.get("config", {}), "name"))
            self.require_ready(id)
        if "telemetry_config" in edit.changed:
            self.call(f"PATCH {_ENDPOINT}/telemetry-config", id, _telemetry_change(settings, edit.remote))
            self.require_ready(id)
        return id


def _telemetry_change(settings: JsonObject, remote: JsonObject) -> JsonObject:
    """No configuration turns telemetry off. One that names neither tables nor a profile would change nothing."""
    if not (config := settings.get("telemetry_config")):
        return {}
    profile = {} if "table_names" in config else only(remote.get("telemetry_config", {}), "telemetry_profile_id")
    return {"telemetry_config": profile | config}


def _tag_changes(wanted: list[JsonObject], present: list[JsonObject]) -> JsonObject:
    kept = {tag["key"] for tag in wanted}
    return {
        "add_tags": [tag for tag in wanted if tag not in present],
        "delete_tags": [tag["key"] for tag in present if tag["key"] not in kept],
    }


def _as_listed(path: str) -> str:
    return path.removeprefix("/Workspace") if path.startswith("/Workspace/") else path
