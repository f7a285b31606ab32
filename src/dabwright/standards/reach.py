"""Which bundles and targets a standard or a waiver reaches, and names in it that reach nothing."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from dabwright.model.bundle import Bundle
from dabwright.model.checks import UNMATCHED_NAME
from dabwright.model.diagnostics import did_you_mean
from dabwright.model.tree import Node

_NEAR_MISS = 0.8  # "prod" is a slip for "prd", but "staging" is not one for "testing".
_PRODUCTION = ("prd", "prod", "production", "live")
_PRODUCTION_NAME = rf"(?i)(.*[-_.])?({'|'.join(_PRODUCTION)})([-_.\d*].*)?"


def reaches(bundle: Bundle, entry: Node) -> bool:
    """Whether it applies here. A slip is reported whichever target is being resolved."""
    if is_own(bundle, entry):
        check_names(bundle, entry.items("bundles"), [bundle.name], "bundle")
    if not is_named(bundle.name, entry.items("bundles")):
        return False
    check_names(bundle, entry.items("targets"), bundle.targets or [bundle.target], "target")
    return is_named(bundle.target, entry.items("targets")) and _has_mode(bundle, entry)


def stands_in_for_production(bundle: Bundle, entry: Node) -> bool:
    """Whether an inherited standard is for production, and misses this target only for its name or lack of mode."""
    if is_own(bundle, entry) or not is_named(bundle.name, entry.items("bundles")):
        return False
    names, modes = entry.items("targets"), entry.read("modes") or ()
    is_so_named = re.fullmatch(_PRODUCTION_NAME, bundle.target) is not None
    if is_named(bundle.target, names):
        return "production" in modes and not bundle.mode and is_so_named
    is_the_one = bundle.target.lower() in _PRODUCTION or not any(is_named(name, names) for name in bundle.targets)
    # A name such as prod_eu picks one of several, and says nothing of the others.
    names_production = any(it.value.lower().strip("*") in _PRODUCTION for it in names)
    is_production = bundle.mode == "production" or (is_so_named and not bundle.mode)
    return names_production and is_production and is_the_one and (not modes or "production" in modes)


def _has_mode(bundle: Bundle, entry: Node) -> bool:
    return not entry.items("modes") or bundle.mode in entry.read("modes")


def is_own(bundle: Bundle, entry: Node) -> bool:
    """Whether it is written beside this bundle, and not in a file that others inherit."""
    return entry.mark is not None and Path(entry.mark.name.base) == bundle.root


def is_named(name: str, patterns: Sequence[Node]) -> bool:
    """No patterns means every name. Letter case does not count."""
    return not patterns or any(fnmatchcase(name.lower(), pattern.value.lower()) for pattern in patterns)


def check_names(bundle: Bundle, patterns: Sequence[Node], known: Collection[str], noun: str) -> None:
    """Bundles that share a file need not share their names, so in an inherited one only a near miss is reported."""
    unmatched = [pattern for pattern in patterns if not any(is_named(name, [pattern]) for name in known)]
    for pattern in unmatched:
        summary = f'{bundle.name} has no {noun} "{pattern.value}"'
        unlisted = [name for name in known if not is_named(name, patterns)]
        if hint := did_you_mean(pattern.value, unlisted, likeness=_NEAR_MISS):
            bundle.error("settings", summary, pattern, hint=f"{hint} If both are meant, list both.")
        elif is_own(bundle, pattern) and len(unmatched) == len(patterns):
            bundle.error("settings", summary, pattern, hint=f"it has {', '.join(known) or 'none'}.")
        elif is_own(bundle, pattern):
            bundle.report(UNMATCHED_NAME, summary, pattern, hint="remove the name, or correct it.")
