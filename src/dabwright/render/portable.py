"""Resolving a target for no one in particular. What only the deployer knows becomes a reference again afterwards."""

from __future__ import annotations

import re
from typing import Any

from dabwright.client.offline import OfflineFacts
from dabwright.host.console import Console
from dabwright.model.bundle import Bundle, LoadBundle
from dabwright.model.diagnostics import failure
from dabwright.model.identity import as_identifier, with_short_names
from dabwright.model.origins import Layer
from dabwright.model.plain_data import JsonObject
from dabwright.model.tree import KeyPath
from dabwright.resolve import steps

# Presets and mutators work on names, and would spoil a reference. So they get stand-ins that no real text holds.
_MARK = "qzxj"
_USER = {"userName": f"{_MARK}.me@example.com"}
_GIT = {field: f"{_MARK}{field.replace('_', '')}" for field in ("branch", "commit", "origin_url")}
_STAND_IN = Layer("git")


class _AnyWorkspace(OfflineFacts):
    def current_user(self) -> JsonObject:
        return _USER if self.assumed_user else super().current_user()

    def lookup(self, kind: str, name: str) -> None:
        """A saved id may be out of date by the time of the deploy."""


def resolve_portably(bundle: Bundle, load_bundle: LoadBundle, console: Console) -> None:
    bundle.portable = True
    bundle.environment.pop("DATABRICKS_CLUSTER_ID", None)  # A developer's own cluster.
    steps.resolve(bundle, _connect, load_bundle, console)
    console.hide(bundle.secrets)
    bundle.raise_if_failed()


def _connect(bundle: Bundle) -> _AnyWorkspace:
    git = bundle.config.ensure("bundle", "git")
    for field, stand_in in _GIT.items():
        if not git.text(field):
            git.put(field, stand_in, _STAND_IN)
    return _AnyWorkspace(bundle)


class StandIns:
    """Puts references in place of stand-ins and secrets."""

    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self._secrets: dict[str, str] = {}
        for secret, source in bundle.secrets.items():
            self._secrets[secret] = self._variable_for(secret, source)
        self._references = {
            **{text: f"${{workspace.current_user.{field}}}" for field, text in with_short_names(_USER).items()},
            **{text: f"${{bundle.git.{field}}}" for field, text in _GIT.items()},
            **{secret: f"${{var.{name}}}" for secret, name in self._secrets.items()},
        }
        self._pattern = re.compile("|".join(map(re.escape, sorted(self._references, key=len, reverse=True))))

    @property
    def secret_variables(self) -> dict[str, str]:
        """The value of each variable that stands for a secret."""
        return {name: secret for secret, name in self._secrets.items()}

    def restore(self, data: Any, path: KeyPath = ()) -> Any:
        if type(data) is list:
            return [self.restore(item, (*path, index)) for index, item in enumerate(data)]
        if type(data) is dict:
            if key := next(filter(self._pattern.search, data), None):
                self._refuse(key, (*path, key))
            return {key: self.restore(item, (*path, key)) for key, item in data.items()}
        if type(data) is str:
            data = self._pattern.sub(lambda found: self._references[found[0]], data)
            if _MARK in data.lower():
                self._refuse(data, path)
        return data

    def _variable_for(self, secret: str, source: str) -> str:
        declared = self._bundle.config.entries("variables")
        if name := next((name for name, variable in declared.items() if variable.text("value") == secret), None):
            return name
        name = as_identifier(source)
        while name in declared or name in self._secrets.values() or not name[:1].isalpha():
            name = f"env_{name}"
        return name

    def _refuse(self, text: str, path: KeyPath) -> None:
        node = self._bundle.config.get(*path)
        if _MARK not in text.lower():
            raise failure("render", "a secret is part of a key", node, path=path, hint="use it only in values.")
        summary = "this is made from the deployer's name or the Git revision, in a way that no reference can express"
        hint = "use the value unchanged, or render for one deployer with --user NAME."
        raise failure("render", summary, node, path=path, hint=hint)
