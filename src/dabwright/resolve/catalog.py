"""Unity Catalog names that the bundle defines: a full name becomes a reference, and a volume's path is known early."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from dabwright.model.bundle import Bundle, Resource
from dabwright.model.key_paths import parse_path
from dabwright.model.origins import BUILT_IN, Layer
from dabwright.model.references import (
    is_reference,
    resource_fields_in,
    resource_reference,
)
from dabwright.model.tree import Node, Substitution

_LINK = Layer("link", "to a resource of this bundle")
# For each type: the path of a block, its catalog field and its schema fields.
_IN_SCHEMA = ((), "catalog_name", ("schema_name",))
_USES = {
    "volumes": (_IN_SCHEMA,),
    "secrets": (_IN_SCHEMA,),
    "registered_models": (_IN_SCHEMA,),
    "pipelines": (((), "catalog", ("schema", "target")),),
    "schemas": (((), "catalog_name", ()),),
    "model_serving_endpoints": (
        (("ai_gateway", "inference_table_config"), "catalog_name", ("schema_name",)),
        (("config", "auto_capture_config"), "catalog_name", ("schema_name",)),
    ),
}


def link_catalog_names(_: Bundle, resources: Sequence[Resource]) -> None:
    defined: dict[tuple[str, ...], str] = {}
    for resource in resources:
        if resource.type in ("catalogs", "schemas"):
            catalog = (resource.node.text("catalog_name"),) if resource.type == "schemas" else ()
            if all(names := (*catalog, resource.node.text("name"))):
                defined.setdefault(names, resource_reference(resource.type, resource.key, "name"))
    if not defined:
        return
    for resource in resources:
        for path, catalog_field, schema_fields in _USES.get(resource.type, ()):
            if block := resource.node.get(*path):
                catalog_name = block.text(catalog_field)
                for field in schema_fields:
                    _link(block.get(field), defined.get((catalog_name, block.text(field))))
                _link(block.get(catalog_field), defined.get((catalog_name,)))
        if resource.type == "quality_monitors" and "." in resource.node.text("output_schema_name"):
            catalog_name, schema = resource.node.text("output_schema_name").split(".", 1)
            linked = f"{defined.get((catalog_name,), catalog_name)}.{defined.get((catalog_name, schema), schema)}"
            _link(resource.node.get("output_schema_name"), linked)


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
