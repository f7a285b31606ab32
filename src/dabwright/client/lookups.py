"""The kinds of object that a variable's `lookup` can name, and where the API lists each."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from dabwright.model.diagnostics import did_you_mean, failure
from dabwright.model.resource_types import RESOURCE_TYPES


class LookupKind(NamedTuple):
    path: str
    items: str
    name: str  # A dot reaches into an item. Empty if the name is the id's last part.
    id: str
    query: Mapping[str, Any] = {}

    def name_of(self, item: Mapping[str, Any]) -> str:
        if not self.name:
            return str(item[self.id]).rpartition("/")[2]
        holder, _, field = self.name.rpartition(".")
        return str((item.get(holder, {}) if holder else item).get(field, ""))

    def outline(self, name: str, id: object) -> dict[str, Any]:
        """An item that has only a name and an id."""
        holder, _, field = self.name.rpartition(".")
        named = {field: name} if field else {}
        return {self.id: id, **({holder: named} if holder else named)}


def _deployable_kinds() -> Iterator[tuple[str, LookupKind]]:
    for row in RESOURCE_TYPES.values():
        if row.lookup and (listing := row.api.listing):
            name, query = row.lookup.name or row.naming.field, {**listing.query, **row.lookup.query}
            yield row.lookup.kind, LookupKind(f"/api/{listing.path}", listing.items, name, row.api.id_field, query)


LOOKUP_KINDS: Mapping[str, LookupKind] = {
    "alert": LookupKind("/api/2.0/sql/alerts", "results", "display_name", "id", {"page_size": 100}),
    "dashboard": LookupKind("/api/2.0/preview/sql/dashboards", "results", "name", "id", {"page_size": 100}),
    # Only dbx projects name these. A profile goes by the last part of its ARN.
    "instance_profile": LookupKind("/api/2.0/instance-profiles/list", "instance_profiles", "", "instance_profile_arn"),
    "metastore": LookupKind(
        "/api/2.1/unity-catalog/metastores", "metastores", "name", "metastore_id", {"max_results": 0}
    ),
    "notification_destination": LookupKind(
        "/api/2.0/notification-destinations", "results", "display_name", "id", {"page_size": 200}
    ),
    "query": LookupKind("/api/2.0/sql/queries", "results", "display_name", "id", {"page_size": 100}),
    "service_principal": LookupKind(
        "/api/2.0/preview/scim/v2/ServicePrincipals", "Resources", "displayName", "applicationId"
    ),
    **dict(_deployable_kinds()),
}


def only_id(kind: str, name: str, ids_by_name: Mapping[str, Sequence[str]]) -> str:
    ids, noun = ids_by_name.get(name, ()), kind.replace("_", " ")
    if not ids:
        hint = did_you_mean(name, ids_by_name) or "check its name, and that you may see it."
        raise failure("lookup-not-found", f'the workspace has no {noun} named "{name}"', hint=hint)
    if len(ids) > 1:
        summary = f'more than one {noun} is named "{name}": {", ".join(ids)}'
        raise failure("lookup-ambiguous", summary, hint="rename all but one, or give the variable an id.")
    return ids[0]
