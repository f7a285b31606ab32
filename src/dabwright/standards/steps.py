"""This package's steps in resolving. Each imports its work only when a bundle has some, to keep start-up short."""

from __future__ import annotations

import stat
from pathlib import Path
from typing import TYPE_CHECKING

from dabwright.host.files import has_draft
from dabwright.host.git import find_work_tree
from dabwright.model.bundle import Bundle

if TYPE_CHECKING:
    from dabwright.standards.enforcement import Enforcement

SETTINGS_FILE_NAMES = ("dabwright.yml", "dabwright.yaml")


def load_settings(bundle: Bundle) -> None:
    """Sets `bundle.settings` and `bundle.severities`."""
    root, real_root = bundle.root, bundle.root.resolve()
    # Entering a bundle through a link must not shed the standards above its real place.
    folders = [*_folders_above(root), *(_folders_above(real_root) if real_root != root else ()), root]
    paths = (folder / name for folder in folders for name in SETTINGS_FILE_NAMES)
    if files := [path for path in paths if path.is_file() or has_draft(path)]:
        from dabwright.standards.settings import read_settings

        read_settings(bundle, files)


class StandardSteps:
    """Checking needs to know what filling did, and which waivers it used."""

    def __init__(self) -> None:
        self._enforcement: Enforcement | None = None

    def fill(self, bundle: Bundle) -> None:
        from dabwright.standards.enforcement import Enforcement

        self._enforcement = Enforcement(bundle)
        self._enforcement.fill()

    def check(self, _: Bundle) -> None:
        if self._enforcement:
            self._enforcement.check()
            self._enforcement.waivers.report_unused()


def _folders_above(root: Path) -> list[Path]:
    """From the top of the repository down. An export has no `.git` but keeps its standards, so there we go on up."""
    if top := find_work_tree(root):
        return [folder for folder in reversed(root.parents) if folder.is_relative_to(top)]
    owner, folders = root.stat().st_uid, list[Path]()
    for folder in root.parents:
        facts = folder.stat()
        if facts.st_uid != owner or facts.st_mode & stat.S_ISVTX:
            break  # In a folder such as /tmp, someone else could leave a file that changes our jobs.
        folders.insert(0, folder)
    return folders
