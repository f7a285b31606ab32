"""One small bundle, and 30 of them, at 50 ms a request and default limits, beside the official CLI."""

import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from itertools import count

from support.workspace import served_workspace

from benchmarks.bundles import write_bundle
from benchmarks.deploy import LATENCY, LIFTED, TOOLS
from benchmarks.harness import DABWRIGHT, OFFICIAL_CLI, Contender, api_command

# Usage: WIDTH COMMAND... It runs the command in each folder below the current one.
_LOOP = """
import concurrent.futures, os, subprocess, sys
with concurrent.futures.ThreadPoolExecutor(int(sys.argv[1])) as pool:
    list(pool.map(lambda it: subprocess.run(sys.argv[2:], cwd=it, check=True), sorted(os.listdir())))
"""


class Estate:
    """Deployed bundles of 3 jobs and 20 files each, in a workspace of their own."""

    def __init__(self, bench, workspace, size):
        self.workspace, self.root, self._edits = workspace, bench.folder(), count()
        for number in range(size):
            root = write_bundle(self.root / f"team_{number}", 3, name=f"team_{number}")
            text = (root / "databricks.yml").read_text(encoding="utf-8")
            (root / "databricks.yml").write_text(text.replace("name: orders", f"name: team {number}"), encoding="utf-8")
            (root / "lib").mkdir()
            for n in range(14):
                (root / f"lib/module_{n}.py").write_text(f"VALUE = {n}\n" * 100, encoding="utf-8")
        environment = {**bench.environment, **self._login(), **LIFTED}
        subprocess.run(
            [*DABWRIGHT, "deploy", "-r", "-t", "acc"], cwd=self.root, env=environment, check=True, capture_output=True
        )
        workspace.latency = LATENCY

    def contender(self, name, command, folder=".", before=None):
        return Contender(name, command, self.root / folder, self._login(), before, lambda: len(self.workspace.requests))

    def deploy_all(self, name="dabwright"):
        return self.contender(name, [*DABWRIGHT, "deploy", "-r", "-t", "acc"])

    def edit_one_file(self):
        (self.root / "team_0/lib/module_0.py").write_text(f"VALUE = -{next(self._edits)}\n", encoding="utf-8")

    def _login(self):
        return {"DATABRICKS_HOST": self.workspace.url, "DATABRICKS_TOKEN": self.workspace.token}


@contextmanager
def estate(bench, size):
    with served_workspace(bench.folder()) as workspace:
        yield Estate(bench, workspace, size)


def run(bench):
    with estate(bench, 30) as ours, estate(bench, 30 * bool(OFFICIAL_CLI) or 1) as theirs:

        def loop(width):
            command = [sys.executable, "-S", "-c", _LOOP, str(width), OFFICIAL_CLI, "bundle", "deploy", "-t", "acc"]
            return theirs.contender(f"official CLI, {width} at a time", command)

        api = api_command("assert not dabwright.Fleet(project).deploy().failed", target="acc")
        contenders = [ours.deploy_all(), ours.contender("dabwright, Python API", api)]
        if OFFICIAL_CLI:
            bench.measure(loop(8))  # It takes over the state, and fills its caches.
            contenders += [loop(1), loop(8)]
        bench.compare("deploy, 30 unchanged bundles", contenders)

        for case, action, edits in (
            ("unchanged", "plan", False),
            ("unchanged", "deploy", False),
            ("1 changed file", "deploy", True),
        ):
            contenders = [
                it.contender(tool, [*TOOLS[tool], action, "-t", "acc"], "team_0", it.edit_one_file if edits else None)
                for tool, it in zip(TOOLS, (ours, theirs), strict=False)
            ]
            api = api_command(f"project.{action}()", target="acc")
            contenders.insert(1, replace(contenders[0], name="dabwright, Python API", command=api))
            bench.compare(f"{action}, 1 bundle, {case}", contenders)
