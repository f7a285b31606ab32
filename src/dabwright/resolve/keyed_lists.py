"""Lists whose items have a key. Items with the same key merge, which is how a target overrides one task."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dabwright.model.bundle import Bundle, Resource
from dabwright.model.origins import BUILT_IN
from dabwright.model.tree import KeyPath, Node
from dabwright.sources.merging import merge, merge_by_key, supersede


class _KeyedList(NamedTuple):
    field: str
    key: str
    combine: Callable[[Node, Node, KeyPath], Node] = merge
    sort: bool = False


_GRANTS = (_KeyedList("grants", "principal"),)
_KEYED_LISTS = {
    "jobs": (
        _KeyedList("job_clusters", "job_cluster_key"),
        _KeyedList("parameters", "name"),
        _KeyedList("tasks", "task_key", sort=True),
    ),
    "pipelines": (_KeyedList("clusters", "label"),),
    "apps": (_KeyedList("resources", "name", supersede),),
}


def merge_keyed_lists(bundle: Bundle, resources: Sequence[Resource]) -> None:
    for resource in resources:
        if resource.type == "pipelines":
            _normalise_labels(resource.node)
        for keyed in _KEYED_LISTS.get(resource.type, _GRANTS):
            for item in resource.node.items(keyed.field):
                if item.value is None or (type(item.value) is dict and keyed.key not in item.value):
                    item.put(keyed.key, "", BUILT_IN)
            if len(resource.node.items(keyed.field)) > 1:
                with bundle.recording_errors():
                    items, path = resource.node.value[keyed.field], (*resource.path, keyed.field)
                    merge_by_key(items, keyed.key, path, keyed.combine, sort=keyed.sort)
        for grant in resource.node.items("grants"):
            if privileges := grant.items("privileges"):
                distinct = {privilege.value: privilege for privilege in privileges}
                grant.value["privileges"].arrange(list(distinct.values()))


def _normalise_labels(pipeline: Node) -> None:
    for cluster in pipeline.items("clusters"):
        if label := cluster.get("label"):
            label.convert(label.value.lower())
        elif type(cluster.value) is dict:
            cluster.put("label", "default", BUILT_IN)
