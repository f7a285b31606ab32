"""Facts from a live workspace. Each is asked for once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import count
from zlib import crc32

from dabwright.client.errors import CredentialsRefused, RequestError
from dabwright.client.http import Client
from dabwright.client.lookups import LOOKUP_KINDS, only_id
from dabwright.model.diagnostics import did_you_mean
from dabwright.model.plain_data import JsonObject

_OBJECT_LISTS = {
    "cluster_policies": ("/api/2.0/policies/clusters/list", "policies"),
    "policy_families": ("/api/2.0/policy-families", "policy_families"),
    "node_types": ("/api/2.1/clusters/list-node-types", "node_types"),
}


class WorkspaceFacts:
    online = True
    assumed_user = False

    def __init__(self, client: Client) -> None:
        self.host = client.host
        self.answered: dict[str, dict[str, list[str]]] = {}  # Each lookup so far: kind, name, ids.
        self._client = client
        self._user = cache(lambda: client.get("/api/2.0/preview/scim/v2/Me"))
        self._listing = cache(self._list)

    def current_user(self) -> JsonObject:
        user = self._user()
        if not isinstance(user.get("userName"), str):
            raise RequestError(f"{self.host} does not say who you are", hint="check that the host is a workspace.")
        return user

    def lookup(self, kind: str, name: str) -> str:
        id = only_id(kind, name, self._ids_by_name(kind, name))
        self.answered.setdefault(kind, {})[name] = [id]
        return id

    def _ids_by_name(self, kind: str, wanted: str) -> dict[str, list[str]]:
        """Objects of this kind, among them all that are named `wanted`."""
        row = LOOKUP_KINDS[kind]
        found: dict[str, list[str]] = {}
        # A workspace may hold tens of thousands of these two, and the API can filter them.
        for item in self._listing(kind, wanted if kind in ("job", "service_principal") else ""):
            found.setdefault(row.name_of(item), []).append(str(item[row.id]))
        return found

    def objects(self, kind: str) -> Sequence[JsonObject] | None:
        try:
            return self._listing(kind, "")
        except RequestError as error:
            # A serverless-only workspace has no classic compute to list.
            if error.status not in (400, 403, 404, 501) or isinstance(error, CredentialsRefused):
                raise
            return None

    def credentials(self) -> Mapping[str, str]:
        return self._client.credentials.variables(self._client.environment)

    def _list(self, kind: str, name: str) -> list[JsonObject]:
        if kind == "cluster_policy":
            return self._listing("cluster_policies", "")
        if kind in _OBJECT_LISTS:
            return list(self._client.items(*_OBJECT_LISTS[kind]))
        row = LOOKUP_KINDS[kind]
        if kind == "dashboard":
            return list(self._numbered_pages(kind))
        query = dict(row.query)
        if kind == "job":
            query["name"] = name
        elif kind == "service_principal":
            query["filter"] = 'displayName eq "{}"'.format(name.replace("\\", "\\\\").replace('"', '\\"'))
        return list(self._client.items(row.path, row.items, query))

    def _numbered_pages(self, kind: str) -> Iterator[JsonObject]:
        row = LOOKUP_KINDS[kind]
        seen: set[str] = set()
        for page in count(1):
            items = self._client.get(row.path, {**row.query, "page": page}).get(row.items) or []
            # An object made in the meantime pushes another onto the next page as well.
            if not (new := [item for item in items if item[row.id] not in seen]):
                return
            seen.update(item[row.id] for item in new)
            yield from new


class TrustingFacts(WorkspaceFacts):
    """The embedded workspace's. What it does not have may well be in the real one, so it gets a made-up id."""

    def __init__(self, client: Client, say: Callable[[str], None]) -> None:
        super().__init__(client)
        self._say = say

    def lookup(self, kind: str, name: str) -> str:
        known = self._ids_by_name(kind, name)
        if name in known:
            return super().lookup(kind, name)
        hint = did_you_mean(name, known)
        trusted = f'The embedded workspace has no {kind.replace("_", " ")} named "{name}", so it is taken on trust'
        self._say(f"{trusted}; {hint}" if hint else f"{trusted}.")
        return str(crc32(f"{kind}/{name}".encode()))
