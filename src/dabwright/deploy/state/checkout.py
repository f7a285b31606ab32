"""The state in the checkout. It may be from another workspace or user, so it counts only when shown not to be.

The workspace has all that a deploy needs, so a checkout that cannot be written stops nothing.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from dabwright.deploy.state.format import (
    STATE_FORMAT,
    Log,
    State,
    own_format,
    parse_log,
    parse_state,
    parse_terraform_state,
)
from dabwright.host.files import create_cache_folder, write_atomically
from dabwright.model.bundle import Bundle
from dabwright.model.plain_data import JsonObject, without
from dabwright.model.stored import Damaged

STATE_FILE = "resources.json"
TERRAFORM_FILE = "terraform.tfstate"
_ORIGIN = own_format(1)


class LocalCopy:
    def __init__(self, bundle: Bundle, workspace: str, folder: str = "") -> None:
        """`workspace` is the client's identity."""
        self._bundle = bundle
        self._here = {"workspace": workspace, "state_path": folder or bundle.workspace_path("state_path")}
        self._state = bundle.cache_dir / STATE_FILE
        self._log = bundle.cache_dir / f"{STATE_FILE}.wal"
        self._terraform = bundle.cache_dir / "terraform" / TERRAFORM_FILE
        self._origin = bundle.cache_dir / "dabwright-origin.json"
        self.write_error: OSError | None = None

    def states(self, remote: bytes | None = None, *, skip_damaged: bool = False) -> list[State]:
        """Each engine's state, leaving out one that is the same as `remote`."""
        states = []
        for path, parse in ((self._state, parse_state), (self._terraform, parse_terraform_state)):
            try:
                if (content := _read(path)) and content != remote:
                    states.append(parse(content, str(path)))
            except Damaged:
                if not skip_damaged:
                    raise
        return states

    def log(self) -> Log | None:
        with STATE_FORMAT.guarding(str(self._log)):
            return parse_log(_read(self._log))

    def belongs_here(self, lineage: str, remote_lineage: str | None) -> bool:
        """Whether a local state or log continues the deployment that the client points at."""
        if remote_lineage not in (None, lineage):
            return False
        if (origin := self._read_origin()).get("lineage") == lineage:
            return all(origin.get(name) == value for name, value in self._here.items())
        return remote_lineage is not None or self._was_synced_only_here()

    def last_folder(self) -> str:
        """The state folder that this checkout last deployed to in this workspace, or ""."""
        origin = self._read_origin()
        return str(origin.get("state_path", "")) if origin.get("workspace") == self._here["workspace"] else ""

    def claim(self, lineage: str) -> None:
        """Record where the state of this lineage is deployed. What the checkout holds of another is set aside."""
        origin = {"lineage": lineage, **self._here}
        if self._read_origin() == origin:
            return
        states = self.states(skip_damaged=True)
        self._write(create_cache_folder, self._bundle)
        if any(it.engine == "direct" and not self.belongs_here(it.lineage, lineage) for it in states):
            self._write(_set_aside, self._state)
        self._write(_set_aside, self._log)
        self._write(write_atomically, self._origin, _ORIGIN.encode(origin))

    def start_log(self, content: bytes) -> None:
        self._write(write_atomically, self._log, content)

    def append_to_log(self, line: bytes) -> None:
        self._write(_append, self._log, line)

    def save(self, content: bytes) -> None:
        if _read(self._state) != content:
            self._write(write_atomically, self._state, content)
        if self._log.exists():
            self._write(self._log.unlink)

    def retire_terraform(self) -> None:
        self._write(_set_aside, self._terraform)

    def _write(self, change: Callable[..., object], *arguments: object) -> None:
        """After one failure nothing more is written, so that no file gets ahead of those that it relies on."""
        if self.write_error is None:
            try:
                change(*arguments)
            except OSError as error:
                self.write_error = error

    def _read_origin(self) -> JsonObject:
        """One that is damaged says as little as none."""
        with suppress(Damaged), _ORIGIN.reading(_read(self._origin), str(self._origin)) as origin:
            return without(origin, _ORIGIN.field)
        return {}

    def _was_synced_only_here(self) -> bool:
        """The official CLI names no workspace in its state, but does in the snapshots of its file sync."""
        places = set()
        for path in self._bundle.cache_dir.glob("sync-snapshots/*.json"):
            with STATE_FORMAT.guarding(str(path)):
                snapshot = json.loads(path.read_bytes())
                places.add((snapshot["host"].rstrip("/"), snapshot["remote_path"]))
        return places == {(self._bundle.facts.host, self._bundle.workspace_path("file_path"))}


def _read(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def _append(path: Path, line: bytes) -> None:
    with path.open("ab") as stream:
        stream.write(line)


def _set_aside(path: Path) -> None:
    if path.exists():
        path.replace(path.with_name(f"{path.name}.backup"))
