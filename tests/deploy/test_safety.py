"""Approval, protection, moves, hooks and the checks that come before any change."""

import subprocess
import time

import pytest
from support.checkouts import ROOT, STATE, Checkout, Person, changes_made, job, pipeline, remote_state, runs_job
from support.resource_samples import SAMPLES, levels

from dabwright.api.project import Project
from dabwright.model.diagnostics import DabwrightError

PROTECTED = {"lifecycle": {"prevent_destroy": True}}


def deploy_as(person, shop):
    with Project(shop.write(), console=person) as project:
        return project.deploy()


@pytest.mark.parametrize("type_name", ["pipelines", "catalogs", "schemas", "volumes", "dashboards", "secret_scopes"])
def test_nothing_changes_until_a_loss_of_data_is_approved(type_name, shop, workspace):
    shop.resources[type_name] = {"it": SAMPLES[type_name].config}
    assert shop("deploy").ok
    del shop.resources[type_name]
    shop.resources["jobs"]["etl"]["name"] = "renamed"
    (shop.root / "new.py").write_text("", encoding="utf-8")
    workspace.requests.clear()

    result = shop("deploy")
    assert result.status == 1
    assert f"delete {type_name}.it" in result.stderr
    assert "--auto-approve" in result.stderr
    with pytest.raises(DabwrightError, match="not approved"):
        deploy_as(Person(False), shop)
    assert changes_made(workspace) == []
    assert workspace.files.status(f"{STATE}/deploy.lock") is None

    deploy_as(Person(True), shop)
    assert shop.actions() == {}


def test_deleting_a_job_or_what_is_already_gone_asks_nothing(shop, workspace):
    shop.resources["pipelines"] = {"bronze": pipeline("bronze")}
    assert shop("deploy").ok
    workspace.client.request("DELETE", f"/api/2.0/pipelines/{shop.ids()['bronze']}")
    shop.resources.clear()
    assert shop("plan", "-o", "json").json["plan"]["resources.pipelines.bronze"]["gone"]
    assert shop("deploy").ok
    assert workspace.jobs() == []


def test_destroy_always_asks(shop, workspace):
    assert shop("deploy").ok
    result = shop("destroy")
    assert result.status == 1
    assert f"delete {ROOT} and everything in it" in result.stderr
    assert len(workspace.jobs()) == 1


def test_destroy_of_nothing_writes_nothing(shop, workspace):
    assert "Nothing to destroy" in shop("destroy").ok.stderr
    assert workspace.writes() == []


def test_destroy_spares_a_home_folder_that_is_the_root(shop, workspace):
    home = "/Workspace/Users/user@example.com"
    workspace.files.write(f"{home}/notes.txt", b"mine")
    shop.config["workspace"] = {"root_path": home}
    assert shop("deploy", "--ignore", "preflight").ok
    assert shop("destroy", "--auto-approve").ok
    assert [entry.name for entry in workspace.files.list(home)] == ["notes.txt"]


def test_destroy_with_a_name_does_not_destroy_a_whole_bundle(shop, workspace):
    assert shop("deploy").ok
    assert shop("destroy", "etl", "--auto-approve").status == 1
    assert len(workspace.jobs()) == 1


def test_a_failed_destroy_keeps_the_state_of_what_is_left(shop, workspace):
    shop.resources["pipelines"] = {"bronze": pipeline("bronze")}
    assert shop("deploy").ok
    workspace.fail("POST *jobs/delete", 403)
    assert shop("destroy", "--auto-approve").status == 1
    assert list(remote_state(workspace)["state"]) == ["resources.jobs.etl"]
    assert shop("destroy", "--auto-approve").ok
    assert workspace.jobs() == []


def test_cascade_on_destroy_counts_as_soon_as_it_is_written(shop, workspace):
    shop.resources["pipelines"] = {"bronze": pipeline("bronze")}
    assert shop("deploy").ok
    shop.resources["pipelines"]["bronze"]["cascade_on_destroy"] = False
    assert shop("destroy", "--auto-approve").ok
    assert [request.query for request in workspace.seen("DELETE *pipelines*")] == [{"cascade": "false"}]


def test_prevent_destroy_stops_a_recreate_and_a_destroy(shop, workspace):
    shop.resources["pipelines"] = {"bronze": pipeline("bronze", storage="dbfs:/one", **PROTECTED)}
    assert shop("deploy").ok
    shop.resources["pipelines"]["bronze"]["storage"] = "dbfs:/two"
    workspace.requests.clear()
    for command in (["plan"], ["deploy", "--auto-approve", "--force"], ["destroy", "--auto-approve"]):
        result = shop(*command)
        assert result.status == 1
        assert "pipelines.bronze has prevent_destroy" in result.stderr
    assert changes_made(workspace) == []


def test_prevent_destroy_outlasts_the_removal_of_the_resource(shop, tmp_path, workspace):
    shop.resources["jobs"]["etl"].update(PROTECTED)
    assert shop("deploy").ok
    clone = shop.clone(tmp_path / "clone")
    clone.resources.clear()
    for command in ("deploy", "destroy"):
        assert "had prevent_destroy when it was last deployed" in clone(command, "--auto-approve").stderr
    assert len(workspace.jobs()) == 1

    shop.resources["jobs"]["etl"]["lifecycle"] = {"prevent_destroy": False}
    assert shop("deploy").ok
    assert clone("deploy").ok
    assert workspace.jobs() == []


def test_prevent_destroy_follows_a_renamed_key(shop):
    shop.resources["pipelines"] = {"old": pipeline("bronze", storage="dbfs:/one", **PROTECTED)}
    assert shop("deploy").ok
    shop.resources["pipelines"] = {"new": pipeline("bronze", storage="dbfs:/two", **PROTECTED)}
    assert "pipelines.new has prevent_destroy, and this would recreate it" in shop("deploy", "--auto-approve").stderr


@pytest.mark.parametrize("type_name", ["dashboards", "alerts", "experiments"])
def test_destroy_spares_the_folder_of_what_was_unbound(type_name, shop, workspace):
    in_root = {"name": f"{ROOT}/resources/churn"} if type_name == "experiments" else SAMPLES[type_name].config
    workspace.files.mkdirs(f"{ROOT}/resources")
    shop.resources[type_name] = {"it": in_root}
    assert shop("deploy").ok
    id = shop.ids()["it"]
    assert shop("deployment", "unbind", "it").ok
    for _ in range(2):
        assert "which holds what was unbound" in shop("destroy", "--auto-approve").ok.stderr
    assert (workspace.jobs(), sorted(it.name for it in workspace.files.list(ROOT))) == ([], ["resources", "state"])
    assert shop("deployment", "bind", "it", id, "--auto-approve").ok


def test_a_name_that_a_recreate_gives_up_is_taken_only_afterwards(shop, workspace):
    shop.resources["schemas"] = {"first": {"name": "one", "catalog_name": "main"}}
    assert shop("deploy").ok
    shop.resources["schemas"]["second"] = dict(shop.resources["schemas"]["first"])
    shop.resources["schemas"]["first"]["name"] = "two"
    workspace.interceptor = lambda request: time.sleep(0.2) if request.method == "DELETE" else None
    assert shop("deploy", "--auto-approve").ok
    assert shop.ids() == {"etl": shop.ids()["etl"], "first": "main.two", "second": "main.one"}


def test_prevent_destroy_guards_against_deleting_what_holds_the_resource(shop):
    shop.resources["schemas"] = {"bronze": {"name": "bronze", "catalog_name": "main"}}
    shop.resources["volumes"] = {"raw": {"name": "raw", "catalog_name": "main", "schema_name": "bronze", **PROTECTED}}
    assert shop("deploy").ok
    del shop.resources["schemas"]
    assert "would delete schemas.bronze, which holds it" in shop("deploy", "--auto-approve").stderr


@pytest.fixture
def renamed(shop):
    """The key of a deployed job that another refers to has changed. Returns the ids from before."""
    jobs = shop.resources["jobs"]
    jobs["etl"].update(levels("CAN_VIEW"))
    jobs["report"] = job("report", tasks=runs_job("etl"))
    assert shop("deploy").ok
    ids = shop.ids()
    jobs["nightly"], jobs["report"]["tasks"] = jobs.pop("etl"), runs_job("nightly")
    return ids


def test_a_renamed_key_is_moved(shop, renamed, workspace):
    assert f"move jobs.nightly (was jobs.etl, keeps id {renamed['etl']})" in shop("plan").stdout
    workspace.requests.clear()
    assert shop("deploy").ok
    assert workspace.seen("POST *jobs/*") + workspace.seen("PUT *") == []
    assert shop.ids() == {"nightly": renamed["etl"], "report": renamed["report"]}
    assert "jobs.etl" not in str(remote_state(workspace))
    assert shop.actions() == {}


def test_a_move_can_be_declined(shop, renamed, workspace):
    deploy_as(person := Person(False), shop)
    assert "jobs.etl -> jobs.nightly" in person.questions[0]
    assert shop.ids()["nightly"] != renamed["etl"]
    assert len(workspace.jobs()) == 2


def test_bind_tells_of_a_rename_that_changed_the_name_too(shop, renamed):
    shop.resources["jobs"]["nightly"].update(name="nightly", description="Not only the name")
    assert shop.actions()["jobs.etl"] == "delete"
    assert shop("deployment", "bind", "nightly", renamed["etl"], "--auto-approve").ok
    assert shop("deploy").ok
    assert shop.ids()["nightly"] == renamed["etl"]


def test_another_git_branch_needs_force(shop, workspace):
    subprocess.run(["git", "init", "-q", "-b", "feature"], cwd=shop.root, check=True)
    shop.config["targets"] = {"prd": {"default": True, "git": {"branch": "main"}}}
    assert 'the Git branch "main", but "feature" is checked out' in shop("deploy").stderr
    assert workspace.writes() == []
    assert shop("deploy", "--force").ok


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("${resources.jobs.elt.id}", "jobs.elt"),
        ("${resources.jobs.etl.idd}", "idd"),
        ("${resources.jobs.report.id}", "jobs.report"),
    ],
)
def test_a_bad_reference_is_refused_before_any_change(reference, message, shop, workspace):
    shop.resources["jobs"]["report"] = job("report", description=reference)
    result = shop("deploy", "--ignore", "preflight")
    assert (result.status, message in result.stderr, "databricks.yml:" in result.stderr) == (1, True, True)
    assert changes_made(workspace) == []


def test_references_take_the_type_of_their_field_and_other_text_stays(shop, workspace):
    text = " ".join(f"${{resources.jobs.etl.{field}}}" for field in ("name", "task[0].task_key", "creator_user_name"))
    shop.resources["jobs"]["report"] = job("report", tasks=runs_job("etl"), description=text + " ${HOME}")
    assert shop("deploy", "--ignore", "preflight").ok
    etl, report = workspace.jobs()
    assert report["tasks"][0]["run_job_task"]["job_id"] == etl["job_id"]
    assert report["description"] == "etl main user@example.com ${HOME}"
    assert shop.actions("--ignore", "preflight") == {}


def test_renaming_a_volume_does_not_recreate_what_uses_its_storage(shop):
    shop.resources["volumes"] = {"raw": dict(SAMPLES["volumes"].config)}
    shop.resources["pipelines"] = {"bronze": pipeline("bronze", storage="${resources.volumes.raw.storage_location}")}
    assert shop("deploy").ok
    shop.resources["volumes"]["raw"]["name"] = "arrivals"
    assert shop.actions() == {"volumes.raw": "update_id"}
    assert shop("deploy").ok
    assert shop.actions() == {}


def test_a_reference_to_what_only_the_workspace_knows(shop, workspace):
    shop.resources["sql_warehouses"] = {"reports": SAMPLES["sql_warehouses"].config}
    shop.resources["jobs"]["etl"]["description"] = "${resources.sql_warehouses.reports.odbc_params.path}"
    assert shop("deploy").ok
    assert workspace.jobs()[0]["description"] == f"/sql/1.0/warehouses/{shop.ids()['reports']}"
    shop.resources["jobs"]["etl"]["description"] = "${resources.sql_warehouses.reports.instance_profile_arn}"
    assert "in databricks.yml:" in shop("plan").stderr


def test_a_failure_stops_only_its_dependents(shop, workspace):
    shop.resources["jobs"]["report"] = job("report", tasks=runs_job("etl"))
    shop.resources["pipelines"] = {"bronze": pipeline("bronze")}
    workspace.fail("POST *jobs/create", 400)
    result = shop("deploy")
    assert (result.status, "cannot create jobs.etl" in result.stderr) == (1, True)
    assert shop.actions() == {"jobs.etl": "create", "jobs.report": "create"}


def test_a_resource_is_deleted_only_once_nothing_uses_it(shop, workspace):
    shop.resources["jobs"]["report"] = job("report", tasks=runs_job("etl"))
    assert shop("deploy").ok
    shop.resources["jobs"] = {"report": job("report")}
    workspace.fail("POST *jobs/reset", 400)
    assert shop("deploy").status == 1
    assert len(workspace.jobs()) == 2


def test_fail_on_active_runs(shop, workspace):
    assert shop("deploy", "--fail-on-active-runs").ok
    assert shop("deploy", "--fail-on-active-runs").ok
    workspace.answer("GET *jobs/runs/list", {"runs": [{"job_id": int(shop.ids()["etl"]), "run_id": 1}]})
    assert "jobs.etl is running" in shop("deploy", "--fail-on-active-runs").stderr
    assert shop("deploy").ok


def test_hooks_run_around_the_deploy_and_a_failing_one_stops_it(tmp_path, workspace):
    shop = Checkout(tmp_path / "shop", jobs={"etl": job("etl")})
    names = ["prebuild", "postbuild", "predeploy", "postdeploy"]
    shop.config["experimental"] = {
        "scripts": {name: f"echo {name}>> ../log" for name in names} | {"predeploy": "exit 3"}
    }
    assert "the predeploy hook failed" in shop("deploy").stderr
    assert workspace.writes() == []
    (tmp_path / "log").unlink()
    shop.config["experimental"]["scripts"]["predeploy"] = "echo predeploy>> ../log"
    assert shop("deploy").ok
    assert (tmp_path / "log").read_text(encoding="utf-8").split() == names
