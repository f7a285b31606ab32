"""The code of a job's `git_source`, read from the user's own repository. Nothing is fetched."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from dabwright.host.notebooks import language_of, remote_name
from dabwright.host.revision import Repository
from dabwright.local.engine.outcomes import TaskFailure, unsupported
from dabwright.local.engine.workspace import DeployedFile
from dabwright.model.diagnostics import DabwrightError
from dabwright.model.plain_data import JsonObject
from dabwright.model.secrets import without_logins

REPOS = "/Repos/.internal"


class GitSource:
    def __init__(self, settings: JsonObject, repository: str) -> None:
        url = without_logins(settings.get("git_url", ""))
        if not repository:
            raise unsupported(f"its code comes from {url}, and the bundle is not in a clone of that")
        self._repository = Repository(Path(repository), os.environ)
        remotes = self._repository.remotes()
        matching = [name for name, address in remotes.items() if _identity(address) == _identity(url)]
        if commit := settings.get("git_commit"):
            self.revision, candidates = f"commit {commit}", [commit]
        elif not matching:  # Another repository's branch of that name would be other code.
            raise unsupported(f"its code comes from {url}, which is not a remote of the bundle's repository")
        elif tag := settings.get("git_tag"):
            self.revision, candidates = f"tag {tag}", [f"refs/tags/{tag}"]
        else:
            branch = settings.get("git_branch", "")
            self.revision = f"branch {branch}"
            candidates = [f"refs/heads/{branch}", *(f"refs/remotes/{remote}/{branch}" for remote in matching)]
        self.commit = next(filter(None, map(self._repository.find_commit, candidates)), "")
        if not self.commit:
            raise unsupported(f"its code comes from {self.revision} of {url}, which this clone lacks: run git fetch")
        self.root = f"{REPOS}/{self.commit}"

    def files(self) -> Iterator[DeployedFile]:
        try:
            with self._repository.copy_at(self.commit) as copy:
                for file in copy.top.rglob("*"):
                    name = file.relative_to(copy.top).as_posix()
                    if file.is_file() and ".git" not in name.split("/"):
                        content = file.read_bytes()
                        language = language_of(posixpath.splitext(name)[1].lower(), content) or ""
                        yield DeployedFile(f"{self.root}/{remote_name(name) if language else name}", content, language)
        except DabwrightError as error:
            raise TaskFailure(f"cannot read {self.revision}: {error}") from None


def _identity(url: str) -> str:
    """The same for a repository's HTTPS and SSH addresses."""
    bare = re.sub(r"^(\w+://)?([^@/]+@)?", "", url.strip().lower()).replace(":", "/")
    return bare.rstrip("/").removesuffix(".git")
