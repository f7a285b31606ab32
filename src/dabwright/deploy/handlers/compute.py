"""Cluster policies, clusters and SQL warehouses."""

from __future__ import annotations

import json
from typing import Any, ClassVar

from dabwright.client.errors import RequestError
from dabwright.deploy.handlers.base import Edit, Handler
from dabwright.deploy.state.drift import FieldChange
from dabwright.model.diagnostics import failure
from dabwright.model.plain_data import JsonObject, only

_DEFINITIONS = ("definition", "policy_family_definition_overrides")
_SIZE = ("num_workers", "autoscale")
# The server answers with a mode's older name.
_OLDER_MODES = {
    "DATA_SECURITY_MODE_STANDARD": ("USER_ISOLATION",),
    "DATA_SECURITY_MODE_DEDICATED": ("SINGLE_USER",),
    "DATA_SECURITY_MODE_AUTO": ("USER_ISOLATION", "SINGLE_USER"),
}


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


class _Startable(Handler):
    """Compute that `lifecycle.started` turns on and off."""

    can_start = True
    start_call: ClassVar[str]
    stop_call: ClassVar[str]
    stopped_state: ClassVar[str]

    def fetch(self, id: str) -> JsonObject | None:
        answer = self.call(self.api.read, id)
        if answer.get("state") in ("DELETING", "DELETED"):
            return None
        return answer | {"lifecycle": {"started": answer.get("state") == "RUNNING"}}

    def settle(self, id: str, started: bool | None) -> None:
        """Bring it to the wanted state, if there is one."""
        if started is not None and (self._steady(id).get("state") == "RUNNING") != started:
            self.call(self.start_call if started else self.stop_call, id)
            if started:
                self.require_running(id)
            else:
                self._steady(id)

    def require_running(self, id: str) -> None:
        if (remote := self._steady(id)).get("state") != "RUNNING":
            reason = remote.get("state_message") or remote.get("health", {}).get("summary", "")
            raise failure("not-ready", f"it is {remote.get('state')}, not RUNNING", detail=reason)

    def _steady(self, id: str) -> JsonObject:
        def look() -> JsonObject | None:
            remote = self.call(self.api.read, id)
            return remote if remote.get("state") in ("RUNNING", self.stopped_state, "ERROR", "DELETED") else None

        return self.waiter.until(f"{self.type.name} {id} to start or stop", look)


class Clusters(_Startable):
    start_call = "POST 2.1/clusters/start"
    stop_call = "POST 2.1/clusters/delete"
    stopped_state = "TERMINATED"

    def fetch(self, id: str) -> JsonObject | None:
        remote = super().fetch(id)
        return remote and remote | only(remote.get("spec", {}), "apply_policy_default_values")

    def reconsider(self, change: FieldChange, settings: JsonObject, remote: JsonObject) -> FieldChange:
        if change.action != "update":
            return change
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
        self.require_running(id)
        self.settle(id, _wanted_start(settings))

    def update(self, edit: Edit) -> str:
        size = only(self.body(edit.settings), *_SIZE)
        if not (edit.action == "resize" and self._try("POST 2.1/clusters/resize", edit.id, size)):
            if set(edit.changed) - {"lifecycle"}:
                body = self.body(edit.settings)
                self.waiter.until(
                    f"cluster {edit.id} to accept an edit", lambda: self._try(self.api.update, edit.id, body)
                )
            self.settle(edit.id, _wanted_start(edit.settings))
        return edit.id

    def _try(self, call: str, id: str, body: JsonObject) -> bool | None:
        """True, or None if the cluster's present state does not allow it."""
        try:
            self.call(call, id, body)
        except RequestError as error:
            if error.code != "INVALID_STATE":
                raise
            return None
        return True


class Warehouses(_Startable):
    start_call = "POST 2.0/sql/warehouses/{id}/start"
    stop_call = "POST 2.0/sql/warehouses/{id}/stop"
    stopped_state = "STOPPED"

    def finish_create(self, id: str, settings: JsonObject) -> None:
        self.settle(id, _wanted_start(settings))

    def update(self, edit: Edit) -> str:
        if set(edit.changed) - {"lifecycle"}:
            super().update(edit)
        self.settle(edit.id, _wanted_start(edit.settings))
        return edit.id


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


def _wanted_start(settings: JsonObject) -> bool | None:
    started: bool | None = settings.get("lifecycle", {}).get("started")
    return started
