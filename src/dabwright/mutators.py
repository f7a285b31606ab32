"""Mutators that apply `dabwright.yml` under the official CLI: `dabwright.mutators:jobs`, `:pipelines` and so on.

The official CLI hands a mutator a resource with no key and no history, and standards need both: waivers go by key,
and `from_variable` and built-in defaults by origin. So the keys come from the request file that the CLI passes, and
the origins from reading the bundle's files as dabwright does. Each resource is then held to the same `Enforcement`.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from databricks.bundles import core

from dabwright.client.offline import OfflineFacts
from dabwright.host.console import unpainted
from dabwright.model.bundle import Bundle, Options
from dabwright.model.jobs import clusters_of
from dabwright.model.origins import BUILT_IN, FILE, Layer
from dabwright.model.plain_data import JsonObject
from dabwright.model.rule import holds
from dabwright.model.scalars import format_scalar
from dabwright.model.secrets import mask, secrets_in
from dabwright.model.tree import Node, Resource, Substitution
from dabwright.reports.diagnostic_text import DiagnosticText, grouped
from dabwright.resolve.steps import fault_finder, resolve_without_code
from dabwright.sources.patching import patch
from dabwright.standards.enforcement import Enforcement

_EARLIER_MUTATORS = Layer("mutator")


class StandardsError(Exception):
    """Stops the official CLI, which shows the message."""


class _Session:
    """One run of the official CLI's mutators."""

    def __init__(self, request: JsonObject) -> None:
        self._bundle = bundle = _read_bundle(request)
        self._written = {(it.type, it.key): it.node for it in bundle.resources()}
        given: dict[str, JsonObject] = request.get("resources") or {}
        self._keys: dict[str, Iterator[str]] = {name: iter(group) for name, group in given.items()}
        self._enforcement = Enforcement(bundle)
        _raise_errors(self._bundle)
        listed = (request.get("python") or request["experimental"]["python"])["mutators"]
        for type_name, group in given.items():
            mutator = f"{__name__}:{type_name}"
            if mutator in listed:
                continue
            for key, fields in group.items():
                if self._enforce(type_name, key, fields) is not None:
                    raise StandardsError(f"a standard fills in {type_name}.{key}: add {mutator} to python.mutators")

    def mutate(self, type_name: str, resource: Any) -> Any:
        """Resources of a type come in the order of the request."""
        key = next(self._keys[type_name], None)
        if key is None:
            raise StandardsError(f"{__name__}:{type_name} is listed twice. List it once, after the other mutators")
        filled = self._enforce(type_name, key, resource.as_dict())
        return resource if filled is None else type(resource).from_dict(filled)

    def _enforce(self, type_name: str, key: str, fields: JsonObject) -> JsonObject | None:
        """The resource with the standards' values, or None if they add nothing."""
        if node := self._written.get((type_name, key)):
            patch(node, node.plain(), fields, _EARLIER_MUTATORS, None)
        else:
            node = Node.of(fields, Layer("python"))
            self._trace_presets(Resource(type_name, key, node))
        self._bundle.config.attach("resources", Node.of({type_name: {key: node}}))
        self._enforcement.fill(fault_finder(self._bundle))
        self._enforcement.check()
        _raise_errors(self._bundle)
        filled: JsonObject = node.plain()
        return None if filled == fields else filled

    def _trace_presets(self, resource: Resource) -> None:
        """A resource made by Python arrives with its variables already replaced, so they are told by their values."""
        variables = self._bundle.config.entries("variables")
        for cluster in clusters_of([resource]):
            for name, variable in variables.items():
                if variable.entries("value") and holds(cluster.node.plain(), variable.read("value")):
                    if "num_workers" not in variable.value["value"].value and cluster.node.read("num_workers") == 0:
                        cluster.node.value["num_workers"].layer = BUILT_IN
                    cluster.node.derive_from(Substitution(f"${{var.{name}}}", variable.value["value"], whole=True))


def _read_bundle(request: JsonObject) -> Bundle:
    values = {name: variable.get("value") for name, variable in (request.get("variables") or {}).items()}
    variables = {name: format_scalar(value) for name, value in values.items() if type(value) not in (dict, list)}
    user = request["workspace"].get("current_user", {}).get("userName")
    bundle = Bundle(Path.cwd(), Options(request["bundle"]["target"], variables, offline=True, user=user), {})
    resolve_without_code(bundle, OfflineFacts)
    bundle.config.put("workspace", request["workspace"], FILE)
    _raise_errors(bundle)
    if not bundle.settings.entries("standards"):
        raise StandardsError(f"no dabwright.yml with standards applies to {bundle.root}")
    return bundle


def _raise_errors(bundle: Bundle) -> None:
    if errors := bundle.errors:
        text = DiagnosticText(bundle.root, unpainted, lambda text: mask(text, secrets_in(os.environ)))
        raise StandardsError("\n\n" + "\n".join(map(text.render, grouped(errors))))


@cache
def _session() -> _Session:
    if "--input" not in sys.argv[:-1]:
        raise StandardsError("this mutator works only under the official CLI. dabwright applies standards by itself")
    return _Session(json.loads(Path(sys.argv[sys.argv.index("--input") + 1]).read_bytes()))


def __getattr__(type_name: str) -> Any:
    """The mutator for each resource type that the installed `databricks-bundles` supports."""

    def apply_standards(resource: Any) -> Any:
        return _session().mutate(type_name, resource)

    for name in core.__all__:
        if name.endswith("_mutator"):
            mutator = getattr(core, name)(apply_standards)
            if mutator.resource_type.__module__.split(".")[2] == type_name:
                return mutator
    raise AttributeError(f"databricks-bundles has no mutators for {type_name}")
