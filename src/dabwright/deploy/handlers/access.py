"""Who may use a resource: its permissions, its grants, or a secret scope's access list.

Each is set as a whole, so creating and updating are the same. Removing the block revokes nothing.
"""

from __future__ import annotations

from contextlib import suppress

from dabwright.client.errors import NotFound
from dabwright.client.http import Client, escape
from dabwright.client.waiting import Waiter
from dabwright.deploy.handlers.base import Edit, Handler
from dabwright.deploy.state.drift import FieldChange
from dabwright.deploy.state.format import EMBEDDED_LIST, Key
from dabwright.model.identity import PRINCIPAL_FIELDS
from dabwright.model.plain_data import JsonObject, only
from dabwright.model.resource_types.row import FieldRule, Grants, Permissions, ResourceType, Rest, ScopeAcls
from dabwright.model.schema import Type, type_named

_RULES = (
    *(
        FieldRule("keyed", EMBEDDED_LIST, value=field, why="each principal has one entry")
        for field in (*PRINCIPAL_FIELDS, "principal")
    ),
    FieldRule("keyed", "acls", value="principal", why="each principal has one entry"),
)


class Access(Handler):
    def __init__(self, type: ResourceType, api: Rest, client: Client, waiter: Waiter) -> None:
        super().__init__(type, api, client, waiter)
        self.rules, self.id_fields = _RULES, ()

    @property
    def shape(self) -> Type:
        return type_named("any")

    def is_unlisted(self, id: str) -> bool:
        """The row's listing is of resources, and says nothing of who may use them."""
        return False

    def is_asked_for(self, items: list[JsonObject] | None) -> bool:
        return bool(items)

    def settings_for(self, resource: Key, items: list[JsonObject], deployer: str) -> JsonObject:
        raise NotImplementedError

    def reconsider(self, change: FieldChange, settings: JsonObject, remote: JsonObject) -> FieldChange:
        is_name = change.path[-1] in (*PRINCIPAL_FIELDS, "principal")
        return change.skipped("alias") if is_name and str(change.new).lower() == str(change.remote).lower() else change

    def update(self, edit: Edit) -> str:
        return self.create(edit.settings)


class _PermissionList(Access):
    def settings_for(self, resource: Key, items: list[JsonObject], deployer: str) -> JsonObject:
        access = self.type.access
        assert isinstance(access, Permissions)
        object_id = f"/{access.path}/${{{resource.stored}.{access.id_field}}}"
        return {"object_id": object_id, EMBEDDED_LIST: [only(item, "level", *PRINCIPAL_FIELDS) for item in items]}

    def fetch(self, id: str) -> JsonObject:
        items = [
            {"level": level["permission_level"], **only(holder, *PRINCIPAL_FIELDS)}
            for holder in self.client.get(self._path(id)).get("access_control_list", ())
            for level in holder.get("all_permissions", ())
            if not level.get("inherited")
        ]
        return {"object_id": id, EMBEDDED_LIST: items}

    def create(self, settings: JsonObject) -> str:
        items = [
            {"permission_level": item["level"], **only(item, *PRINCIPAL_FIELDS)} for item in settings[EMBEDDED_LIST]
        ]
        self.client.request("PUT", self._path(settings["object_id"]), {"access_control_list": items})
        return str(settings["object_id"])

    def _path(self, id: str) -> str:
        return "/api/2.0/permissions" + "/".join(map(escape, id.split("/")))


class _GrantList(Access):
    def is_asked_for(self, items: list[JsonObject] | None) -> bool:
        return items is not None  # An empty list revokes them.

    def settings_for(self, resource: Key, items: list[JsonObject], deployer: str) -> JsonObject:
        return self._settings(f"${{{resource.stored}.id}}", items)

    def fetch(self, id: str) -> JsonObject:
        name = id.partition("/")[2]
        items = self.client.items(self._path(name), "privilege_assignments", {"max_results": 0})
        return self._settings(name, [item for item in items if item.get("principal")])

    def create(self, settings: JsonObject) -> str:
        id = f"{self.type.securable}/{settings['full_name']}"
        wanted = {item["principal"].lower(): item for item in settings[EMBEDDED_LIST]}
        held = {item["principal"].lower(): item for item in self.fetch(id)[EMBEDDED_LIST]}
        changes = []
        for name, item in (held | wanted).items():
            add, has = (side.get(name, {}).get("privileges", []) for side in (wanted, held))
            if add != has:
                lists = {"add": add, "remove": [privilege for privilege in has if privilege not in add]}
                changes.append({"principal": item["principal"], **{verb: it for verb, it in lists.items() if it}})
        if changes:
            self.client.request("PATCH", self._path(settings["full_name"]), {"changes": changes})
        return id

    def _settings(self, name: str, items: list[JsonObject]) -> JsonObject:
        grants = []
        for item in items:
            privileges = {Grants.stored_form(it) for it in item.get("privileges", ())}
            if Grants.everything in privileges:
                privileges &= {Grants.everything, *Grants.beyond_everything}
            if privileges:
                grants.append({**only(item, "principal"), "privileges": sorted(privileges)})
        return {"securable_type": self.type.securable, "full_name": name, EMBEDDED_LIST: grants}

    def _path(self, name: str) -> str:
        return f"/api/2.1/unity-catalog/permissions/{self.type.securable}/{escape(name)}"


class _ScopeAclList(Access):
    def is_asked_for(self, items: list[JsonObject] | None) -> bool:
        return True  # A scope always has a manager.

    def settings_for(self, resource: Key, items: list[JsonObject], deployer: str) -> JsonObject:
        levels: dict[str, list[str]] = {deployer: ["MANAGE"]}
        for item in items:
            for principal in only(item, *PRINCIPAL_FIELDS).values():
                levels.setdefault(principal, []).append(item.get("level", ""))
        acls = [{"permission": max(held, key=_scope_rank), "principal": name} for name, held in sorted(levels.items())]
        return {"scope_name": f"${{{resource.stored}.name}}", "acls": acls}

    def fetch(self, id: str) -> JsonObject:
        return {"scope_name": id, "acls": self.client.get("/api/2.0/secrets/acls/list", {"scope": id}).get("items", [])}

    def create(self, settings: JsonObject) -> str:
        scope: str = settings["scope_name"]
        held, kept = self.fetch(scope)["acls"], {item["principal"].lower() for item in settings["acls"]}
        for item in settings["acls"]:
            if item not in held:
                self.call("POST 2.0/secrets/acls/put", body={"scope": scope, **item})
        for item in held:
            if item["principal"].lower() not in kept:
                with suppress(NotFound):
                    self.call("POST 2.0/secrets/acls/delete", body={"scope": scope, "principal": item["principal"]})
        return scope


ACCESS_HANDLERS: dict[type, type[Access]] = {Permissions: _PermissionList, Grants: _GrantList, ScopeAcls: _ScopeAclList}


def _scope_rank(level: str) -> int:
    """An unknown level ranks highest, so that the workspace gets to refuse it."""
    return ScopeAcls.levels.index(level) if level in ScopeAcls.levels else len(ScopeAcls.levels)
