"""Each environment's workflows as plain data, in which lookups and local paths are still values of their own."""

from __future__ import annotations

import glob
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from dabwright.dbx.build import WHEELS, project_wheel
from dabwright.dbx.conversion import Conversion, FileUse, claim_name
from dabwright.dbx.steps import DbxProject
from dabwright.dbx.workflows import Workflow, read_workflows, slug
from dabwright.host.notebooks import notebook_language
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import Note, did_you_mean, failure
from dabwright.model.path_fields import path_fields
from dabwright.model.references import REFERENCE, has_reference
from dabwright.model.tree import Node

_LONGEST_KEY = 100
_USUAL_STAGES = "dev|development|test|tst|qa|uat|acc|acceptance|stg|stage|staging|prd|prod|production"


class LocalPath(NamedTuple):
    """It is written relative to the file that it ends up in."""

    path: str


class Carried:
    """What goes into the bundle."""

    def __init__(self, bundle: Bundle, project: DbxProject, content: Node) -> None:
        """`content` is the deployment file's tree, with variables in it."""
        self.resources: dict[tuple[str, str], dict[str, Any]] = {}  # By type and key, then by environment.
        self.names: dict[str, list[str]] = {}  # The workflows of each environment, as dbx names them.
        self.synced: dict[str, None] = {}
        self.patterns: dict[str, str] = {}  # Each library that the bundle names by a pattern.
        self.notes: list[Note] = []
        self._bundle = bundle
        self._project = project
        self._wheel = project_wheel(bundle, project.pending)
        self._find_patterns()
        with_variables = project.deployment._replace(content=content).environments
        chosen = {name: self._choose(name, with_variables[name]) for name in project.environments}
        self._check_selection()
        for environment, workflows in assign_keys(chosen).items():
            self._add(environment, workflows)

    def _find_patterns(self) -> None:
        project = self._project
        if self._wheel:
            distribution = f"{self._wheel.partition('-')[0]}-"
            wheels = (path.name for path in self._bundle.root.glob(WHEELS))
            is_alone = all(f"dist/{name}".startswith(distribution) for name in wheels)
            self.patterns[self._wheel] = WHEELS if is_alone else f"{glob.escape(distribution)}*.whl"
        for file, pattern in project.deployment.inputs.newest_files.items():
            if file != self._wheel:
                self.patterns[file] = pattern
                text = f"A library found by get_last_modified_file is now every match of {pattern}: keep one file there"
                self.notes.append(Note(text))

    def _choose(self, environment: str, with_variables: Node) -> list[Workflow]:
        """The selected workflows, less those that dbx could not have deployed either."""
        bundle, selected = self._bundle, self._bundle.options.workflows
        plain = read_workflows(self._project.deployment.environments[environment].copy())
        pairs = zip(plain, read_workflows(with_variables), strict=True)
        wanted = {it.key: (it, twin) for it, twin in pairs if not selected or it.name in selected}
        conversion = Conversion(bundle, [it for it, _ in wanted.values()], self._wheel)
        bundle.raise_if_failed()
        files = [use for use in conversion.files if not use.is_library]
        for use in files:
            if self._is_missing(use.file) and (lost := wanted.pop(str(use.path[2]), None)):
                text = f'The workflow "{lost[0].name}" of {environment} is left out, because {use.file} does not exist'
                self.notes.append(Note(text, use.node.location))
        for use in files:
            if use.path[2] in wanted:
                self._sync(use)
        self.names[environment] = [it.name for it, _ in wanted.values()]
        self._note_what_dbx_added(conversion)
        return [twin for _, twin in wanted.values()]

    def _is_missing(self, file: str) -> bool:
        return not (self._bundle.root / file).is_file() and not self._project.pending.may_make(file)

    def _sync(self, use: FileUse) -> None:
        if use.file.startswith(("../", "/")) or ":" in use.file:
            hint = "move it into the project's folder, then migrate."
            raise failure("path-outside-bundle", f"{use.file} is outside the project", use.node, hint=hint)
        if "*" in use.file and use.file in self.patterns:
            summary = f"nothing matches {use.file} yet, and only a library can be named by a pattern"
            raise failure("missing-file", summary, use.node, hint="run the build, then migrate.")
        path = self._bundle.root / use.file
        if path.is_file() and notebook_language(path):
            summary = f"a bundle would upload {use.file} as a notebook, and this workflow would no longer find the file"
            hint = "remove the header on its first line, or leave the workflow out with --workflows."
            raise failure("wrong-file-kind", summary, use.node, hint=hint)
        self.synced[use.file] = None

    def _note_what_dbx_added(self, conversion: Conversion) -> None:
        for node, lookup in conversion.names:
            if node in conversion.named_policies:
                text = f'The fixed values of policy "{lookup.name}" are no longer copied in: the workspace applies them'
                self.notes.append(Note(text, node.location))
        tasks = (task for job in conversion.resources for task in job.node.items("tasks"))
        lacking = next((it for it in tasks if it.get("python_wheel_task") and not it.items("libraries")), None)
        if lacking and not self._wheel and not self._bundle.options.no_package:
            text = "There is no wheel in dist and no build that makes one: add it to the libraries of wheel tasks"
            self.notes.append(Note(text, lacking.location))

    def _check_selection(self) -> None:
        environments = (self._project.deployment.environments[name] for name in self._project.environments)
        known = [workflow.name for environment in environments for workflow in read_workflows(environment)]
        for name in self._bundle.options.workflows:
            if name not in known:
                raise failure("dbx-workflow", f'no environment has a workflow "{name}"', hint=did_you_mean(name, known))

    def _add(self, environment: str, workflows: Sequence[Workflow]) -> None:
        # The first conversion has reported on these workflows.
        quiet = Bundle(self._bundle.root, self._bundle.options, {})
        conversion = Conversion(quiet, workflows, self._wheel)
        fields = (field for resource in conversion.resources for field in path_fields(resource))
        anchored = {node for _, node, kind in fields if kind in ("file", "library")}
        for use in conversion.files:
            if use.is_library:  # In a job with git_source, it starts at the project's root.
                path = self.patterns.get(use.file, use.file)
                use.node.convert(LocalPath(path) if use.node in anchored else path)
            elif use.node in anchored and (self._bundle.root / use.file).is_file():
                use.node.convert(LocalPath(use.file))
        for node, lookup in conversion.names:
            node.convert(lookup)
        for resource in conversion.resources:
            if has_reference(name := resource.node.text("name")):
                text = f'With another value in its name, "{name}" is renamed, where dbx made a second one'
                self.notes.append(Note(f"{text}: give each copy a target", resource.node.location))
            data = _in_reading_order(resource.node.plain())
            self.resources.setdefault((resource.type, resource.key), {})[environment] = data


def _in_reading_order(data: Mapping[str, Any]) -> dict[str, Any]:
    """`<<` puts what it merges first, ahead of the name."""
    for task in data.get("tasks") or ():
        task |= {key: task.pop(key) for key in list(task) if key != "task_key"}
    return {"name": data["name"], **data}


def assign_keys(workflows: Mapping[str, Sequence[Workflow]]) -> dict[str, list[Workflow]]:
    """The same workflows, each with one key wherever it appears. A wrong match costs only tidiness."""
    repeats = Counter((it.type, it.name) for listed in workflows.values() for it in listed)
    groups: dict[tuple[str, str], list[tuple[str, Workflow]]] = {}
    for environment, listed in workflows.items():
        stems = {it.name for it in listed if repeats[it.type, it.name] > 1}
        for workflow in listed:
            is_shared = repeats[workflow.type, workflow.name] > 1
            stem = workflow.name if is_shared else claim_name(_stem(workflow.name, environment), stems)
            groups.setdefault((workflow.type, stem), []).append((environment, workflow))
    keyed: dict[str, list[Workflow]] = {environment: [] for environment in workflows}
    taken: set[str] = set()
    for (_, stem), members in groups.items():
        names = {workflow.name for _, workflow in members}
        key = claim_name(_key(names.pop() if len(names) == 1 else stem), taken)
        for environment, workflow in members:
            keyed[environment].append(workflow._replace(key=key))
    return keyed


def _stem(name: str, environment: str) -> str:
    """The name without the word that says which environment it is in."""
    for words in (re.escape(environment), _USUAL_STAGES):
        stem = re.sub(rf"(?i)[-_. ]?[\[(]?(?<![^\W_])(?:{words})(?![^\W_])[\])]?", "", name, count=1)
        if stem != name:
            return stem.strip(" _-.:") or name
    return name


def _key(name: str) -> str:
    """It also names a file."""
    words = REFERENCE.sub("", name)[:_LONGEST_KEY]
    if slug(words) == slug(""):
        return "workflow"
    return words if slug(words) == words else slug(words).lower()
