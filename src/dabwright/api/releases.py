"""Building one archive, and deploying it to any target."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from dabwright.api.errors import public, translated_errors
from dabwright.api.project import AnyPath, Project
from dabwright.api.selection import Selection
from dabwright.host.console import Console
from dabwright.host.files import noting_reads
from dabwright.model.bundle import Bundle, Unpacked
from dabwright.model.diagnostics import WARNING, diagnose, failure
from dabwright.model.wording import listed
from dabwright.resolve.targets import asked_target
from dabwright.resolve.variables import given_names

if TYPE_CHECKING:
    from dabwright.release.steps import Built

_NOT_YET_GIVEN = "70707070707"  # Stands in for a variable that only a deploy is given. It fits text and numbers.


@public
def build(project: Project, out: AnyPath) -> Built:
    """Build every target, or the project's one, into an archive. It needs no login."""
    from dabwright.release.steps import build

    if project.is_dbx:
        hint = "turn it into a bundle with `dabwright migrate`."
        raise failure("dbx", "a dbx project cannot be built into an archive", hint=hint)
    # Compiled files would be synced, and differ from one build to the next.
    environment = project.environment | {"PYTHONDONTWRITEBYTECODE": "1"}
    quiet = project.variant(environment=environment, offline=True, local=False)
    quiet.console = Console()  # Each target is resolved more than once, and its deploy shows the warnings.
    with noting_reads() as read:  # A bundle that is named under `policies:` is read only the first time.
        first = [it.bundle for it in Selection(quiet, all_targets=not project.options.target).each(Project.resolve)]
    if broken := next((it for it in first if it.lacks_target or not it.target), None):
        broken.raise_if_failed()
    lacking = {bundle.target: _without_value(bundle) for bundle in first}

    def resolve(target: str, unpacked: Unpacked | None) -> Bundle:
        names = [*lacking[target], *(_from_overrides(first, target) if unpacked else ())]
        stand_ins = {f"BUNDLE_VAR_{name}": _NOT_YET_GIVEN for name in names}
        ignore = project.options.ignore | ({"preflight"} if names else set())
        folder = unpacked and unpacked.root
        with quiet.variant(folder, environment=environment | stand_ins, target=target, ignore=ignore) as own:
            own.unpacked = unpacked
            try:
                bundle = own.resolve()
            finally:
                project.console.hide(own.bundle.secrets)
        if not unpacked:
            _require_settled(bundle, names)
        return bundle

    defaults = (name for name, it in first[0].targets.items() if it.read("default") and name in lacking)
    default = next(defaults, first[0].target if len(first) == 1 else "")
    return build(list(lacking), default, resolve, read, Path(out), project.console)


@public
@contextmanager
def unpacked(project: Project, archive: AnyPath) -> Iterator[Project]:
    """The project's target as an archive holds it, for a `with` block. Its `plan` and `deploy` build nothing."""
    import tempfile

    from dabwright.release.archive import open_archive

    with tempfile.TemporaryDirectory(prefix="dabwright-", ignore_cleanup_errors=True) as top:
        with translated_errors(), open_archive(Path(archive)) as opened:
            target = opened.manifest.target(asked_target(project.options, project.environment))
            found = opened.unpack(target, Path(os.path.realpath(top)))
        given = {*project.options.variables, *(name.removeprefix("BUNDLE_VAR_") for name in project.environment)}
        if names := [name for name in opened.manifest.targets[target].given if name not in given]:
            summary = f"the archive does not carry the values that its build was given for {listed(names)}"
            project.console.show(diagnose("archive-variables", WARNING, summary, hint="pass them with --var."))
        with project.variant(found.root, target=target) as own:
            own.unpacked = found
            yield own


def _without_value(bundle: Bundle) -> list[str]:
    variables = bundle.config.entries("variables").items()
    return [name for name, it in variables if bundle.failed and not (it.get("value") or it.entries("lookup"))]


def _from_overrides(bundles: list[Bundle], target: str) -> list[str]:
    """The variables that have no value without the checkout's file of overrides."""
    bundle = next(it for it in bundles if it.target == target)
    names = (name for name in given_names(bundle) if bundle.config.read("variables", name, "default") is None)
    return [name for name in names if f"BUNDLE_VAR_{name}" not in bundle.environment]


def _require_settled(bundle: Bundle, names: list[str]) -> None:
    if _NOT_YET_GIVEN in str([bundle.config.read(key) for key in ("artifacts", "sync")]):
        summary = f"the build of target {bundle.target} uses a variable with no value: {listed(names, 'or')}"
        raise failure("variable", summary, hint="pass it with --var.")
    for name in names:  # It was not given, so no deploy is to be told that it was.
        bundle.config.value["variables"].value[name].detach("value")
