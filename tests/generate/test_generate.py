import json

import pytest
import yaml
from support.bundles import unwrapped, write_bundle
from support.commands import NOTEBOOK, dabwright

TEAM = "/Workspace/Teams/orders"
INCLUDE = "include: [resources/*.yml]"
JUPYTER = {"cells": [{"cell_type": "code", "source": ['%run "./my helpers"\n']}], "metadata": {}, "nbformat": 4}
MARKER = {"deployment.kind", "deployment.metadata_file_path"}
CLUSTER = {"spark_version": "17.3.x-scala2.13", "node_type_id": "i3.xlarge", "num_workers": 1}


def put(workspace, files):
    for name, text in files.items():
        workspace.files.write(f"{TEAM}/{name}", text.encode())


def create_job(workspace, **settings):
    return workspace.client.post("/api/2.2/jobs/create", {"name": "Nightly orders (EU)", **settings})["job_id"]


def notebook_task(key, path, **more):
    return {"task_key": key, "notebook_task": {"notebook_path": path}, **more}


def generate(root, job_id, *flags):
    return dabwright(root, "generate", "job", "--existing-job-id", job_id, *flags)


def written(root, folder="src"):
    return sorted(path.relative_to(root / folder).as_posix() for path in (root / folder).rglob("*") if path.is_file())


def changed_fields(root):
    (entry,) = dabwright(root, "plan", "-o", "json").ok.json["plan"].values()
    assert entry["action"] == "update"
    return {path for path, change in entry["changes"].items() if change["action"] != "skip"} - MARKER


def test_a_bound_job_changes_only_in_its_paths_and_marker(tmp_path, workspace):
    notebooks = {
        "jobs/load.py": NOTEBOOK + "# MAGIC %run ../lib/setup\n",
        "lib/setup.py": NOTEBOOK + "# MAGIC %run ../jobs/load\n",
        "jobs/report.ipynb": json.dumps(JUPYTER),
        "jobs/my helpers.sql": "-- Databricks notebook source\n",
        "jobs/unused.py": NOTEBOOK,
    }
    put(workspace, notebooks)
    loop = {"inputs": "[1]", "task": notebook_task("one", "/Teams/orders/jobs/report")}
    job_id = create_job(
        workspace,
        tags={"cost": "0123", "live": "yes", "source": "WORKSPACE", "empty": ""},
        parameters=[{"name": "day", "default": ""}],
        job_clusters=[{"job_cluster_key": "main", "new_cluster": CLUSTER}],
        tasks=[
            notebook_task("load", f"{TEAM}/jobs/load", job_cluster_key="main"),
            {"task_key": "each", "for_each_task": loop},
        ],
    )
    root = write_bundle(tmp_path, INCLUDE)
    assert generate(root, job_id, "--bind").ok

    assert written(root) == ["jobs/load.py", "jobs/my helpers.sql", "jobs/report.ipynb", "lib/setup.py"]
    text = (root / "resources/nightly_orders_eu.job.yml").read_text()
    assert "notebook_path: ../src/jobs/load.py" in text
    assert not any(noise in text for noise in ("run_if", "format", "timeout_seconds", "notifications"))
    assert dabwright(root, "validate", "--strict", "--ignore", "preflight").ok
    assert {field.rsplit(".", 1)[-1] for field in changed_fields(root)} == {"edit_mode", "notebook_path"}
    assert dabwright(root, "deploy").ok
    assert [job["job_id"] for job in workspace.jobs()] == [job_id]


def test_a_pipeline_with_a_root_and_globs(tmp_path, workspace):
    put(workspace, {"flow/steps/a.py": "x = 1", "flow/tools/b.py": "", "flow/__pycache__/b.pyc": ""})
    spec = {"name": "2 flows", "edition": "PRO", "channel": "CURRENT", "root_path": f"{TEAM}/flow"}
    spec["libraries"] = [{"glob": {"include": f"{TEAM}/flow/steps/**"}}]
    pipeline_id = workspace.client.post("/api/2.0/pipelines", spec)["pipeline_id"]
    root = write_bundle(tmp_path, INCLUDE)
    assert dabwright(root, "generate", "pipeline", "--existing-pipeline-id", pipeline_id, "-s", "code", "-b").ok

    assert written(root, "code") == ["steps/a.py", "tools/b.py"]
    document = yaml.safe_load((root / "resources/pipeline_2_flows.pipeline.yml").read_text())
    expected = {**spec, "root_path": "../code", "libraries": [{"glob": {"include": "../code/steps/**"}}]}
    assert document == {"resources": {"pipelines": {"pipeline_2_flows": expected}}}
    assert changed_fields(root) == {"root_path", "libraries[0].glob.include"}


def test_nothing_is_replaced_without_force(tmp_path, workspace):
    put(workspace, {"load.py": NOTEBOOK})
    job_id = create_job(workspace, tasks=[notebook_task("a", f"{TEAM}/load")])
    root = write_bundle(tmp_path, INCLUDE, {"src/load.py": "my own work"})

    result = generate(root, job_id)
    assert result.status == 1
    assert "src/load.py" in result.stderr
    assert (root / "src/load.py").read_text() == "my own work"
    assert not (root / "resources").exists()

    assert generate(root, job_id, "--force").ok
    (root / "src/load.py").unlink()  # The bundle is now broken, and generating again mends it.
    assert generate(root, job_id).ok
    assert (root / "src/load.py").read_text() == NOTEBOOK


def test_python_files_only_on_request_and_nothing_from_git(tmp_path, workspace):
    put(workspace, {"main.py": "print()"})
    tasks = [{"task_key": "a", "existing_cluster_id": "c", "spark_python_task": {"python_file": f"{TEAM}/main.py"}}]
    git = {"git_url": "https://example.com/a.git", "git_provider": "gitHub", "git_branch": "main"}
    root, flag = write_bundle(tmp_path, INCLUDE), "--download-spark-python-files"
    assert generate(root, create_job(workspace, tasks=tasks), "--key", "a").ok
    assert generate(root, create_job(workspace, tasks=tasks, git_source=git), "--key", "b", flag).ok
    assert written(root) == []
    assert generate(root, create_job(workspace, tasks=tasks), "--key", "c", flag).ok
    assert written(root) == ["main.py"]


def test_a_job_of_more_than_one_page(tmp_path, workspace):
    job_id = create_job(workspace, tasks=[notebook_task(f"t{n}", f"{TEAM}/gone") for n in range(130)])
    result = generate(write_bundle(tmp_path, ""), job_id, "--key", "big").ok
    assert (tmp_path / "resources/big.job.yml").read_text().count(f"{TEAM}/gone") == 130
    assert "/Teams/orders/gone is not in the workspace" in result.stderr
    assert "add resources/*.yml to `include`" in result.stderr


def test_a_secret_is_not_written(tmp_path, workspace):
    cluster = {**CLUSTER, "spark_env_vars": {"API_TOKEN": "hunter2-hunter2", "KEY": "{{secrets/a/b}}"}}
    job_id = create_job(workspace, job_clusters=[{"job_cluster_key": "main", "new_cluster": cluster}])
    result = generate(write_bundle(tmp_path, INCLUDE), job_id, "--key", "etl").ok
    text = (tmp_path / "resources/etl.job.yml").read_text()
    assert "hunter2" not in text + result.stderr
    assert "API_TOKEN: ${var.etl_api_token}" in text
    assert "{{secrets/a/b}}" in text


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--existing-job-id", "999"], "has no job 999"),
        (["--key", "taken"], 'the bundle already has "taken"'),
        (["--key", "../x"], "cannot be a key"),
        (["-s", "../elsewhere"], "outside the files that the bundle uploads"),
    ],
)
def test_refusals_write_nothing(tmp_path, workspace, flags, message):
    root = write_bundle(tmp_path / "bundle", "resources: {jobs: {taken: {name: a}}}")
    result = generate(root, create_job(workspace), *flags)
    assert result.status == 1
    assert message in unwrapped(result.stderr)
    assert written(tmp_path, ".") == ["bundle/databricks.yml"]


def test_secrets_in_parameters_arguments_and_storage_settings_are_withheld(tmp_path, workspace):
    conf = {"fs.azure.account.key.lake.dfs.core.windows.net": "planted-1", "url": "jdbc:x;password=planted-2"}
    kept = ["--use-token", "--verbose", "--token", "{{job.parameters.db_password}}", "--day", "yesterday"]
    script = {"python_file": "dbfs:/a.py", "parameters": ["--token", "planted-3", "--api-key=planted-4", *kept]}
    job_id = create_job(
        workspace,
        parameters=[{"name": "db_password", "default": "planted-5"}],
        tasks=[{"task_key": "a", "new_cluster": CLUSTER | {"spark_conf": conf}, "spark_python_task": script}],
    )
    result = generate(write_bundle(tmp_path, INCLUDE), job_id, "--key", "j").ok

    text = (tmp_path / "resources/j.job.yml").read_text()
    assert "planted" not in text + result.stdout + result.stderr
    parameters = yaml.safe_load(text)["resources"]["jobs"]["j"]["tasks"][0]["spark_python_task"]["parameters"]
    assert parameters == ["--token", "${var.j_token}", "${var.j_api_key}", *kept]


def test_code_with_a_token_is_downloaded_only_by_force(tmp_path, workspace):
    put(workspace, {"load.py": f"{NOTEBOOK}token = 'dapi{'0123456789abcdef' * 2}'\n"})
    root, job_id = write_bundle(tmp_path, INCLUDE), create_job(workspace, tasks=[notebook_task("a", f"{TEAM}/load")])
    assert "src/load.py would hold a token" in generate(root, job_id).stderr
    assert written(root, ".") == ["databricks.yml"]
    assert generate(root, job_id, "--force").ok
