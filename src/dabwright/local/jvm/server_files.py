"""The folder in an embedded workspace through which commands and the server's keeper find each other."""

from __future__ import annotations

import json
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from dabwright.host.files import write_atomically

USER = "dabwright"  # Whom the server knows every session by.
_VERSION = 1


class ServerAddress(NamedTuple):
    port: int
    token: str
    fingerprint: str  # Of all that the server was started with.


class ServerFiles:
    def __init__(self, workspace: Path) -> None:
        self.workspace = workspace.absolute()
        self.folder = self.workspace / "spark-server"
        self.alive = self.folder / "alive.lock"  # The keeper holds it for as long as the server runs.
        self.turn = self.folder / "turn.lock"  # Held to start the server, to join it, or to end it when idle.
        self.sessions = self.folder / "sessions"  # A lock for each task that is using it.
        self.stop_request = self.folder / "stop"
        self.scratch = self.folder / "scratch"
        self.log = self.folder / "server.log"
        self.address_file = self.folder / "server.json"

    def address(self) -> ServerAddress | None:
        """None unless a server is running, and ready."""
        try:
            stored = json.loads(self.address_file.read_bytes())
            address = ServerAddress(**stored) if stored.pop("version") == _VERSION else None
        except (OSError, ValueError, KeyError, TypeError):
            return None
        return address if is_held(self.alive) else None

    def publish(self, address: ServerAddress) -> None:
        write_atomically(self.address_file, json.dumps({"version": _VERSION, **address._asdict()}).encode(), 0o600)

    def in_use(self) -> bool:
        return any(map(is_held, self.sessions.glob("*")))


def is_held(lock: Path) -> bool:
    if not lock.exists():
        return False
    try:
        with FileLock(lock, blocking=False):
            return False
    except Timeout:
        return True
