"""This package's steps in resolving. Each imports its work only when a bundle has some, to keep start-up short."""

from __future__ import annotations

import stat
from pathlib import Path

from dabwright.host.git import find_work_tree
from dabwright.model.bundle import Bundle, LoadBundle
from dabwright.model.checks import RUNTIME_ALIAS
from dabwright.model.jobs import clusters_of

SETTINGS_FILE_NAMES = ("dabwright.yml", "dabwright.yaml")


def load_settings(bundle: Bundle) -> None:
    """Sets `bundle.settings` and `bundle.severities`."""
    root, real_root = bundle.root, bundle.root.resolve()
    # Entering a bundle through a link must not shed the standards above its real place.
    folders = [*_folders_above(root), *(_folders_above(real_root) if real_root != root else ()), root]
    if files := [path for folder in folders for name in SETTINGS_FILE_NAMES if (path := folder / name).is_file()]:
        from dabwright.standards.settings import read_settings

        read_settings(bundle, files)


def apply_standard_defaults(bundle: Bundle) -> None:
    """Runs before the mutators, which see what it fills in."""
    if bundle.settings.entries("standards"):
        from dabwright.standards.enforcement import Enforcement

        bundle.workings.put(Enforcement(bundle)).fill()


def check_standards(bundle: Bundle) -> None:
    """Runs after the mutators, so that none can undo a standard."""
    if bundle.settings.entries("standards"):
        from dabwright.standards.enforcement import Enforcement

        enforcement = bundle.workings[Enforcement]
        enforcement.check()
        enforcement.waivers.report_unused()


def apply_policies(bundle: Bundle, load_bundle: LoadBundle) -> None:
    """Check clusters against their policies. The only change is to drop client-side defaults that a policy decides."""
    under_policy = []
    for cluster in clusters_of(bundle.resources("jobs", "pipelines", "clusters")):
        if cluster.node.text("policy_id"):
            under_policy.append(cluster)
        if cluster.node.text("spark_version").startswith("auto:"):
            runtime, hint = cluster.node.value["spark_version"], "name a runtime, or leave it to the policy's default."
            summary = f"{runtime.value} is for policies, and a workspace may refuse it on a cluster"
            bundle.report(RUNTIME_ALIAS, summary, runtime, path=(*cluster.path, "spark_version"), hint=hint)
    if under_policy or bundle.config.entries("resources", "cluster_policies"):
        from dabwright.policies.compliance import check_clusters

        check_clusters(bundle, under_policy, load_bundle)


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
