"""`${resources...}` is resolved only by a deploy. What the bundle itself says that it will bring in is judged now."""

from __future__ import annotations

import re
from collections.abc import Mapping

from dabwright.model.diagnostics import failure
from dabwright.model.key_paths import parse_path
from dabwright.model.origins import Layer
from dabwright.model.references import (
    REFERENCE,
    RESOURCE_START,
    resource_with_id,
)
from dabwright.model.scalars import format_scalar
from dabwright.model.tree import Node, Resource, Substitution
from dabwright.sources.interpolation import MAX_CHAIN, MAX_TEXT, MAX_VARIABLE_VALUES

_LEARNT = Layer("workspace")


def is_new_id(value: object) -> bool:
    """Whether it stands for the id of one of the bundle's own resources, and so for no id that a rule spells out."""
    return resource_with_id(value) is not None


class AsDeployed:
    """Gives copies of resources in which each reference to a field that the bundle writes has that field's value."""

    def __init__(self, config: Node, learnt: Mapping[str, object] = {}) -> None:
        """`learnt` has the values that a workspace gave, by the text of their references."""
        self._config = config
        self._targets: dict[str, Node | None] = {text[2:-1]: Node.of(value, _LEARNT) for text, value in learnt.items()}
        self._depth = 0

    def of(self, resource: Resource) -> Resource:
        return resource._replace(node=self._resolved(resource.node)) if _refers(resource.node) else resource

    def _resolved(self, node: Node) -> Node:
        value = node.value
        if type(value) is dict:
            return node.holding({key: self._resolved(child) for key, child in value.items()})
        if type(value) is list:
            return node.holding([self._resolved(child) for child in value])
        if type(value) is not str or RESOURCE_START not in value:
            return node.snapshot()
        whole = REFERENCE.fullmatch(value)
        if not (whole and (target := self._target(whole[1]))):
            return node.holding(REFERENCE.sub(self._text, value))
        twin = node.holding(target.value)
        twin.derive_from(Substitution(value, target, whole=True))
        return twin

    def _text(self, reference: re.Match[str]) -> str:
        target = self._target(reference[1])
        return format_scalar(target.value) if target and type(target.value) not in (dict, list) else reference[0]

    def _target(self, name: str) -> Node | None:
        if name not in self._targets:
            self._targets[name] = None  # Ends a cycle.
            if written := self._config.get(*parse_path(name)):
                self._targets[name] = self._within_limits(name, written)
        return self._targets[name]

    def _within_limits(self, name: str, written: Node) -> Node:
        self._depth += 1
        target = self._resolved(written) if self._depth <= MAX_CHAIN else None
        self._depth -= 1
        if target is None or len(target.text()) > MAX_TEXT or target.extent()[0] > MAX_VARIABLE_VALUES:
            summary = f"${{{name}}} leads through too many references, or expands to too much"
            raise failure("limit", summary, written, hint="share the value through a variable.")
        return target


def _refers(node: Node) -> bool:
    pending = [node]
    for each in pending:
        value = each.value
        if type(value) is str:
            if RESOURCE_START in value:
                return True
        elif type(value) is dict:
            pending += value.values()
        elif type(value) is list:
            pending += value
    return False
