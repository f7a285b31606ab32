"""Generating a resource's YAML file and its sources. Everything is fetched and checked before anything is written."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from dabwright.client.errors import NotFound
from dabwright.client.http import Client
from dabwright.generate.settings import Tidied, job_settings, pipeline_settings
from dabwright.generate.sources import Sources
from dabwright.host.console import Console
from dabwright.host.files import relative_path, write_atomically
from dabwright.host.patterns import expand_glob
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import WARNING, diagnose, failure
from dabwright.model.identity import as_identifier
from dabwright.model.plain_data import JsonObject
from dabwright.model.secrets import issued_secrets
from dabwright.model.tree import Node, Resource
from dabwright.model.wording import listed
from dabwright.resolve.discovery import root_file
from dabwright.sources.yaml_reader import read_yaml
from dabwright.sources.yaml_writer import dump_yaml

_KEY = r"[^\W\d_][\w-]{0,199}"


class Generated(NamedTuple):
    key: str
    config_file: Path
    secrets: Mapping[str, str]  # The value of each variable that stands in for a secret. It is written nowhere.
    is_included: bool  # Whether the bundle reads the new file.


def generate(
    bundle: Bundle,
    client: Client,
    kind: Literal["job", "pipeline"],
    id: str,
    console: Console,
    *,
    key: str = "",
    config_dir: Path | None = None,
    source_dir: Path | None = None,
    python_files: bool = False,
    force: bool = False,
) -> Generated:
    """The folders default to `resources` and `src` in the bundle."""
    if root_file(bundle.root) is None:
        raise failure("no-bundle", "generate needs a databricks.yml", hint="run `dabwright migrate` first.")
    config_dir = (config_dir or bundle.root / "resources").resolve()
    source_dir = (source_dir or bundle.root / "src").resolve()
    if not source_dir.is_relative_to(bundle.sync_root):
        raise failure("usage", f"{source_dir} is outside the files that the bundle uploads", hint="choose another -s.")
    settings, type = _read(client, kind, id), f"{kind}s"
    key = key or _default_key(kind, settings.get("name", ""))
    config_file = config_dir / f"{key}.{kind}.yml"
    _check_key(bundle, key, config_file)
    tidied = Tidied(type, key, settings)
    console.hide(tidied.secrets.values())
    resource = Resource(type, key, Node.of(tidied.settings))
    sources = Sources(client, resource, python_files)
    files = sources.place(source_dir, config_dir)
    if not force:
        _refuse_tokens(files, bundle.root)
    variables = {name: {"description": f"A secret that {key} held as plain text."} for name in tidied.secrets}
    document = {**({"variables": variables} if variables else {}), "resources": {type: {key: resource.node.plain()}}}
    _write({**files, config_file: dump_yaml(document).encode()}, force, bundle.root, console)
    _warn(settings, tidied, sources, console)
    is_included = _check_included(bundle, config_file, console)
    return Generated(key, config_file, tidied.secrets, is_included)


def _refuse_tokens(files: Mapping[Path, bytes], root: Path) -> None:
    """A setting can become a variable, but code cannot be rewritten, and the next commit would publish it."""
    holding = [file for file, content in files.items() if issued_secrets(content.decode(errors="replace"))]
    if holding:
        names = listed(relative_path(file, root) for file in holding)
        hint = (
            "revoke it, and read its replacement with dbutils.secrets.get. To download the code as it is, pass --force."
        )
        raise failure("credential-file", f"{names} would hold a token or a private key", hint=hint)


def _read(client: Client, kind: str, id: str) -> JsonObject:
    try:
        return job_settings(client, id) if kind == "job" else pipeline_settings(client, id)
    except NotFound:
        hint = "check the id, and that the target or profile names the right workspace."
        raise failure("resource-unknown", f"{client.host} has no {kind} {id}", hint=hint) from None


def _default_key(kind: str, name: str) -> str:
    key = as_identifier(name)[:100]
    return key if re.fullmatch(_KEY, key) else as_identifier(f"{kind}_{key}")


def _check_key(bundle: Bundle, key: str, config_file: Path) -> None:
    if not re.fullmatch(_KEY, key):
        hint = "start with a letter, and use letters, digits, - and _."
        raise failure("usage", f'"{key}" cannot be a key', hint=hint)
    for resource in bundle.resources():
        location = resource.node.key_location
        if resource.key == key and (location is None or Path(location.file) != config_file):
            summary = f'the bundle already has "{key}"'
            raise failure("duplicate-key", summary, location, hint="choose another with --key.")


def _write(files: Mapping[Path, bytes], force: bool, root: Path, console: Console) -> None:
    def shown(path: Path) -> str:
        return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()

    changed = {path: content for path, content in files.items() if not path.is_file() or path.read_bytes() != content}
    if in_the_way := [shown(path) for path in changed if path.is_dir() or (path.exists() and not force)]:
        hint = "pass --force to replace files, or choose other folders with -d and -s."
        raise failure("file-exists", "nothing was written, as these exist", detail="\n".join(in_the_way), hint=hint)
    for path, content in changed.items():
        write_atomically(path, content, 0o666)
        console.detail(f"Wrote {shown(path)}")


def _check_included(bundle: Bundle, config_file: Path, console: Console) -> bool:
    # Resolving replaced the patterns by the files that they matched then, so read them again.
    name = relative_path(config_file, bundle.root)
    patterns = read_yaml(bundle.files[0]).items("include")
    if any(name in expand_glob(bundle.root, pattern.text()) for pattern in patterns):
        return True
    hint = f"add {posixpath.join(posixpath.dirname(name), '*.yml')} to `include` in {bundle.files[0].name}."
    console.show(diagnose("not-included", WARNING, f"the bundle does not read {name} yet", hint=hint))
    return False


def _warn(settings: JsonObject, tidied: Tidied, sources: Sources, console: Console) -> None:
    def warn(id: str, summary: str, hint: str) -> None:
        console.show(diagnose(id, WARNING, summary, hint=hint))

    for path in sorted(sources.missing):
        warn("source-missing", f"{path} is not in the workspace, so it was not downloaded", "correct the path.")
    if tidied.unknown:
        summary = f"these fields are not known, and were left out: {', '.join(tidied.unknown)}"
        warn("unknown-field", summary, "upgrade dabwright. Once the resource is bound, a deploy would remove them.")
    for name in tidied.secrets:
        hint = f"set BUNDLE_VAR_{name}, or use {{{{secrets/SCOPE/KEY}}}} in its place and remove the variable."
        warn("secret-withheld", f"a value that looks like a secret was replaced by ${{var.{name}}}", hint)
    if owner := settings.get("deployment", {}).get("metadata_file_path"):
        summary = f"a bundle already deploys this resource, from {owner.removesuffix('/state/metadata.json')}"
        warn("already-in-bundle", summary, "unbind it there before you bind it here, or both will rewrite it.")
