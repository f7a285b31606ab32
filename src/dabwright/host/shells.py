"""Finding a shell. A task's process imports this too, so it needs only the standard library."""

from __future__ import annotations

import os


def find_shell(name: str) -> str | None:
    """The bash in Windows' System32 is passed over: it starts a Linux machine, which has none of the user's tools."""
    from shutil import which

    folders = [folder for folder in os.get_exec_path() if name == "cmd" or "system32" not in folder.lower()]
    return which(name, path=os.pathsep.join(folders))
