"""The handler of each key."""

from __future__ import annotations

from dabwright.client.http import Client
from dabwright.client.waiting import Waiter
from dabwright.deploy.handlers import access, apps, catalog, compute, dashboards, jobs, ml
from dabwright.deploy.handlers.base import Handler
from dabwright.deploy.state.format import Key
from dabwright.model.resource_types import RESOURCE_TYPES, Api

# A type that is not here needs nothing beyond its row in the table.
_SPECIAL: dict[str, type[Handler]] = {
    "jobs": jobs.Jobs,
    "pipelines": jobs.Pipelines,
    "cluster_policies": compute.Policies,
    "clusters": compute.Clusters,
    "sql_warehouses": compute.Warehouses,
    **dict.fromkeys(("catalogs", "schemas", "volumes", "registered_models"), catalog.Securables),
    "quality_monitors": catalog.Monitors,
    "secret_scopes": catalog.SecretScopes,
    "experiments": ml.Experiments,
    "models": ml.Models,
    "model_serving_endpoints": ml.ServingEndpoints,
    "dashboards": dashboards.Dashboards,
    "alerts": dashboards.Alerts,
    "apps": apps.Apps,
}


class Handlers:
    def __init__(self, client: Client, waiter: Waiter) -> None:
        self._handlers: dict[tuple[str, str], Handler] = {}
        for name, row in RESOURCE_TYPES.items():
            if (api := row.api) is not None:
                self._handlers[name, ""] = _SPECIAL.get(name, Handler)(row, api, client, waiter)
                part, kind = _access(api)
                self._handlers[name, part] = kind(
                    row._replace(drift=access.DRIFT), api._replace(named_by=""), client, waiter
                )

    def __contains__(self, key: Key) -> bool:
        return (key.type, key.part) in self._handlers

    def __getitem__(self, key: Key) -> Handler:
        return self._handlers[key.type, key.part]


def _access(api: Api) -> tuple[str, type[Handler]]:
    if api.securable:
        return "grants", access.Grants
    return "permissions", access.Permissions if api.permissions else access.ScopeAccess
