"""Keeps secrets out of state, while a change to one can still be noticed."""

from __future__ import annotations

import hashlib
import hmac
import json
import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from dabwright.deploy.state.drift import FieldChange
from dabwright.model.plain_data import JsonObject, map_text
from dabwright.model.secrets import MASK, mask_data, spellings

_STAND_IN = MASK.removesuffix("]") + " "  # Followed by a digest and "]".
_ANY_STAND_IN = re.escape(_STAND_IN) + r"[0-9a-f]{16}\]"
_WRITE_ONLY = "_plaintext"  # The ending of the API's own fields for keys and passwords.


class Redactor:
    """Swaps each secret for a stand-in that holds a slow, salted digest of it, and back."""

    def __init__(self, secrets: Iterable[str], salt: str) -> None:
        # Each way in which a secret may be spelt, such as inside a policy's JSON definition, and that secret.
        self._secrets = {spelling: secret for secret in sorted(secrets) for spelling in spellings(secret)}
        self._salt = salt

    def salted_with(self, salt: str) -> Redactor:
        return Redactor(set(self._secrets.values()), salt)

    def learn(self, value: Any) -> None:
        """Count the values of write-only fields as secrets, wherever they came from."""
        if type(value) is dict:
            for field, child in value.items():
                if field.endswith(_WRITE_ONLY) and type(child) is str and child:
                    self._secrets |= dict.fromkeys(spellings(child), child)
                self.learn(child)
        elif type(value) is list:
            for child in value:
                self.learn(child)

    def is_sensitive(self, value: Any) -> bool:
        """Whether the value holds a secret, or the stand-in of one that is no longer known."""
        text = json.dumps(value)
        return _STAND_IN in text or f'{_WRITE_ONLY}"' in text or bool(self._held_in(text))

    def masked_change(self, change: FieldChange) -> FieldChange:
        """The old and remote values may hold an earlier secret, which is not known here, so they are hidden whole."""
        is_write_only = str(change.path[-1]).endswith(_WRITE_ONLY)
        if not (is_write_only or self.is_sensitive([change.old, change.new, change.remote])):
            return change
        old, remote = (None if value is None else MASK for value in (change.old, change.remote))
        return change._replace(old=old, new=self.mask(change.new), remote=remote)

    def mask(self, value: Any) -> Any:
        """For people to read."""
        return mask_data(value, set(self._secrets.values())) if self._secrets else value

    def conceal(self, settings: JsonObject) -> JsonObject:
        """For state."""
        held = self._held_in(json.dumps(settings)) if self._secrets else []
        return _replace(settings, {spelling: self._stand_in(spelling) for spelling in held})

    def reveal(self, settings: JsonObject) -> JsonObject:
        """Undo `conceal`. The stand-in of a secret that has changed stays, and so differs from the new value."""
        if not self._secrets or _STAND_IN not in json.dumps(settings):
            return settings
        return _replace(settings, {self._stand_in(spelling): spelling for spelling in self._secrets})

    def _held_in(self, text: str) -> list[str]:
        return sorted((it for it in self._secrets if json.dumps(it)[1:-1] in text), key=len, reverse=True)

    def _stand_in(self, spelling: str) -> str:
        key = _slow_digest(self._secrets[spelling], self._salt)
        return f"{_STAND_IN}{hmac.digest(key, spelling.encode(errors='replace'), 'sha256')[:8].hex()}]"


@cache
def _slow_digest(secret: str, salt: str) -> bytes:
    return hashlib.pbkdf2_hmac("sha256", secret.encode(errors="replace"), salt.encode(), 100_000)


def _replace(settings: JsonObject, replacements: dict[str, str]) -> JsonObject:
    """In one pass, so that a short secret is not found inside the stand-in of another."""
    if not replacements:
        return settings
    pattern = re.compile("|".join([_ANY_STAND_IN, *map(re.escape, replacements)]))

    def replace(match: re.Match[str]) -> str:
        return replacements.get(match[0], match[0])

    replaced: JsonObject = map_text(settings, lambda _, text: pattern.sub(replace, text))
    return replaced
