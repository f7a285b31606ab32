"""Unity Catalog's securables and monitors."""

from dabwright.model.resource_types.row import (
    CatalogUse,
    FieldRule,
    Grants,
    Listing,
    Mask,
    Naming,
    ResourceType,
    Rest,
    RunsAsDeployer,
    Terraform,
    collection,
    fields,
    set_by_workspace,
)

_UC = "2.1/unity-catalog"
_MONITOR = f"{_UC}/tables/{{id}}/monitor"
_EXPLORER = "explore/data/{path}"
_IN_SCHEMA = "{catalog_name}.{schema_name}.{name}"
_RENAMES = FieldRule("rename", "name", why="an update takes a new_name")
_MANAGED_PROPERTIES = FieldRule(
    "server_default", "properties.unity.catalog.managed.*.defaults.*", why="Unity Catalog adds them after the create"
)


def _stored_at(field: str) -> tuple[FieldRule, ...]:
    return (
        FieldRule("recreate", field, why="stored data cannot be moved"),
        FieldRule("server_default", field, why="it comes from what holds the object"),
        FieldRule("trailing_slash", field, why="Unity Catalog strips it"),
    )


ROWS = (
    ResourceType(
        "catalogs",
        fields("catalog.CatalogsAPI.create"),
        answer="catalog.CatalogInfo",
        holds_as="catalog_name",
        access=Grants("catalog"),
        api=Rest(
            *collection(f"{_UC}/catalogs", delete="?force=true"),
            id_field="name",
            id="{name}",
            listing=Listing(f"{_UC}/catalogs", "catalogs", paged_by="max_results"),
            update_takes=(
                "comment",
                "custom_max_retention_hours",
                "managed_encryption_settings",
                "options",
                "properties",
            ),
            creator="created_by",
            loses="every schema, table and volume in it",
        ),
        drift=(
            _RENAMES,
            *_stored_at("storage_root"),
            FieldRule("recreate", "connection_name", "provider_name", "share_name", why="they fix the kind of catalog"),
            _MANAGED_PROPERTIES,
        ),
        page=_EXPLORER,
    ),
    ResourceType(
        "schemas",
        fields("catalog.SchemasAPI.create"),
        answer="catalog.SchemaInfo",
        naming=Naming(prefix="identifier", opt_out="skip_name_prefix_for_schema"),
        catalog_uses=(CatalogUse(schemas=()),),
        holds_as="schema_name",
        access=Grants("schema"),
        api=Rest(
            *collection(f"{_UC}/schemas", delete="?force=true"),
            id_field="full_name",
            id="{catalog_name}.{name}",
            listing=Listing(f"{_UC}/schemas", "schemas", paged_by="max_results"),
            update_takes=("comment", "custom_max_retention_hours", "properties", "secret_storage"),
            creator="created_by",
            loses="every table and volume in it",
        ),
        drift=(
            *_stored_at("storage_root"),
            FieldRule("server_default", "secret_storage", why="the workspace chooses it"),
            FieldRule("server_default", "properties.owner", value="root", why="a schema that SQL made has it"),
            _MANAGED_PROPERTIES,
        ),
        page=_EXPLORER,
        terraform=Terraform(access_prefix="schema"),
    ),
    ResourceType(
        "volumes",
        fields("catalog.VolumesAPI.create", volume_type="catalog.VolumeType!", volume_path="str"),
        answer="catalog.VolumeInfo",
        defaults={"volume_type": "MANAGED"},
        catalog_uses=(CatalogUse(),),
        access=Grants("volume"),
        api=Rest(
            *collection(f"{_UC}/volumes"),
            id_field="full_name",
            id=_IN_SCHEMA,
            listing=Listing(f"{_UC}/volumes", "volumes", paged_by="max_results"),
            update_takes=("comment",),
            creator="created_by",
            loses="its files, unless it is external",
        ),
        drift=(
            _RENAMES,
            *_stored_at("storage_location"),
            FieldRule("recreate", "volume_type", why="an update does not take it"),
        ),
        page="explore/data/volumes/{path}",
        terraform=Terraform(access_prefix="volume"),
    ),
    ResourceType(
        "registered_models",
        fields("catalog.RegisteredModelsAPI.create"),
        naming=Naming(prefix="identifier"),
        catalog_uses=(CatalogUse(),),
        access=Grants("function"),
        api=Rest(
            *collection(f"{_UC}/models"),
            id_field="full_name",
            id=_IN_SCHEMA,
            listing=Listing(f"{_UC}/models", "registered_models", paged_by="max_results"),
            update_takes=("comment", "aliases", "owner"),
            creator="created_by",
            loses="its versions",
        ),
        drift=(
            *_stored_at("storage_location"),
            FieldRule("server_default", "owner", "full_name", "metastore_id", why="the workspace sets them"),
            FieldRule("ignore_remote", "browse_only", "created_*", "updated_*", why="the workspace sets them"),
            FieldRule("write_only", "aliases", why="they belong to versions, and a plain read leaves them out"),
        ),
        page="explore/data/models/{path}",
        terraform=Terraform(access_prefix="registered_model"),
    ),
    ResourceType(
        "external_locations",
        fields("catalog.ExternalLocationsAPI.create"),
        answer="catalog.ExternalLocationInfo",
        access=Grants("external_location"),
        api=Rest(
            *collection(f"{_UC}/external-locations", delete="?force=true"),
            id_field="name",
            id="{name}",
            listing=Listing(f"{_UC}/external-locations", "external_locations", paged_by="max_results"),
            update_takes=(
                "comment",
                "url",
                "credential_name",
                "read_only",
                "fallback",
                "skip_validation",
                "enable_file_events",
                "encryption_details",
                "file_event_queue",
            ),
            unsent=("effective_enable_file_events", "effective_file_event_queue"),
            creator="created_by",
            loses="the access of the external tables and volumes below its URL",
        ),
        drift=(
            _RENAMES,
            FieldRule(
                "recreate",
                "credential_name",
                "encryption_details",
                "file_event_queue",
                why="the official CLI recreates it for these, and the two must plan alike",
            ),
            FieldRule(
                "server_default",
                "enable_file_events",
                "file_event_queue",
                why="the workspace may turn file events on, with a queue of its own",
            ),
            FieldRule(
                "ignore_remote", "effective_*", "file_event_queue.*.managed_resource_id", why="the workspace sets them"
            ),
            FieldRule("ignore_local", "effective_*", why="the workspace sets them"),
            FieldRule("write_only", "skip_validation", why="it steers a request"),
            FieldRule("trailing_slash", "url", why="it names the same folder either way"),
        ),
    ),
    ResourceType(
        "secrets",
        fields("catalog.Secret"),
        catalog_uses=(CatalogUse(),),
        access=Grants("secret"),
        api=Rest(
            *collection(f"{_UC}/secrets"),
            id_field="full_name",
            id=_IN_SCHEMA,
            listing=Listing(f"{_UC}/secrets", "secrets", paged_by="page_size"),
            mask=Mask("everything", sends_empty=True),
            creator="created_by",
            loses="its value",
        ),
        drift=(
            FieldRule("server_default", "owner", why="it is its creator's"),
            set_by_workspace("effective_*", "full_name", "metastore_id", "create*", "update*"),
        ),
        page=_EXPLORER,
    ),
    ResourceType(
        "quality_monitors",
        fields("catalog.QualityMonitorsAPI.create"),
        answer="catalog.MonitorInfo",
        naming=Naming("table_name"),
        run_as=RunsAsDeployer(),
        catalog_uses=(CatalogUse(dotted="output_schema_name"),),
        api=Rest(
            f"POST {_MONITOR}",
            f"GET {_MONITOR}",
            f"PUT {_MONITOR}",
            f"DELETE {_MONITOR}",
            id_field="table_name",
            id="{table_name}",
            update_takes=(
                "baseline_table_name",
                "custom_metrics",
                "data_classification_config",
                "inference_log",
                "notifications",
                "output_schema_name",
                "schedule",
                "slicing_exprs",
                "snapshot",
                "time_series",
            ),
        ),
        drift=(
            FieldRule("recreate", "assets_dir", why="an update does not take it"),
            FieldRule("server_default", "schedule.pause_status", value="UNPAUSED", why="the API's default"),
            FieldRule("write_only", "skip_builtin_dashboard", "warehouse_id", why="they only steer the create"),
            FieldRule("ignore_remote", "latest_monitor_failure_msg", why="the workspace sets it"),
        ),
        page=_EXPLORER,
    ),
)
