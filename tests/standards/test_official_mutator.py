import json
import os
import subprocess
import sys

import pytest
from support.commands import dabwright, write_files
from support.standards import CLUSTER, job, write_project

OFFICIAL_CLI = os.environ.get("DATABRICKS_CLI")
pytestmark = pytest.mark.skipif(not OFFICIAL_CLI, reason="set DATABRICKS_CLI to the official CLI")

SETTINGS = {
    "standards": {
        "owner": {"for": "jobs", "path": "tags.owner", "required": True},
        "alert": {"for": "jobs", "path": "email_notifications.on_failure", "default": ["${var.team}@example.com"]},
        "runs": {"for": "jobs", "path": "max_concurrent_runs", "default": 3},
        "sized": {"for": "job_clusters", "from_variable": ["small"]},
        "channel": {"for": "pipelines", "path": "channel", "default": "PREVIEW"},
    },
    "waivers": [{"standard": "owner", "resources": ["jobs.legacy"], "reason": "Retires soon"}],
}
OWNED = job("${var.small}", tags={"owner": "orders"})
GENERATOR = f"""
    from databricks.bundles.core import Resources

    def load():
        resources = Resources()
        resources.add_job("made", {OWNED | {"max_concurrent_runs": 2}!r})
        return resources
"""


def write(root, jobs, others=None, **python):
    variables = {"small": {"type": "complex", "default": CLUSTER}, "team": {"default": "data"}}
    python = {"venv_path": sys.prefix, "mutators": ["dabwright.mutators:jobs"], **python}
    return write_project(root, jobs, SETTINGS, resources=others, variables=variables, python=python)


def official(root, *flags):
    settings = {"DATABRICKS_CLI_DISABLE_UPDATE_CHECK": "1", "DATABRICKS_CLI_DISABLE_TELEMETRY": "1"}
    environment = {**os.environ, **settings, "DATABRICKS_BUNDLE_ENGINE": "direct"}
    command = [OFFICIAL_CLI, "bundle", "validate", "-o", "json", *flags]
    return subprocess.run(command, cwd=root, env=environment, capture_output=True, encoding="utf-8", timeout=120)


def test_both_tools_give_the_same_jobs(tmp_path, workspace):
    jobs = {"zeta": OWNED, "legacy": job("${var.small}"), "alpha": OWNED | {"max_concurrent_runs": 1}}
    root = write_files(write(tmp_path, jobs, resources=["made:load"]), {"made.py": GENERATOR})
    done = official(root, "--var", "team=orders")
    assert done.returncode == 0, done.stderr
    theirs = json.loads(done.stdout)["resources"]["jobs"]
    assert theirs == dabwright(root, "validate", "-o", "json", "--var", "team=orders").ok.json["resources"]["jobs"]
    assert (theirs["zeta"]["max_concurrent_runs"], theirs["alpha"]["max_concurrent_runs"]) == (3, 1)
    assert theirs["made"]["email_notifications"] == {"on_failure": ["orders@example.com"]}


def test_a_broken_standard_stops_the_official_cli_at_its_line(tmp_path, workspace):
    done = official(write(tmp_path, {"legacy": OWNED, "etl": job(tags={"owner": "orders"})}))
    assert done.returncode == 1
    assert 'new_cluster has another source, but standard "sized"' in done.stderr
    assert "in databricks.yml:" in done.stderr


def test_a_type_with_standards_and_no_mutator_is_not_passed_over(tmp_path, workspace):
    done = official(write(tmp_path, {"etl": OWNED}, {"pipelines": {"flow": {"name": "flow"}}}))
    assert (done.returncode, "add dabwright.mutators:pipelines" in done.stderr) == (1, True)
