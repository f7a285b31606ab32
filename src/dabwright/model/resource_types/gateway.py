"""The services of the AI Gateway, which lie in a schema of Unity Catalog."""

from dabwright.model.resource_types.row import (
    CatalogUse,
    FieldRule,
    Grants,
    Mask,
    Naming,
    ResourceType,
    Rest,
    collection,
    fields,
    set_by_workspace,
)

IN_SCHEMA = "schemas/"  # What a service's `parent` has before the schema's full name.


def _service(kind: str, config: str, *drift: FieldRule, has_secret_fields: bool = False) -> ResourceType:
    own_id = f"{kind}_id"
    return ResourceType(
        f"{kind}s",
        fields(parent="str!", comment="str", config=config, **{own_id: "str!"}),
        answer=config.removesuffix("Config"),
        naming=Naming(own_id),
        catalog_uses=(CatalogUse(dotted="parent", prefix=IN_SCHEMA),),
        has_secret_fields=has_secret_fields,
        access=Grants(kind),
        api=Rest(
            *collection(f"2.1/unity-catalog/{kind.replace('_', '-')}s"),
            id_field="name",
            id=f"{{parent}}.{{{own_id}}}",
            create_query=("parent", own_id),
            update_takes=("comment", "config"),
            mask=Mask("fields"),
            creator="created_by",
        ),
        drift=drift,
    )


_TABLE = ("config.inference_table.table", "*.is_deleted")

ROWS = (
    _service(
        "model_service",
        "catalog.ModelServiceConfig",
        set_by_workspace(*_TABLE, "*.provisioned_throughput_config.model"),
    ),
    _service(
        "model_provider_service",
        "catalog.ModelProviderServiceConfig",
        FieldRule("recreate", "config.provider_type", why="an update does not take it"),
        FieldRule("write_only", "*.plaintext", why="they are secrets"),
        set_by_workspace(*_TABLE),
        has_secret_fields=True,
    ),
    _service(
        "mcp_service", "catalog.McpServiceConfig", set_by_workspace("*.is_deleted", "config.source_connection.options")
    ),
)
