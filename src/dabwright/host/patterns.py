"""File patterns: the globs of bundles, those of `.gitignore`, and the looser ones of `sync.include` and `sync.exclude`.

Not `pathspec`: it lacks the second dialect, and importing it would take a third of the time that `validate` has.
"""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from dabwright.host.confinement import is_confined, require_readable

_SPECIAL = frozenset("*?[\\")
_TOKEN = r"(?<![^/])(?:(?:\*\*/)+|\*\*$)|\*|\[[!^]?\]?(?:\[:[a-z]+:\]|[^\]])*+\]|\\.|."
_ANY_NAME = "[^/]*"
_ANY_FOLDERS = "(?:[^/]+/)*"
_WILDCARDS = {"**": ".+", "*": _ANY_NAME, "?": "[^/]"}
_CLASSES = {"digit": "0-9", "lower": "a-z", "upper": "A-Z", "alpha": "a-zA-Z", "alnum": "a-zA-Z0-9", "space": " \t"}


class _Pattern(NamedTuple):
    glob: str
    negated: bool
    anchored: bool  # It starts at the top, not at any depth.
    folders_only: bool = False


def is_glob(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern or "[" in pattern


def expand_glob(base: Path, pattern: str, *, recursive: bool = False) -> list[str]:
    """The matches, sorted, with forward slashes, and relative to `base` unless the pattern is absolute."""
    require_readable(base / pattern, written=pattern)
    if is_glob(pattern):
        from glob import glob

        found = glob(pattern.replace("[^", "[!"), root_dir=base, include_hidden=True, recursive=recursive)
    else:
        found = [pattern] if os.path.exists(base / pattern) else []
    for name in found if is_confined() else ():
        require_readable(base / name, written=f"a match of {pattern}")
    return sorted({os.path.normpath(name).replace(os.sep, "/") for name in found})


class _Run:
    """Neighbouring patterns that give the same answer, so that one lookup and one regex test them all."""

    def __init__(self, patterns: Iterable[_Pattern]) -> None:
        self.names: set[str] = set()
        by_name, by_path = [], []
        for pattern in patterns:
            if pattern.anchored or "/" in pattern.glob:
                by_path.append(_translate(pattern.glob if pattern.anchored else f"**/{pattern.glob}"))
            elif _SPECIAL.isdisjoint(pattern.glob):
                self.names.add(pattern.glob)
            else:
                by_name.append(_translate(pattern.glob))
        self.by_name, self.by_path = (re.compile("|".join(e) or "(?!)", re.DOTALL) for e in (by_name, by_path))

    def matches(self, path: str, name: str) -> bool:
        return name in self.names or bool(self.by_name.fullmatch(name) or self.by_path.fullmatch(path))


class Patterns:
    """An ordered list in which the last match decides."""

    def __init__(self, patterns: Iterable[_Pattern]) -> None:
        self._patterns = list(patterns)
        self._runs: dict[bool, list[tuple[int, _Run]]] = {}

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def last_match(self, path: str, name: str, is_folder: bool) -> int:
        """0 for none, else a rank that grows down the list and is negative for a `!` pattern."""
        if (runs := self._runs.get(is_folder)) is None:
            runs = self._runs[is_folder] = self._compile(is_folder)
        for rank, run in runs:
            if run.matches(path, name):
                return rank
        return 0

    def may_match_below(self, folder: str) -> bool:
        """Whether a folder, given with its final slash, is worth entering."""
        for pattern in self._patterns:
            fixed = re.split(r"[*?\[\\]", pattern.glob, maxsplit=1)[0] if pattern.anchored else ""
            if not pattern.negated and (fixed.startswith(folder) or folder.startswith(fixed)):
                return True
        return False

    def _compile(self, for_folders: bool) -> list[tuple[int, _Run]]:
        runs = [
            (-rank if negated else rank, _Run(p for p in group if for_folders or not p.folders_only))
            for rank, (negated, group) in enumerate(groupby(self._patterns, key=lambda p: p.negated), start=1)
        ]
        return runs[::-1]


def gitignore_patterns(text: str) -> Patterns:
    patterns = []
    for line in text.splitlines():
        glob = line if line.endswith("\\ ") else line.rstrip(" ")
        body = glob.removeprefix("!").removesuffix("/")
        if body and not glob.startswith("#"):
            patterns.append(_Pattern(body.removeprefix("/"), glob[0] == "!", "/" in body, glob[-1] == "/"))
    return Patterns(patterns)


def sync_patterns(globs: Iterable[str]) -> Patterns:
    """As the official CLI reads them: `a/b` and `a/*` match at any depth, but `a/*.txt` only at the top."""
    patterns = []
    for glob in map(str.strip, globs):
        body = posixpath.normpath(glob.removeprefix("!"))
        anchored = body.startswith("/") or "*." in body.partition("/")[2]
        patterns.append(_Pattern(body.removesuffix("/**").lstrip("/"), glob.startswith("!"), anchored))
    return Patterns(patterns)


def _translate(glob: str) -> str:
    expression = "".join(map(_translate_token, re.findall(_TOKEN, glob, re.DOTALL))) if glob else "(?!)"
    parts = [_join_by_wildcard(part.split(_ANY_NAME), _ANY_NAME) for part in expression.split(_ANY_FOLDERS)]
    return _join_by_wildcard(parts, _ANY_FOLDERS)


def _join_by_wildcard(parts: list[str], wildcard: str) -> str:
    """A part between two wildcards keeps its first match. Trying the others would take exponential time."""
    if len(parts) == 1:
        return parts[0]
    first, *inner, last = parts
    return first + "".join(f"(?>{wildcard}?{part})" for part in inner) + wildcard + last


def _translate_token(token: str) -> str:
    if token.startswith("**/"):
        return _ANY_FOLDERS
    if token[0] == "[" and len(token) > 1:
        from fnmatch import translate

        for name, members in _CLASSES.items():
            token = token.replace(f"[:{name}:]", members)
        return "(?!/)" + translate(token.replace("[^", "[!", 1))[:-2]
    return _WILDCARDS.get(token) or re.escape(token[-1])
