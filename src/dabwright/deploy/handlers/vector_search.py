"""Vector search endpoints, and their indexes."""

from __future__ import annotations

from contextlib import suppress

from dabwright.client.errors import NotFound, RequestError
from dabwright.deploy.handlers.base import Edit, Handler, handles
from dabwright.deploy.state.drift import FieldChange
from dabwright.model.plain_data import JsonObject, only

_ENDPOINT = "2.0/vector-search/endpoints/{id}"
_FIRST_SYNC_MINUTES = 75


@handles("vector_search_endpoints")
class SearchEndpoints(Handler):
    def completed(self, remote: JsonObject) -> JsonObject:
        requested = remote.get("scaling_info", {}).get("requested_target_qps")
        return remote | {"target_qps": requested} if requested else remote

    def send_update(self, edit: Edit) -> None:
        if "budget_policy_id" in edit.changed:
            policy = {"budget_policy_id": edit.settings.get("budget_policy_id", "")}
            self.call(f"PATCH {_ENDPOINT}/budget-policy", edit.id, policy)
        if "target_qps" in edit.changed:
            self.call(self.api.update, edit.id, only(edit.settings, "target_qps"))


@handles("vector_search_indexes")
class SearchIndexes(Handler):
    """An index outlives its endpoint by name only, so the state records which endpoint it was built on."""

    def completed(self, remote: JsonObject) -> JsonObject:
        return remote | {"endpoint_uuid": self._endpoint_uuid(remote)}

    def reconsider(self, change: FieldChange, settings: JsonObject, remote: JsonObject) -> FieldChange:
        if change.path != ("endpoint_uuid",):
            return super().reconsider(change, settings, remote)
        if change.old and change.old != change.remote:
            return change._replace(action="recreate", reason="endpoint_replaced", new=change.old)
        return change.skipped("state_only")

    def create(self, settings: JsonObject) -> str:
        def attempt() -> str | None:
            try:
                return Handler.create(self, settings)
            except RequestError as error:
                if "pending deletion" not in error.message:  # A name stays taken a while after reads lose it.
                    raise
                return None

        return self.waiter.until(f"the name {settings['name']} to be free", attempt)

    def finish_create(self, id: str, settings: JsonObject) -> None:
        if endpoint := self._endpoint_uuid(settings):
            settings["endpoint_uuid"] = endpoint
        self.waiter.until(
            f"index {id} to be ready",
            lambda: self.call(self.api.read, id).get("status", {}).get("ready") or None,
            _FIRST_SYNC_MINUTES,
        )

    def delete(self, id: str, settings: JsonObject) -> None:
        super().delete(id, settings)
        self.await_deleted(id)  # Its endpoint may be next.

    def _endpoint_uuid(self, index: JsonObject) -> str:
        with suppress(NotFound):
            if name := index.get("endpoint_name"):
                return str(self.call(f"GET {_ENDPOINT}", name).get("id", ""))
        return ""
