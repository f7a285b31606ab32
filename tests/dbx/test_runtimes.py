"""A job that works under dbx must go on working, though its runtime cannot use workspace files."""

import os

import pytest
from support.commands import dabwright
from support.dbx_projects import refusal, uploaded, with_workflows

from dabwright.client.errors import RequestError
from dabwright.client.offline import OfflineFacts
from dabwright.client.workspace_files import write_to_dbfs

FILES = {"a.py": "print('ran')", "a.yml": "settings", "init.sh": "true", "dist/a-1-py3-none-any.whl": "wheel"}


def job(runtime, name="a"):
    return f"""
        - name: {name}
          spark_python_task: {{python_file: "file://a.py", parameters: ["file:fuse://a.yml"]}}
          new_cluster:
            spark_version: {runtime}.x-scala2.12
            node_type_id: i3.xlarge
            num_workers: 1
            init_scripts: [{{dbfs: {{destination: "file://init.sh"}}}}]
    """


def paths(task):
    code = task["spark_python_task"]
    return [code["python_file"], *code["parameters"], task["libraries"][0]["whl"]]


def test_an_older_runtime_keeps_its_files_on_dbfs(tmp_path, workspace):
    root = with_workflows(tmp_path, job("10.4", "old") + job("15.4", "new"), FILES)
    assert "dbx-old-runtime" not in dabwright(root, "deploy").ok.stderr
    tasks = {job["name"]: job["tasks"][0] for job in workspace.jobs()}
    folders = [path.rpartition("/dabwright/")[0] for path in paths(tasks["old"])]
    assert folders == ["dbfs:/orders", "/dbfs/orders", "dbfs:/orders"]
    assert all(path.startswith("/Workspace/") for path in paths(tasks["new"]))
    assert tasks["old"]["new_cluster"]["init_scripts"][0]["workspace"]["destination"].startswith("/Workspace/")
    for task in tasks.values():
        assert [uploaded(workspace, path) for path in paths(task)] == [b"print('ran')", b"settings", b"wheel"]
    workspace.requests.clear()
    assert dabwright(root, "deploy").ok
    assert not workspace.seen("POST */dbfs/*") + workspace.seen("POST */jobs/*")


def test_the_runtime_of_a_shared_cluster_counts(tmp_path, workspace):
    workspace.answer("GET */clusters/list", {"clusters": [{"cluster_id": "c", "spark_version": "12.2.x-scala2.12"}]})
    text = "- {name: a, existing_cluster_id: c, notebook_task: {notebook_path: /a}}"
    assert dabwright(with_workflows(tmp_path, text, FILES), "deploy").ok
    assert workspace.jobs()[0]["tasks"][0]["libraries"][0]["whl"].startswith("dbfs:/orders/")


def test_a_file_on_dbfs_runs_locally(tmp_path):
    root = with_workflows(tmp_path, job("10.4"), FILES)
    assert dabwright(root, "deploy", "--local", "--no-package").ok
    result = dabwright(root, "run", "a", "--local", "--no-package").ok
    assert "ran" in result.stdout + result.stderr


def test_a_large_file_goes_in_blocks(tmp_path, workspace):
    (tmp_path / "large").write_bytes(content := os.urandom(2_000_000))
    write_to_dbfs(workspace.client, "dbfs:/a/large", tmp_path / "large")
    assert (workspace.embedded.workspace.directory / "dbfs/a/large").read_bytes() == content
    with pytest.raises(RequestError, match="not an absolute path in DBFS"):
        write_to_dbfs(workspace.client, "dbfs:/../large", tmp_path / "large")


@pytest.fixture
def real_workspace(monkeypatch):
    """Only the address counts, so nothing is contacted."""
    monkeypatch.setattr(OfflineFacts, "host", "https://workspace.example.com")


@pytest.mark.parametrize(("runtime", "flags", "what"), [("12.2", [], "libraries"), ("10.4", ["--no-package"], "files")])
def test_after_migrate_a_real_workspace_is_refused(tmp_path, request, runtime, flags, what):
    root = with_workflows(tmp_path, job(runtime), FILES)
    assert "Deploys stop until it is 13.3 or later" in dabwright(root, "migrate", *flags).ok.stdout
    assert "dbx-old-runtime" in dabwright(root, "validate").ok.stderr
    request.getfixturevalue("real_workspace")
    assert f"runtime {runtime} cannot use the {what}" in refusal(root)
    assert dabwright(root, "validate", "--ignore", "dbx-old-runtime").ok


def test_so_is_a_project_whose_artifacts_are_not_on_dbfs(tmp_path, real_workspace):
    root = with_workflows(tmp_path, job("12.2"), FILES)
    assert dabwright(root, "validate").ok
    project = root / ".dbx/project.json"
    project.write_text(project.read_text(encoding="utf-8").replace("dbfs:/", "s3://"), encoding="utf-8")
    assert "runtime 12.2 cannot use the libraries" in refusal(root)
