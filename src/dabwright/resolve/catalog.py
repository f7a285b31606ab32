"""Unity Catalog names that the bundle defines: a full name becomes a reference, and a volume's path is known early."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from dabwright.model.bundle import Bundle
from dabwright.model.key_paths import parse_path
from dabwright.model.origins import BUILT_IN, Layer
from dabwright.model.references import (
    is_reference,
    resource_fields_in,
    resource_reference,
)
from dabwright.model.resource_types import RESOURCE_TYPES
from dabwright.model.tree import Node, Resource, Substitution

_LINK = Layer("link", "to a resource of this bundle")


def link_catalog_names(_: Bundle, resources: Sequence[Resource]) -> None:
    defined: dict[tuple[str, ...], str] = {}
    for resource in resources:
        if (row := RESOURCE_TYPES[resource.type]).holds_as:
            names = tuple(resource.node.text(field) for field in row.api.id_fields)
            if all(names):
                defined.setdefault(names, resource_reference(resource.type, resource.key, "name"))
    if not defined:
        return
    for resource in resources:
        for use in RESOURCE_TYPES[resource.type].catalog_uses:
            block = resource.node.get(*use.block)
            if block and not use.dotted:
                catalog = block.text(use.catalog)
                for field in use.schemas:
                    _link(block.get(field), defined.get((catalog, block.text(field))))
                _link(block.get(use.catalog), defined.get((catalog,)))
            elif block and "." in block.text(use.dotted) and block.text(use.dotted).startswith(use.prefix):
                catalog, schema, *rest = block.text(use.dotted).removeprefix(use.prefix).split(".")
                linked = (defined.get((catalog,), catalog), defined.get((catalog, schema), schema), *rest)
                _link(block.get(use.dotted), use.prefix + ".".join(linked))


def link_volume_paths(bundle: Bundle) -> None:
    volumes = bundle.config.entries("resources", "volumes")
    for key, volume in volumes.items():
        if volume.text("volume_path"):
            path = ("resources", "volumes", key, "volume_path")
            bundle.error("read-only", "volume_path is computed", bundle.config.get(*path), path=path, hint="remove it.")
        names = (_followed(bundle, volume.text(field)) for field in ("catalog_name", "schema_name", "name"))
        volume.put("volume_path", "/Volumes/" + "/".join(names), BUILT_IN)
    if volumes:
        _replace_references(bundle, volumes)


def _link(node: Node | None, reference: str | None) -> None:
    if node is not None and reference and reference != node.value:
        node.assign(reference, _LINK)


def _followed(bundle: Bundle, name: str) -> str:
    """The name itself, or the one that it refers to, such as that of a schema in the bundle."""
    return (bundle.config.text(*parse_path(name[2:-1])) or name) if is_reference(name) else name


def _replace_references(bundle: Bundle, volumes: Mapping[str, Node]) -> None:
    for path, node in bundle.config.walk():
        if type(node.value) is str and ".volume_path}" in node.value:
            for found in resource_fields_in(node.value):
                if (found.type, found.field) != ("volumes", ("volume_path",)):
                    continue
                if found.key not in volumes:
                    hint = f"the bundle's volumes are {', '.join(volumes)}."
                    bundle.error("unknown-reference", f"{found.text} does not exist", node, path=path, hint=hint)
                    continue
                target = volumes[found.key].value["volume_path"]
                via = (*node.via, Substitution(found.text, target, whole=False))
                node.rewrite(node.value.replace(found.text, target.value), via)
