"""This package's steps in resolving. Each imports its work only when a bundle has some, to keep start-up short."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from dabwright.host.files import has_draft, is_shared_folder
from dabwright.host.git import find_work_tree, git_folders
from dabwright.model.bundle import Bundle
from dabwright.model.origins import Location
from dabwright.model.references import has_reference

if TYPE_CHECKING:
    from dabwright.standards.enforcement import Enforcement
    from dabwright.standards.filling import FindFaults

_FILLING = ("default", "fixed", "add")
SETTINGS_FILE_NAMES = ("dabwright.yml", "dabwright.yaml")
BASELINE_FILE = ".dabwright/baseline.json"


def load_settings(bundle: Bundle) -> None:
    """Sets `bundle.settings` and `bundle.severities`."""
    paths = (folder / name for folder in settings_folders(bundle.root) for name in SETTINGS_FILE_NAMES)
    if files := [path for path in paths if path.is_file() or has_draft(path)]:
        from dabwright.standards.settings import read_settings

        read_settings(bundle, files)


def apply_baseline(bundle: Bundle, *, naming_unused: bool = False) -> None:
    """Sets `bundle.baselined`. As with settings, those of the folders above apply too."""
    paths = dict.fromkeys(folder / BASELINE_FILE for folder in settings_folders(bundle.root))
    if files := [path for path in paths if path.is_file()]:
        from dabwright.standards.baseline import apply_baselines

        apply_baselines(bundle, files, naming_unused=naming_unused)


class StandardSteps:
    """Checking needs to know what filling did, and which waivers it used."""

    def __init__(self, faults_in: Callable[[Bundle], FindFaults], resolve_target: Callable[[str], Bundle]) -> None:
        self._faults_in = faults_in
        self._resolve_target = resolve_target  # Another of this bundle's, with none of its code run.
        self._enforcement: Enforcement | None = None

    def fill_target(self, bundle: Bundle) -> None:
        if has_reference(bundle.name + bundle.mode):  # Which standards reach the target cannot be told yet.
            return
        standards = bundle.settings.entries("standards").values()
        if any(it.read("for") in ("targets", ["targets"]) and it.value.keys() & _FILLING for it in standards):
            self._started(bundle).fill_target()

    def fill(self, bundle: Bundle) -> None:
        self._started(bundle).fill(self._faults_in(bundle))

    def check(self, _: Bundle) -> None:
        if self._enforcement:
            self._enforcement.check()
            self._enforcement.waivers.report_unused(cache(self._waivers_used_in))

    def _started(self, bundle: Bundle) -> Enforcement:
        from dabwright.standards.enforcement import Enforcement

        self._enforcement = self._enforcement or Enforcement(bundle)
        return self._enforcement

    def _waivers_used_in(self, target: str) -> set[Location | None] | None:
        from dabwright.standards.enforcement import has_code

        other = self._resolve_target(target)
        if other.failed or has_code(other):
            return None
        enforcement = StandardSteps(self._faults_in, self._resolve_target)._started(other)
        with other.recording_errors():
            enforcement.fill_target()
            enforcement.fill(self._faults_in(other))
            enforcement.check()
        return enforcement.waivers.used


def settings_folders(root: Path) -> list[Path]:
    """Those whose settings apply to a bundle, ending with its own."""
    real_root = root.resolve()
    # Entering a bundle through a link must not shed the standards above its real place.
    return [*_folders_above(root), *(_folders_above(real_root) if real_root != root else ()), root]


def outer_repository(top: Path) -> Path | None:
    """The outermost one around a repository, if that inherits settings from it."""
    above = _folders_above(top)
    return above[0] if any((folder / name).is_file() for folder in above for name in SETTINGS_FILE_NAMES) else None


def _folders_above(root: Path) -> list[Path]:
    """From the top of the outermost repository down. An export has no `.git`, so there we go on up."""
    if not (top := find_work_tree(root)):
        return _owned_folders_above(root)
    for outer in reversed(_owned_folders_above(top)):
        own, shared = git_folders(top)
        if own != shared:
            break  # A linked work tree has its own copy of the settings, wherever it is kept.
        if (outer / ".git").exists():
            top = outer
    return [folder for folder in reversed(root.parents) if folder.is_relative_to(top)]


def _owned_folders_above(root: Path) -> list[Path]:
    folders = list[Path]()
    for folder in root.parents:
        if is_shared_folder(folder, root):
            break  # Someone else could leave a file there that changes our jobs.
        folders.insert(0, folder)
    return folders
