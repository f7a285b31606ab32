"""Writing a dbx project out as a bundle, which stays only if every environment resolves as it did."""

from __future__ import annotations

import json
import os
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from dabwright.client.offline import OfflineFacts
from dabwright.dbx.build import read_build
from dabwright.dbx.conversion import NamedObject
from dabwright.dbx.steps import DbxProject, check_environment, read_project
from dabwright.host.console import Console
from dabwright.host.files import relative_path
from dabwright.migrate.environment_values import EnvironmentValue, EnvironmentValues
from dabwright.migrate.layout import bundle_files
from dabwright.migrate.resources import Carried
from dabwright.migrate.variables import Variables
from dabwright.model.bundle import Bundle, Options
from dabwright.model.checks import DBX_OLD_RUNTIME, SHARED_ROOT
from dabwright.model.compare import first_difference
from dabwright.model.diagnostics import ERROR, DabwrightError, Note, failure
from dabwright.model.key_paths import format_path
from dabwright.model.plain_data import map_text
from dabwright.model.references import REFERENCE
from dabwright.resolve import steps
from dabwright.resolve.discovery import root_file

_ADVICE = {
    DBX_OLD_RUNTIME.id: "This runtime cannot use a bundle's workspace files. Deploys stop until it is 13.3 or later",
    SHARED_ROOT.id: "As under dbx, every user can change the deployed files. Move root_path only before any deploy",
}

_UNORDERED = ("permissions", "job_clusters", "parameters", "clusters")
_ID_FORMS = {
    "service_principal": "{:08x}-0000-4000-8000-000000000000",
    "instance_profile": "arn:aws:iam::000000000000:instance-profile/{}",
}


class Migration(NamedTuple):
    root: Path
    files: list[str]  # What was written, from the root.
    targets: dict[str, int]  # Each with its number of resources.
    notes: list[Note]  # What could not be carried over, or is left to do.


def migrate(root: Path, options: Options, environment: Mapping[str, str], console: Console) -> Migration:
    """Needs no workspace, runs no build and overwrites nothing."""
    if existing := root_file(root):
        hint = "commands read it already. To migrate again, delete it and the other files that migrate wrote."
        raise failure("migration-exists", f"{existing.name} exists, and migrate never overwrites a file", hint=hint)
    bundle = Bundle(root, options._replace(offline=True, local=False, no_rebuild=False, variables={}), environment)
    console.hide(bundle.secrets)
    project = read_project(bundle)
    console.hide(bundle.secrets)
    check_environment(bundle, project)
    values = EnvironmentValues(bundle, project)
    console.hide(value.text for value in values.variables.values() if value.is_secret and value.text)
    carried = Carried(bundle, project, values.content)
    variables = Variables(project.environments, values.variables)
    files = bundle_files(root, project, carried, variables, read_build(bundle, values.content))
    _refuse_secrets(files, values.secrets)

    notes = [*_skipped(project), *values.notes, *carried.notes, *_frozen(project, root)]
    notes += (Note(f"In the dbx files, {found.summary}", *found.locations[:1]) for found in bundle.diagnostics)
    before = {
        target: resolve_offline(root, bundle.options._replace(target=target, workflows=tuple(names)), environment)
        for target, names in carried.names.items()
        if names  # An empty selection would mean all.
    }
    own_environment = {name: value for name, value in environment.items() if not name.startswith("BUNDLE_VAR_")}
    with _on_trial(root, files):
        for target, dbx_form in before.items():
            supplied = {name: _supplied(value, values) for name, value in variables.to_supply(target).items()}
            after = resolve_offline(root, Options(target, supplied, offline=True, user=options.user), own_environment)
            check_same(dbx_form, after, carried.patterns)
            notes += _left_to_do(after, variables)
    counts = {target: len(names) for target, names in carried.names.items()}
    return Migration(root, list(files), counts, list({note.text: note for note in notes}.values()))


def _supplied(value: NamedObject | EnvironmentValue, values: EnvironmentValues) -> str:
    if not isinstance(value, NamedObject):
        return value.text
    texts = {f"var.{name}": variable.text for name, variable in values.variables.items()}
    return stand_in(value._replace(name=REFERENCE.sub(lambda match: texts.get(match[1], match[0]), value.name)))


def _refuse_secrets(files: Mapping[str, str], secrets: Mapping[str, str]) -> None:
    """The last guard, for a secret that ended up where no variable can stand, such as in a key."""
    for secret, name in secrets.items():
        if len(secret) > 3 and any(secret in text for text in files.values()):
            hint = f"migrate with {name} set to a harmless text, and then replace that in the bundle."
            raise failure("secret-in-file", f"the bundle would hold the value of {name}, which is a secret", hint=hint)


@contextmanager
def _on_trial(root: Path, files: Mapping[str, str]) -> Iterator[None]:
    """Write the files, and take them and their new folders away again if the block fails."""
    for name in files:
        if os.path.lexists(root / name):
            summary = f"{name} exists, and migrate never overwrites a file"
            raise failure("migration-exists", summary, hint="move it away.")
    with ExitStack() as undo:
        for name, text in reversed(list(files.items())):  # databricks.yml is last: it makes the folder a bundle.
            path = root / name
            if not path.parent.is_dir():
                path.parent.mkdir()
                undo.callback(path.parent.rmdir)
            with path.open("x", encoding="utf-8", newline="\n") as stream:
                undo.callback(path.unlink)
                stream.write(text)
        yield
        undo.pop_all()


def _skipped(project: DbxProject) -> Iterator[Note]:
    for source in (project.settings, project.deployment):
        for name, node in source.environments.items():
            if name not in project.environments:
                yield Note(
                    f'The environment "{name}" is skipped, because only {source.path.name} has it', node.key_location
                )


def _frozen(project: DbxProject, root: Path) -> Iterator[Note]:
    deployment = project.deployment
    if deployment.rendered is not None:
        yield Note(f"The loops and conditions of {deployment.path.name} are written out as their results")
    for path in deployment.inputs.python_files:
        yield Note(f"What {relative_path(path, root)} computes is written out as its result today")


def _left_to_do(bundle: Bundle, variables: Variables) -> Iterator[Note]:
    for name, value in variables.to_supply(bundle.target).items():
        what = f'the ARN of the instance profile "{value.name}"' if isinstance(value, NamedObject) else value.wanted
        yield Note(f"The variable {name} has no value: set BUNDLE_VAR_{name} to {what}")
    for found in bundle.diagnostics:
        if found.id in _ADVICE:
            yield Note(_ADVICE[found.id], *found.locations[:1])
        elif found.severity == ERROR:
            yield Note(f"`validate` reports an error: {found.summary}", *found.locations[:1])


class _StandIns(OfflineFacts):
    """Each name has an id of its own, so a lookup of the wrong name shows."""

    def lookup(self, kind: str, name: str) -> str:
        return stand_in(NamedObject(kind, name))

    def objects(self, kind: str) -> None:
        return None


def stand_in(lookup: NamedObject) -> str:
    number = zlib.crc32(repr(lookup).encode())
    return _ID_FORMS.get(lookup.kind, "{}").format(number)


def resolve_offline(root: Path, options: Options, environment: Mapping[str, str]) -> Bundle:
    """Raises unless every resource was resolved. What the last checks found, errors too, is left in the bundle."""

    bundle = Bundle(root, options, environment)
    steps.load(bundle, Console())
    steps.resolve(bundle, _StandIns, steps.resolve_neighbour, Console())
    if not bundle.is_resolved:
        raise DabwrightError(*bundle.errors)
    return bundle


def check_same(before: Bundle, after: Bundle, patterns: Mapping[str, str]) -> None:
    """`patterns` holds each library that is now named by a pattern."""
    if (path := first_difference(_comparable(before, patterns), _comparable(after, {}))) is not None:
        summary = f"the bundle would change {format_path(path)} in {before.target}, so nothing was written"
        hint = "simplify that value in the deployment file, or leave its workflow out with --workflows."
        raise failure("migration-differs", summary, hint=hint)


def _comparable(bundle: Bundle, patterns: Mapping[str, str]) -> dict[str, Any]:
    """Keys may change, so resources and the references to them go by name."""
    names = {f"resources.{it.type}.{it.key}.id": f"{it.type}.{it.node.text('name')}" for it in bundle.resources()}

    def by_name(match: re.Match[str]) -> str:
        return names.get(match[1], match[0])

    def normal(field: str, text: str) -> str:
        return patterns.get(text, text) if field in ("whl", "jar") else REFERENCE.sub(by_name, text)

    resources = {f"{it.type}.{it.node.text('name')}": map_text(it.node.plain(), normal) for it in bundle.resources()}
    for resource in resources.values():
        for field in _UNORDERED:
            resource.get(field, []).sort(key=lambda item: json.dumps(item, sort_keys=True))
    return resources
