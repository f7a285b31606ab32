"""Lists whose items have a key. Items with the same key merge, which is how a target overrides one task."""

from __future__ import annotations

from collections.abc import Sequence

from dabwright.model.bundle import Bundle
from dabwright.model.list_keys import merging_lists
from dabwright.model.origins import BUILT_IN
from dabwright.model.tree import Node, Resource
from dabwright.sources.merging import merge, merge_by_key, supersede


def merge_keyed_lists(bundle: Bundle, resources: Sequence[Resource]) -> None:
    for resource in resources:
        if resource.type == "pipelines":
            _lower_labels(resource.node)
        for field, keyed in merging_lists(resource.type).items():
            for item in resource.node.items(field):
                if item.value is None or (type(item.value) is dict and keyed.key not in item.value):
                    item.put(keyed.key, keyed.default, BUILT_IN)
            if len(resource.node.items(field)) > 1:
                with bundle.recording_errors():
                    combine = merge if keyed.merges == "fields" else supersede
                    merge_by_key(
                        resource.node.value[field], keyed.key, (*resource.path, field), combine, sort=keyed.sorted
                    )
        for grant in resource.node.items("grants"):
            if privileges := grant.items("privileges"):
                distinct = {privilege.value: privilege for privilege in privileges}
                grant.value["privileges"].arrange(list(distinct.values()))


def _lower_labels(pipeline: Node) -> None:
    for cluster in pipeline.items("clusters"):
        if label := cluster.get("label"):
            label.convert(label.value.lower())
