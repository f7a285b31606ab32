"""The official `resources.json`, its write-ahead log and Terraform's state: what is deployed, and how."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Literal, NamedTuple

from dabwright.model.diagnostics import failure
from dabwright.model.plain_data import JsonObject, without
from dabwright.model.references import (
    resource_reference,
)
from dabwright.model.resource_types import RESOURCE_TYPES
from dabwright.model.resource_types.row import ScopeAcls
from dabwright.model.stored import StoredFormat
from dabwright.version import __version__

# Not a version number, so the official CLI does not compare it with its own.
WRITER = f"dabwright-{__version__}"
RECORDED = ("etag", "endpoint_uuid")  # What a state holds of the workspace's answers, beside the settings.
EMBEDDED_LIST = "__embed__"  # Holds the items of a permissions or grants entry.
PARTS = ("permissions", "grants")

STATE_FORMAT = StoredFormat(
    2,
    "state-damaged",
    "restore it from a copy. The checkout that last deployed has the state under .databricks/bundle.",
    "state-version",
    field="state_version",
    also_reads=(0, 1, 3),
)
_TERRAFORM_FORMAT = STATE_FORMAT._replace(version=4, field="version", also_reads=())
_BY_TERRAFORM_NAME = {row.terraform.type or row.singular: row for row in RESOURCE_TYPES.values()}
_BY_ACCESS_PREFIX = {prefix: name for name, row in RESOURCE_TYPES.items() if (prefix := row.terraform.access_prefix)}
_PART_NAME = f"({'|'.join(_BY_ACCESS_PREFIX)})_(.+)"


class Key(NamedTuple):
    """A resource, or its permissions or grants, which are deployed as a part of their own."""

    type: str
    name: str
    part: str = ""

    def __str__(self) -> str:
        return ".".join(filter(None, self))

    @property
    def stored(self) -> str:
        return f"resources.{self}"

    @property
    def spellings(self) -> tuple[str, ...]:
        """What a command line may call it."""
        return self.name, str(self), self.stored

    @property
    def resource(self) -> Key:
        return Key(self.type, self.name)

    @staticmethod
    def parse(stored: str) -> Key:
        _, type_name, name = stored.split(".", 2)
        stem, _, last = name.rpartition(".")
        return Key(type_name, stem, last) if stem and last in PARTS else Key(type_name, name)


class Dependency(NamedTuple):
    key: Key
    label: str  # The reference that causes it.

    def to_json(self) -> JsonObject:
        return {"node": self.key.stored, "label": self.label}


class StateEntry(NamedTuple):
    id: str
    settings: JsonObject  # The configuration as last deployed, in the shape of the API's create request.
    depends_on: tuple[Dependency, ...] = ()

    def without_etag(self) -> StateEntry:
        """For a dashboard that is about to be overwritten, so that our own edit is not taken for someone else's."""
        return self._replace(settings=without(self.settings, "etag"))

    def to_json(self) -> JsonObject:
        stored: JsonObject = {"__id__": self.id, "state": self.settings}
        if self.depends_on:
            stored["depends_on"] = [dependency.to_json() for dependency in self.depends_on]
        return stored


class State(NamedTuple):
    lineage: str
    serial: int
    entries: dict[Key, StateEntry]
    version: int = STATE_FORMAT.version
    writer: str = WRITER
    engine: Literal["direct", "terraform"] = "direct"

    @property
    def written_by_us(self) -> bool:
        return self.writer.startswith("dabwright")


class Log(NamedTuple):
    """What a deploy on this machine had done when it stopped."""

    lineage: str
    serial: int
    changes: dict[Key, StateEntry | None]


def own_format(version: int) -> StoredFormat:
    """For a file that only we keep, beside the official state."""
    return STATE_FORMAT._replace(version=version, field="version", also_reads=())


def parse_state(content: bytes, source: str) -> State:
    with STATE_FORMAT.reading(content, source) as stored:
        version = stored.get(STATE_FORMAT.field, 0)
        if features := stored.get("features"):
            summary = f"{source} needs features that dabwright lacks: {', '.join(features)}"
            raise failure("state-version", summary, hint="deploy with the tool that wrote it.")
        entries = {Key.parse(key): _parse_entry(entry) for key, entry in (stored["state"] or {}).items()}
        if version < STATE_FORMAT.version:
            entries = {key: _upgrade(key, entry) for key, entry in entries.items()}
        return State(
            str(stored.get("lineage") or ""),
            int(stored.get("serial", 0)),
            {key: entry for key, entry in entries.items() if entry.id},
            max(version, STATE_FORMAT.version),
            str(stored.get("cli_version", "")),
        )


def format_state(state: State) -> bytes:
    # One entry a line: `indent` would leave the C encoder, and triple the size of what every deploy downloads.
    lines = (
        f"  {json.dumps(key.stored)}: {json.dumps(entry.to_json())}" for key, entry in sorted(state.entries.items())
    )
    header = json.dumps(_header(state, state.serial), indent=1).removesuffix("\n}")
    return "\n".join((header + ",", ' "state": {', ",\n".join(lines), " }", "}\n")).encode()


def log_header(state: State) -> bytes:
    return json.dumps(_header(state, state.serial + 1)).encode() + b"\n"


def log_line(key: Key, entry: StateEntry | None) -> bytes:
    line = {"k": key.stored} if entry is None else {"k": key.stored, "v": entry.to_json()}
    return json.dumps(line).encode() + b"\n"


def parse_log(content: bytes) -> Log | None:
    """A crash may cut any line short, so unreadable ones are passed over."""
    records = []
    for line in content.splitlines():
        with suppress(ValueError):
            records.append(json.loads(line))
    if not records or "lineage" not in records[0]:
        return None
    changes = {Key.parse(it["k"]): _parse_entry(it["v"]) if it.get("v") else None for it in records[1:]}
    return Log(records[0]["lineage"], records[0]["serial"], changes)


def _header(state: State, serial: int) -> JsonObject:
    return {"state_version": state.version, "cli_version": WRITER, "lineage": state.lineage, "serial": serial}


def _parse_entry(stored: JsonObject) -> StateEntry:
    depends_on = tuple(Dependency(Key.parse(it["node"]), it.get("label", "")) for it in stored.get("depends_on") or ())
    return StateEntry(str(stored.get("__id__") or ""), dict(stored.get("state") or {}), depends_on)


def _upgrade(key: Key, entry: StateEntry) -> StateEntry:
    if key.part not in entry.settings:
        return entry
    settings = dict(entry.settings)
    settings[EMBEDDED_LIST] = [
        {"level" if field == "permission_level" else field: value for field, value in item.items()}
        for item in settings.pop(key.part) or ()
    ]
    return entry._replace(settings=settings)


def parse_terraform_state(content: bytes, source: str) -> State:
    """Terraform's attributes have another shape, so entries hold no settings, apart from a dashboard's etag."""
    with _TERRAFORM_FORMAT.reading(content, source) as stored:
        entries: dict[Key, StateEntry] = {}
        for resource in stored.get("resources") or ():
            kind = resource["type"].removeprefix("databricks_")
            if resource["mode"] == "managed" and resource["instances"] and kind != "secret_acl":
                entries |= _entries(kind, resource["name"], resource["instances"][0]["attributes"], source)
        return State(stored["lineage"], int(stored["serial"]), entries, writer="terraform", engine="terraform")


def _entries(kind: str, name: str, attributes: JsonObject, source: str) -> dict[Key, StateEntry]:
    if kind in ("permissions", "grants") and (parent := re.fullmatch(_PART_NAME, name)):
        return _part(Key(_BY_ACCESS_PREFIX[parent[1]], parent[2], kind), attributes["id"])
    if not (row := _BY_TERRAFORM_NAME.get(kind)):
        summary = f"{source} holds a databricks_{kind}, which dabwright does not know"
        raise failure("state-version", summary, hint="run `databricks bundle deployment migrate` instead.")
    key, id = Key(row.name, name), str(attributes[row.terraform.id])
    entries = {key: StateEntry(id, {"etag": attributes["etag"]} if attributes.get("etag") else {})}
    return entries | _part(key._replace(part="permissions"), id) if isinstance(row.access, ScopeAcls) else entries


def _part(key: Key, id: str) -> dict[Key, StateEntry]:
    return {key: StateEntry(id, {}, (Dependency(key.resource, resource_reference(key.type, key.name, "id")),))}
