"""Recognising secrets among variables and settings, so that they stay out of what we print and write."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import quote, quote_plus

from dabwright.model.dynamic_values import (
    SECRET_START,
)

MASK = "[redacted]"
_SHORTEST = 6  # Masking anything shorter would mangle ordinary words and numbers.

# The last word decides: SECRET_SCOPE and TOKEN_URL name no secret.
_LAST_WORDS = ("token", "secret", "password", "passwd", "passphrase", "apikey", "credentials", "credential")
_LAST_PARTS = ("_pat", "_pwd", "_pass", "_sas", "connection_string", "secret_value", "token_value")
_KEYS = tuple(f"{kind}_key" for kind in ("api", "access", "private", "secret", "account", "storage", "encryption"))
_TOKEN_STARTS = ("dapi", "dose", "ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "eyJ", "sk-")
# Storage settings carry the telling word in the middle, as in fs.azure.account.key.ACCOUNT.dfs.core.windows.net.
_STORAGE_SECRET = r"(?i)(^|\.)fs\.(.*\.)?(key|secret|token|password|sas|credential)(\.|$)"
_SECRET_INSIDE = r"(?i)(password|pwd|sig|accountkey|token|secret)=(?![{$])\S"
_HARMLESS = r"(?is)true|false|\d{1,5}|\{\{[^{}]*\}\}|(org|com|io)\.[\w.]+"
_ISSUED_SIGNS = ("dapi", "dose", "ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "pypi-AgE", "xox", "PRIVATE KEY-")
_ISSUED = (
    r"(?<![A-Za-z0-9])(?:(?:dapi|dose)[0-9a-f]{32}(?:-\d)?|gh[pos]_\w{36}|github_pat_\w{60,}|glpat-[\w-]{20,}"
    r"|pypi-AgE[\w-]{50,}|xox[bp]-\d[\w-]{20,})|(?<=PRIVATE KEY-----)[\sA-Za-z0-9+/=\\:,]{40,}+"
)


def looks_secret(name: str, value: str) -> bool:
    if len(value) < _SHORTEST or value.startswith((SECRET_START, "${")):
        return False
    if f"_{name}".lower().replace("-", "_").endswith(_LAST_WORDS + _LAST_PARTS + _KEYS):
        # PWD and GOOGLE_APPLICATION_CREDENTIALS hold paths.
        return name != "PWD" and not (name.endswith("CREDENTIALS") and value.endswith(".json"))
    if value.startswith(_TOKEN_STARTS):
        return len(value) >= 24 and re.fullmatch(r"[\w.-]*\d[\w.-]*", value) is not None
    return "@" in value and re.match(r"\w+://[^/\s:@]*:[^/\s@]+@", value) is not None


def holds_secret(setting: str, value: str) -> bool:
    """A wider net, for settings that were read from a workspace and are about to be written into a repository."""
    if not value or SECRET_START in value.lower() or re.fullmatch(_HARMLESS, value):
        return False
    is_secret = re.search(_STORAGE_SECRET, setting) or re.search(_SECRET_INSIDE, value)
    return bool(is_secret) or looks_secret(setting.replace(".", "_"), value)


def issued_secrets(text: str) -> list[str]:
    """The tokens and private keys in a text, by the forms that their issuers give them."""
    if not any(sign in text for sign in _ISSUED_SIGNS):
        return []
    return [found for found in re.findall(_ISSUED, text) if len(set(found)) > 7]  # Samples repeat a character.


def secrets_in(*sources: Mapping[str, str]) -> dict[str, str]:
    """Each value that looks like a secret, with the name of the variable that holds it."""
    return {value: name for source in sources for name, value in source.items() if looks_secret(name, value)}


def mask(text: str, secrets: Iterable[str]) -> str:
    """Hide each secret. A very short spelling is hidden only where it stands as a word of its own."""
    for spelling in sorted({spelling for secret in secrets for spelling in spellings(secret)}, key=len, reverse=True):
        if len(spelling) >= _SHORTEST:
            text = text.replace(spelling, MASK)
        elif spelling in text:
            text = re.sub(rf"(?<!\w){re.escape(spelling)}(?!\w)", MASK, text)
    return text


def mask_data(data: Any, secrets: Collection[str]) -> Any:
    """Plain data with each secret hidden. Masking its JSON text instead could cut into a number or an escape."""
    if isinstance(data, dict):
        return {mask(key, secrets): mask_data(child, secrets) for key, child in data.items()}
    if isinstance(data, list):
        return [mask_data(child, secrets) for child in data]
    if isinstance(data, str):
        return mask(data, secrets)
    return MASK if len(str(data)) >= _SHORTEST and str(data) in secrets else data


def without_logins(text: str) -> str:
    """With the user and password taken out of each URL."""
    return re.sub(r"(?<=://)[^/\n]*@", "", text) if "@" in text else text


@lru_cache(maxsize=1024)
def spellings(secret: str) -> frozenset[str]:
    """How a secret may show in output: as it is, line by line, quoted by JSON or Python, in a URL, or in Base64."""
    if not secret.strip():
        return frozenset()
    raw = secret.encode(errors="surrogateescape")
    text = raw.decode(errors="replace")
    lines = [line for line in map(str.strip, text.splitlines()) if len(line) >= _SHORTEST]
    quoted = (repr(text)[1:-1], repr(raw)[2:-1], json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1])
    in_urls = (quote(raw), quote(raw, safe=""), quote_plus(raw))
    return frozenset((secret.strip(), text.strip(), *lines, *quoted, *in_urls, *_in_base64(raw)))


def _in_base64(secret: bytes) -> list[str]:
    """Alone, or as in a Basic login, where other text decides how it lines up with the groups of three bytes."""
    from base64 import b64encode

    shifted = (secret[skipped:] for skipped in range(3))
    whole_groups = (part[: len(part) // 3 * 3] for part in shifted if len(part) >= _SHORTEST)
    return [b64encode(part).decode() for part in (secret, *whole_groups)]
