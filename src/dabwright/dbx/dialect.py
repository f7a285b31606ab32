"""Values as dbx reads them: by YAML 1.1, where `yes` is true and `010` is eight, and with null the same as absent."""

from __future__ import annotations

import math
from contextlib import suppress
from functools import lru_cache

import yaml

from dabwright.model.diagnostics import failure
from dabwright.model.scalars import Scalar
from dabwright.model.tree import Node
from dabwright.sources.coercion import kind_name
from dabwright.sources.yaml_reader import BUNDLE_YAML, Dialect


@lru_cache(maxsize=4096)
def _read_plain(text: str) -> Scalar:
    """A date, or a number that JSON cannot hold, stays text."""
    reader = yaml.SafeLoader("")
    tag = reader.resolve(yaml.ScalarNode, text, (True, False))
    if tag.endswith((":null", ":bool", ":int", ":float")):
        with suppress(ValueError):
            value: Scalar = reader.construct_object(yaml.ScalarNode(tag, text))
            return text if isinstance(value, float) and not math.isfinite(value) else value
    return text


DBX_YAML = Dialect(_read_plain, frozenset(("", *"0123456789+-.~nNyYtTfFoO")), standard_keys=True)


def dialect_of(file_name: str) -> Dialect:
    """JSON is part of YAML 1.2, but not of 1.1."""
    return BUNDLE_YAML if file_name.removesuffix(".j2").endswith(".json") else DBX_YAML


def require_kind(node: Node | None, example: object, what: str, hint: str) -> None:
    """Raise unless the node is absent, or holds the same kind of value as `example`."""
    if node is not None and type(node.value) is not type(example):
        summary = f"{what} must be {kind_name(example)}, and is {kind_name(node.value)}"
        raise failure("dbx-shape", summary, node, hint=hint)


def given(holder: Node, key: str) -> Node | None:
    """The child, unless it is absent or null."""
    child = holder.get(key)
    return None if child is None or child.value is None else child
