"""Unity Catalog's securables and monitors, and secret scopes."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import ClassVar

from dabwright.client.errors import NotFound
from dabwright.deploy.handlers.base import Edit, Found, Handler
from dabwright.deploy.state.drift import FieldChange
from dabwright.model.plain_data import JsonObject, without
from dabwright.model.schema import Type, type_named


class Securables(Handler):
    def reconsider(self, change: FieldChange, settings: JsonObject, remote: JsonObject) -> FieldChange:
        if (
            change.path[0] in self.id_fields
            and str(change.new).lower() in f"{change.old} {change.remote}".lower().split()
        ):
            return change.skipped("id_field")
        return change

    def update(self, edit: Edit) -> str:
        if edit.action != "update_id":
            return super().update(edit)
        # Its catalog may have been renamed already, taking it along.
        new_id = self.name(edit.settings)
        present_id = ".".join([*new_id.split(".")[:-1], edit.id.rpartition(".")[2]])
        body = self.update_body(edit)
        if present_id != new_id:
            try:
                self.call(self.api.update, present_id, body | {"new_name": edit.settings["name"]})
            except NotFound:  # A first try worked, and its answer was lost.
                self.call(self.api.read, new_id)
        elif body:
            self.call(self.api.update, new_id, body)
        return new_id


class Monitors(Handler):
    def create(self, settings: JsonObject) -> str:
        table = settings["table_name"]
        answer = self.call(self.api.create, table, without(settings, "table_name"), repeatable=False)
        return str(answer.get("table_name") or table)


class SecretScopes(Handler):
    renamed_fields: ClassVar[Mapping[str, str]] = {
        "name": "scope",
        "backend_type": "scope_backend_type",
        "keyvault_metadata": "backend_azure_keyvault",
    }

    @property
    def shape(self) -> Type:
        return type_named("any")

    def settings(self, config: JsonObject) -> JsonObject:
        return {ours: config[field] for field, ours in self.renamed_fields.items() if field in config}

    def fetch(self, id: str) -> JsonObject | None:
        return self.read_in_bulk([id]).get(id)

    def read_in_bulk(self, ids: Collection[str]) -> dict[str, JsonObject]:
        """The API cannot read one scope, and ignores case in their names."""
        scopes = {scope["name"].lower(): scope for scope in self.listing()}
        return {id: self.settings(scopes[id.lower()]) for id in ids if id.lower() in scopes}

    def find(self, names: Collection[str]) -> list[Found]:
        return [self.describe(id, scope) for id, scope in self.read_in_bulk(names).items()]
