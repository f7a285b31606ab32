"""`lifecycle.depends_on`: what a resource waits for, without a reference to it."""

from __future__ import annotations

from collections.abc import Iterator

from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import did_you_mean, failure
from dabwright.model.tree import Resource

DEPENDS_ON = ("lifecycle", "depends_on")


def awaited_by(bundle: Bundle, resource: Resource) -> Iterator[tuple[str, str, str]]:
    """The type, key and part of each. An entry is `KEY`, `TYPE.KEY`, or that with `.grants` or `.permissions`."""
    for entry in resource.node.items(*DEPENDS_ON):
        name, path = entry.text(), (*resource.path, *DEPENDS_ON)
        stem, _, part = name.rpartition(".")
        if "." not in stem or part not in ("grants", "permissions"):
            stem, part = name, ""
        type_name, _, key = stem.rpartition(".")
        types = [
            it for it, group in bundle.config.entries("resources").items() if type_name in ("", it) and group.get(key)
        ]
        if len(types) != 1 or (types[0], key) == (resource.type, resource.key):
            others = [
                f"{it.type}.{it.key}" if type_name else it.key
                for it in bundle.resources()
                if it.node is not resource.node
            ]
            hint = did_you_mean(stem, others) or "name one other resource of this target, as TYPE.KEY."
            raise failure("unknown-reference", f'{resource.key} cannot depend on "{name}"', entry, path=path, hint=hint)
        yield types[0], key, part


def check_ordering(bundle: Bundle) -> None:
    for resource in bundle.resources():
        if "lifecycle" in resource.node.value:
            with bundle.recording_errors():
                list(awaited_by(bundle, resource))
