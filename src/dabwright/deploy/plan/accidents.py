"""Telling a resource that was removed from one that may have dropped out of the configuration by accident."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache, partial
from posixpath import normpath

from dabwright.deploy.deployment import Deployment
from dabwright.deploy.plan.actions import Plan
from dabwright.deploy.state.format import Key
from dabwright.model.bundle import Bundle
from dabwright.model.checks import UNKNOWN_FIELD
from dabwright.reports.diagnostic_text import display_path

_EXTENSIONS = (".yml", ".yaml", ".json", ".yml.j2", ".yaml.j2")


def included_sources(bundle: Bundle, keys: Iterable[Key]) -> dict[Key, str]:
    """The included file that defines each key, for those that one does."""
    files = {str(path): display_path(str(path), bundle.root) for path in bundle.files[1:]}
    nodes = ((key, bundle.config.get("resources", key.type, key.name)) for key in keys if files)
    return {key: files[at.file] for key, node in nodes if node and (at := node.location) and at.file in files}


def flag_accidents(deployment: Deployment, plan: Plan) -> None:
    store, suspicion = deployment.store, cache(partial(_suspicion, deployment.bundle))
    for key, step in plan.steps.items():
        file = store.last_success.sources.get(key) or store.ledger.sources.get(key)
        if file and step.action == "delete" and step.destroys and (reason := suspicion(file)):
            step.is_suspect, step.note = True, reason


def _suspicion(bundle: Bundle, file: str) -> str:
    stem = next((file.removesuffix(it) for it in _EXTENSIONS if file.endswith(it)), None)
    if stem is None:
        return ""
    included = {display_path(str(path), bundle.root) for path in bundle.files}
    spellings = (stem + spelling for it in _EXTENSIONS for spelling in (it, it.upper()))
    present = [name for name in dict.fromkeys((file, *spellings)) if (bundle.root / name).is_file()]
    if included.intersection(present):
        return _unread_section(bundle, file)
    if present:
        return f"{present[0]} is still there, and no longer included"
    patterns = (it for it in bundle.empty_includes if fnmatchcase(file, normpath(it)))
    return next((f"the include {pattern}, which gave it, matches nothing now" for pattern in patterns), "")


def _unread_section(bundle: Bundle, file: str) -> str:
    """Such as `resource:` for `resources:`."""
    for found in bundle.diagnostics:
        is_section = found.id == UNKNOWN_FIELD.id and re.fullmatch(r"(targets\.[^.]+)?", "".join(found.paths))
        if is_section and any(display_path(at.file, bundle.root) == file for at in found.locations):
            return f"its file, {file}, has an {found.summary}"
    return ""
