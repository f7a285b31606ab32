"""The syntax of `${...}`."""

import re
from typing import NamedTuple

from dabwright.model.key_paths import parse_path
from dabwright.model.tree import KeyPath

# A segment starts with a letter, after any underscores, and may hold - and _ anywhere but at its end.
_SEGMENT = r"_*+[^\W\d_][^\W_]*+(?:[-_]++[^\W_]++)*+"
REFERENCE = re.compile(rf"\$(?<!\$\$)\{{({_SEGMENT}(?:\.{_SEGMENT}|\[[0-9]+\])*+)\}}")
ESCAPE = "$${"  # It starts no reference, and is deployed as `${`.
RESOURCE_START = "${resources."  # A quick test for hot loops, before `resource_fields_in`.


class ResourceField(NamedTuple):
    """What `${resources.TYPE.KEY.FIELD}` names. A part that it leaves out is empty."""

    text: str
    type: str
    key: str
    field: KeyPath


def is_reference(value: object) -> bool:
    """Whether the value is exactly one `${...}`, which may stand for any type."""
    return type(value) is str and value.startswith("${") and REFERENCE.fullmatch(value) is not None


def has_reference(value: object) -> bool:
    """Whether the value is text with a `${...}` in it. After resolving, that means it is not known yet."""
    return type(value) is str and "${" in value and REFERENCE.search(value) is not None


def awaits_workspace(value: object) -> bool:
    """Whether resolved text still holds what only a login can tell: a lookup's answer, or a detail of the user."""
    names = REFERENCE.findall(value) if type(value) is str and "${" in value else ()
    return any(name.startswith(("var.", "variables.", "workspace.current_user.")) for name in names)


def variable_in(reference: str) -> str:
    """`size` for `${var.size.workers}`, and "" for a reference to anything else."""
    root, *rest = parse_path(reference.removeprefix("${").removesuffix("}"))
    return str(rest[0]) if root in ("var", "variables") and rest else ""


def resource_reference(type_name: str, key: str, field: str) -> str:
    return f"{RESOURCE_START}{type_name}.{key}.{field}}}"


def resource_fields_in(value: object) -> list[ResourceField]:
    """Each `${resources...}` in a value. Only a deploy resolves them."""
    if type(value) is not str or RESOURCE_START not in value:
        return []
    paths = ((match[0], parse_path(match[1])) for match in REFERENCE.finditer(value))
    return [
        ResourceField(text, str(path[1]), str(path[2]) if len(path) > 2 else "", path[3:])
        for text, path in paths
        if text.startswith(RESOURCE_START)
    ]


def resource_with_id(value: object) -> ResourceField | None:
    """The reference, if the whole value is one to a resource's `id`, or to a field such as `policy_id`."""
    for found in resource_fields_in(value):
        if found.text == value and len(found.field) == 1 and f"_{found.field[0]}".endswith("_id"):
            return found
    return None


def key_with_id(value: object, type_name: str, id_field: str) -> str:
    """The key of the resource of this type whose own id the value stands for, or ""."""
    found = resource_with_id(value)
    return found.key if found and found.type == type_name and found.field[0] in ("id", id_field) else ""
