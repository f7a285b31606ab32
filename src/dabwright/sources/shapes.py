"""Holding a file of ours, such as `dabwright.yml` or a starter's definition, to a subset of JSON Schema."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from dabwright.model.diagnostics import ERROR, Diagnostic, diagnose, did_you_mean
from dabwright.model.key_paths import last_key
from dabwright.model.plain_data import JsonObject
from dabwright.model.tree import KeyPath, Node
from dabwright.sources.coercion import kind_name

_TYPES = {dict: "object", list: "array", str: "string", int: "number", float: "number", bool: "boolean"}
_TYPE_NAMES = {"object": "a map", "array": "a list", "string": "text", "number": "a number", "boolean": "true or false"}
_MOST_LISTED = 8


def misfits(id: str, node: Node, schema: JsonObject, path: KeyPath = ()) -> Iterator[Diagnostic]:
    """An error for each part that does not fit. A JSON Schema library has no lines, and is slow to import."""
    if not schema:  # It takes anything.
        return
    value, name = node.value, last_key(path) or "the file"
    options = [(option, _kinds(option)) for option in schema.get("anyOf", [schema])]
    fitting = next((option for option, kinds in options if _TYPES.get(type(value)) in kinds), None)
    if fitting is None:
        wanted = " or ".join(_TYPE_NAMES[kind] for _, kinds in options for kind in kinds)
        hint = f"write [{value}]." if type(value) is str and "a list" in wanted else ""
        if type(value) is dict and wanted == "text":
            hint = "quote text that starts with a brace."
        yield diagnose(id, ERROR, f"{name} must be {wanted}, not {kind_name(value)}", node, path=path, hint=hint)
    elif type(value) is dict:
        yield from _key_misfits(id, node, fitting, path)
    elif "enum" in fitting and value not in fitting["enum"]:
        known = list(map(str, fitting["enum"]))
        hint = did_you_mean(str(value), known) or f"use one of {', '.join(known[:_MOST_LISTED])}."
        yield diagnose(id, ERROR, f'"{value}" is not a known value of {name}', node, path=path, hint=hint)
    elif complaint := _out_of_bounds(value, fitting):
        yield diagnose(id, ERROR, f"{name} {complaint}", node, path=path)
    elif "items" in fitting:
        for index, item in enumerate(node.items()):
            yield from misfits(id, item, fitting["items"], (*path, index))


def _kinds(schema: JsonObject) -> list[str]:
    return [schema["type"]] if type(schema["type"]) is str else list(schema["type"])


def _out_of_bounds(value: Any, schema: JsonObject) -> str:
    if type(value) in (str, list):
        needs_content = ("minLength" if type(value) is str else "minItems") in schema
        return "must not be empty" if needs_content and not (value.strip() if type(value) is str else value) else ""
    if value < schema.get("minimum", value):
        return f"must be at least {schema['minimum']}"
    return f"must be at most {schema['maximum']}" if value > schema.get("maximum", value) else ""


def _key_misfits(id: str, node: Node, schema: JsonObject, path: KeyPath) -> Iterator[Diagnostic]:
    known, others = schema.get("properties", {}), schema.get("additionalProperties", True)
    unknown = [key for key in node.value if key not in known and others is False]
    for key, child in node.value.items():
        if key in unknown:
            hint = did_you_mean(key, known) or f"the keys here are {', '.join(known)}."
            yield diagnose(id, ERROR, f"unknown key: {key}", child.key_location, path=path, hint=hint)
        elif key in known or others is not True:
            yield from misfits(id, child, known.get(key, others), (*path, key))
    for key in schema.get("required", ()):
        if key not in node.value and not unknown:  # An unknown key is probably the missing one, misspelt.
            hint = f"add it. {known[key]['description']}"
            yield diagnose(id, ERROR, f"{key} is missing", node.key_location, path=path, hint=hint)
