"""Several targets or bundles at once, as `--all-targets` and `--recursive` choose them."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dabwright.api.project import Project
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import DabwrightError, failure
from dabwright.resolve.discovery import find_bundles, find_root


class Selection(NamedTuple):
    project: Project
    all_targets: bool = False
    recursive: bool = False

    @property
    def start(self) -> Path:
        """The folder that is searched, or else the one bundle's."""
        if self.recursive:
            return Path(os.path.abspath(self.project.directory or "."))
        return find_root(self.project.directory, self.project.environment)

    def folders(self) -> list[Path]:
        return find_bundles(self.start) if self.recursive else [self.start]

    def validate(self) -> Iterator[Bundle]:
        """Each chosen target, validated. One that fails does not stop the others."""
        count = 0
        for folder in self.folders():
            for bundle in self.targets_in(folder):
                count += 1
                yield bundle
        if not count:
            raise self.nothing_found()

    def targets_in(self, folder: Path) -> Iterator[Bundle]:
        """Among many bundles, one that lacks the chosen target is passed over."""
        first = self._validated(folder, None if self.all_targets else self.project.options.target)
        if self.all_targets and first.targets:
            for name in first.targets:
                yield first if name == first.target else self._validated(folder, name)
        elif not (self.recursive and any(found.id == "unknown-target" for found in first.diagnostics)):
            yield first

    def nothing_found(self) -> DabwrightError:
        lacking = f' with a target "{self.project.options.target}"' if self.project.options.target else ""
        return failure("no-bundle", f"there is no bundle{lacking} in or below {self.start}", hint="check -C and -t.")

    def _validated(self, folder: Path, target: str | None) -> Bundle:
        with self.project.variant(folder, target=target) as variant:
            return variant.validate()
