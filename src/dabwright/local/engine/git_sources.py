"""The code of a job's `git_source`, read from the user's own repository. Nothing is fetched."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dabwright.host.notebooks import language_of, remote_name
from dabwright.host.revision import Repository
from dabwright.local.engine.outcomes import unsupported
from dabwright.local.engine.workspace import DeployedFile
from dabwright.model.diagnostics import DabwrightError
from dabwright.model.plain_data import JsonObject
from dabwright.model.secrets import without_logins


class GitFiles(NamedTuple):
    revision: str  # In words.
    commit: str
    root: str  # In the workspace.
    files: list[DeployedFile]


def read_git_source(settings: JsonObject, folder: str) -> GitFiles:
    url = without_logins(settings.get("git_url", ""))
    if not folder:
        raise unsupported(f"its code comes from {url}, and the bundle is not in a clone of that")
    repository = Repository(Path(folder), os.environ)
    if commit := settings.get("git_commit"):
        revision, candidates = f"commit {commit}", [commit]
    elif _identity(repository.checkout.origin_url) != _identity(url):  # Its branch of that name would be other code.
        raise unsupported(f"its code comes from {url}, which is not the origin of the bundle's repository")
    elif tag := settings.get("git_tag"):
        revision, candidates = f"tag {tag}", [f"refs/tags/{tag}"]
    else:
        branch = settings.get("git_branch", "")
        revision, candidates = f"branch {branch}", [f"refs/heads/{branch}", f"refs/remotes/origin/{branch}"]
    for candidate in candidates:
        with suppress(DabwrightError), repository.copy_at(candidate) as copy:
            commit = Repository(copy.top, {}).checkout.commit
            root = f"/Repos/.internal/{commit}"
            return GitFiles(revision, commit, root, list(_files(copy.top, root)))
    raise unsupported(f"its code comes from {revision} of {url}, which this clone lacks: run git fetch")


def _files(top: Path, root: str) -> Iterator[DeployedFile]:
    for file in top.rglob("*"):
        name = file.relative_to(top).as_posix()
        if file.is_file() and ".git" not in name.split("/"):
            content = file.read_bytes()
            language = language_of(file.suffix.lower(), content) or ""
            yield DeployedFile(f"{root}/{remote_name(name) if language else name}", content, language)


def _identity(url: str) -> str:
    """The same for a repository's HTTPS and SSH addresses."""
    bare = re.sub(r"^(\w+://)?([^@/]+@)?", "", url.strip().lower()).replace(":", "/")
    return bare.rstrip("/").removesuffix(".git")
