"""Starting and stopping the embedded workspace."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Self

from dabwright.client.credentials import Credentials
from dabwright.client.offline import PLACEHOLDER_USER
from dabwright.client.saved_facts import SavedFacts
from dabwright.local.server.http import Server
from dabwright.local.server.workspace import LocalWorkspace
from dabwright.model.diagnostics import failure


class Embedded:
    """A workspace that is being served by threads of this process."""

    def __init__(self, directory: Path, user: str | None = None, *, port: int = 0, token: str | None = None) -> None:
        token = token or f"local-{os.urandom(16).hex()}"
        self.workspace = LocalWorkspace(directory.absolute(), user or PLACEHOLDER_USER)
        self.users = {token: self.workspace.user}
        try:
            self.server = Server(self.workspace, self.users, port)
        except OSError as error:
            self.workspace.store.close()
            summary = f"cannot listen on port {port}: {error.strerror}"
            raise failure("local-port", summary, hint="choose another with --port. 0 takes a free one.") from None
        settings = {"token": token, "auth_type": "pat"}
        self.credentials = Credentials(self.server.url, settings, "the embedded workspace", self.workspace.store.id)
        self.workspace.credentials = self.credentials
        self.server.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def seed(self, facts: SavedFacts) -> None:
        """Until it stops, the workspace also has the policies and named objects of these facts."""
        self.workspace.facts = facts

    def close(self) -> None:
        try:
            self.workspace.end_runs()
        finally:
            self.server.stop()
            self.workspace.store.close()
