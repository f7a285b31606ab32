"""Whether a bundle differs from its earlier self, or from what is deployed. Each test gives a reason, or ""."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from dabwright.deploy.deployment import Deployment
from dabwright.deploy.history import History, read_history
from dabwright.deploy.plan.wanted import read_wanted
from dabwright.deploy.read_ahead import reading_ahead
from dabwright.deploy.state.drift import is_unset
from dabwright.deploy.state.format import EMBEDDED_LIST
from dabwright.host.files import relative_path
from dabwright.model.bundle import Bundle
from dabwright.model.graph import reachable
from dabwright.model.plain_data import without
from dabwright.model.tree import Node
from dabwright.resolve.variables import is_given
from dabwright.sync.libraries import library_patterns
from dabwright.sync.local_files import read_local_files
from dabwright.sync.records import Records

_BUILD_FILES = (
    *("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "MANIFEST.in", "Makefile", "package.json"),
    *("pom.xml", "build.sbt", "*.gradle*", "*.sh"),
)
_PATH_UPWARDS = r"(?<!\.)\.\.(?![.\w])(?:/[\w.@+/-]*)?"
_FROM_THE_TOP = r"show-toplevel|GITHUB_WORKSPACE|BUILD_SOURCESDIRECTORY|CI_PROJECT_DIR|\.parent\.parent|\.parents\["


def difference(before: Bundle, after: Bundle) -> str:
    """Both are resolved offline, `before` in a copy of its revision."""
    if _configuration(before) != _configuration(after):
        return "its configuration changed"
    old, new = _digests(before), _digests(after)
    return next((f"{path} changed" for path in sorted({*old, *new}) if old.get(path) != new.get(path)), "")


def changed_build_input(bundle: Bundle, changed: Collection[Path]) -> str:
    for place in sorted(_build_inputs(bundle)) if changed else ():
        # A submodule is one changed path, which may be above the input.
        if hit := next((it for it in changed if it.is_relative_to(place) or place.is_relative_to(it)), None):
            return f"its build may read {relative_path(hit, bundle.root)}, which changed"
    return ""


def last_deploy(deployment: Deployment) -> tuple[str, str]:
    """The commit of the last finished deploy, and why the bundle cannot be taken to be deployed as it is now.

    The commit alone would miss a deploy that failed later, and one of edited files, other variables or a selection.
    """
    bundle, commit = deployment.bundle, ""
    with reading_ahead(deployment, resources=False):
        store, records = deployment.store, Records(bundle, deployment.client)
        is_at_rest = deployment.is_at_rest
        has_libraries = bundle.config.entries("artifacts") or library_patterns(bundle)
        history = read_history(bundle, deployment.client) if has_libraries else History()
    with suppress(ValueError, LookupError, TypeError):
        commit = str(json.loads(store.metadata or b"")["config"]["bundle"]["git"]["commit"])
    if not (store.metadata and is_at_rest):
        return commit, "it has no finished deploy"
    if not commit:
        return commit, "its last deploy names no commit"
    # Nothing below tells one build of a library from another.
    if history and history[0].is_partial:
        return commit, "its last deploy took only some of its resources"
    recipes = (bundle.config.get("artifacts"), bundle.config.get("experimental", "scripts"))
    if any(_rests_on_given(node) for recipe in recipes if recipe for _, node in recipe.walk()):
        return commit, "its build or a hook uses a variable that is given from outside the files"
    built = [Path(it.value).parent for _, it in bundle.config.select(("artifacts", "*", "files", "*", "source"))]
    local = {path: file.digest for path, file in read_local_files(bundle).items()}
    for path in sorted({*local, *records.hashes.files}) if records.in_step else ():
        if local.get(path) != records.hashes.files.get(path) and (bundle.sync_root / path).parent not in built:
            return commit, f"{path} is not as it was deployed"
    wanted = read_wanted(bundle, deployment.handlers)
    for key in sorted({*wanted, *store.entries}):
        it, entry = wanted.get(key), store.entries.get(key)
        if it and not entry and key.part == "grants" and not it.settings.value[EMBEDDED_LIST]:
            continue
        if not it and deployment.adoption.keep_absent:
            continue
        if not (it and entry and _agrees(it.settings.value, without(store.redactor.reveal(entry.settings), "etag"))):
            return commit, f"{key} is not as it was deployed"
    return commit, ""


def _rests_on_given(node: Node) -> bool:
    return is_given(node) or any(_rests_on_given(use.target) for use in node.via)


def _agrees(wanted: Any, deployed: Any) -> bool:
    """What only a deploy fills in, such as an id or a wheel's path, agrees with anything."""
    if type(wanted) is type(deployed) is dict:
        return all(_agrees(wanted.get(key), deployed.get(key)) for key in {*wanted, *deployed})
    if type(wanted) is type(deployed) is list:
        return len(wanted) == len(deployed) and all(map(_agrees, wanted, deployed))
    if type(wanted) is str and (re.search(r"\$\{(resources|artifacts)\.", wanted) or "/.internal/" in str(deployed)):
        return True
    return bool(wanted == deployed) or (is_unset(wanted) and is_unset(deployed))


def _configuration(bundle: Bundle) -> str:
    """Less what no deploy uses by itself, and where the checkout is."""
    config = without(bundle.config.plain(), "variables", "include", "scripts")
    config["bundle"] = without(config["bundle"], "git")
    top = json.dumps(str(bundle.repository or bundle.root))[1:-1]
    return json.dumps(config, sort_keys=True, default=str).replace(top, "")


def _digests(bundle: Bundle) -> dict[str, str]:
    return {path: file.digest for path, file in read_local_files(bundle).items()}


def _build_inputs(bundle: Bundle) -> set[Path]:
    """The folders and files that builds, hooks and libraries may read."""
    top = bundle.repository or bundle.root
    commands = [(bundle.root, it.text()) for it in bundle.config.entries("experimental", "scripts").values()]
    starts = [_before_wildcards(bundle.sync_root / pattern) for pattern in library_patterns(bundle)]
    starts += (bundle.root / path for _, path in bundle.pinned_files.uses)
    for artifact in bundle.config.entries("artifacts").values():
        commands.append((bundle.root / artifact.text("path"), artifact.text("build")))
        starts += (_before_wildcards(bundle.root / it.text("source")) for it in artifact.items("files"))
    if bundle.dbx:
        commands.append((bundle.root, ""))
    for folder, command in commands:
        starts += (folder, *_named_in(command, folder, top))

    def leads_to(place: Path) -> Iterator[Path]:
        if not place.is_relative_to(top):
            return
        is_script = place.is_file() and place.suffix in (".sh", ".py", ".toml", ".txt", "")
        files = [place] if is_script else [file for name in _BUILD_FILES for file in place.glob(name) if file.is_file()]
        for file in files:
            text = file.read_text(encoding="utf-8", errors="replace")
            yield from _named_in(text, file.parent, top)
            if re.search(r"workspace\s*=\s*true", text):  # Its dependencies are anywhere in a uv workspace.
                yield next((it for it in file.parent.parents if (it / "pyproject.toml").is_file()), top)
        yield from (it.resolve() for pattern in ("*", "*/*") for it in place.glob(pattern) if it.is_symlink())

    return {it for it in reachable((Path(os.path.normpath(it)) for it in starts), leads_to) if it.is_relative_to(top)}


def _named_in(text: str, folder: Path, top: Path) -> Iterator[Path]:
    for path in re.findall(_PATH_UPWARDS, text.replace("\\", "/")):
        place = Path(os.path.normpath(folder / path))
        yield top if top.is_relative_to(place) else place
    if re.search(_FROM_THE_TOP, text):
        yield top


def _before_wildcards(pattern: Path) -> Path:
    return next(it for it in (pattern, *pattern.parents) if not re.search(r"[*?\[]", it.name) and "*" not in str(it))
