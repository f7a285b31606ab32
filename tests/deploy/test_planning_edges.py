"""Plans at the edges: references into other resources, fields with rules of their own, guards and saved plans."""

import json

import pytest
from support.checkouts import STATE, Checkout, actions_in, job, pipeline, remote_state, runs_job
from support.commands import dabwright, write_files
from support.dbx_projects import NOTEBOOK_TASK, with_workflows
from support.resource_samples import CLUSTER, SAMPLES, levels


def described(workspace, name):
    [found] = [it for it in workspace.jobs() if it["name"] == name]
    return found


def forget_settings(workspace):
    """As in a state that came from Terraform."""
    state = remote_state(workspace)
    state["state"]["resources.jobs.etl"]["state"] = {}
    state["serial"] += 1
    workspace.files.write(f"{STATE}/resources.json", json.dumps(state).encode())


def saved_plan(shop, tmp_path):
    return write_files(tmp_path, {"plan.json": shop("plan", "-o", "json").ok.stdout}) / "plan.json"


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("permissions[0].group_name", "users"),
        ("task[0].task_key", "main"),
        ("task[0].notebook_task[0].base_parameters.day", "monday"),
        ("task[0].library[0].pypi[0].package", "tabulate"),
        ("max_concurrent_runs", "1"),
    ],
)
def test_a_reference_reaches_permissions_and_the_names_that_terraform_used(shop, workspace, field, value):
    shop.resources["jobs"]["etl"].update(levels("CAN_VIEW"))
    shop.resources["jobs"]["etl"]["tasks"][0]["notebook_task"]["base_parameters"] = {"day": "monday"}
    shop.resources["jobs"]["etl"]["tasks"][0] |= {
        "existing_cluster_id": "abc",
        "libraries": [{"pypi": {"package": "tabulate"}}],
    }
    shop.resources["jobs"]["report"] = job("report", description=f"${{resources.jobs.etl.{field}}}")
    assert shop("deploy").ok
    assert described(workspace, "report")["description"] == value


def test_a_reference_keeps_the_type_of_a_number_a_switch_and_a_map(shop, workspace):
    fields = {"timeout_seconds": 60, "queue": {"enabled": False}, "tags": {"team": "a"}}
    shop.resources["jobs"]["etl"].update(fields)
    shop.resources["jobs"]["copy"] = job(
        "copy",
        timeout_seconds="${resources.jobs.etl.timeout_seconds}",
        queue={"enabled": "${resources.jobs.etl.queue.enabled}"},
        tags="${resources.jobs.etl.tags}",
    )
    assert shop("deploy").ok
    assert {name: described(workspace, "copy")[name] for name in fields} == fields


def test_a_reference_to_a_field_that_waits_for_an_id_waits_too(shop, workspace):
    shop.resources["jobs"]["second"] = job("second", description="after ${resources.jobs.etl.id}")
    shop.resources["jobs"]["third"] = job("third", description="${resources.jobs.second.description}")
    assert shop("deploy").ok
    assert described(workspace, "third")["description"] == f"after {shop.ids()['etl']}"


def test_an_edit_to_a_field_that_the_api_cannot_update_plans_nothing(tmp_path, workspace):
    shop = Checkout(tmp_path, model_serving_endpoints={"it": SAMPLES["model_serving_endpoints"].config})
    assert shop("deploy").ok
    shop.resources["model_serving_endpoints"]["it"]["budget_policy_id"] = "abc"
    assert shop.actions() == {}


def test_an_empty_map_leaves_room_for_what_a_policy_fills_in(tmp_path, workspace):
    definition = {"custom_tags.team": {"type": "fixed", "value": "orders"}}
    policy = workspace.sdk.cluster_policies.create(name="tagged", definition=json.dumps(definition)).policy_id
    cluster = {"cluster_name": "shared", **CLUSTER, "policy_id": policy, "init_scripts": [], "custom_tags": {}}
    shop = Checkout(tmp_path, clusters={"it": cluster})
    assert shop("deploy").ok
    filled = {**cluster, "cluster_id": shop.ids()["it"], "custom_tags": {"team": "orders"}}
    workspace.client.post("/api/2.1/clusters/edit", {**filled, "autotermination_minutes": 60})
    assert shop.actions() == {}


def test_a_running_pipeline_stops_a_deploy_that_asks_for_that(tmp_path, workspace):
    shop = Checkout(tmp_path, pipelines={"flow": pipeline("flow")})
    assert shop("deploy").ok
    assert shop("deploy", "--fail-on-active-runs").ok
    path = f"/api/2.0/pipelines/{shop.ids()['flow']}"
    workspace.answer(f"GET {path}", workspace.client.get(path) | {"state": "RUNNING"})
    assert "pipelines.flow is running" in shop("deploy", "--fail-on-active-runs").stderr


def test_a_protected_volume_is_protected_from_the_catalog_that_holds_it(tmp_path, workspace):
    volume = {"name": "inbox", "catalog_name": "sales", "schema_name": "raw", "lifecycle": {"prevent_destroy": True}}
    shop = Checkout(tmp_path, catalogs={"sales": {"name": "sales"}})
    assert shop("deploy").ok
    workspace.sdk.schemas.create("raw", "sales")
    shop.resources["volumes"] = {"inbox": volume}
    assert shop("deploy").ok
    shop.resources["catalogs"]["sales"]["storage_root"] = "s3://bucket/sales"
    refused = shop("deploy", "--auto-approve", "--select", "sales")
    assert "would recreate catalogs.sales, which holds it" in refused.stderr


def test_another_type_that_is_named_like_a_catalog_holds_nothing(tmp_path, workspace):
    schema = {"name": "raw", "catalog_name": "main", "lifecycle": {"prevent_destroy": True}}
    schema["comment"] = "for ${resources.models.it.name}"
    shop = Checkout(tmp_path, models={"it": {"name": "main"}}, schemas={"raw": schema})
    assert shop("deploy").ok
    shop.resources["models"]["it"]["name"] = "other"
    assert shop.actions() == {"models.it": "recreate", "schemas.raw": "update"}
    assert shop("deploy", "--auto-approve").ok


def test_the_question_before_a_destroy_names_the_workspace(shop, workspace):
    assert shop("deploy").ok
    refused = shop("destroy")
    assert (refused.status, f"destroys target default in {workspace.url}" in refused.stderr) == (1, True)


def test_a_renamed_key_is_moved_when_the_state_holds_no_settings(shop, workspace):
    assert shop("deploy").ok
    forget_settings(workspace)
    shop.resources["jobs"] = {"nightly": job("etl")}
    assert "move jobs.nightly (was jobs.etl" in shop("plan").ok.stdout


def test_a_renamed_key_is_moved_by_its_stored_name_though_the_workspace_has_another(shop, workspace):
    assert shop("deploy").ok
    workspace.client.post("/api/2.2/jobs/update", {"job_id": int(shop.ids()["etl"]), "new_settings": {"name": "x"}})
    shop.resources["jobs"] = {"nightly": job("etl")}
    [(key, step)] = shop("plan", "-o", "json").ok.json["plan"].items()
    moves = [it["old"] for it in step["changes"].values() if it.get("reason") == "moved"]
    assert (key, moves) == ("resources.jobs.nightly", ["resources.jobs.etl"])


def test_a_saved_plan_is_stale_once_its_step_needs_no_work(shop, tmp_path):
    assert shop("deploy").ok
    shop.resources["jobs"] |= {"new": job("new"), "etl": job("etl", tasks=runs_job("new"))}
    plan = saved_plan(shop, tmp_path)
    shop.resources["jobs"]["etl"] = job("etl")
    assert "jobs.etl: it says update, and a new plan says skip" in shop("deploy", "--plan", plan).stderr


def test_a_saved_plan_of_another_deployment_is_refused(shop, tmp_path):
    assert shop("deploy").ok
    plan = saved_plan(shop, tmp_path)
    shop.config["bundle"]["name"] = "other"
    shop = shop.clone(tmp_path / "other")
    assert shop("deploy").ok
    assert "another lineage" in shop("deploy", "--plan", plan).stderr


def test_a_plan_says_what_it_leaves_alone(tmp_path, workspace):
    first, second = (f"- {{name: {name}, tasks: [{NOTEBOOK_TASK}]}}\n" for name in ("first", "second"))
    root = with_workflows(tmp_path / "shop", first + second)
    assert dabwright(root, "deploy").ok
    planned = dabwright(with_workflows(root, first), "plan").ok
    assert "Left alone, though not in the configuration: jobs.second" in planned.stdout


def test_an_edit_counts_in_a_field_whose_value_in_the_workspace_is_ignored(tmp_path, workspace):
    shop = Checkout(tmp_path, sql_warehouses={"it": SAMPLES["sql_warehouses"].config})
    assert shop("deploy").ok
    shop.resources["sql_warehouses"]["it"]["channel"] = {"name": "CHANNEL_NAME_PREVIEW"}
    assert shop.actions() == {"sql_warehouses.it": "update"}


def test_an_entry_with_no_settings_whose_job_is_gone_is_not_moved(shop, workspace):
    assert shop("deploy").ok
    workspace.client.post("/api/2.2/jobs/delete", {"job_id": int(shop.ids()["etl"])})
    forget_settings(workspace)
    shop.resources["jobs"] = {"nightly": job("etl")}
    assert shop.actions() == {"jobs.etl": "delete", "jobs.nightly": "create"}


def test_a_deployed_workflow_does_not_take_over_a_later_job_of_its_name(tmp_path, workspace):
    root = with_workflows(tmp_path, f"- {{name: etl, tasks: [{NOTEBOOK_TASK}]}}")
    assert dabwright(root, "deploy").ok
    workspace.client.post("/api/2.2/jobs/create", {"name": "etl"})
    assert actions_in(dabwright(root, "plan", "-o", "json")) == {}


def test_a_rule_for_a_block_holds_for_the_fields_in_it(tmp_path, workspace):
    warehouse = {**SAMPLES["sql_warehouses"].config, "channel": {"name": "CHANNEL_NAME_CURRENT"}}
    shop = Checkout(tmp_path, sql_warehouses={"it": warehouse})
    assert shop("deploy").ok
    path = f"/api/2.0/sql/warehouses/{shop.ids()['it']}"
    workspace.answer(f"GET {path}", workspace.client.get(path) | {"channel": {"name": "CHANNEL_NAME_PREVIEW"}})
    assert shop.actions() == {}
