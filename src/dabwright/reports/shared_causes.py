"""One line that changes many bundles is one cause, however many of their targets it reaches."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from typing import NamedTuple

from dabwright.reports.diff import Cause, Diff


class Reached(NamedTuple):
    folder: str  # The bundle's.
    diff: Diff
    cause: Cause


class Across(NamedTuple):
    causes: list[list[Reached]]  # The farthest-reaching first. Their files start at the folder that was searched.
    standards: dict[tuple[str, str, str], list[str]]  # By name and both statuses: the folder of each target.
    rest: list[Diff]  # What is left that is one bundle's own.


def across_bundles(diffs: Sequence[Diff], folders: Sequence[str]) -> Across:
    causes: dict[tuple[str, int, bool, str], list[Reached]] = {}
    standards: dict[tuple[str, str, str], list[str]] = {}
    for folder, diff in zip(folders, diffs, strict=True):
        for cause in diff.causes:
            key = _key(folder, cause)
            causes.setdefault(key, []).append(Reached(folder, diff, cause._replace(file=key[0])))
        for name, statuses in diff.standards.items():
            standards.setdefault((name, *statuses), []).append(folder)
    causes = {key: same for key, same in causes.items() if len({it.folder for it in same}) > 1}
    standards = {key: same for key, same in standards.items() if len(set(same)) > 1}
    rest = []
    for folder, diff in zip(folders, diffs, strict=True):
        own = [cause for cause in diff.causes if _key(folder, cause) not in causes]
        told = {cost for cause in diff.causes if _key(folder, cause) in causes for cost in cause.costs}
        told -= {cost for cause in own for cost in cause.costs}
        kept = {name: pair for name, pair in diff.standards.items() if (name, *pair) not in standards}
        rest.append(diff._replace(causes=own, costs=[it for it in diff.costs if it not in told], standards=kept))
    return Across(sorted(causes.values(), key=lambda same: -len(same)), standards, rest)


def _key(folder: str, cause: Cause) -> tuple[str, int, bool, str]:
    file = posixpath.normpath(posixpath.join(folder, cause.file)) if cause.file else ""
    return file, cause.line, cause.in_base, "" if file else cause.label
