"""What a slip in the files, or a gateway's page, must not cost."""

import pytest
from support.checkouts import STATE, changes_made
from support.gateway import page

from dabwright.local.server.routing import Reply


@pytest.mark.parametrize(
    "answer", [*map(page, (200, 403, 404, 409)), Reply.json({"message": "Not Found"}, 404), Reply(404)]
)
@pytest.mark.parametrize("pattern", ["GET *jobs/get", "POST *jobs/delete", "POST */resources.json", "POST */new.py"])
def test_a_gateways_page_says_neither_gone_nor_saved(answer, pattern, shop, workspace):
    assert shop("deploy").ok
    shop.resources.clear()
    (shop.root / "new.py").write_text("", encoding="utf-8")
    workspace.fail(pattern, answer, times=100)
    assert shop("deploy").status == 1
    workspace.heal()
    assert shop("deploy").ok
    assert (workspace.jobs(), b"new.py" in workspace.files.read(f"{STATE}/deployment.json")) == ([], True)


@pytest.mark.parametrize("pattern", ["GET *jobs/get", "GET *jobs/*", "GET */export", "GET */permissions/*"])
def test_an_empty_404_makes_no_second_job(pattern, shop, workspace):
    shop.resources["jobs"]["etl"]["permissions"] = [{"group_name": "analysts", "level": "CAN_VIEW"}]
    assert shop("deploy").ok
    ids = shop.ids()
    workspace.fail(pattern, Reply(404), times=100)
    assert "not-the-api" in shop("deploy").stderr
    workspace.heal()
    assert (shop.ids(), len(workspace.jobs()), shop.actions()) == (ids, 1, {})


def test_an_empty_404_means_gone_once_the_listing_agrees(shop, workspace):
    assert shop("deploy").ok
    workspace.sdk.jobs.delete(int(shop.ids()["etl"]))
    workspace.fail("GET *jobs/get", Reply(404), times=100)
    assert shop.actions() == {"jobs.etl": "create"}


@pytest.mark.parametrize("key", ["job", "future_things"])
def test_an_unknown_key_under_resources_stops_plan_and_deploy(key, shop, workspace):
    shop.resources[key] = shop.resources.pop("jobs")
    assert shop("validate").ok
    for command in ("plan", "deploy"):
        assert f"does not know the resource type {key}" in shop(command, "--ignore", "unknown-field").stderr
    assert changes_made(workspace) == []


def test_a_value_of_the_wrong_type_stops_only_a_deploy_of_its_target_and_null_is_unset(shop, workspace):
    override = {"resources": {"jobs": {"etl": {"timeout_seconds": "an hour"}}}}
    shop.config["targets"] = {"dev": {}, "prd": override}
    shop.resources["jobs"]["etl"]["description"] = None
    assert "Error: expected a whole number" in shop("deploy", "-t", "prd").stderr
    assert workspace.jobs() == []
    assert shop("deploy", "-t", "dev").ok


@pytest.mark.parametrize(("value", "is_protected"), [("True", True), ("TRUE", True), ("False", False)])
def test_a_boolean_from_a_variable_may_have_capitals(value, is_protected, shop, monkeypatch):
    monkeypatch.setenv("BUNDLE_VAR_protect", value)
    shop.config["variables"] = {"protect": {}}
    shop.resources["jobs"]["etl"]["lifecycle"] = {"prevent_destroy": "${var.protect}"}
    assert shop("deploy").ok
    assert shop("destroy", "--auto-approve").status == is_protected
