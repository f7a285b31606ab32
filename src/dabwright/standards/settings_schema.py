"""The shape of `dabwright.yml`, as a JSON Schema. Editors get it as it is, and `misfits` holds files to it."""

from __future__ import annotations

from typing import Any

from dabwright.model.plain_data import JsonObject
from dabwright.model.schema import type_named

SCOPES = ("tasks", "job_clusters", *type_named("Resources").fields)
WORKLOADS = ("jobs", "all_purpose", "pipelines_core", "pipelines_pro", "pipelines_advanced")


def _of(kind: str | list[str], description: str, **keywords: Any) -> JsonObject:
    return {"type": kind, "description": description, **keywords}


def _record(description: str, properties: JsonObject, *required: str) -> JsonObject:
    return _of("object", description, properties=properties, additionalProperties=False, required=list(required))


def _names(description: str, **keywords: Any) -> JsonObject:
    return _of("array", description, items={"type": "string", "minLength": 1}, minItems=1, **keywords)


def _price(description: str) -> JsonObject:
    return _of("number", description, minimum=0)


_VALUE = ["string", "number", "boolean", "object", "array"]
_SCOPE = {"type": "string", "enum": list(SCOPES)}
_WHERE = {
    "targets": _names("Only in these targets. `*` is a wildcard."),
    "bundles": _names("Only in the bundles of these names. `*` is a wildcard."),
}
_STANDARD = {
    "why": _of("string", "The reason, shown when the standard is broken."),
    "for": {
        "description": "A resource type, or tasks or job_clusters wherever they are declared.",
        "anyOf": [_SCOPE, {"type": "array", "items": _SCOPE, "minItems": 1}],
    },
    "path": _of("string", "The field, such as tags.owner. `*` stands for every item or key.", minLength=1),
    "default": _of(_VALUE, "Filled in where the field is not set."),
    "fixed": _of(_VALUE, "Filled in where the field is not set. Any other value is refused."),
    "required": _of("boolean", "The field must be set, and not empty."),
    "forbidden": _of("boolean", "The field must not be set."),
    "allow": _of(["array", "string"], "The only values that the field may have.", minItems=1),
    "deny": _of(["array", "string"], "Values that the field must not have.", minItems=1),
    "match": _of("string", "A regular expression that the whole value must match."),
    "min": _of(["number", "string"], "The least value."),
    "max": _of(["number", "string"], "The greatest value."),
    "from_variable": _names("The value must be one of these variables, unchanged."),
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
        "severity": _of(
            "object", "By check id.", additionalProperties={"type": "string", "enum": ["error", "warning", "off"]}
        ),
        "templates": _record("Jinja templates.", {"data": _names("Files whose values templates can use.")}),
        "prices": _record("Your own prices, in place of list prices.", _PRICES),
    },
)
