"""Apps. A deploy sends their code only under `lifecycle.started: true`; otherwise `run` does."""

from __future__ import annotations

from dabwright.deploy.handlers.base import Edit, Handler, handles
from dabwright.deploy.state.drift import FieldChange
from dabwright.model.diagnostics import failure
from dabwright.model.plain_data import JsonObject, only, without

_APP = "2.0/apps/{id}"
_PASSING = ("STARTING", "STOPPING", "UPDATING", "IN_PROGRESS")


@handles("apps")
class Apps(Handler):
    def read(self, id: str) -> JsonObject | None:
        remote = super().read(id)
        return None if remote and _state(remote, "compute_status") == "DELETING" else remote

    def completed(self, remote: JsonObject) -> JsonObject:
        app = remote
        remote = app | {"lifecycle": {"started": _state(app, "compute_status") not in ("STOPPED", "ERROR", "")}}
        if code := app.get("active_deployment"):
            config = {"command": code.get("command"), "env": code.get("env_vars")}
            remote["config"] = {field: value for field, value in config.items() if value}
            remote["source_code_path"] = app.get("default_source_code_path") or code.get("source_code_path")
            remote |= only(code, "git_source")
        return remote

    def reconsider(self, change: FieldChange, settings: JsonObject, remote: JsonObject) -> FieldChange:
        field = change.path[0]
        if field in self.api.unsent:
            if not settings.get("lifecycle", {}).get("started"):
                return change.skipped("deployed_by_run")
            return change._replace(action="update") if change.new and "active_deployment" not in remote else change
        if field == "forward_user_access_token" and change.is_drift and change.remote is None:
            return change.skipped("not_returned_by_api")  # Such a workspace also refuses it in a mask.
        is_settable = field in ("name", "lifecycle", *self.api.update_takes)
        return change if is_settable else change.skipped("output_only")

    def create(self, settings: JsonObject) -> str:
        query = {"no_compute": not settings.get("lifecycle", {}).get("started")}
        name: str = settings["name"]
        self.waiter.until(f"the earlier app {name} to be deleted", lambda: self._is_not_being_deleted(name))
        self.call(self.api.create, None, self.body(settings), query, repeatable=False)
        return name

    def finish_create(self, id: str, settings: JsonObject) -> None:
        app = self._steady(id)
        if _state(app, "compute_status") == "ERROR":
            raise _failed("its compute did not start", app["compute_status"])
        self.follow_lifecycle(id, settings)

    def send_update(self, edit: Edit) -> None:
        if not edit.changed.isdisjoint(self.api.update_takes):
            super().send_update(edit)
            self._require_success(f"GET {_APP}/update", edit.id, "its update")

    def start(self, id: str) -> JsonObject:
        """Start its compute, unless it runs. Returns the app."""
        app = self._steady(id)
        if _state(app, "compute_status") != "ACTIVE":
            self.call(f"POST {_APP}/start", id, {})
            app = self._steady(id)
        if _state(app, "compute_status") != "ACTIVE":
            raise _failed("its compute did not start", app.get("compute_status", {}))
        return app

    def send_code(self, id: str, settings: JsonObject) -> str:
        """Begin a deployment of its code, and return the deployment's id."""
        request = {
            "mode": "SNAPSHOT",
            "source_code_path": settings.get("source_code_path"),
            "git_source": without(settings.get("git_source", {}), "git_repository"),
            "command": settings.get("config", {}).get("command"),
            "env_vars": settings.get("config", {}).get("env"),
        }
        body = {field: value for field, value in request.items() if value}
        return str(self.call(f"POST {_APP}/deployments", id, body, repeatable=False)["deployment_id"])

    def await_code(self, id: str, deployment_id: str) -> None:
        self._require_success(f"GET {_APP}/deployments/{deployment_id}", id, "the deployment of its code")

    def follow_lifecycle(self, id: str, settings: JsonObject) -> None:
        started = settings.get("lifecycle", {}).get("started")
        if started:
            self.start(id)
            self.await_code(id, self.send_code(id, settings))
        elif started is False and _state(self._steady(id), "compute_status") == "ACTIVE":
            self.call(f"POST {_APP}/stop", id, {})
            self._steady(id)

    def _is_not_being_deleted(self, id: str) -> bool | None:
        return _state(super().read(id) or {}, "compute_status") != "DELETING" or None

    def _steady(self, id: str) -> JsonObject:
        """Starting an app also deploys its last code again, and only one deployment can be under way."""

        def look() -> JsonObject | None:
            app = self.call(self.api.read, id)
            deployments = (
                _state(app.get(field, {}), "status") for field in ("active_deployment", "pending_deployment")
            )
            return None if any(state in _PASSING for state in (_state(app, "compute_status"), *deployments)) else app

        return self.waiter.until(f"app {id} to start or stop", look)

    def _require_success(self, call: str, id: str, what: str) -> None:
        def look() -> JsonObject | None:
            answer = self.call(call, id)
            return None if _state(answer, "status") in _PASSING else answer

        answer = self.waiter.until(f"app {id}: {what}", look)
        if _state(answer, "status") != "SUCCEEDED":
            raise _failed(f"{what} ended as {_state(answer, 'status')}", answer.get("status", {}))


def _state(answer: JsonObject, field: str) -> str:
    return str(answer.get(field, {}).get("state", ""))


def _failed(summary: str, status: JsonObject) -> Exception:
    return failure("not-ready", summary, detail=status.get("message", ""))
