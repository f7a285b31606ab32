"""Showing what templates yield, and writing a target as a plain bundle that the official CLI can deploy."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from dabwright.host.console import Console
from dabwright.host.files import relative_path
from dabwright.host.fileset import FileSet
from dabwright.host.git import find_work_tree
from dabwright.host.patterns import expand_glob
from dabwright.model.bundle import Bundle, LoadBundle, Options
from dabwright.model.compare import side_by_side
from dabwright.model.diagnostics import NOT_CHECKED, did_you_mean, failure
from dabwright.model.key_paths import format_path
from dabwright.model.plain_data import JsonObject
from dabwright.model.secrets import mask
from dabwright.model.tree import KeyPath, Node
from dabwright.policies.places import is_built_in
from dabwright.render.config import detach_changed_alerts, local_files, plain_config
from dabwright.render.folder import CONFIG, HEADER, Folder
from dabwright.render.portable import StandIns, resolve_portably
from dabwright.resolve import loading, targets, templates
from dabwright.resolve.discovery import ROOT_FILE_NAMES
from dabwright.sources.yaml_writer import dump_yaml
from dabwright.standards.steps import SETTINGS_FILE_NAMES


def rendered_templates(bundle: Bundle, wanted: Sequence[str] = ()) -> dict[str, Any]:
    """What the named templates of a loaded bundle yield, or all of them, by file name."""
    bundle.raise_if_failed()
    included = loading.template_files(bundle)
    if not included:
        hint = "add a *.yml.j2 file to include, or write the target as a plain bundle with --out DIR."
        raise failure("no-template", "this bundle includes no template", hint=hint)
    rendered = templates.render_templates(
        bundle, [_template_name(bundle, name, included) for name in wanted] or included
    )
    bundle.raise_if_failed()
    secrets = bundle.secrets
    for node in (node for content in rendered.values() for _, node in content.walk()):
        # Masked before the YAML is written, which could spell a secret in a way that masking would miss.
        node.convert(mask(node.value, secrets) if type(node.value) is str else node.spelling or node.value)
    return {name: content.plain() for name, content in rendered.items()}


def write_plain_bundle(
    bundle: Bundle, load_bundle: LoadBundle, out: Path, console: Console, *, check: bool = False
) -> None:
    """Resolve a loaded bundle and write it into `out`. With `check`, write nothing and raise if `out` is stale."""
    if bundle.dbx:
        raise failure("usage", "a dbx project is not written out by render", hint="run `dabwright migrate`.")
    resolve_portably(bundle, load_bundle, console)
    console.show_all(found for found in bundle.diagnostics if found.severity != NOT_CHECKED)
    references = StandIns(bundle)
    detach_changed_alerts(bundle)
    require_same_resources(bundle, references, load_bundle)
    path = out.resolve()
    if path == bundle.root.resolve():
        raise failure("render-folder", "a bundle cannot be rendered onto itself", hint="name a new or empty folder.")
    # Inside the project, the new bundle uploads the same files from where they are. Elsewhere it needs copies.
    inside = path.is_relative_to(sync_root := bundle.sync_root.resolve())
    copies = {} if inside else _files_to_copy(bundle)
    config = plain_config(bundle, references, relative_path(sync_root, path) if inside else ".")
    if copies and _is_ignored(path):
        uploaded = sorted({name.partition("/")[0] for name in copies})
        config["sync"]["include"] = [*config["sync"].get("include", ()), *uploaded]
    folder = Folder(path, HEADER + "\n".join(dump_yaml({key: value}) for key, value in config.items()), copies)
    _say_what_varies(bundle, config, console)
    if not check:
        folder.write()
        console.say(f"Wrote target {bundle.target} to {out}" + (f", with {len(copies)} of its files" if copies else ""))
    elif differences := folder.differences():
        hint = "run the same command without --check, and commit the result."
        raise failure("stale-render", f"{out} is out of date", hint=hint, detail="\n".join(differences))
    else:
        console.say(f"{out} is up to date")


def _template_name(bundle: Bundle, given: str, included: list[str]) -> str:
    """A template is named from the current folder, or from the bundle's root."""
    paths = (Path(given).resolve(), (bundle.root / given).resolve())
    if name := next((name for name in included if (bundle.root / name).resolve() in paths), None):
        return name
    hint = did_you_mean(given, included) or f"the bundle includes {', '.join(included[:10])}."
    raise failure("no-template", f"{given} is not one of the bundle's templates", hint=hint)


def _files_to_copy(bundle: Bundle) -> dict[str, Path]:
    """What a sync takes, and what the configuration names though Git may ignore it, such as a built wheel."""
    root = bundle.sync_root
    named = [node.value for resource in bundle.resources() for _, node in local_files(resource)]
    named += [
        relative_path(it.value, root) for _, it in bundle.config.select(("artifacts", "*", "files", "*", "source"))
    ]
    names = {name for name, _ in FileSet.of(bundle).scan()}
    names |= {name for pattern in set(named) for name in expand_glob(root, pattern) if (root / name).is_file()}
    for _, folder in bundle.config.select(("artifacts", "*", "path")):
        sources = FileSet(root, [relative_path(folder.value, root)], repository=bundle.repository)
        names |= {name for name, _ in sources.scan()}
        named.append(relative_path(folder.value, root))
    if outside := next((name for name in named if Path(name).parts[:1] == ("..",)), None):
        hint = "add its folder to sync.paths, or render into a folder inside the project."
        raise failure("render-folder", f"{outside} is outside the project, so it cannot be copied", hint=hint)
    return {name: root / name for name in names - {*ROOT_FILE_NAMES, *SETTINGS_FILE_NAMES}}


def _is_ignored(folder: Path) -> bool:
    """A sync leaves out what Git ignores, which in such a folder is everything."""
    top = find_work_tree(folder)
    return top is not None and CONFIG not in FileSet(folder, repository=top)


def _say_what_varies(bundle: Bundle, config: JsonObject, console: Console) -> None:
    left_open = [name for name, fields in config.get("variables", {}).items() if not {"default", "lookup"} & {*fields}]
    if left_open:
        console.say("Left for the deploy to set: " + ", ".join(f"BUNDLE_VAR_{name}" for name in left_open))
    for name, variable in bundle.config.entries("variables").items():
        value = variable.get("value")
        if value and name not in left_open and value.set_by.kind in ("environment", "variable"):
            console.detail(f"The value of {name} is from this machine ({value.set_by})")


def require_same_resources(bundle: Bundle, references: StandIns, load_bundle: LoadBundle) -> None:
    again = _resolved_again(bundle, references, load_bundle)
    for resource in bundle.resources():
        twin = again.config.get(*resource.path) or Node(None)
        if resource.node.plain() == twin.plain():
            continue
        for path, node in _differences(resource.node, twin):
            summary = f"a plain bundle cannot express {format_path(path)}, since a deploy would change it again"
            hint = "code probably removes a default, or a permission of the whole bundle. Set another value instead."
            raise failure("render", summary, node, path=(*resource.path, *path), hint=hint)


def _resolved_again(bundle: Bundle, references: StandIns, load_bundle: LoadBundle) -> Bundle:
    """As if the new configuration stood at the sync root, and with no hook run a second time."""
    config = plain_config(bundle, references, ".")
    config.get("experimental", {}).pop("scripts", None)
    secrets = {name: text for name, text in references.secret_variables.items() if name in config.get("variables", ())}
    ignore = bundle.options.ignore | {"preflight"}
    again = Bundle(bundle.sync_root, Options(variables=secrets, user=bundle.options.user, ignore=ignore), {})
    again.severities = bundle.severities
    again.config = loading.fit_to_schema(again, Node.of(config))
    targets.collect_targets(again)
    resolve_portably(again, load_bundle, Console())
    return again


def _differences(source: Node, twin: Node) -> Iterator[tuple[KeyPath, Node]]:
    """A default that only one side has is no difference, unless a mutator took it out."""
    own_list, other_list = source.get("permissions"), twin.get("permissions")
    if own_list and other_list and _granted(own_list) != _granted(other_list):
        yield ("permissions",), own_list
    for path, own, other in side_by_side(source, twin):
        if own_list and other_list and path[0] == "permissions":  # Their order does not count.
            continue
        if own and other:
            if own.plain() != other.plain():
                yield path, own
            continue
        holder = source.get(*path[:-1]) or source
        gone = (holder.removed or {}).get(str(path[-1]))
        if gone and gone.set_by.kind == "mutator":
            yield path, gone
        elif (only := own or other) and only.value and not is_built_in(only):
            yield path, own or holder


def _granted(permissions: Node) -> set[str]:
    return {json.dumps(entry.plain(), sort_keys=True) for entry in permissions.items() if not is_built_in(entry)}
