"""Taking over what another tool deployed, as a source asks for through `Adoption`."""

import pytest
from support.checkouts import ROOT, Person, changes_made, job

from dabwright.api.project import Project
from dabwright.deploy.destroy import destroy
from dabwright.deploy.steps import deploy
from dabwright.model.bundle import Adoption
from dabwright.model.diagnostics import DabwrightError


def run(command, shop, person=None, *, keep_absent=True):
    with Project(shop.write()) as project:
        bundle = project.resolve(needs_workspace=True)
        bundle.adoption = Adoption(frozenset(("jobs", key) for key in shop.resources["jobs"]), keep_absent)
        return command(bundle, project.client, person or Person(), auto_approve=person is None)


def make_job(workspace, **settings):
    return str(workspace.client.post("/api/2.2/jobs/create", {"name": "etl", **settings})["job_id"])


def test_a_job_of_the_same_name_is_adopted_after_asking(shop, workspace):
    id = make_job(workspace)
    with pytest.raises(DabwrightError, match="not approved"):
        run(deploy, shop, Person(False))
    assert changes_made(workspace) == []
    run(deploy, shop, person := Person(True))
    assert f'"etl" ({id}), created by user@example.com' in person.questions[0]
    assert (shop.ids(), shop.actions()) == ({"etl": id}, {})


def test_an_ambiguous_name_and_another_bundles_job_are_errors(shop, workspace):
    make_job(workspace, deployment={"kind": "BUNDLE", "metadata_file_path": "/Workspace/other/metadata.json"})
    with pytest.raises(DabwrightError, match="deployed by another bundle"):
        run(deploy, shop)
    make_job(workspace)
    with pytest.raises(DabwrightError, match='2 jobs are named "etl"'):
        run(deploy, shop)
    assert changes_made(workspace) == []


def test_destroy_never_adopts_and_an_unbound_job_stays_unbound(shop, workspace):
    id = make_job(workspace)
    workspace.files.mkdirs(ROOT)
    run(destroy, shop)
    run(deploy, shop)
    assert shop.ids() == {"etl": id}
    assert shop("deployment", "unbind", "etl").ok
    run(deploy, shop)
    assert len(workspace.jobs()) == 2


@pytest.mark.parametrize("keep_absent", [True, False])
def test_a_key_that_another_file_gave_to_another_job_never_touches_that_job(keep_absent, shop, workspace):
    run(deploy, shop)
    [first] = workspace.jobs()
    shop.resources["jobs"]["etl"]["name"] = "ETL"
    run(destroy, shop, keep_absent=keep_absent)
    run(deploy, shop, keep_absent=keep_absent)
    assert [it["name"] for it in workspace.jobs()] == ["etl", "ETL"]
    shop.resources["jobs"]["etl"]["name"] = "etl"
    run(deploy, shop)
    assert (len(workspace.jobs()), shop.ids()) == (2, {"etl": str(first["job_id"])})


def test_an_absent_job_is_left_alone_also_after_the_project_becomes_a_bundle(shop, workspace):
    shop.resources["jobs"]["other"] = job("other")
    run(deploy, shop)
    del shop.resources["jobs"]["other"]
    assert list(map(str, run(deploy, shop).left_alone)) == ["jobs.other"]
    run(destroy, shop)
    assert ([it["name"] for it in workspace.jobs()], bool(workspace.files.status(ROOT))) == (["other"], True)
    plan = shop("plan").stdout
    assert "forget jobs.other" in plan
    assert "0 to delete" in plan
    run(deploy, shop, keep_absent=False)
    assert (len(workspace.jobs()), list(shop.ids())) == (2, ["etl"])
