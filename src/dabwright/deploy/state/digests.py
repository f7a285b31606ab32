"""From release 1.17 on, the official state holds a digest in place of a dashboard's or a Genie space's content."""

from __future__ import annotations

import hashlib
import json
import re
from typing import Any

from dabwright.deploy.state.format import StateEntry

_DIGEST = re.compile(r"(sha256\w*:)([0-9a-f]{64})")


def is_digest_of(stored: Any, content: Any) -> bool:
    found = isinstance(stored, str) and _DIGEST.fullmatch(stored)
    # Content that is written out in YAML may be made text first.
    return bool(found and found[2] in (_digest(content), _digest(_as_go_writes(content))))


def in_form_of(earlier: StateEntry, entry: StateEntry, field: str) -> StateEntry:
    """The entry, with a digest in this field if the earlier one had one."""
    stored, content = earlier.settings.get(field), entry.settings.get(field)
    if not (found := isinstance(stored, str) and _DIGEST.fullmatch(stored)) or not content:
        return entry
    text = content if isinstance(content, str) else _as_go_writes(content)
    if _DIGEST.fullmatch(text) or len(_as_go_writes(text).encode(errors="replace")) <= len(found[0]):
        return entry
    digest = stored if is_digest_of(stored, content) else found[1] + _digest(text)
    return entry._replace(settings=entry.settings | {field: digest})


def _digest(value: Any) -> str:
    return hashlib.sha256(_as_go_writes(value).encode(errors="replace")).hexdigest()


def _as_go_writes(value: Any) -> str:
    text = json.dumps(value, separators=(",", ":"), sort_keys=True, ensure_ascii=False)
    return re.sub("[<>&\u2028\u2029]", lambda it: f"\\u{ord(it[0]):04x}", text)
