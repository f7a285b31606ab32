import venv

import pytest
from support.bundles import HOME, USER, resources, unwrapped, validate, write_bundle
from support.commands import NOTEBOOK

from dabwright import Project
from dabwright.model.origins import Layer
from dabwright.model.resource_types import RESOURCE_TYPES

CODE = """
from dataclasses import replace

from databricks.bundles.core import Resources, job_mutator


def load(bundle):
    found = Resources()
    task = {"task_key": "a", "notebook_task": {"notebook_path": "src/n.py"}}
    found.add_job("made", {"name": "made for ${var.team}", "tasks": [task]})
    return found


@job_mutator
def tag_team(bundle, job):
    return replace(job, tags={**job.tags, "team": bundle.variables["team"], "saw": job.name})


@job_mutator
def retry_in_place(job):
    for task in job.tasks:
        task.max_retries = 2
    return job


@job_mutator
def refuse(job):
    raise ValueError("no owner tag")


@job_mutator
def forget_to_return(job):
    job.name = "x"
"""
JOB = """
variables: {team: {default: orders}}
targets: {dev: {mode: development}}
resources:
  jobs:
    etl:
      name: etl
      email_notifications: {on_failure: []}
      tasks:
        - {task_key: a, max_retries: 1, notebook_task: {notebook_path: src/n.py}}
"""
FILES = {"rules.py": CODE, "src/n.py": NOTEBOOK}


def test_mutators_run_after_presets_on_written_and_loaded_jobs_and_keep_history(tmp_path):
    text = JOB + "python: {resources: [rules:load], mutators: [rules:tag_team, rules:retry_in_place]}"
    with Project(write_bundle(tmp_path, text, FILES), user=USER, ignore=["preflight"]) as project:
        bundle = project.resolve()
    etl, made = bundle.jobs["etl"], bundle.jobs["made"]
    assert etl["tags"] == {"dev": "dev_one", "team": "orders", "saw": "[dev dev_one] etl"}
    assert (etl["name"], etl["email_notifications"]) == ("[dev dev_one] etl", {"on_failure": []})
    assert (made["name"], made["tasks"][0]["max_retries"]) == ("[dev dev_one] made for orders", 2)
    assert made["tasks"][0]["notebook_task"]["notebook_path"] == f"{HOME}/.bundle/shop/dev/files/src/n"

    job = bundle.config.get("resources", "jobs", "etl")
    assert job.get("tags", "team").set_by == Layer("mutator", "rules:tag_team")
    assert job.get("tasks", 0, "task_key").set_by == Layer("file")
    history = [
        (node.value, node.set_by.name, node.location.line) for node in job.get("tasks", 0, "max_retries").history()
    ]
    assert history == [(1, "", 11), (2, "rules:retry_in_place", 18)]


def test_a_mutator_that_raises_is_named_with_the_resource_both_lines_and_its_message(tmp_path):
    result = validate(tmp_path, JOB + "python: {mutators: [rules:refuse]}", files=FILES)
    assert result.status == 1
    assert "the mutator rules:refuse failed on jobs.etl: no owner tag" in unwrapped(result.stderr)
    assert "in databricks.yml:8:7" in result.stderr
    assert "raised in rules.py:27" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("mutators: [rules:forget_to_return]", "it must return a Job, not NoneType"),
        ("mutators: [rules:load]", "decorate it"),
        ("mutators: [missing:x]", "No module named 'missing'"),
        ("mutators: [rules:refuse], venv_path: .venv", "run `python -m venv .venv`"),
    ],
)
def test_mistakes_in_the_set_up(tmp_path, settings, message):
    result = validate(tmp_path, JOB + f"python: {{{settings}}}", files=FILES)
    assert result.status == 1
    assert message in unwrapped(result.stderr)


def test_a_venv_without_the_package_gets_the_command_that_installs_it(tmp_path):
    venv.create(tmp_path / ".venv")
    result = validate(tmp_path, JOB + "python: {mutators: [rules:refuse], venv_path: .venv}", files=FILES)
    assert result.status == 1
    assert "-m pip install databricks-bundles" in result.stderr


def test_code_does_not_run_where_it_is_forbidden(tmp_path, monkeypatch):
    hook = "experimental: {scripts: {preinit: echo ran > proof}}"
    assert resources(tmp_path / "free", JOB + hook, files=FILES)
    assert (tmp_path / "free/proof").exists()
    monkeypatch.setenv("DATABRICKS_BUNDLE_RESTRICTED_CODE_EXECUTION", "1")
    for text in (hook, "python: {mutators: [rules:tag_team]}"):
        assert "[code-restricted]" in validate(tmp_path, JOB + text, files=FILES).stderr
    assert not (tmp_path / "proof").exists()


MORE = """
import os
import sys
from collections import defaultdict
from dataclasses import replace

from databricks.bundles import core


def twins():
    found = core.Resources()
    found.add_pipeline("etl", {"name": "etl"})
    return found


def too_new():
    found = core.Resources()
    found.add_mcp_service("tools", {"parent": "schemas/a.b", "mcp_service_id": "tools"})
    return found


@core.job_mutator
def unpicklable_tags(job):
    return replace(job, tags=defaultdict(lambda: "", team="orders"))


@core.dashboard_mutator
def other_file(dashboard):
    return replace(dashboard, file_path="b.json")


@core.job_mutator
def give_up(job):
    os.chdir("src")
    sys.exit("no owner")
"""
PACKAGE = {
    "made/__init__.py": "from databricks.bundles.core import load_resources_from_current_package_module as every\n"
    "def load():\n    return every()",
    "made/one.py": "from databricks.bundles.jobs import Job\none = Job.from_dict({'nmae': 'x'})",
}


def test_what_the_official_cli_accepts_from_python_is_accepted(tmp_path):
    text = JOB + "  dashboards: {sales: {display_name: s, warehouse_id: w, file_path: a.json}}\n"
    text += "python: {resources: [more:twins], mutators: [more:unpicklable_tags, more:other_file]}"
    config = validate(tmp_path, text, files={**FILES, "more.py": MORE, "a.json": "[1]", "b.json": "[2]"}).ok.json
    found = config["resources"]
    assert (found["jobs"]["etl"]["tags"], list(found["pipelines"])) == ({"team": "orders"}, ["etl"])
    assert found["dashboards"]["sales"]["serialized_dashboard"] == "[2]"
    assert config["experimental"]["python"] == config["python"]


@pytest.mark.parametrize(
    ("settings", "message", "place"),
    [
        ("resources: [more:too_new]", "adds mcp_services.tools, and dabwright has no such", "in more.py:17"),
        ("mutators: [more:give_up]", "more:give_up failed on jobs.etl: SystemExit: no owner", "raised in more.py:34"),
        ("resources: [made:load]", "nmae", "in made/one.py:2"),
    ],
)
def test_a_failure_names_the_line_of_the_projects_own_code(tmp_path, monkeypatch, settings, message, place):
    monkeypatch.delitem(RESOURCE_TYPES, "mcp_services")  # As if the package were newer than we are.
    result = validate(tmp_path, JOB + f"python: {{{settings}}}", files={**FILES, **PACKAGE, "more.py": MORE})
    assert result.status == 1
    assert message in unwrapped(result.stderr)
    assert place in result.stderr
    assert "Traceback" not in result.stderr


def test_a_project_that_uses_uv_gets_uvs_commands(tmp_path):
    text = JOB + "python: {mutators: [rules:refuse], venv_path: .venv}"
    assert "run `uv sync`" in validate(tmp_path, text, files={**FILES, "uv.lock": ""}).stderr
    venv.create(tmp_path / ".venv")
    with open(tmp_path / ".venv/pyvenv.cfg", "a", encoding="utf-8") as settings:
        settings.write("uv = 0.9.0\n")
    assert "`uv pip install --python" in validate(tmp_path, text).stderr


def test_python_code_leaves_no_bytecode_for_the_deploy_to_upload(tmp_path, monkeypatch):
    for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX"):
        monkeypatch.delenv(name, raising=False)
    text = JOB + "python: {resources: [rules:load], mutators: [rules:tag_team]}"
    assert validate(tmp_path, text, files=FILES).status == 0
    assert not list(tmp_path.rglob("__pycache__"))


@pytest.mark.parametrize(("given", "is_on"), [("True", True), ("False", False)])
def test_python_code_reads_a_boolean_with_a_capital(tmp_path, given, is_on):
    code = """
from databricks.bundles.core import Resources, Variable


def load(bundle):
    found = Resources()
    queue = {"enabled": bundle.resolve_variable(Variable(path="var.on", type=bool))}
    found.add_job("read", {"name": "read", "queue": queue})
    found.add_job("named", {"name": "named", "queue": {"enabled": "${var.on}"}})
    return found
"""
    text = f"variables: {{'on': {{default: '{given}'}}}}\npython: {{resources: [rules:load]}}"
    with Project(write_bundle(tmp_path, text, {"rules.py": code}), user=USER, ignore=["preflight"]) as project:
        jobs = project.resolve().jobs
    assert [jobs[key]["queue"].get("enabled", False) for key in ("read", "named")] == [is_on, is_on]
