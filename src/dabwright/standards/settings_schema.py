"""The shape of `dabwright.yml`, as a JSON Schema. Editors get it as it is, and `misfits` holds files to it."""

from __future__ import annotations

from typing import Any

from dabwright.model.plain_data import JsonObject
from dabwright.model.rule import RULE_KINDS
from dabwright.model.schema import type_named

SCOPES = ("tasks", "job_clusters", "targets", *type_named("Resources").fields)
WORKLOADS = ("jobs", "all_purpose", "pipelines_core", "pipelines_pro", "pipelines_advanced")


def _of(kind: str | list[str], description: str, **keywords: Any) -> JsonObject:
    return {"type": kind, "description": description, **keywords}


def _record(description: str, properties: JsonObject, *required: str) -> JsonObject:
    return _of("object", description, properties=properties, additionalProperties=False, required=list(required))


def _names(description: str, **keywords: Any) -> JsonObject:
    return _of("array", description, items={"type": "string", "minLength": 1}, minItems=1, **keywords)


def _price(description: str) -> JsonObject:
    return _of("number", description, minimum=0)


def _conditions(description: str) -> JsonObject:
    """A map may be rules or a field's own value, which only the field's type tells."""
    rules_or_value = {"type": "object", "properties": CONDITION_RULES["properties"]}
    plain = {"type": ["string", "number", "boolean", "array"]}
    return _of("object", description, additionalProperties={"anyOf": [rules_or_value, plain]})


CONDITION_RULES = _record(
    "Rules that the field must meet.",
    {key: kind.schema for key, kind in RULE_KINDS.items() if kind.test and kind.key != "add"},
)
_SCOPE = {"type": "string", "enum": list(SCOPES)}
_WHERE = {
    "targets": _names("Only in these targets. `*` is a wildcard."),
    "modes": _of(
        "array",
        "Only in targets that have one of these modes.",
        items={"type": "string", "enum": ["development", "production"]},
        minItems=1,
    ),
    "bundles": _names("Only in the bundles of these names. `*` is a wildcard."),
}
_STANDARD = {
    "why": _of("string", "The reason, shown when the standard is broken."),
    "for": {
        "description": "A resource type, tasks or job_clusters wherever they are declared, or targets.",
        "anyOf": [_SCOPE, {"type": "array", "items": _SCOPE, "minItems": 1}],
    },
    "path": _of("string", "The field, such as tags.owner, tasks[load].max_retries or tags.team_*.", minLength=1),
    **{key: kind.schema for key, kind in RULE_KINDS.items()},
    "when": _conditions("Only where all of these hold. Each is a path, with rules or a value."),
    "unless": _conditions("Not where all of these hold. Each is a path, with rules or a value."),
    "waivable": _of("boolean", "With false, a waiver in any file but this one is an error."),
    "severity": _of("string", "An error stops a deploy, and is the default.", enum=["error", "warning"]),
    **_WHERE,
}
_WAIVER = {
    "standard": _of("string", "The name of the standard."),
    "resources": _names("The resources that are excused, such as jobs.legacy_*."),
    "reason": _of("string", "Why. Reports show it.", minLength=1),
    "until": _of("string", "The last day on which it applies.", format="date"),
    **_WHERE,
}
_POLICY_SOURCE = {
    "path": _of("string", "A bundle's folder, or a JSON file."),
    "target": _of("string", "The target of that bundle which defines the policies."),
    "name": _of("string", "The name that lookups use for the policy in this file."),
    "policy_id": _of("string", "The id that clusters use for the policy in this file."),
}
_NODE_TYPE = {
    "cores": _price("Virtual CPUs."),
    "memory_gb": _price("Memory."),
    "dbu_per_hour": _price("DBUs an hour, without Photon."),
    "on_demand": _price("USD an hour for the virtual machine."),
    "spot": _price("USD an hour for it as a spot machine."),
}
_PRICES = {
    "tier": _of("string", "The tier whose list prices apply.", enum=["premium", "enterprise"]),
    "dbu": _record("USD for one DBU.", {workload: _price("USD for one DBU.") for workload in WORKLOADS}),
    "spot_discount": _of("number", "The share of a machine's price that spot saves.", minimum=0, maximum=1),
    "node_types": _of("object", "By node type.", additionalProperties=_record("A node type.", _NODE_TYPE)),
}
_SEED_TABLE = {
    "path": _of("string", "A CSV, JSON or Parquet file, or a folder of them.", minLength=1),
    "schema": _of("string", "Its columns, such as `id bigint, zip string`. Otherwise they are inferred."),
}
_SEEDS = {
    "tables": _of(
        "object",
        "By catalog.schema.table: the file that holds its rows.",
        additionalProperties={"anyOf": [{"type": "string"}, _record("A table's source.", _SEED_TABLE, "path")]},
    ),
    "files": _of(
        "object",
        "By path in a volume or in DBFS: the file or folder to copy there.",
        additionalProperties={"type": "string", "minLength": 1},
    ),
}

SETTINGS_SCHEMA = _record(
    "dabwright's additions to the bundles in this folder and below it.",
    {
        "version": _of("number", "The version of this format.", enum=[1]),
        "extends": _names("Other settings files: paths, or package:file for one in an installed package."),
        "policies": _of(
            "array",
            "Bundles and JSON files that define cluster policies.",
            items={"anyOf": [{"type": "string"}, _record("A source of policies.", _POLICY_SOURCE, "path")]},
        ),
        "standards": _of("object", "By name.", additionalProperties=_record("A standard.", _STANDARD, "for")),
        "waivers": _of(
            "array",
            "Exceptions to standards.",
            items=_record("A waiver.", _WAIVER, "standard", "resources", "reason"),
        ),
        "mutators": _names("Python mutators for every bundle below, as package.module:function."),
        "depends_on": _names("The folders of bundles that `deploy -r` deploys before this one. Not inherited."),
        "remove": _of(
            "object", "By target.", additionalProperties=_names("What the target drops, such as jobs.*.schedule.")
        ),
        "severity": _of(
            "object", "By check id.", additionalProperties={"type": "string", "enum": ["error", "warning", "off"]}
        ),
        "templates": _record("Jinja templates.", {"data": _names("Files whose values templates can use.")}),
        "seeds": _record("Input for runs with --local.", _SEEDS),
        "prices": _record("Your own prices, in place of list prices.", _PRICES),
    },
)
