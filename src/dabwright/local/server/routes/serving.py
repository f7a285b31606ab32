"""Model serving endpoints. They keep their configuration, and serve nothing."""

from __future__ import annotations

import uuid
from typing import Any

from dabwright.local.server.objects import ENDPOINT, becoming, hex_id, now, shown
from dabwright.local.server.routing import ApiError, Request, Routes, listing, required
from dabwright.model.plain_data import JsonObject, only, without

routes = Routes()

_API = "/api/2.0/serving-endpoints"


@routes(f"POST {_API}", "serving.ServingEndpointsAPI.create")
def create(request: Request) -> JsonObject:
    endpoint = {"route_optimized": False, **without(request.json, "config", "rate_limits", "telemetry_config")}
    endpoint |= {"id": hex_id(32), "name": request.text("name"), "creator": request.user, "creation_timestamp": now()}
    return _configure(request, endpoint | _telemetry(request), request.json.get("config"))


@routes(f"PUT {_API}/*/config", "serving.EndpointCoreConfigInput")
def update_config(request: Request, name: str) -> JsonObject:
    return _configure(request, _idle(request, name), request.json)


@routes(f"PUT {_API}/*/ai-gateway", "serving.AiGatewayConfig")
def put_gateway(request: Request, name: str) -> JsonObject:
    gateway = without(request.json, "name")
    _replace(request, name, "ai_gateway", gateway)
    return gateway


@routes(f"PATCH {_API}/*/notifications")
def update_notifications(request: Request, name: str) -> JsonObject:
    _replace(request, name, "email_notifications", request.json.get("email_notifications"))
    return only(get(request, name), "name", "email_notifications")


@routes(f"PATCH {_API}/*/telemetry-config")
def update_telemetry(request: Request, name: str) -> JsonObject:
    _idle(request, name)
    given = request.part("telemetry_config", "{any}")
    if not given or only(given, "table_names", "telemetry_profile_id"):
        _replace(request, name, "telemetry_config", _telemetry(request).get("telemetry_config"))
    return get(request, name)


@routes(f"PATCH {_API}/*/tags")
def update_tags(request: Request, name: str) -> JsonObject:
    added = request.part("add_tags", "[serving.EndpointTag]")
    by_key = {required(tag, "key"): tag for tag in (*get(request, name).get("tags", ()), *added)}
    tags = list(without(by_key, *request.part("delete_tags", "[str]")).values())
    _replace(request, name, "tags", tags)
    return listing("tags", tags)


@routes(f"GET {_API}/*")
def get(request: Request, name: str) -> JsonObject:
    return shown(ENDPOINT.named(request.store, name))


@routes(f"DELETE {_API}/*")
def delete(request: Request, name: str) -> None:
    ENDPOINT.delete(request.store, ENDPOINT.named(request.store, name).id)


def _idle(request: Request, name: str) -> JsonObject:
    endpoint = ENDPOINT.named(request.store, name).body
    if endpoint["state"]["config_update"] == "IN_PROGRESS":
        raise ApiError(f"Endpoint {name} is being updated. Wait for that to end.", "RESOURCE_CONFLICT", 409)
    return endpoint


def _configure(request: Request, endpoint: JsonObject, config: JsonObject | None) -> JsonObject:
    """The new configuration is pending until the endpoint is ready."""
    ready: JsonObject = {"state": {"ready": "READY" if config else "NOT_READY", "config_update": "NOT_UPDATING"}}
    if config:
        ready["config"] = _served(config) | {"config_version": endpoint.get("config", {}).get("config_version", 0) + 1}
    updating = {"state": {"ready": "NOT_READY", "config_update": "IN_PROGRESS"}, "last_updated_timestamp": now()}
    ENDPOINT.put(
        request, endpoint["id"], becoming(request, endpoint | updating, **ready), endpoint["name"], unique=True
    )
    return endpoint | updating


def _served(config: JsonObject) -> JsonObject:
    served: JsonObject = _without_keys_in_plain_text(without(config, "name"))
    for entity in served.get("served_entities", ()):
        entity.pop("burst_scaling_enabled", None)
        model = entity.get("entity_name") or entity.get("external_model", {}).get("name", "")
        entity.setdefault("name", f"{model.rpartition('.')[2]}-{entity.get('entity_version', '')}".rstrip("-"))
    if len(entities := served.get("served_entities", ())) == 1:
        name = entities[0]["name"]
        route = {"served_model_name": name, "served_entity_name": name, "traffic_percentage": 100}
        served.setdefault("traffic_config", {"routes": [route]})
    return served


def _without_keys_in_plain_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_keys_in_plain_text(v) for key, v in value.items() if not key.endswith("_plaintext")}
    return list(map(_without_keys_in_plain_text, value)) if isinstance(value, list) else value


def _telemetry(request: Request) -> JsonObject:
    """The names of the tables make a profile, and are not given back."""
    if given := request.part("telemetry_config", "{any}"):
        return {"telemetry_config": {"telemetry_profile_id": str(uuid.uuid4()), **without(given, "table_names")}}
    return {}


def _replace(request: Request, name: str, field: str, value: object) -> None:
    endpoint = without(ENDPOINT.named(request.store, name).body, field) | ({field: value} if value else {})
    ENDPOINT.put(request, endpoint["id"], endpoint, name)
