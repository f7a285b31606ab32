"""Cluster policies and clusters."""

from __future__ import annotations

import json
from functools import cached_property
from typing import Any

from dabwright.client.errors import RequestError
from dabwright.deploy.handlers.base import Edit, Handler, handles
from dabwright.deploy.state.drift import FieldChange
from dabwright.model.plain_data import JsonObject, only

_DEFINITIONS = ("definition", "policy_family_definition_overrides")
_SIZE = ("num_workers", "autoscale")
# The server answers with a mode's older name.
_OLDER_MODES = {
    "DATA_SECURITY_MODE_STANDARD": ("USER_ISOLATION",),
    "DATA_SECURITY_MODE_DEDICATED": ("SINGLE_USER",),
    "DATA_SECURITY_MODE_AUTO": ("USER_ISOLATION", "SINGLE_USER"),
}


@handles("cluster_policies")
class Policies(Handler):
    def settings(self, config: JsonObject) -> JsonObject:
        settings = super().settings(config)
        return settings | {field: json_text(value) for field, value in only(settings, *_DEFINITIONS).items()}

    def reconsider(self, change: FieldChange, settings: JsonObject, remote: JsonObject) -> FieldChange:
        if change.path[0] in _DEFINITIONS and is_same_json(change.new or "{}", change.remote or "{}"):
            return change.skipped("remote_already_set")
        if change.path == ("definition",) and change.new is None and settings.get("policy_family_id"):
            return change.skipped("backend_default")
        if change.path == ("description",) and change.old is change.new is None and settings.get("policy_family_id"):
            return change.skipped("backend_default")
        return change


@handles("clusters")
class Clusters(Handler):
    """Only the libraries that the bundle lists, or listed, are its own: people and jobs install others."""

    @cached_property
    def _libraries(self) -> dict[str, list[JsonObject]]:
        return {}

    def completed(self, remote: JsonObject) -> JsonObject:
        return super().completed(remote) | only(remote.get("spec", {}), "apply_policy_default_values")

    def reconsider(self, change: FieldChange, settings: JsonObject, remote: JsonObject) -> FieldChange:
        if change.action != "update":
            return change
        if change.path[0] == "libraries":
            return self._with_library_read(change, settings, remote["cluster_id"])
        if (
            change.path[0] == "data_security_mode"
            and change.is_drift
            and change.remote in _OLDER_MODES.get(change.new, ())
        ):
            return change.skipped("alias")
        if change.path == ("num_workers",) and change.is_drift and "autoscale" in remote:
            return change.skipped("backend_default")  # The present size of a cluster that scales itself.
        return (
            change._replace(action="resize") if change.path[0] in _SIZE and remote["lifecycle"]["started"] else change
        )

    def body(self, settings: JsonObject) -> JsonObject:
        # The API wants a size. A policy may supply it.
        needs_size = "autoscale" not in settings and "policy_id" not in settings
        return ({"num_workers": 0} if needs_size else {}) | super().body(settings)

    def finish_create(self, id: str, settings: JsonObject) -> None:
        self._send_libraries("install", id, settings.get("libraries", []))  # While it starts, in case the wait ends.
        super().finish_create(id, settings)

    def update(self, edit: Edit) -> str:
        size = only(self.body(edit.settings), *_SIZE)
        if edit.action == "resize" and self._try("POST 2.1/clusters/resize", edit.id, size):
            return edit.id
        return super().update(edit)

    def send_update(self, edit: Edit) -> None:
        id, body, removed = edit.id, self.body(edit.settings), []
        if "libraries" in edit.changed:
            wanted, installed = edit.settings.get("libraries", []), self._installed(id)
            listed = next((it.old for it in edit.changes if it.path == ("libraries",)), None) or []
            removed = [it for it in listed if it not in wanted and it in installed]
            self._send_libraries("uninstall", id, removed)
            self._send_libraries("install", id, [it for it in wanted if it not in installed])
        if edit.changed - {"libraries", "lifecycle"}:
            self.waiter.until(f"cluster {id} to accept an edit", lambda: self._try(self.api.update, id, body))
        elif removed and edit.remote["lifecycle"]["started"]:  # A library stays loaded until then.
            self._try("POST 2.1/clusters/restart", id, {})

    def _with_library_read(self, change: FieldChange, settings: JsonObject, id: str) -> FieldChange:
        """A list that was edited is one change. One that was not is a change for each field, since a read lacks it."""
        index = change.path[1] if len(change.path) > 1 else None
        is_there = isinstance(index, int) and settings["libraries"][index] in self._installed(id)
        return change._replace(remote=change.new).skipped("remote_already_set") if is_there else change

    def _installed(self, id: str) -> list[JsonObject]:
        if id not in self._libraries:
            statuses = self.call("GET 2.0/libraries/cluster-status", id).get("library_statuses", ())
            self._libraries[id] = [it["library"] for it in statuses if it.get("status") != "UNINSTALL_ON_RESTART"]
        return self._libraries[id]

    def _send_libraries(self, verb: str, id: str, libraries: list[JsonObject]) -> None:
        if libraries:
            self.call(f"POST 2.0/libraries/{verb}", id, {"libraries": libraries})

    def _try(self, call: str, id: str, body: JsonObject) -> bool | None:
        """True, or None if the cluster's present state does not allow it."""
        try:
            self.call(call, id, body)
        except RequestError as error:
            if error.code != "INVALID_STATE":
                raise
            return None
        return True


def json_text(value: Any) -> str:
    """A field that the API takes as JSON in a string, and a bundle may write out in YAML."""
    return (
        value
        if isinstance(value, str)
        else json.dumps(value, separators=(",", ":"), sort_keys=True, ensure_ascii=False)
    )


def is_same_json(first: Any, second: Any) -> bool:
    try:
        return bool(json.loads(json_text(first)) == json.loads(json_text(second)))
    except ValueError:
        return False
