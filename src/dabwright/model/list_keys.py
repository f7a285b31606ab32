"""Which field tells the items of a list apart."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Literal, NamedTuple


class KeyedList(NamedTuple):
    key: str
    # What becomes of a later item with the same key, such as a target's. With "never", both stay in the list.
    merges: Literal["fields", "whole", "never"] = "fields"
    sorted: bool = False  # By key, once merged.
    default: str = ""  # The key of an item that has none.


_GRANTS = {"grants": KeyedList("principal")}
# By resource type, then field.
_KEYED_LISTS: Mapping[str, Mapping[str, KeyedList]] = {
    "jobs": {
        "tasks": KeyedList("task_key", sorted=True),
        "job_clusters": KeyedList("job_cluster_key"),
        "environments": KeyedList("environment_key", merges="never"),
        "environment_variables": KeyedList("environment_variables_key", merges="never"),
        "parameters": KeyedList("name"),
    },
    "pipelines": {"clusters": KeyedList("label", default="default")},
    "apps": {"resources": KeyedList("name", merges="whole")},
}

# For an item whose list is not known: the first of these that it has is its key. A task also has a `job_cluster_key`.
KEY_FIELDS = tuple(dict.fromkeys(it.key for lists in (*_KEYED_LISTS.values(), _GRANTS) for it in lists.values()))
# What a person would call an item, in a list with no key too.
NAMING_FIELDS = (*KEY_FIELDS, "key", "user_name", "group_name", "service_principal_name", "metric")


def keyed_lists(type_name: str) -> Mapping[str, KeyedList]:
    """Those directly below a resource of this type, by field."""
    return _KEYED_LISTS.get(type_name, _GRANTS)


@cache
def merging_lists(type_name: str) -> Mapping[str, KeyedList]:
    """Those in which a target can override one item."""
    return {field: keyed for field, keyed in keyed_lists(type_name).items() if keyed.merges != "never"}
