"""Values that only a workspace can tell."""

import pytest
from support.commands import dabwright
from support.standards import job, write_project

CREATOR = "${resources.jobs.first.creator_user_name}"
JOBS = {"first": job(name="first"), "second": job(name="second", tags={"by": CREATOR})}


def project(root, **standard):
    return write_project(root, JOBS, {"standards": {"it": {"for": "jobs", **standard}}})


def names(workspace):
    return sorted(it["name"] for it in workspace.jobs())


@pytest.mark.parametrize(
    "standard",
    [
        {"path": "tags.by", "match": "team-.*"},
        {"path": "description", "required": True, "when": {"tags.by": {"match": ".*@.*"}}},
    ],
)
def test_one_that_breaks_a_standard_is_not_sent(tmp_path, workspace, standard):
    assert "not checked" in dabwright(project(tmp_path, **standard), "validate").ok.stdout
    result = dabwright(tmp_path, "deploy")
    assert (result.status, 'standard "it"' in result.stderr, names(workspace)) == (1, True, ["first"])


def test_one_that_is_deployed_already_fails_the_plan(tmp_path, workspace):
    assert dabwright(project(tmp_path, path="tags.by", match=".*@.*"), "deploy").ok
    assert dabwright(project(tmp_path, path="tags.by", match="team-.*"), "plan").status == 1


def test_a_warning_is_shown_and_stops_nothing(tmp_path, workspace):
    result = dabwright(project(tmp_path, path="tags.by", match="team-.*", severity="warning"), "deploy").ok
    assert ('but standard "it"' in result.stderr, names(workspace)) == (True, ["first", "second"])


@pytest.mark.parametrize("is_saved", [False, True])
@pytest.mark.parametrize("select", [(), ("--select", "jobs.second")])
def test_with_a_saved_plan_or_a_selection(tmp_path, workspace, is_saved, select):
    root, flags = project(tmp_path / "shop", path="tags.by", match="team-.*"), select
    if is_saved:
        (tmp_path / "plan.json").write_text(dabwright(root, "plan", *select, "-o", "json").ok.stdout, "utf-8")
        flags = ("--plan", tmp_path / "plan.json")
    result = dabwright(root, "deploy", *flags)
    assert (result.status, 'standard "it"' in result.stderr, names(workspace)) == (1, True, ["first"])


def test_a_reference_by_terraforms_name_is_judged_by_the_plan(tmp_path, workspace):
    jobs = {**JOBS, "second": job(name="second", tags={"by": "${resources.jobs.first.task[0].task_key}"})}
    write_project(tmp_path, jobs, {"standards": {"it": {"for": "jobs", "path": "tags.by", "match": "team-.*"}}})
    result = dabwright(tmp_path, "deploy")
    assert (result.status, 'tags.by is "work"' in result.stderr, names(workspace)) == (1, True, [])


def test_a_condition_on_the_resource_holds_for_its_permissions(tmp_path, workspace):
    viewer = {"user_name": "x-${resources.jobs.first.id}@example.com", "level": "CAN_VIEW"}
    jobs = {**JOBS, "second": {**JOBS["second"], "permissions": [viewer]}}
    standard = {"for": "jobs", "path": "permissions.*.user_name", "match": "y.*", "when": {"tags.by": {"match": ".*"}}}
    result = dabwright(write_project(tmp_path, jobs, {"standards": {"it": standard}}), "deploy")
    assert (result.status, 'but standard "it"' in result.stderr) == (1, True)
