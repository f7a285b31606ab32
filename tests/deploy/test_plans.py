"""What a plan says, saved plans, --select, and how few requests it takes."""

import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.checkouts import Checkout, changes_made, job, pipeline, runs_job
from support.commands import write_files
from support.resource_samples import levels

from dabwright.deploy.state.drift import Differ, strongest
from dabwright.model.resource_types import RESOURCE_TYPES
from dabwright.model.schema import type_named

STANDARD = """
    standards:
      failure-alert: {for: jobs, path: email_notifications.on_failure, default: [orders-team@example.com]}
    """


def edit_by_hand(workspace, id, **settings):
    workspace.client.post("/api/2.2/jobs/update", {"job_id": int(id), "new_settings": settings})


@pytest.fixture
def busy(shop, workspace):
    """A deployment with one of each kind of change to come."""
    shop.config["variables"] = {"limit": {"default": 60}}
    shop.resources["jobs"]["etl"]["timeout_seconds"] = "${var.limit}"
    shop.resources["jobs"]["old"] = job("old")
    shop.resources["pipelines"] = {"bronze": pipeline("bronze", storage="dbfs:/one")}
    assert shop("deploy").ok
    edit_by_hand(workspace, shop.ids()["etl"], max_concurrent_runs=5, timeout_seconds=7)
    write_files(shop.root, {"dabwright.yml": STANDARD})
    shop.config["variables"]["limit"]["default"] = 90
    shop.resources["jobs"]["new"] = job("new")
    del shop.resources["jobs"]["old"]
    shop.resources["pipelines"]["bronze"]["storage"] = "dbfs:/a|b"
    return shop


def test_the_text_plan(busy, workspace):
    workspace.requests.clear()
    alert = '["orders-team@example.com"]  # standard failure-alert, dabwright.yml:2'
    assert busy("plan").ok.stdout.splitlines() == [
        "delete jobs.old",
        "recreate pipelines.bronze (loses its streaming tables and materialized views)",
        '    storage: "dbfs:/one" -> "dbfs:/a|b" (forces recreate)  # databricks.yml:28',
        "update jobs.etl",
        "    timeout_seconds: 60 -> 90, drift: 7 in the workspace  # var.limit, databricks.yml:5",
        f"    email_notifications.on_failure: (not set) -> {alert}",
        "    drift max_concurrent_runs: 5 in the workspace -> 1",
        "create jobs.new",
        f"    email_notifications.on_failure: {alert}",
        "",
        "Files: 2 files to upload",
        "Plan: 2 to add, 1 to change, 2 to delete, 0 unchanged",
    ]
    assert workspace.writes() == []


def test_the_markdown_plan(busy):
    lines = busy("plan", "-o", "markdown").ok.stdout.splitlines()
    assert "| `max_concurrent_runs` | `1` | `1` | `5` | **drift** |" in lines
    assert [line.replace("\\|", "").count("|") for line in lines if "storage" in line] == [6]


def test_the_json_plan(busy):
    plan = busy("plan", "-o", "json").ok.json
    assert (plan["plan_version"], plan["serial"]) == (2, 1)
    changes = plan["plan"]["resources.jobs.etl"]["changes"]
    assert changes["timeout_seconds"] == {"action": "update", "old": 60, "new": 90, "remote": 7}
    assert changes["tasks[task_key='main'].run_if"] == {
        "action": "skip",
        "reason": "backend_default",
        "remote": "ALL_SUCCESS",
    }


@pytest.fixture
def saved(shop, tmp_path):
    assert shop("deploy").ok
    shop.resources["jobs"]["etl"]["name"] = "nightly"
    shop.resources["jobs"]["report"] = job("report", tasks=runs_job("etl"), **levels("CAN_VIEW"))
    (tmp_path / "plan.json").write_text(shop("plan", "-o", "json").ok.stdout, encoding="utf-8")
    return tmp_path / "plan.json"


def test_a_saved_plan_is_applied_once(shop, saved, tmp_path):
    assert shop.clone(tmp_path / "clone")("deploy", "--plan", saved).ok
    assert shop.actions() == {}
    assert "made at serial 1 of the state, which is now at 2" in shop("deploy", "--plan", saved).stderr


@pytest.mark.parametrize("what", ["configuration", "workspace"])
def test_a_plan_is_stale_once_anything_it_describes_has_changed(what, shop, saved, workspace):
    if what == "configuration":
        shop.resources["jobs"]["report"]["name"] = "unreviewed"
    else:
        edit_by_hand(workspace, shop.ids()["etl"], timeout_seconds=7)
    workspace.requests.clear()
    assert "plan.json is stale" in shop("deploy", "--plan", saved).stderr
    assert changes_made(workspace) == []


@pytest.mark.parametrize(
    "content",
    [
        "update jobs.etl",
        "[]",
        '{"plan_version": 3}',
        '{"plan_version": 2, "extra": 1}',
        '{"plan_version": 2, "plan": {"x": 1}}',
    ],
)
def test_a_file_that_is_no_plan_is_refused(content, shop, tmp_path, workspace):
    (tmp_path / "plan.json").write_text(content, encoding="utf-8")
    assert "[plan-file]" in shop("deploy", "--plan", tmp_path / "plan.json").stderr
    assert workspace.writes() == []


def test_select_takes_parts_and_dependencies_and_deletes_nothing_else(shop, tmp_path, workspace):
    assert shop("deploy").ok
    shop.resources["jobs"] = {"a": job("a"), "b": job("b", tasks=runs_job("a"), **levels("CAN_VIEW"))}
    shop.resources["jobs"]["a"]["description"] = "Unlike etl"
    shop.resources["jobs"]["c"] = {"name": "c"}
    assert shop.actions("--select", "jobs.b") == dict.fromkeys(("jobs.a", "jobs.b", "jobs.b.permissions"), "create")
    (tmp_path / "plan.json").write_text(shop("plan", "-o", "json", "--select", "b").stdout, encoding="utf-8")
    assert shop("deploy", "--plan", tmp_path / "plan.json").ok
    assert shop.actions() == {"jobs.c": "create", "jobs.etl": "delete"}
    assert 'there is no resource "d"' in shop("plan", "--select", "a,d").stderr


@pytest.fixture
def fleet(tmp_path, workspace):
    shop = Checkout(tmp_path, jobs={f"j{n}": job(f"job {n}", run_as={"user_name": workspace.user}) for n in range(30)})
    assert shop("deploy").ok
    workspace.requests.clear()
    return shop


def test_unchanged_jobs_are_listed_and_only_a_drifted_one_is_read(fleet, workspace, monkeypatch):
    assert fleet("deploy").ok
    assert [it.path for it in workspace.seen("* *jobs/*")] == ["/api/2.2/jobs/list"]
    assert changes_made(workspace) == []
    edit_by_hand(workspace, fleet.ids()["j7"], timeout_seconds=7)
    assert fleet.actions() == {"jobs.j7": "update"}
    assert len(workspace.seen("GET *jobs/get")) == 1
    monkeypatch.setenv("DABWRIGHT_READ_EACH_JOB", "1")
    assert fleet.actions() == {"jobs.j7": "update"}
    assert len(workspace.seen("GET *jobs/get")) == 31


def test_listing_is_given_up_in_a_workspace_full_of_other_jobs(fleet, workspace):
    pages = iter(range(1, 1000))
    workspace.interceptor = lambda it: {"next_page_token": str(next(pages))} if it.matches("GET *jobs/list") else None
    assert fleet.actions() == {}
    assert len(workspace.seen("GET *jobs/list")) < 10


def test_drift_is_found_past_the_hundredth_task(fleet, workspace):
    main = job("")["tasks"][0]
    fleet.resources["jobs"]["j0"]["tasks"] = [{**copy.deepcopy(main), "task_key": f"t{n:03}"} for n in range(120)]
    assert fleet("deploy").ok
    assert fleet.actions() == {}
    edit_by_hand(workspace, fleet.ids()["j0"], tasks=[{"task_key": "t119", "notebook_task": {"notebook_path": "/x"}}])
    assert "drift tasks[task_key='t119'].notebook_task.notebook_path" in fleet("plan").stdout


words = st.text("abc", min_size=1, max_size=2)
tasks = st.fixed_dictionaries(
    {"task_key": words},
    optional={
        "max_retries": st.integers(1, 3),
        "libraries": st.lists(st.fixed_dictionaries({"whl": words}), min_size=1, max_size=2),
    },
)
jobs = st.fixed_dictionaries(
    {"name": words},
    optional={
        "tags": st.dictionaries(words, words, min_size=1, max_size=2),
        "tasks": st.lists(tasks, min_size=1, max_size=3, unique_by=lambda task: task["task_key"]),
    },
)


def action(old, new, remote):
    comparison = Differ(type_named("jobs"), RESOURCE_TYPES["jobs"].drift, (), lambda *_: False)
    return strongest(comparison.changes(old, new, remote))


def as_served(settings):
    """With defaults, fields of the server's own, and tasks in another order."""
    tasks = [{"run_if": "ALL_SUCCESS", "timeout_seconds": 0, "novel": 1, **task} for task in settings.get("tasks", ())]
    return {"format": "MULTI_TASK", "email_notifications": {}, "job_id": 1, **settings, "tasks": tasks[::-1]}


def canonical(settings):
    return json.dumps(
        settings | {"tasks": sorted(settings.get("tasks", ()), key=lambda it: it["task_key"])}, sort_keys=True
    )


@given(jobs)
def test_what_was_just_deployed_needs_nothing(settings):
    assert action(settings, settings, as_served(settings)) == "skip"


@given(jobs, jobs)
def test_any_edit_and_any_drift_is_an_update(first, second):
    expected = "skip" if canonical(first) == canonical(second) else "update"
    assert action(first, second, as_served(first)) == expected
    assert action(first, first, as_served(second)) == expected
