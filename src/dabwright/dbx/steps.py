"""The resolver's steps for a dbx project. They take the place of reading databricks.yml and its includes."""

from __future__ import annotations

import os
from typing import NamedTuple

from dabwright.client.credentials import LOGIN_VARIABLES
from dabwright.dbx.build import Build, project_wheel, read_build, run_build
from dabwright.dbx.conversion import Conversion, FileUse
from dabwright.dbx.deployment_file import DeploymentFile, read_deployment_file
from dabwright.dbx.migrated import replace_runtime_check
from dabwright.dbx.project_file import DBX, ProjectFile, read_project_file
from dabwright.dbx.runtimes import Runtimes
from dabwright.dbx.workflows import read_workflows
from dabwright.host.confinement import confined, require_readable
from dabwright.host.console import Console
from dabwright.host.files import read_text
from dabwright.model.bundle import Adoption, Bundle, PinnedFiles
from dabwright.model.diagnostics import did_you_mean, failure
from dabwright.model.libraries import is_local_path
from dabwright.model.origins import Layer
from dabwright.model.path_fields import path_fields
from dabwright.model.tree import Node


class DbxProject(NamedTuple):
    settings: ProjectFile
    deployment: DeploymentFile
    pending: Build  # What a deploy would run first, and this command has not.

    @property
    def environments(self) -> list[str]:
        """Those that can be deployed, because both files have them."""
        return [name for name in self.deployment.environments if name in self.settings.environments]


def read_project(bundle: Bundle) -> DbxProject:
    with confined(bundle):
        settings = read_project_file(bundle.root)
        bundle.files.append(settings.path)
        deployment = read_deployment_file(bundle, settings)
        return DbxProject(settings, deployment, read_build(bundle, deployment.content))


def rendered_deployment(bundle: Bundle) -> str:
    """The whole deployment file, as it is parsed."""
    project = read_project(bundle)
    if bundle.options.target:
        check_environment(bundle, project)
    deployment = project.deployment
    return read_text(deployment.path) if deployment.rendered is None else deployment.rendered


def load_project(bundle: Bundle, console: Console, *, build: bool) -> None:
    """Give the tree a name, and a target for each environment. With `build`, the project is built first."""
    reported = len(bundle.diagnostics)
    project = read_project(bundle)
    check_environment(bundle, project)
    if build and project.pending.commands:
        run_build(bundle, project.pending, console)
        del bundle.diagnostics[reported:]
        bundle.files.clear()
        # A template may name what the build made.
        project = read_project(bundle)._replace(pending=Build([], makes_wheel=False))
    bundle.dbx = _Source(project)
    targets = {name: _target(bundle, project, name) for name in project.environments}
    # Without these, a bundle uploads its whole folder and builds a setup.py that it finds.
    nothing_implied: dict[str, object] = {"sync": {"paths": []}, "artifacts": {}}
    bundle.config = Node.of({"bundle": {"name": project.settings.name}, **nothing_implied, "targets": targets}, DBX)


class _Source:
    """The `DbxSource` of a loaded project."""

    def __init__(self, project: DbxProject) -> None:
        self.pinned_files = PinnedFiles(())
        self._project = project
        self._files: list[FileUse] = []
        self._named_policies: set[Node] = set()

    def add_workflows(self, bundle: Bundle) -> None:
        """Put the chosen environment's workflows in the tree, with a lookup variable for each name that they use."""
        project = self._project
        workflows = read_workflows(project.deployment.environments[bundle.target], bundle.options.workflows)
        conversion = Conversion(bundle, workflows, project_wheel(bundle, project.pending))
        for resource in conversion.resources:
            bundle.config.ensure("resources", resource.type, layer=DBX).attach(resource.key, resource.node)
        for node, lookup in reversed(conversion.names):
            variable = Node.of({"lookup": {lookup.kind: lookup.name}}, mark=node.mark)
            bundle.config.ensure("variables").attach(conversion.variables[lookup], variable)
        _check_files(bundle, conversion, project.pending)
        _check_relative_paths(bundle, conversion)
        self._files, self._named_policies = conversion.files, conversion.named_policies
        self.pinned_files = PinnedFiles([(use.node, use.file) for use in conversion.files])
        bundle.adoption = Adoption(frozenset((it.type, it.key) for it in workflows), keep_absent=True)
        replace_runtime_check(bundle)
        bundle.severities.setdefault("shared-root", None)  # project.json chose the place, and DBFS was as open.

    def merge_policies(self, bundle: Bundle) -> None:
        if self._named_policies:
            from dabwright.dbx.policy_merge import merge_named_policies

            merge_named_policies(bundle, self._named_policies)

    def place_uploads(self, bundle: Bundle) -> None:
        runtimes, location = Runtimes(bundle), self._project.settings.artifact_location(bundle.target)
        self.pinned_files = self.pinned_files._replace(on_dbfs=runtimes.keep_on_dbfs(self._files, location))
        runtimes.check()


def check_environment(bundle: Bundle, project: DbxProject) -> None:
    configured, written = project.settings.environments, project.deployment.environments
    name = bundle.options.target or (None if project.environments else next(iter(written)))
    if name is None or name in project.environments:
        return
    bundle.lacks_target = True
    choices = f"choose one with -e: {', '.join(project.environments)}." if project.environments else ""
    lacking, file = (configured, project.settings.path) if name in written else (written, project.deployment.path)
    hint = did_you_mean(name, project.environments) or choices or "add it there."
    place = next(iter(lacking.values())).key_location
    raise failure("unknown-target", f'{file.name} has no environment "{name}"', place, hint=hint)


def _target(bundle: Bundle, project: DbxProject, name: str) -> Node:
    """As in dbx, a login in the environment beats DBX_CLI_PROFILE, which beats the project's profile."""
    workspace, environment = project.settings.workspace(name), bundle.environment
    if environment.get("DATABRICKS_HOST") and any(map(environment.get, LOGIN_VARIABLES.values())):
        workspace.pop("profile", None)
    elif profile := environment.get("DBX_CLI_PROFILE"):
        workspace["profile"] = Node(profile, layer=Layer("environment", "DBX_CLI_PROFILE"))
    target = Node.of({"workspace": workspace, "default": name == "default"}, DBX)
    target.mark = target.key_mark = project.deployment.environments[name].key_mark
    return target


def _check_files(bundle: Bundle, conversion: Conversion, pending: Build) -> None:
    for file, use in {use.file: use for use in reversed(conversion.files)}.items():
        path = bundle.root / file
        require_readable(path, use.node, file)
        if os.path.isfile(path):
            continue
        if pending.may_make(file):
            summary = f"{file} does not exist yet, and the build may make it"
            bundle.not_checked("dbx-build", summary, use.node, path=use.path, hint="`plan` runs the build.")
        elif os.path.isdir(path):
            hint = "name one file in it."
            bundle.error("wrong-file-kind", f"{file} is a folder", use.node, path=use.path, hint=hint)
        else:
            neighbours = os.listdir(path.parent) if os.path.isdir(path.parent) else []
            hint = did_you_mean(path.name, neighbours[:2000]) or "its path starts at the folder that holds .dbx."
            bundle.error("missing-file", f"file {file} not found", use.node, path=use.path, hint=hint)


def _check_relative_paths(bundle: Bundle, conversion: Conversion) -> None:
    """dbx sends such a path as it is written, and uploads nothing for it."""
    uploaded = {use.node for use in conversion.files}
    for resource in conversion.resources:
        for path, node, kind in path_fields(resource):
            if kind != "dependency" and node not in uploaded and is_local_path(node.value) and "${" not in node.value:
                upload = (
                    "set git_source" if kind in ("notebook", "folder") else f"write file://{node.value} to upload it"
                )
                hint = f"{upload}, or give its absolute path in the workspace."
                bundle.error("dbx-relative-path", f"nothing uploads {node.value}", node, path=path, hint=hint)
