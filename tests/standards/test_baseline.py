import json
import subprocess

import pytest
from support.commands import dabwright, write_files
from support.standards import CLUSTER, WORK, as_yaml, job, write_project

STANDARDS = {
    "owner": {"for": "jobs", "path": "tags.owner", "required": True},
    "retries": {"for": "tasks", "path": "max_retries", "max": 3},
}


def etl(*first, retries=9, **fields):
    tasks = [{"task_key": key, "job_cluster_key": "main", **WORK} for key in (*first, "work")]
    tasks[-1]["max_retries"] = retries
    return job(tasks=tasks, **fields)


def entries(folder):
    return json.loads((folder / ".dabwright/baseline.json").read_bytes())["findings"]


@pytest.fixture
def recorded(tmp_path):
    write_project(tmp_path, {"etl": etl(descripton="slip")}, {"standards": STANDARDS})
    assert "6 entries: 6 added" in dabwright(tmp_path, "standards", "baseline").ok.stdout
    return tmp_path


def test_old_findings_stop_failing_wherever_they_move_and_are_counted(recorded, workspace):
    write_project(recorded, {"new": job(name="new", tags={"owner": "a"}), "etl": etl("a", "b", descripton="slip")})
    summary = dabwright(recorded, "validate", "--strict").ok.stdout
    assert "Standards: 2 baselined\nBaseline: 3 findings" in summary
    assert "6 in the baseline" in dabwright(recorded, "validate", "--all-targets", "--strict").ok.stdout
    assert "in the baseline: 3" in dabwright(recorded, "validate", "-o", "sarif").ok.stdout
    assert "In the baseline at" in dabwright(recorded, "explain", "owner").ok.stdout
    assert dabwright(recorded, "deploy").ok


@pytest.mark.parametrize("jobs", [{"etl": etl(), "new": job()}, {"etl": etl(retries=10)}])
def test_a_new_finding_or_another_value_fails_and_prune_does_not_add_it(recorded, jobs):
    assert dabwright(write_project(recorded, jobs), "standards", "baseline", "--prune").ok
    assert dabwright(recorded, "validate").status == 1


def test_an_entry_that_is_no_longer_needed_is_named_and_pruned(recorded):
    write_project(recorded, {"etl": etl(tags={"owner": "a"})})
    assert "standard/owner at jobs.etl.tags.owner" in " ".join(
        dabwright(recorded, "validate", "--strict").ok.stderr.split()
    )
    assert dabwright(recorded, "standards", "baseline", "--prune", "--dry-run").ok
    assert len(entries(recorded)) == 6
    assert dabwright(recorded, "standards", "baseline", "--prune").ok
    assert [(it["target"], it["id"]) for it in entries(recorded)] == [(it, "standard/retries") for it in ("dev", "prd")]


def test_what_a_workspace_would_refuse_cannot_be_baselined_even_by_hand(tmp_path):
    write_project(tmp_path, {"etl": job(max_concurrent_runs=5000)})
    assert "not recorded" in dabwright(tmp_path, "standards", "baseline").ok.stderr
    summary = "max_concurrent_runs is 5000, but must be from 0 to 1000"
    entry = {"bundle": ".", "target": "dev", "id": "out-of-range", "path": "resources.jobs.etl.max_concurrent_runs"}
    write_files(
        tmp_path, {".dabwright/baseline.json": json.dumps({"version": 1, "findings": [entry | {"detail": summary}]})}
    )
    assert summary in dabwright(tmp_path, "validate").stderr


def test_a_bundle_cannot_baseline_what_it_may_not_waive_but_the_repository_can(tmp_path):
    settings = {"standards": {"owner": STANDARDS["owner"] | {"waivable": False}}}
    root = write_project(write_files(tmp_path, {".git/HEAD": "", "dabwright.yml": as_yaml(settings)}) / "b")
    assert (dabwright(root, "standards", "baseline").status, entries(root)) == (0, [])
    assert dabwright(tmp_path, "standards", "baseline").ok
    assert dabwright(root, "validate").ok
    copied = json.dumps({"version": 1, "findings": [it | {"bundle": "."} for it in entries(tmp_path)]})
    (tmp_path / ".dabwright/baseline.json").unlink()
    assert dabwright(write_files(root, {".dabwright/baseline.json": copied}), "validate").status == 1


def test_no_password_is_recorded(tmp_path):
    standard = {"for": "job_clusters", "path": "spark_env_vars.*_PASSWORD", "match": r"\{\{secrets/.+\}\}"}
    jobs = {"etl": job({**CLUSTER, "spark_env_vars": {"DB_PASSWORD": "hunter2-hunter2"}})}
    assert dabwright(write_project(tmp_path, jobs, {"standards": {"it": standard}}), "standards", "baseline").ok
    assert (len(entries(tmp_path)), "hunter2" in str(entries(tmp_path))) == (2, False)


@pytest.mark.parametrize(("text", "words"), [("<<<<<<<", "is damaged"), ('{"version": 2}', "has version 2")])
def test_a_file_that_cannot_be_read_is_an_error_and_is_kept(tmp_path, text, words):
    write_files(write_project(tmp_path), {".dabwright/baseline.json": text})
    for command in (["validate"], ["standards", "baseline"]):
        result = dabwright(tmp_path, *command)
        assert (result.status, words in result.stderr) == (1, True)


@pytest.mark.parametrize("ignore_file", [{"b/.gitignore": "*"}, {".gitignore": "b/"}])
def test_an_ignore_file_does_not_hide_a_bundle_from_its_standards(tmp_path, ignore_file):
    write_project(write_files(tmp_path, {"dabwright.yml": as_yaml({"standards": STANDARDS}), **ignore_file}) / "b")
    write_project(tmp_path / "a", {})
    for command in (["init", "-q"], ["add", "-f", "b" if ".gitignore" in ignore_file else "a"]):
        subprocess.run(["git", *command], cwd=tmp_path, check=True)
    assert 'standard "owner"' in dabwright(tmp_path, "validate", "-r").stderr


def test_a_warning_that_moves_to_another_task_is_new(tmp_path):
    def with_slip(key):
        tasks = [{"task_key": it, "job_cluster_key": "main", **WORK} for it in "ab"]
        tasks["ab".index(key)]["email_notifications"] = {"on_failure": ["nobody"]}
        return write_project(tmp_path, {"etl": job(tasks=tasks)})

    assert dabwright(with_slip("a"), "standards", "baseline").ok
    assert dabwright(tmp_path, "validate", "--strict").ok
    assert dabwright(with_slip("b"), "validate", "--strict").status == 1


def test_files_are_named_from_the_baselines_folder(tmp_path):
    write_project(tmp_path / "a")
    write_project(tmp_path / "b", None, {"remove": {"dev": ["jobs.none"]}})
    assert "  in b/dabwright.yml:" in dabwright(tmp_path, "standards", "baseline").ok.stderr
