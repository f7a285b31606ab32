"""MLflow experiments and models, and serving endpoints."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import ClassVar

from dabwright.client.errors import NotFound
from dabwright.deploy.handlers.base import Edit, Handler
from dabwright.deploy.state.drift import FieldChange
from dabwright.model.diagnostics import failure
from dabwright.model.plain_data import JsonObject, without

_ENDPOINT = "2.0/serving-endpoints/{id}"


class Experiments(Handler):
    def name(self, settings: JsonObject) -> str:
        return _as_listed(super().name(settings))

    def fetch(self, id: str) -> JsonObject | None:
        experiment: JsonObject = self.call(self.api.read, id)["experiment"]
        return None if experiment.get("lifecycle_stage") == "deleted" else experiment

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


class Models(Handler):
    renamed_fields: ClassVar[Mapping[str, str]] = {"registered_model_id": "model_id"}

    def fetch(self, id: str) -> JsonObject:
        model = self.call(self.api.read, id)["registered_model_databricks"]
        return without(model, "id") | {"model_id": model.get("id")}


class ServingEndpoints(Handler):
    def fetch(self, id: str) -> JsonObject:
        endpoint = self.call(self.api.read, id)
        remote = without(endpoint, "id") | {"endpoint_id": endpoint.get("id"), "endpoint_details": endpoint}
        if config := endpoint.get("config"):  # `served_models` repeats `served_entities` under an older name.
            remote["config"] = without(config, "served_models")
        return remote

    def finish_create(self, id: str, settings: JsonObject) -> None:
        self._require_ready(id)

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
            self._steady(id)  # It takes one change of configuration at a time.
            self.call(f"PUT {_ENDPOINT}/config", id, without(settings.get("config", {}), "name"))
            self._require_ready(id)
        if "telemetry_config" in edit.changed:
            self.call(
                f"PATCH {_ENDPOINT}/telemetry-config", id, {"telemetry_config": settings.get("telemetry_config", {})}
            )
            self._require_ready(id)
        return id

    def _require_ready(self, id: str) -> None:
        if (outcome := self._steady(id)) != "NOT_UPDATING":
            hint = "see the endpoint's events and build logs."
            raise failure("not-ready", f"its update ended as {outcome}", hint=hint)

    def _steady(self, id: str) -> str:
        def look() -> str | None:
            state: str = self.call(self.api.read, id).get("state", {}).get("config_update", "NOT_UPDATING")
            return None if state == "IN_PROGRESS" else state

        return self.waiter.until(f"serving endpoint {id} to be ready", look)


def _tag_changes(wanted: list[JsonObject], present: list[JsonObject]) -> JsonObject:
    kept = {tag["key"] for tag in wanted}
    return {
        "add_tags": [tag for tag in wanted if tag not in present],
        "delete_tags": [tag["key"] for tag in present if tag["key"] not in kept],
    }


def _as_listed(path: str) -> str:
    return path.removeprefix("/Workspace") if path.startswith("/Workspace/") else path
