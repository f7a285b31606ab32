import pytest
from support.commands import dabwright, write_files
from support.standards import as_yaml, job, write_project

STANDARDS = {
    "owner": {"for": ["jobs", "pipelines"], "path": "tags.owner", "required": True},
    "name": {"for": "jobs", "path": "name", "match": "[a-z]+"},
    "unit": {"for": "jobs", "path": "tags.unit", "fixed": "${bundle.name}"},
    "timeout": {"for": "jobs", "path": "timeout_seconds", "min": 60},
    "view": {"for": "jobs", "path": "permissions", "add": [{"group_name": "ops", "level": "CAN_VIEW"}]},
    "slow": {"for": "tasks", "path": "max_retries", "required": True, "modes": ["production"]},
}
TASK = {"task_key": "a", "notebook_task": {"notebook_path": "/Workspace/a"}}


@pytest.fixture
def deployed(tmp_path, workspace):
    write_files(tmp_path, {".git/HEAD": "", "dabwright.yml": as_yaml({"standards": STANDARDS})})
    waivers = {"waivers": [{"standard": "owner", "resources": ["jobs.old*"], "reason": "Retires soon"}]}
    jobs = {"etl": job(tags={"owner": "a"}), "old_one": job(name="first")}
    root = write_project(tmp_path / "b", jobs, waivers, targets={"dev": {"mode": "development"}})
    assert dabwright(root, "deploy").ok
    workspace.requests.clear()
    return root


def findings(result):
    return {it["name"]: {(f["standard"], f["status"]) for f in it["findings"]} for it in result.json["resources"]}


def test_what_was_just_deployed_passes_and_an_edit_in_the_workspace_does_not(deployed, workspace):
    for folder in (deployed, deployed.parent):
        assert (
            "0 breaking a standard, 1 with a waiver, 0 in no bundle"
            in dabwright(folder, "standards", "audit").ok.stdout
        )
    assert workspace.writes() == []
    id = next(it["job_id"] for it in workspace.jobs() if it["name"].endswith("etl"))
    workspace.client.post("/api/2.2/jobs/update", {"job_id": id, "new_settings": {"timeout_seconds": 5}})
    result = dabwright(deployed, "standards", "audit")
    assert (result.status, "in bundle b, target dev\n    timeout_seconds is 5" in result.stdout) == (1, True)


def test_what_is_in_no_bundle(deployed, workspace):
    id = workspace.client.post("/api/2.2/jobs/create", {"name": "Old by hand", "tasks": [TASK]})["job_id"]
    workspace.client.post("/api/2.0/pipelines", {"name": "flow", "libraries": [{"notebook": {"path": "/a"}}]})
    found = findings(dabwright(deployed.parent, "standards", "audit", "-o", "json"))
    assert found["flow"] == {("owner", "broken")}
    assert found["Old by hand"] == {
        *((it, "broken") for it in ("owner", "name", "view", "slow")),
        ("unit", "not-checked"),
    }
    assert ("owner", "broken") in findings(dabwright(deployed, "standards", "audit", "-o", "json"))["Old by hand"]
    assert f"dabwright generate job --existing-job-id {id} --bind" in dabwright(deployed, "standards", "audit").stdout


def test_what_the_login_may_not_read_is_not_checked(deployed, workspace):
    workspace.fail("GET /api/2.0/permissions/*", 403, times=9)
    assert ("view", "not-checked") in findings(dabwright(deployed, "standards", "audit", "-o", "json").ok).popitem()[1]


def test_with_no_standards_it_says_so(tmp_path, workspace):
    assert "no standards apply" in dabwright(tmp_path, "standards", "audit").stderr
