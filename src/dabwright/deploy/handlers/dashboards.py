"""Dashboards, which are published after each write, Genie spaces and alerts."""

from __future__ import annotations

import json
from contextlib import suppress
from datetime import datetime
from typing import Any

from dabwright.client.errors import NotFound
from dabwright.client.workspace_files import WorkspaceFiles
from dabwright.deploy.handlers.base import Edit, Handler, handles
from dabwright.deploy.handlers.compute import is_same_json, json_text
from dabwright.deploy.state.digests import is_digest_of
from dabwright.deploy.state.drift import FieldChange
from dabwright.model.plain_data import JsonObject, only, without

_PUBLISHED = "2.0/lakeview/dashboards/{id}/published"


class _Rewritten(Handler):
    """The server rewrites its content, so an edit in the workspace is known by its `etag`."""

    def reconsider(self, change: FieldChange, settings: JsonObject, remote: JsonObject) -> FieldChange:
        if change.path == ("etag",):
            return (
                change.skipped("etag_based")
                if change.old == change.remote
                else change._replace(action="update", new=change.old)
            )
        if change.path == (self.type.serialized,) and is_digest_of(change.old, change.new):
            return change._replace(old=change.new).skipped("etag_based")
        if change.path[0] == self.type.serialized and change.action != "skip":
            # With no record of what was deployed, the server's version may only have had its defaults added.
            compare, deployed = (is_same_json, change.old) if change.old else (_is_within, change.remote)
            return change.skipped("etag_based") if len(change.path) == 1 and compare(change.new, deployed) else change
        return super().reconsider(change, settings, remote)


@handles("genie_spaces")
class GenieSpaces(_Rewritten):
    def completed(self, remote: JsonObject) -> JsonObject:
        return remote | {"parent_path": self.home(remote)}

    def finish_create(self, id: str, settings: JsonObject) -> None:
        settings["etag"] = (self._creations.get(id) or self.call(self.api.read, id)).get("etag", "")

    def send_update(self, edit: Edit) -> None:
        """It sends no etag, since the workspace changes that when it moves the content to a newer format."""
        if "parent_path" in edit.changed:
            WorkspaceFiles(self.client).mkdirs(edit.settings["parent_path"])
        body = without(self.update_body(edit), "etag")
        edit.settings["etag"] = self.call(self.api.update, edit.id, body).get("etag", "")


@handles("dashboards")
class Dashboards(_Rewritten):
    def settings(self, config: JsonObject) -> JsonObject:
        return super().settings(config) | {"published": True}

    def completed(self, remote: JsonObject) -> JsonObject:
        draft, published = remote, {}
        with suppress(NotFound):
            published = self.call(f"GET {_PUBLISHED}", draft["dashboard_id"])
        return draft | {
            "parent_path": self.home(draft),
            "embed_credentials": published.get("embed_credentials", False),
            "published": bool(published)
            and not _is_earlier(published.get("revision_create_time"), draft.get("update_time")),
        }

    def body(self, settings: JsonObject) -> JsonObject:
        body = only(settings, "display_name", "parent_path", "warehouse_id")
        if "serialized_dashboard" in settings:
            body["serialized_dashboard"] = json_text(settings["serialized_dashboard"])
        return body

    def finish_create(self, id: str, settings: JsonObject) -> None:
        self._publish(id, settings, self._creations.get(id) or self.call(self.api.read, id))

    def send_update(self, edit: Edit) -> None:
        query = only(edit.settings, *self.api.create_query)
        self._publish(edit.id, edit.settings, self.call(self.api.update, edit.id, self.body(edit.settings), query))

    def _publish(self, id: str, settings: JsonObject, draft: JsonObject) -> None:
        """`draft` is the write's own answer, since a read may still give the version before it."""
        self.call(f"POST {_PUBLISHED}", id, only(settings, "embed_credentials", "warehouse_id"))
        settings["etag"] = draft.get("etag", "")


@handles("alerts")
class Alerts(Handler):
    def reconsider(self, change: FieldChange, settings: JsonObject, remote: JsonObject) -> FieldChange:
        """An alert's file holds its texts as lines, so they gain a closing line break there."""
        if change.path[0] in ("query_text", "custom_description") and change.new == f"{change.remote}\n":
            return change.skipped("trailing_newline")
        return super().reconsider(change, settings, remote)


def _is_within(part: Any, whole: Any) -> bool:
    """Whether one JSON text is the other with nothing but fields added."""

    def fits(part: Any, whole: Any) -> bool:
        if type(part) is type(whole) is dict:
            return all(fits(value, whole.get(field)) for field, value in part.items())
        if type(part) is type(whole) is list:
            return len(part) == len(whole) and all(map(fits, part, whole))
        return bool(part == whole)

    try:
        return fits(json.loads(json_text(part)), json.loads(json_text(whole)))
    except ValueError:
        return False


def _is_earlier(first: str | None, second: str | None) -> bool:
    return bool(first and second and datetime.fromisoformat(first) < datetime.fromisoformat(second))
