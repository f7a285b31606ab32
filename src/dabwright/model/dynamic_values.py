"""Databricks' `{{...}}`: the values that a run fills in, and references to secrets.

The checks, templates and local runs all read this one grammar and this one list, so they agree on what exists.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

from dabwright.model.diagnostics import did_you_mean

Members = Mapping[str, "Members"]  # What may follow a name. Nothing follows a value.

ANY_NAME = "*"
OPEN: Members = {"**": {}}  # Names that the user, or a newer Databricks, chooses.


def _values(names: str) -> dict[str, Members]:
    return {name: {} for name in names.split()}


_TIME = _values("iso_weekday is_weekday iso_date iso_datetime year month day hour minute second timestamp_ms")
_TRIGGER = {
    **_values("type"),
    "time": _TIME,
    "file_arrival": _values("location"),
    "table_update": {**_values("updated_tables"), ANY_NAME: {**_values("version"), "commit_timestamp": _TIME}},
    **dict.fromkeys(("model", "sql_condition", "job_completion"), OPEN),
}
_OTHER_TASK = {
    **_values("run_id result_state error_code execution_count notebook_path"),
    "values": OPEN,
    "output": OPEN,
}
VALUES: Members = {
    "job": {**_values("id name run_id repair_count"), "start_time": _TIME, "parameters": OPEN, "trigger": _TRIGGER},
    "task": _values("name run_id execution_count notebook_path"),
    "tasks": {ANY_NAME: _OTHER_TASK},
    "workspace": _values("id url"),
    "backfill": _TIME,
    "input": OPEN,
}
# All but the first are deprecated spellings.
SINGLE_WORDS = (
    "input",
    "job_id",
    "run_id",
    "parent_run_id",
    "start_date",
    "start_time",
    "task_key",
    "task_retry_count",
)

# Patterns stay text until they are used, since most commands never need them.
_NAME = r"[\w-]+|`[^`]+`|\[[^\[\]]+\]"
DYNAMIC_VALUE = rf"\{{\{{\s*((?:{_NAME})(?:\.(?:{_NAME}))*)\s*\}}\}}"

SECRET_START = "{{secrets/"
_SECRET_PART = r"((?:\$\{[^{}]*\}|[^/\s{}])++)"  # A deploy may still have a `${...}` to fill in.
_SECRET = rf"{re.escape(SECRET_START)}{_SECRET_PART}/{_SECRET_PART}\}}\}}"


def names_in(match: re.Match[str]) -> tuple[str, ...]:
    """The names of a match of `DYNAMIC_VALUE`. There are none for text in braces that Databricks leaves as it is."""
    names = tuple(name.strip("`[]") for name in re.findall(_NAME, match[1]))
    return names if names[0] in (VALUES if len(names) > 1 else SINGLE_WORDS) else ()


def misspelling(names: tuple[str, ...]) -> str:
    """A hint if there is no such value, or else ""."""
    members, prefix = VALUES.get(names[0], {}), names[0]
    for position, name in enumerate((*names[1:], ""), 2):
        if members is OPEN or not (members or name):
            return ""
        if not members:
            return f"nothing comes after {prefix}."
        known = [member for member in members if member != ANY_NAME]
        is_free = name not in known and ANY_NAME in members and (position < len(names) or not known)
        if name not in known and not is_free:
            return did_you_mean(name, known) or f"after {prefix} comes one of {', '.join(known)}."
        step = ANY_NAME if is_free else name
        members, prefix = members[step], f"{prefix}.{step}"
    return ""


def secret_in(text: str) -> tuple[str, str] | None:
    """The scope and the key. As on a cluster, a reference counts only when it is the whole value."""
    found = re.fullmatch(_SECRET, text)
    return (found[1], found[2]) if found else None


def resembles_secret(text: str) -> bool:
    """Whether the text tries to name a secret, rightly or not."""
    return re.search(r"(?i)\{ *secrets?[/.:]", text) is not None
