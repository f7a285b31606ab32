"""Which values mean "not set", and the last walk over the tree, which drops them and checks required fields and enums.

The official CLI reads "", 0 and false so in some settings, and therefore a target cannot switch them off.
Matching that keeps the two tools from renaming each other's resources.
"""

from __future__ import annotations

import re

from dabwright.model.bundle import Bundle
from dabwright.model.checks import MISSING_FIELD, UNKNOWN_VALUE
from dabwright.model.diagnostics import did_you_mean
from dabwright.model.key_paths import last_key
from dabwright.model.references import has_reference
from dabwright.model.resource_types.row import Grants
from dabwright.model.schema import Type, type_named
from dabwright.model.tree import KeyPath, Node

# The path of a map, at the top or in a target, and those of its keys that this holds for. None is all of them.
_Settings = dict[tuple[str, ...], tuple[str, ...] | None]

_PRESETS = ("name_prefix", "trigger_pause_status", "jobs_max_concurrent_runs", "artifacts_dynamic_version")
# A target can switch these off, so they are dropped only once it is merged.
_SWITCHES: _Settings = {
    ("bundle", "deployment"): ("fail_on_active_runs",),
    ("bundle", "deployment", "lock"): ("force",),
    ("presets",): _PRESETS,
    ("resources", "*", "*", "lifecycle"): ("prevent_destroy",),
}
_SETTINGS: _Settings = {
    (): ("run_as", "mode", "cluster_id"),
    ("git",): None,
    ("bundle",): None,
    ("bundle", "git"): None,
    ("workspace",): None,
    ("experimental",): None,
    ("artifacts", "*"): None,
    **{("resources", f"postgres_{kind}", "*"): ("replace_existing",) for kind in ("roles", "databases", "endpoints")},
}
_MOST_LISTED = 8
_FORMATS = {
    "duration": (r"-?\d+(\.\d{1,9})?s", "300s"),
    "timestamp": (r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)", "2030-01-31T12:00:00Z"),
}


def drop_unset(top: Node, *, switches_too: bool = True) -> list[tuple[KeyPath, Node]]:
    """Remove such settings from a bundle or a target, and return them."""
    dropped = []
    for pattern, keys in (_SETTINGS | _SWITCHES if switches_too else _SETTINGS).items():
        for path, holder in top.select(pattern):
            for key, node in list(holder.entries().items()):
                if node.value in (None, "", 0) and (keys is None or key in keys):
                    if key == "prevent_destroy" and node.value is False:  # It lifts what an earlier key had.
                        holder.remove(key, node.set_by, node.mark)
                    holder.detach(key)
                    dropped.append(((*path, key), node))
    return dropped


def finish_fields(bundle: Bundle) -> None:
    drop_unset(bundle.config)
    _finish(bundle, bundle.config, type_named("Root"), ())


def _finish(bundle: Bundle, node: Node, expected: Type, path: KeyPath) -> None:
    value = node.value
    if type(value) is str:
        if expected.values and value not in expected.values and not has_reference(value):
            _report_value(bundle, node, expected, path)
        elif expected.name in _FORMATS and not has_reference(value):
            pattern, example = _FORMATS[expected.name]
            if not re.fullmatch(pattern, value):
                summary = f'"{value}" is not a {expected.name}'
                bundle.error("format", summary, node, path=path, hint=f"write it like {example}.")
    elif expected.kind == "struct":
        fields, empty = expected.fields, []
        for key, child in value.items() if value else ():
            held = child.value
            if held == "" and _drops_empty_text(expected, key):
                empty.append(key)
            elif (field := fields.get(key)) is not None and (type(held) is not str or field.name != "str"):
                _finish(bundle, child, field, (*path, key))
        for key in empty:
            node.detach(key)
        for key in expected.required:
            if not value or key not in value or value[key].value is None:
                bundle.report(MISSING_FIELD, f'required field "{key}" is not set', node, path=path)
    elif type(value) in (dict, list) and (item := expected.item).name not in ("any", "str"):
        for step, child in node.children():
            _finish(bundle, child, item, (*path, step))


def _drops_empty_text(struct: Type, key: str) -> bool:
    """A variable that is "" switches an optional field off."""
    is_text = key in struct.fields and struct.fields[key].kind == "str"
    return is_text and key not in struct.required and (struct.name, key) != ("apps", "description")


def _report_value(bundle: Bundle, node: Node, expected: Type, path: KeyPath) -> None:
    if expected.name == Grants.enum and Grants.stored_form(node.value) in expected.values:
        return
    listed = f"use one of {', '.join(expected.values)}." if len(expected.values) <= _MOST_LISTED else ""
    hint = did_you_mean(node.value.upper(), expected.values) or listed
    field = last_key(path)
    bundle.report(UNKNOWN_VALUE, f'"{node.value}" is not a known value of {field}', node, path=path, hint=hint)
