"""Keeps secrets out of state and plans, while a change to one can still be noticed."""

from __future__ import annotations

import hashlib
import hmac
import json
import re
from collections.abc import Iterable
from fnmatch import translate
from functools import cache, cached_property
from typing import Any

from dabwright.deploy.state.drift import FieldChange, KeyedItem
from dabwright.model.masking import Masker, Secrets, is_identifier
from dabwright.model.plain_data import JsonObject, map_text
from dabwright.model.resource_types import RESOURCE_TYPES
from dabwright.model.secrets import MASK, WRITE_ONLY, names_secret, secrets_among

STAND_IN = MASK.removesuffix("]") + " "  # Followed by a digest and "]".
_ANY_STAND_IN = re.escape(STAND_IN) + r"[0-9a-f]{16}\]"
_ROUNDS = 100_000
# A secret in the project's files is uploaded with them, so a slow digest would guard nothing. Each job may have one.
_ROUNDS_IF_WRITTEN = 100


class Redactor:
    """Swaps each secret for a stand-in that holds a slow, salted digest of it, and back."""

    def __init__(self, secrets: Secrets, salt: str) -> None:
        self._secrets = secrets
        self._salt = salt
        self._own = self._shown = Masker(secrets, secrets.joints)

    def salted_with(self, salt: str) -> Redactor:
        return Redactor(self._secrets, salt)

    def learn(self, value: Any) -> None:
        """Count the values of write-only fields as secrets, however short they are."""
        keys = []
        map_text(value, lambda field, text: keys.append(text) if field.endswith(WRITE_ONLY) and text else None)
        if not self._own.secrets.issuperset(keys):
            self._own = self._shown = Masker({*self._own.secrets, *keys}, self._secrets.joints)
            self.__dict__.pop("_revealed", None)

    def notice(self, values: Iterable[Any]) -> None:
        """Hide the secrets that the workspace or an earlier state holds too. Only output is affected."""
        if found := secrets_among(list(values)).keys() - self._shown.secrets:
            self._shown = Masker({*self._shown.secrets, *found}, self._secrets.joints)

    def is_sensitive(self, value: Any, name: str = "") -> bool:
        """Whether the value holds a secret, or the stand-in of one that is no longer known."""
        return self.mask(value, name) != value or (not is_identifier(name) and STAND_IN in json.dumps(value))

    def masked_change(self, change: FieldChange) -> FieldChange:
        """Where the bundle has or had a secret, the other values may hold an earlier one, so they are hidden whole."""
        *_, before, last = "", *change.path
        name = before.value if isinstance(before, KeyedItem) and last in ("default", "value") else str(last)
        if self.is_sensitive([change.old, change.new], name):
            old, remote = (None if value is None else MASK for value in (change.old, change.remote))
        else:
            old, remote = change.old, self.mask(change.remote, name)
        return change._replace(old=old, new=self.mask(change.new, name), remote=remote)

    def mask(self, value: Any, name: str = "") -> Any:
        """For people to read. `name` is that of the value's field."""
        return self._shown.data(value, name)

    def conceal(self, settings: JsonObject, type_name: str = "") -> JsonObject:
        """For state. What identifies the resource stays, or the official CLI would take it for another."""
        if not self._own.secrets:
            return settings
        kept = _kept_fields(type_name)

        def conceal(value: Any, field: str, path: str) -> Any:
            if type(value) is dict:
                return {key: conceal(child, key, f"{path}{key}.") for key, child in value.items()}
            if type(value) is list:
                return [conceal(child, field, f"{path}*.") for child in value]
            if type(value) is not str or not self._own.held_in(value):
                return value
            is_kept = (path == f"{field}." and is_identifier(field)) or kept.match(path)
            return value if is_kept and not names_secret(field) else self._own.replace(value, self._stand_in)

        concealed: JsonObject = conceal(settings, "", "")
        return concealed

    def reveal(self, settings: JsonObject) -> JsonObject:
        """Undo `conceal`. The stand-in of a secret that has changed stays, and so differs from the new value."""
        if STAND_IN not in json.dumps(settings):
            return settings

        def reveal(_: str, text: str) -> str:
            return (
                re.sub(_ANY_STAND_IN, lambda it: self._revealed.get(it[0], it[0]), text) if STAND_IN in text else text
            )

        revealed: JsonObject = map_text(settings, reveal)
        return revealed

    @cached_property
    def _revealed(self) -> dict[str, str]:
        # Version 0.1.0 also concealed what only happened to be in a name.
        spelt = Masker(self._secrets.coincidental).spelt | self._own.spelt
        return {self._stand_in(spelling, secret): spelling for spelling, secret in spelt.items()}

    def _stand_in(self, spelling: str, secret: str = "") -> str:
        secret = secret or self._own.spelt[spelling]
        is_written = secret in self._secrets.written and not self._secrets.get(secret, "").endswith(WRITE_ONLY)
        key = _slow_digest(secret, self._salt, _ROUNDS_IF_WRITTEN if is_written else _ROUNDS)
        return f"{STAND_IN}{hmac.digest(key, spelling.encode(errors='replace'), 'sha256')[:8].hex()}]"


@cache
def _slow_digest(secret: str, salt: str, rounds: int) -> bytes:
    return hashlib.pbkdf2_hmac("sha256", secret.encode(errors="replace"), salt.encode(), rounds)


@cache
def _kept_fields(type_name: str) -> re.Pattern[str]:
    """Matches the path, with a final dot, of each field whose change recreates or renames the resource."""
    row = RESOURCE_TYPES.get(type_name)
    patterns = [*row.patterns("recreate", "rename"), *row.api.id_fields] if row else []
    return re.compile("|".join(translate(f"{pattern}.*") for pattern in patterns) or "(?!)")
