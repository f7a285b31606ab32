"""Create, read, update and delete, as the table of resource types describes them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Any, ClassVar, NamedTuple
from urllib.parse import parse_qsl

from dabwright.client.errors import NotFound
from dabwright.client.http import Client, escape
from dabwright.client.waiting import Waiter
from dabwright.deploy.state.drift import FieldChange
from dabwright.model.plain_data import JsonObject, only, without
from dabwright.model.resource_types import Api, ResourceType
from dabwright.model.schema import Type, type_named

_BUNDLE_FIELDS = ("id", "url", "modified_status", "permissions", "grants", "lifecycle", "file_path", "volume_path")
_CLEARED = {"str": "", "map": {}, "list": []}


class Found(NamedTuple):
    """A resource of the workspace that has a name that was looked for."""

    id: str
    name: str
    creator: str
    home: str


class Edit(NamedTuple):
    """What an update has to go on."""

    id: str
    settings: JsonObject
    changed: Collection[str]  # Top-level fields.
    remote: JsonObject
    action: str


class Handler:
    """`settings` is a resource in the shape of its create request. What `read` returns has that shape too, and more."""

    can_start = False  # It takes `lifecycle.started`.
    renamed_fields: ClassVar[Mapping[str, str]] = {}  # The bundle's name for a field, and ours.

    def __init__(self, type: ResourceType, api: Api, client: Client, waiter: Waiter) -> None:
        self.type = type
        self.api = api
        self.client = client
        self.waiter = waiter
        self.id_fields = api.named_by.split()
        self.name_fields = self.id_fields or [type.naming.field]

    @property
    def shape(self) -> Type:
        return type_named(self.type.name)

    def settings(self, config: JsonObject) -> JsonObject:
        settings = {field: value for field, value in config.items() if field not in _BUNDLE_FIELDS}
        if self.can_start and "started" in config.get("lifecycle", ()):
            settings["lifecycle"] = {"started": config["lifecycle"]["started"]}
        return settings

    def name(self, settings: JsonObject) -> str:
        """What it is looked for by. For some types that is also the id."""
        name = ".".join(str(settings.get(field, "")) for field in self.name_fields)
        return name.lower() if self.api.securable else name

    def home(self, settings: JsonObject) -> str:
        """What ties it to one bundle, where the type has such a thing."""
        return str((settings.get("deployment") or {}).get("metadata_file_path") or "")

    def reconsider(self, change: FieldChange, settings: JsonObject, remote: JsonObject) -> FieldChange:
        """A last word on a difference, for what patterns cannot say."""
        return change

    # Reading.

    def read(self, id: str) -> JsonObject | None:
        try:
            return self.fetch(id)
        except NotFound:
            return None

    def fetch(self, id: str) -> JsonObject | None:
        """Returns None, or raises `NotFound`, if it does not exist."""
        return self.call(self.api.read, id)

    def read_in_bulk(self, ids: Collection[str]) -> dict[str, JsonObject]:
        """Those that a listing gives in fewer requests. The rest are read one by one."""
        return {}

    def find(self, names: Collection[str]) -> list[Found]:
        """Every resource that has one of these names."""
        ids = list(names if self.id_fields else self.ids_named(names))
        remotes = zip(ids, self.client.map(self.read, ids), strict=True)
        return [self.describe(id, remote) for id, remote in remotes if remote is not None]

    def ids_named(self, names: Collection[str]) -> Iterable[str]:
        return (str(item[self.api.id_field]) for item in self.listing() if self.name(item) in names)

    def listing(self, query: JsonObject | None = None) -> Iterable[JsonObject]:
        address, field = self.api.listing.split()
        path, _, fixed = address.partition("?")
        return self.client.items(f"/api/{path}", field, {**dict(parse_qsl(fixed)), **(query or {})})

    def describe(self, id: str, remote: JsonObject) -> Found:
        return Found(
            id, id if self.id_fields else self.name(remote), remote.get(self.api.creator, ""), self.home(remote)
        )

    # Writing.

    def create(self, settings: JsonObject) -> str:
        """Send the one request that makes it exist, and return its id."""
        answer = self.call(self.api.create, body=self.body(settings), repeatable=False)
        return (
            str(answer.get(self.api.id_field) or self.name(settings))
            if self.id_fields
            else str(answer[self.api.id_field])
        )

    def finish_create(self, id: str, settings: JsonObject) -> None:
        """Wait until it is ready. What this adds to `settings` is saved in the state."""

    def update(self, edit: Edit) -> str:
        """Returns the id, which a rename changes. What this adds to the settings is saved in the state."""
        self.call(self.api.update, edit.id, self.update_body(edit))
        return edit.id

    def delete(self, id: str, settings: JsonObject) -> None:
        self.call(self.api.delete, id)

    def body(self, settings: JsonObject) -> JsonObject:
        return without(settings, "lifecycle")

    def update_body(self, edit: Edit) -> JsonObject:
        body = self.body(edit.settings)
        if self.api.update.startswith("PATCH"):  # A field that is left out keeps its value.
            kinds = {field: it.kind for field in edit.changed if (it := self.shape.at(field))}
            body = {field: _CLEARED[kind] for field, kind in kinds.items() if kind in _CLEARED} | body
        return only(body, *self.api.update_takes.split()) if self.api.update_takes else body

    def call(
        self,
        call: str,
        id: str | None = None,
        body: JsonObject | None = None,
        query: JsonObject | None = None,
        *,
        repeatable: bool = True,
    ) -> JsonObject:
        """Make a call as the table writes it."""
        verb, address = call.split()
        path, _, fixed = address.partition("?")
        query = {**dict(parse_qsl(fixed)), **(query or {})}
        if id is not None and "{id}" in path:
            path = path.replace("{id}", escape(id))
        elif id is not None and verb in ("GET", "DELETE"):
            query[self.api.id_field] = id
        elif id is not None:
            body = {**(body or {}), self.api.id_field: self.typed_id(id)}
        return self.client.request(verb, f"/api/{path}", body, query=query, repeatable=repeatable)

    def typed_id(self, id: str) -> Any:
        return id
