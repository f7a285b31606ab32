"""A resource's settings as a person would write them: without what the server added, and without secrets."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

from dabwright.model.identity import as_identifier
from dabwright.model.key_paths import format_path
from dabwright.model.masking import is_identifier
from dabwright.model.plain_data import JsonObject
from dabwright.model.references import ESCAPE, has_reference
from dabwright.model.resource_types import RESOURCE_TYPES
from dabwright.model.schema import Type, type_named
from dabwright.model.secrets import flag_of, holds_secret, is_word, secrets_among
from dabwright.model.tree import KeyPath

_SET_BY_DEPLOY = ("id", "format", "deployment", "edit_mode")
_EMPTY_MEANS_ABSENT = ("email_notifications", "webhook_notifications", "notification_settings")
_FIRST = (
    "name",
    "display_name",
    "title",
    "task_key",
    "job_cluster_key",
    "environment_key",
    "description",
    "depends_on",
)
_LAST = ("job_clusters", "environments", "tasks", "libraries")


class Tidied:
    """`settings`, with the `unknown` fields left out, and each of `secrets` replaced by a variable of that name."""

    def __init__(self, type: str, key: str, settings: JsonObject) -> None:
        self.unknown: list[str] = []
        self.secrets: dict[str, str] = {}
        self._key = key
        self._server_defaults = {
            pattern.rpartition(".")[2]: rule.usually
            for rule in RESOURCE_TYPES[type].drift
            if rule.effect == "server_default"
            for pattern in rule.patterns
        }
        self._keeps_source = "git_source" in settings  # With one, a task's source would default to it.
        self._repeatable = [it for it in secrets_among(settings) if not is_word(it)]  # Also under other names.
        own = {name: value for name, value in settings.items() if name not in _SET_BY_DEPLOY}
        self.settings: JsonObject = self._tidy(own, type_named(type), ())

    def _tidy(self, value: Any, expected: Type, path: KeyPath, label: str = "") -> Any:
        """`label` says what the value is for: its field, its parameter's name, or the flag before it."""
        if isinstance(value, list):
            labels = (_flag_of(item, before) or label for before, item in pairwise(["", *value]))
            return [self._tidy(value[index], expected.item, (*path, index), it) for index, it in enumerate(labels)]
        if isinstance(value, str):
            return self._without_secret(value, label)
        if not isinstance(value, dict):
            return value
        if expected.kind != "struct":
            return {name: self._tidy(item, expected.item, (*path, name), name) for name, item in value.items()}
        self.unknown += (format_path((*path, name)) for name in value if name not in expected.fields)
        tidied = {}
        for name in sorted(value, key=_rank):
            if name in expected.fields and not self._is_noise(name, value[name]):
                label = value.get("name", name) if name in ("default", "value") else name
                tidied[name] = self._tidy(value[name], expected.fields[name], (*path, name), label)
        return tidied

    def _is_noise(self, name: str, value: object) -> bool:
        if name == "source" and self._keeps_source:
            return False
        return value in (None, [], self._server_defaults.get(name)) or (name in _EMPTY_MEANS_ABSENT and not value)

    def _without_secret(self, value: str, label: str) -> str:
        is_copy = not is_identifier(label) and any(secret in value for secret in self._repeatable)
        if not (is_copy or holds_secret(label, value)):
            return value.replace("${", ESCAPE) if has_reference(value) or ESCAPE in value else value
        name = stem = as_identifier(f"{self._key}_{label}")
        while self.secrets.setdefault(name, value) != value:
            name = f"{stem}_{len(self.secrets) + 1}"
        return f"${{var.{name}}}"


def _flag_of(word: object, before: object) -> str:
    """On a command line, the flag whose value a word is or holds."""
    if isinstance(word, str) and word.startswith("--"):
        return word.partition("=")[0] if "=" in word else ""
    return flag_of(word, before)


def _rank(name: str) -> int:
    if name in _FIRST:
        return _FIRST.index(name) - len(_FIRST)
    return _LAST.index(name) + 1 if name in _LAST else 0
