"""Jinja as a bundle's `*.yml.j2` has it: strict about names, with values that stay values."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, nodes
from jinja2.visitor import NodeTransformer

from dabwright.model.diagnostics import did_you_mean
from dabwright.model.environment import EnvironmentVariables
from dabwright.model.origins import Layer
from dabwright.model.tree import Node
from dabwright.sources.templates.databricks_references import PassThroughSandbox
from dabwright.sources.templates.placeholders import read_output
from dabwright.sources.templates.sandbox import Refusal
from dabwright.sources.templates.tracing import check_length
from dabwright.sources.templates.values import Flattener, JsonText, Opaque, as_json, text_of

_TEMPLATE = Layer("template")
_JOIN = "<join>"


class Namespace(dict[str, Any]):
    """A map such as `var`, whose missing names get an error in its own words."""

    def __init__(self, entries: Mapping[str, Any], missing: str, hint: str) -> None:
        super().__init__(entries)
        self._missing = missing  # These two take the name.
        self._hint = hint


class EnvironmentNamespace(Namespace, EnvironmentVariables):
    """`env`, which on Windows finds a name in any case."""


def read_template(path: Path, names: Mapping[str, Any], root: Path, boundary: Path) -> Node:
    """The tree that a template yields. Its nodes point to the template's lines and loop items."""
    sandbox = _BundleSandbox(root, boundary)
    sandbox.globals.update(names)  # As globals, imported macros see them too.
    return read_output(str(path), _TEMPLATE, sandbox.render(path, {}))


class _BundleSandbox(PassThroughSandbox):
    def __init__(self, root: Path, boundary: Path) -> None:
        extensions = ("jinja2.ext.do", "jinja2.ext.loopcontrols")
        super().__init__([root], boundary, undefined=StrictUndefined, extensions=extensions, keep_trailing_newline=True)
        self._plain = Flattener().plain
        self.filters[_JOIN] = self._join
        self.filters["tojson"] = self._to_json

    def parse(self, source: str, name: str | None = None, filename: str | None = None) -> nodes.Template:
        tree = super().parse(source, name, filename)
        _JoinRewriter().visit(tree)
        return tree

    def join_path(self, template: str, parent: str) -> str:
        """A name is looked for beside the template that uses it, and then at the bundle's root."""
        beside = os.path.join(os.path.dirname(parent), template)
        return beside if os.path.isfile(beside) else template

    def substitute(self, value: Any) -> tuple[str, Any]:
        if type(value) is str or type(value) is JsonText:
            return value, value
        value = self._plain(value)
        return (json.dumps(value) if type(value) in (dict, list) else text_of(value)), value

    def getattr(self, obj: Any, attribute: str) -> Any:
        # A key comes before a method, so that a variable can be named `items`, `keys` or `values`.
        if isinstance(obj, Namespace) and attribute in obj:
            return obj[attribute]
        return self._explained(super().getattr(obj, attribute), obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        return self._explained(super().getitem(obj, argument), obj, argument)

    def _explained(self, value: Any, holder: Any, key: Any) -> Any:
        """A missing key whose error, if it comes to one, suggests the nearest."""
        if type(value) is not StrictUndefined or not isinstance(holder, dict) or not isinstance(key, str):
            return value

        def refusal(_: str) -> Refusal:
            summary, hint = 'this map has no key "{}"', "add it, or give it a `| default(...)`."
            if isinstance(holder, Namespace):
                summary, hint = holder._missing, holder._hint.format(key)
            return Refusal("template-undefined", summary.format(key), did_you_mean(key, map(str, holder)) or hint)

        return StrictUndefined(obj=holder, name=key, exc=refusal)  # type: ignore[arg-type]

    def _join(self, parts: list[Any]) -> str | Opaque:
        """The `~` operator. What is joined to an opaque text is opaque too."""
        opaque = next((part for part in parts if type(part) is Opaque), None)
        text = "".join([part._text if type(part) is Opaque else str(part) for part in parts])
        check_length(len(text))
        return text if opaque is None else Opaque(text, opaque._why)

    def _to_json(self, value: Any, indent: int | None = None) -> JsonText:
        data = self._plain(value)
        return as_json(json.dumps(data, indent=indent, ensure_ascii=False), data)


class _JoinRewriter(NodeTransformer):
    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:
        self.generic_visit(node)
        return nodes.Filter(nodes.List(node.nodes), _JOIN, [], [], None, None).set_lineno(node.lineno)
