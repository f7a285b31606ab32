"""Secret scopes, which the API lists but cannot read, and whose fields have other names in a request."""

from __future__ import annotations

from collections.abc import Collection

from dabwright.deploy.handlers.base import Found, Handler, handles
from dabwright.model.plain_data import JsonObject
from dabwright.model.schema import Type, type_named


@handles("secret_scopes")
class SecretScopes(Handler):
    @property
    def shape(self) -> Type:
        return type_named("any")

    def settings(self, config: JsonObject) -> JsonObject:
        return {ours: config[field] for field, ours in self.api.aliases.items() if field in config}

    def fetch(self, id: str) -> JsonObject | None:
        return self.read_in_bulk([id]).get(id)

    def read_in_bulk(self, ids: Collection[str]) -> dict[str, JsonObject]:
        """The API cannot read one scope, and ignores case in their names."""
        scopes = {scope["name"].lower(): scope for scope in self.listing()}
        return {id: self.settings(scopes[id.lower()]) for id in ids if id.lower() in scopes}

    def find(self, names: Collection[str]) -> list[Found]:
        return [self.describe(id, scope) for id, scope in self.read_in_bulk(names).items()]
