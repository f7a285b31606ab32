"""Secret scopes, and the secrets of Unity Catalog."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property

from dabwright.deploy.handlers.base import Found, Handler, handles
from dabwright.deploy.state.drift import FieldChange
from dabwright.model.plain_data import JsonObject, only, without
from dabwright.model.schema import Type, type_named
from dabwright.model.secrets import MASK


@handles("secret_scopes")
class SecretScopes(Handler):
    """The API lists them but cannot read one, and their fields have other names in a request."""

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


class Withheld(str):
    """A mask wherever settings are stored or shown. Only a request opens it."""

    secret: str


@handles("secrets")
class CatalogSecrets(Handler):
    """The value is compared with the workspace's own, so that no state or plan needs even a digest of it."""

    @cached_property
    def _values(self) -> dict[str, str | None]:
        return {}

    def settings(self, config: JsonObject) -> JsonObject:
        value = Withheld(MASK)
        value.secret = config.get("value", "")
        return only(config, *self.id_fields, "comment", "expire_time", "owner") | {"value": value}

    def fetch(self, id: str) -> JsonObject:
        answer = self.call(self.api.read, id, query={"include_value": True})
        remote = without(answer, "value", "effective_value") | {"full_name": id, "owner": answer.get("effective_owner")}
        self._values[id] = answer.get("effective_value")
        return remote

    def reconsider(self, change: FieldChange, settings: JsonObject, remote: JsonObject) -> FieldChange:
        if change.path != ("value",):
            return super().reconsider(change, settings, remote)
        if settings["value"].secret == self._values[remote["full_name"]]:
            return FieldChange(change.path, MASK, MASK, None, "skip", "remote_already_set")
        return FieldChange(change.path, None, MASK, MASK, "update")

    def body(self, settings: JsonObject) -> JsonObject:
        return settings | {"value": settings["value"].secret}
