"""JSON Schemas for editors, made from the tables that `validate` itself uses."""

from __future__ import annotations

from dabwright.model.plain_data import JsonObject
from dabwright.model.schema import Type, type_named
from dabwright.standards.settings_schema import SETTINGS_SCHEMA

_DIALECT = "http://json-schema.org/draft-07/schema#"  # The newest that YAML editors support in full.
_REFERENCE = {"$ref": "#/definitions/reference"}
_DEFINITIONS: JsonObject = {
    "reference": {"type": "string", "pattern": r"\$\{.+\}", "description": "A reference, such as ${var.name}."},
    # As `validate` does, these take what can be converted.
    "str": {"type": ["string", "number", "boolean", "null"]},
    "int": {"anyOf": [{"type": ["integer", "null"]}, {"type": "string", "pattern": r"^[-+]?\d+$"}, _REFERENCE]},
    "float": {"anyOf": [{"type": ["number", "null"]}, {"type": "string", "pattern": r"^[-+]?[\d.]+$"}, _REFERENCE]},
    "bool": {"anyOf": [{"enum": [True, False, None, "true", "false"]}, _REFERENCE]},
}


def bundle_schema() -> JsonObject:
    """No field is required, since an included file or a target holds only a part of a resource."""
    definitions = dict(_DEFINITIONS)
    root = _struct(type_named("Root"), definitions)
    target = definitions["Target"]["anyOf"][0]["properties"]
    target["variables"] = {"type": ["object", "null"], "description": "A value for each variable, or its long form."}
    return {"$schema": _DIALECT, "title": "databricks.yml", **root, "definitions": definitions}


def settings_schema() -> JsonObject:
    return {"$schema": _DIALECT, "title": "dabwright.yml", **SETTINGS_SCHEMA}


def _use(expected: Type, definitions: JsonObject) -> JsonObject:
    """The schema for a field of this type. A named type is defined on first use."""
    if expected.kind == "any":
        return {}
    if expected.kind in ("list", "map"):
        kind, keyword = ("array", "items") if expected.kind == "list" else ("object", "additionalProperties")
        return {"anyOf": [{"type": [kind, "null"], keyword: _use(expected.item, definitions)}, _REFERENCE]}
    if expected.name not in definitions:
        definitions[expected.name] = {}  # A task can hold a task.
        own = _struct(expected, definitions) if expected.kind == "struct" else {"enum": list(expected.values)}
        definitions[expected.name] = {"anyOf": [own, _REFERENCE]}
    return {"$ref": f"#/definitions/{expected.name}"}


def _struct(expected: Type, definitions: JsonObject) -> JsonObject:
    properties = {key: _use(field, definitions) for key, field in expected.fields.items()}
    for key, text in expected.descriptions.items():
        # In this dialect, a `$ref` hides whatever stands beside it.
        use = {"allOf": [properties[key]]} if "$ref" in properties[key] else properties[key]
        properties[key] = {"description": text, **use}
    return {"type": ["object", "null"], "properties": properties, "additionalProperties": False}
