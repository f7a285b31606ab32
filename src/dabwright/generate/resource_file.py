"""Generating resources' YAML files and their sources. All is fetched and checked before anything is written."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from dabwright.client.http import Client
from dabwright.generate.kinds import DEFINITION_SUFFIXES, Existing, definition_text, read_existing, type_of
from dabwright.generate.output import refuse_tokens, write_files
from dabwright.generate.settings import Tidied
from dabwright.generate.sources import Sources
from dabwright.host.console import Console
from dabwright.host.files import relative_path
from dabwright.host.patterns import expand_glob
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import WARNING, diagnose, failure
from dabwright.model.identity import as_identifier
from dabwright.model.resource_types import RESOURCE_TYPES
from dabwright.model.tree import Node, Resource
from dabwright.resolve.discovery import root_file
from dabwright.sources.yaml_reader import read_yaml
from dabwright.sources.yaml_writer import dump_yaml

_KEY = r"[^\W\d_][\w-]{0,199}"


class Generated(NamedTuple):
    key: str
    config_file: Path
    secrets: Mapping[str, str]  # The value of each variable that stands in for a secret. It is written nowhere.
    is_included: bool  # Whether the bundle reads the new file.
    type: str  # Such as "jobs".
    id: str


class _Draft(NamedTuple):
    existing: Existing
    tidied: Tidied
    resource: Resource
    config_file: Path


def generate(
    bundle: Bundle,
    client: Client,
    kind: str,
    ids: Sequence[str],
    console: Console,
    *,
    keys: Sequence[str] = (),
    config_dir: Path | None = None,
    source_dir: Path | None = None,
    python_files: bool = False,
    force: bool = False,
) -> list[Generated]:
    """The folders default to `resources` and `src` in the bundle."""
    type = type_of(kind)
    if root_file(bundle.root) is None:
        raise failure("no-bundle", "generate needs a databricks.yml", hint="run `dabwright migrate` first.")
    found = list({it.id: it for it in client.map(partial(read_existing, client, type), ids)}.values())
    if keys and not len(found) == len(keys) == len(set(keys)):
        raise failure("usage", "each resource needs a key of its own", hint="give --key once for each, or not at all.")
    config_dir = (config_dir or bundle.root / "resources").resolve()
    source_dir = (source_dir or bundle.root / ("src/app" if type == "apps" and len(found) == 1 else "src")).resolve()
    if type not in DEFINITION_SUFFIXES and not source_dir.is_relative_to(bundle.sync_root):
        raise failure("usage", f"{source_dir} is outside the files that the bundle uploads", hint="choose another -s.")
    drafts = []
    for existing, key in zip(found, keys or _default_keys(type, found), strict=True):
        config_file = config_dir / f"{key}.{RESOURCE_TYPES[type].singular}.yml"
        _check_key(bundle, key, config_file)
        tidied = Tidied(type, key, existing.settings)
        console.hide(tidied.secrets.values())
        drafts.append(_Draft(existing, tidied, Resource(type, key, Node.of(tidied.settings)), config_file))
    files, missing = _sources(client, drafts, source_dir, config_dir, python_files)
    if not force:
        refuse_tokens(files, bundle.root)
    write_files(files | {draft.config_file: _as_yaml(draft) for draft in drafts}, force, bundle.root, console)
    for path in sorted(missing):
        summary = f"{path} is not in the workspace, so it was not downloaded"
        console.show(diagnose("source-missing", WARNING, summary, hint="correct the path."))
    return [_report(bundle, draft, console) for draft in drafts]


def _sources(
    client: Client, drafts: Sequence[_Draft], source_dir: Path, config_dir: Path, python_files: bool
) -> tuple[dict[Path, bytes], list[str]]:
    """The files to write, which the resources then point at, and the paths that the workspace lacks."""
    files: dict[Path, bytes] = {}
    missing: list[str] = []
    # Jobs and pipelines share a folder, as they may share notebooks. An app is deployed with all that is in its own.
    folders: dict[Path, list[Resource]] = {}
    for existing, _, resource, _ in drafts:
        folder = source_dir / resource.key if resource.type == "apps" and len(drafts) > 1 else source_dir
        if existing.definition is not None:
            path = folder / f"{resource.key}{DEFINITION_SUFFIXES[resource.type]}"
            files[path] = definition_text(existing.definition)
            resource.node.attach("file_path", Node(relative_path(path, config_dir)))
        elif resource.type == "apps" and existing.settings.keys().isdisjoint(("source_code_path", "git_source")):
            files[folder / ".gitkeep"] = b""  # It has no code yet, but a bundle must name a folder that exists.
            resource.node.attach("source_code_path", Node(relative_path(folder, config_dir)))
        else:
            folders.setdefault(folder, []).append(resource)
    for folder, resources in folders.items():
        sources = Sources(client, resources, python_files)
        files |= sources.place(folder, config_dir)
        missing += sources.missing
    return files, missing


def _as_yaml(draft: _Draft) -> bytes:
    type, key, node = draft.resource.type, draft.resource.key, draft.resource.node
    variables = {name: {"description": f"A secret that {key} held as plain text."} for name in draft.tidied.secrets}
    document = {**({"variables": variables} if variables else {}), "resources": {type: {key: node.plain()}}}
    return dump_yaml(document).encode()


def _default_keys(type: str, found: Sequence[Existing]) -> list[str]:
    """Resources of one name are told apart by their ids."""
    row = RESOURCE_TYPES[type]
    names = [as_identifier(existing.settings.get(row.naming.field, ""))[:100] for existing in found]
    keys = [name if re.fullmatch(_KEY, name) else as_identifier(f"{row.singular}_{name}") for name in names]
    return [
        as_identifier(f"{key}_{it.id}") if keys.count(key) > 1 else key for key, it in zip(keys, found, strict=True)
    ]


def _check_key(bundle: Bundle, key: str, config_file: Path) -> None:
    if not re.fullmatch(_KEY, key):
        hint = "start with a letter, and use letters, digits, - and _."
        raise failure("usage", f'"{key}" cannot be a key', hint=hint)
    for resource in bundle.resources():
        location = resource.node.key_location
        if resource.key == key and (location is None or Path(location.file) != config_file):
            summary = f'the bundle already has "{key}"'
            raise failure("duplicate-key", summary, location, hint="choose another with --key.")


def _check_included(bundle: Bundle, config_file: Path, console: Console) -> bool:
    # Resolving replaced the patterns by the files that they matched then, so read them again.
    name = relative_path(config_file, bundle.root)
    patterns = read_yaml(bundle.files[0]).items("include")
    if any(name in expand_glob(bundle.root, pattern.text()) for pattern in patterns):
        return True
    hint = f"add {posixpath.join(posixpath.dirname(name), '*.yml')} to `include` in {bundle.files[0].name}."
    console.show(diagnose("not-included", WARNING, f"the bundle does not read {name} yet", hint=hint))
    return False


def _report(bundle: Bundle, draft: _Draft, console: Console) -> Generated:
    def warn(id: str, summary: str, hint: str) -> None:
        console.show(diagnose(id, WARNING, summary, hint=hint))

    existing, tidied, resource, config_file = draft
    console.show_all(existing.warnings)
    if tidied.unknown:
        summary = f"these fields are not known, and were left out: {', '.join(tidied.unknown)}"
        warn("unknown-field", summary, "upgrade dabwright. Once the resource is bound, a deploy would remove them.")
    for name in tidied.secrets:
        hint = f"set BUNDLE_VAR_{name}, or use {{{{secrets/SCOPE/KEY}}}} in its place and remove the variable."
        warn("secret-withheld", f"a value that looks like a secret was replaced by ${{var.{name}}}", hint)
    if owner := existing.settings.get("deployment", {}).get("metadata_file_path"):
        summary = f"a bundle already deploys this resource, from {owner.removesuffix('/state/metadata.json')}"
        warn("already-in-bundle", summary, "unbind it there before you bind it here, or both will rewrite it.")
    is_included = _check_included(bundle, config_file, console)
    console.say(f"Generated {resource.type}.{resource.key}.")
    return Generated(resource.key, config_file, tidied.secrets, is_included, resource.type, existing.id)
