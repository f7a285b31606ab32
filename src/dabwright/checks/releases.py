"""What a bundle asks of the official CLI's release: a version, and settings that later ones gave up."""

from __future__ import annotations

import re

from dabwright.model.bundle import Bundle
from dabwright.model.checks import DEPRECATED_SETTING, NEWER_CLI
from dabwright.version import MATCHED_RELEASE

_DEPRECATED = {
    ("bundle", "terraform"): "remove it: it has no effect.",
    ("experimental", "immutable_folder"): "write `sync_mode: immutable` under workspace.",
    ("resources", "pipelines", "*", "development"): "remove it, and set `mode: development` in the target.",
}


def check_release(bundle: Bundle) -> None:
    """It reads the settings as written, before a mode fills any in."""
    for pattern, hint in _DEPRECATED.items():
        for path, node in bundle.config.select(pattern):
            bundle.report(DEPRECATED_SETTING, f"{path[-1]} is deprecated", node, path=path, hint=hint)
    if (engine := bundle.environment.get("DATABRICKS_BUNDLE_ENGINE", "")) not in ("", "direct", "terraform"):
        bundle.error("engine", f'DATABRICKS_BUNDLE_ENGINE names the unknown engine "{engine}"', hint="unset it.")
    path = ("bundle", "databricks_cli_version")
    if (pin := bundle.config.get(*path)) and any(map(_needs_more, pin.text().split(","))):
        release = ".".join(map(str, MATCHED_RELEASE))
        summary = f"the bundle asks for the official CLI {pin.value}, and dabwright matches its release {release}"
        hint = "upgrade dabwright. Until then, read any warning of an unknown field: that field is not deployed."
        bundle.report(NEWER_CLI, summary, pin, path=path, hint=hint)


def _needs_more(bound: str) -> bool:
    """An upper bound never does. Nor does a patch release, which adds no field."""
    found = re.match(r"\s*(>=|>|) ?(\d+)\.(\d+|\*)", bound)
    return found is not None and (int(found[2]), int(found[3].replace("*", "0"))) > MATCHED_RELEASE
