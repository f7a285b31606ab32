"""Deploys each target of a corpus of public bundles with --local, plans again, and destroys it.

python tools/deploy_real_bundles.py CASES [PATTERN]

CASES holds one JSON file for each bundle: `path`, `files` by name, and `targets` with their `vars` and `resources`.
A bundle that would run code (a hook, a build or Python) is skipped. Lookups are given made-up ids.
"""

import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from dabwright.api.project import Project
from dabwright.client.workspace_files import WorkspaceFiles
from dabwright.deploy.deployment import Deployment
from dabwright.deploy.destroy import destroy
from dabwright.deploy.steps import deploy, plan
from dabwright.model.diagnostics import ERROR, DabwrightError


class Wrong(Exception):
    """A deploy that was accepted did not end as it should."""


def try_target(case, target, top):
    for name, text in case["files"].items():
        if not (path := (top / "source" / name).resolve()).is_relative_to(top):
            raise ValueError(f"{name} is outside the bundle")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    details = case["targets"][target]
    variables = details.get("vars", {}) | {name: str(1000 + n) for n, name in enumerate(details.get("lookups", ()))}
    environment = {
        "HOME": str(top),
        "PATH": os.environ["PATH"],
        "DABWRIGHT_LOCAL_DIR": str(top / "workspace"),
        "DATABRICKS_BUNDLE_RESTRICTED_CODE_EXECUTION": "1",
        **{f"BUNDLE_VAR_{name}": str(value) for name, value in variables.items()},
    }
    with Project(
        top / "source" / case["path"], target=target, local=True, ignore=["preflight"], environment=environment
    ) as project:

        def run(command, **options):
            return command(
                project.resolve(needs_workspace=True, build=True), project.client, project.console, **options
            )

        if any(it.text("build") for it in project.resolve(needs_workspace=True).config.entries("artifacts").values()):
            return "skipped", "needs a build"
        run(deploy, auto_approve=True)
        if not (second := run(plan)).is_empty or second.uploads:
            changes = [(str(key), it) for key, step in second.steps.items() for it in step.effective_changes]
            raise Wrong(f"the second plan is not empty: {second.actions} {second.uploads} {changes[:3]}")
        deployment = run(Deployment)
        deployed = {key: entry.id for key, entry in deployment.store.entries.items() if not key.part}
        run(destroy, auto_approve=True)
        left = [str(key) for key, id in deployed.items() if deployment.handlers[key].read(id) is not None]
        if left or WorkspaceFiles(project.client).status(deployment.bundle.workspace_path("root_path")):
            raise Wrong(f"destroy left something: {left or 'the folder'}")
    return "deployed", ""


def outcome_of(case, target):
    with tempfile.TemporaryDirectory() as top:
        try:
            return try_target(case, target, Path(top).resolve())
        except Wrong as error:
            return "WRONG", str(error)
        except DabwrightError as error:
            first = next(it for it in error.diagnostics if it.severity == ERROR)
            return "skipped" if first.id == "code-restricted" else "refused", f"{first.id}: {first.summary}"


def main(folder, pattern=""):
    totals, simple = Counter(), Counter()
    for path in sorted(Path(folder).glob(f"*{pattern}*.json" if pattern else "*.json")):
        case = json.loads(path.read_bytes())
        for target, details in case["targets"].items():
            outcome, cause = outcome_of(case, target)
            totals[outcome] += 1
            simple[outcome] += details["resources"].keys() <= {"jobs", "pipelines"} and not details.get("lookups")
            if cause:
                print(f"{outcome} {path.stem}:{target}: {cause}", flush=True)
    print("Only jobs and pipelines, with no lookup:", ", ".join(f"{n} {name}" for name, n in sorted(simple.items())))
    print("All targets:", ", ".join(f"{n} {name}" for name, n in sorted(totals.items())))
    return int("WRONG" in totals)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
