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
