"""Stored formats, which state counts, secrets, bind, unbind and Terraform."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.checkouts import STATE, changes_made, job, remote_state
from support.resource_samples import SAMPLES, levels
from support.workspace import served_workspace

from dabwright.api.project import Project
from dabwright.deploy.state.redaction import Redactor
from dabwright.deploy.steps import deploy
from dabwright.model.masking import Secrets


def rewrite_state(workspace, **fields):
    workspace.files.write(f"{STATE}/resources.json", json.dumps(remote_state(workspace) | fields).encode())


def test_the_serial_rises_only_with_a_change(shop, workspace):
    serials = []
    for name in ("etl", "etl", "nightly"):
        shop.resources["jobs"]["etl"]["name"] = name
        assert shop("deploy").ok
        serials.append(remote_state(workspace)["serial"])
    assert serials == [1, 1, 2]
    assert json.loads((shop.cache / "resources.json").read_bytes()) == remote_state(workspace)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("resources.json", {"state_version": 4, "state": {}}, "has version 4"),
        ("resources.json", {"state_version": 3, "features": {"history": {}}, "state": {}}, "lacks: history"),
        ("resources.json", [1], "is damaged"),
        ("resources.json", {"state_version": 2, "state": {"jobs": 1}}, "is damaged"),
        ("terraform.tfstate", {"version": 5}, "has version 5"),
        ("dabwright.json", {"version": 2}, "has version 2"),
        ("dabwright-journal-a.json", {"version": 2}, "has version 2"),
    ],
)
def test_an_unknown_or_damaged_format_is_refused(name, content, message, shop, workspace):
    workspace.files.write(f"{STATE}/{name}", json.dumps(content).encode())
    result = shop("deploy")
    assert (result.status, message in result.stderr) == (1, True), result.stderr
    assert changes_made(workspace) == []


@pytest.mark.parametrize("name", ["resources.json", "dabwright.json", "terraform.tfstate"])
@pytest.mark.parametrize("content", [b"", b'{"state_version": 2, "serial": Infinity, "state": {}}'])
def test_an_emptied_or_senseless_file_is_not_taken_for_a_first_deploy(name, content, shop, tmp_path, workspace):
    assert shop("deploy").ok
    workspace.files.write(f"{STATE}/{name}", content)
    assert f"{STATE}/{name}" in shop.clone(tmp_path / "clone")("deploy").stderr
    assert len(workspace.jobs()) == 1


@pytest.mark.parametrize("name", ["resources.json", "resources.json.wal", "dabwright-origin.json"])
def test_a_truncated_file_in_the_checkout_gives_way_to_the_workspace(name, shop, workspace):
    assert shop("deploy").ok
    (shop.cache / name).write_bytes((shop.cache / "resources.json").read_bytes()[:40])
    shop.resources["jobs"]["etl"]["name"] = "nightly"
    assert shop("deploy").ok
    assert [it["name"] for it in workspace.jobs()] == ["nightly"]
    assert json.loads((shop.cache / "resources.json").read_bytes()) == remote_state(workspace)


def test_a_checkout_that_cannot_be_written_is_deployed_all_the_same(shop, workspace):
    (shop.root / ".databricks").write_text("not a folder", encoding="utf-8")
    for _ in range(2):
        assert "saved in the workspace, but not in this checkout" in shop("deploy").ok.stderr
    assert len(workspace.jobs()) == 1
    assert shop("destroy", "--auto-approve").ok


def test_version_3_stays_and_version_1_is_upgraded(shop, workspace):
    shop.resources["jobs"]["etl"].update(levels("CAN_VIEW"))
    assert shop("deploy").ok
    older = (
        json.dumps(remote_state(workspace)["state"])
        .replace("__embed__", "permissions")
        .replace('"level"', '"permission_level"')
    )
    rewrite_state(workspace, state_version=1, state=json.loads(older), serial=2)
    changes = shop("plan", "-o", "json").json["plan"]["resources.jobs.etl.permissions"].get("changes")
    assert changes is None
    rewrite_state(workspace, state_version=3, features={}, serial=3)
    shop.resources["jobs"]["etl"]["name"] = "nightly"
    assert shop("deploy").ok
    assert remote_state(workspace)["state_version"] == 3


def test_entries_of_other_types_are_always_kept(shop, workspace):
    assert shop("deploy").ok
    foreign = {
        "resources.domains.x": {"__id__": "7", "state": {"a": 1}},
        "resources.pages.y": {"__id__": "8", "state": {}},
    }
    rewrite_state(workspace, state=remote_state(workspace)["state"] | foreign, serial=2)
    shop.resources.clear()
    assert "Left alone, though not in the configuration: domains.x, pages.y" in shop("deploy").ok.stderr
    assert "does not know pages" in shop("destroy", "--auto-approve").stderr
    assert remote_state(workspace)["state"] == foreign


def test_a_log_that_the_official_cli_left_is_merged(shop, workspace):
    assert shop("deploy").ok
    state = remote_state(workspace)
    id = workspace.client.post("/api/2.2/jobs/create", {"name": "report"})["job_id"]
    lines = [
        {"state_version": 2, "cli_version": "1.13.0", "lineage": state["lineage"], "serial": state["serial"] + 1},
        {"k": "resources.jobs.report", "v": {"__id__": str(id), "state": {"name": "report"}}},
    ]
    (shop.cache / "resources.json.wal").write_text(
        "\n".join(map(json.dumps, lines)) + '\n{"k": "cut sh', encoding="utf-8"
    )
    shop.resources["jobs"]["report"] = job("report")
    assert shop("deploy").ok
    assert shop.ids()["report"] == str(id)
    assert not (shop.cache / "resources.json.wal").exists()


def test_the_checkout_stands_in_for_a_deleted_remote_state(shop, workspace):
    assert shop("deploy").ok
    workspace.files.delete(STATE, recursive=True)
    assert shop("deploy").ok
    assert len(workspace.jobs()) == len(remote_state(workspace)["state"]) == 1


@pytest.mark.parametrize("has_origin", [True, False], ids=["our state", "the official CLI's state"])
def test_a_second_workspace_never_gets_the_first_ones_ids(has_origin, shop, tmp_path, workspace, monkeypatch):
    assert shop("deploy").ok
    ids = shop.ids()
    if not has_origin:
        (shop.cache / "dabwright-origin.json").unlink()
    with served_workspace(tmp_path / "second") as second, monkeypatch.context() as patch:
        patch.setenv("DATABRICKS_HOST", second.url)
        assert shop("deploy").ok
        assert len(second.jobs()) == 1
        assert not any(ids["etl"] in f"{it.query} {it.body}" for it in second.requests)
    assert shop.actions() == {}
    assert shop.ids() == ids


def test_a_second_user_of_a_checkout_gets_their_own_jobs(shop, workspace, monkeypatch):
    assert shop("deploy").ok
    [first] = workspace.jobs()
    monkeypatch.setenv("DATABRICKS_TOKEN", workspace.token_for("other@example.com"))
    assert shop("deploy").ok
    assert shop("destroy", "--auto-approve").ok
    assert workspace.jobs() == [first]


def test_local_never_meets_the_real_state(shop, workspace):
    assert shop("deploy").ok
    before = (shop.cache / "resources.json").read_bytes()
    workspace.requests.clear()
    assert shop("deploy", "--local").ok
    assert shop.actions("--local") == {}
    assert shop("destroy", "--local", "--auto-approve").ok
    assert ((shop.cache / "resources.json").read_bytes(), workspace.requests) == (before, [])


def everything_written(shop, workspace):
    local = [path.read_bytes() for path in shop.cache.rglob("*") if path.is_file()]
    return b"".join(local + [it.body for it in workspace.seen("POST */state/*")]).decode()


def test_a_secret_is_deployed_and_its_change_noticed_but_neither_value_is_shown_or_stored(shop, workspace, monkeypatch):
    shop.config["variables"] = {"api_token": {}}
    shop.resources["jobs"]["etl"]["tasks"][0]["notebook_task"]["base_parameters"] = {"auth": "Bearer ${var.api_token}"}
    shown = ""
    for secret, action in (("first-hunter2", "create"), ('second "hunter2"', "update")):
        monkeypatch.setenv("BUNDLE_VAR_api_token", secret)
        assert shop.actions() == {"jobs.etl": action}
        shown += "".join(shop("plan", "-o", form).ok.stdout for form in ("text", "json", "markdown"))
        assert shop("deploy").ok
        assert shop.actions() == {}
        assert workspace.jobs()[0]["tasks"][0]["notebook_task"]["base_parameters"] == {"auth": f"Bearer {secret}"}
    monkeypatch.delenv("BUNDLE_VAR_api_token")
    del shop.config["variables"]
    for remaining in ({"jobs": {"etl": job("etl")}}, {}):
        shop.resources = remaining
        shown += "".join(shop("plan", "-o", form).ok.stdout for form in ("text", "json"))
    assert "hunter2" not in shown + everything_written(shop, workspace)


def test_a_secret_with_escapes_inside_json_text_is_not_stored(shop, workspace, monkeypatch):
    monkeypatch.setenv("BUNDLE_VAR_db_password", 'planted"\\é')
    shop.config["variables"] = {"db_password": {}}
    definition = {"spark_conf.password": {"type": "fixed", "value": "${var.db_password}"}}
    shop.resources["cluster_policies"] = {"small": {"name": "small", "definition": definition}}
    assert shop("deploy").ok
    assert ("planted" in str(remote_state(workspace)), shop.actions()) == (False, {})


def test_a_secret_that_a_check_found_in_the_files_is_not_stored(shop, workspace):
    shop.resources["jobs"]["etl"]["description"] = "found-in-code"
    with Project(shop.write()) as project:
        bundle = project.resolve(needs_workspace=True)
        bundle.file_secrets["found-in-code"] = "password"
        deploy(bundle, project.client, project.console)
    assert remote_state(workspace)["state"]["resources.jobs.etl"]["state"]["description"].startswith("[redacted ")


@given(st.sets(st.text('ade0 [é"', min_size=1, max_size=2), max_size=2), st.text('ade0 [é"\\'))
@settings(max_examples=15, deadline=None)
def test_concealing_can_be_repeated_and_undone(secrets, text):
    redactor = Redactor(Secrets.fromkeys(secrets, ""), "salt")
    concealed = redactor.conceal({"comment": text})
    assert (redactor.conceal(concealed), redactor.reveal(concealed)) == (concealed, {"comment": text})


def test_a_key_that_the_api_never_returns_is_concealed_and_its_change_deployed(shop, workspace):
    keys = {"openai_api_key_plaintext": "first-hunter2"}
    model = {"name": "gpt", "provider": "openai", "task": "llm/v1/chat", "openai_config": keys}
    shop.resources = {
        "model_serving_endpoints": {
            "chat": {"name": "chat", "config": {"served_entities": [{"name": "gpt", "external_model": model}]}}
        }
    }
    assert shop("deploy", "--ignore", "preflight").ok
    assert shop.actions("--ignore", "preflight") == {}
    keys["openai_api_key_plaintext"] = "second-hunter2"
    plans = [shop("plan", "--ignore", "preflight", "-o", form).ok.stdout for form in ("text", "json")]
    assert "update model_serving_endpoints.chat" in plans[0]
    assert "hunter2" not in "".join(plans) + everything_written(shop, workspace)


def test_bind_asks_if_the_resource_would_change_and_touches_nothing(shop, workspace):
    id = str(workspace.client.post("/api/2.2/jobs/create", {"name": "by hand"})["job_id"])
    refused = shop("deployment", "bind", "etl", id)
    assert (refused.status, 'name: "by hand" -> "etl"' in refused.stderr) == (1, True), refused.stderr
    assert shop.ids() == {}
    assert shop("deployment", "bind", "etl", id, "--auto-approve").ok
    assert workspace.seen("POST *jobs/*") == []
    assert "already bound" in shop("deployment", "bind", "etl", id).stderr
    assert shop("deploy").ok
    assert [(str(it["job_id"]), it["name"]) for it in workspace.jobs()] == [(id, "etl")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["etl", "404"], "404"), (["etl", "x"], "a number"), (["elt", "1"], '"elt"'), (["etl"], "KEY ID")],
)
def test_a_bad_bind_is_refused(arguments, message, shop, workspace):
    result = shop("deployment", "bind", *arguments)
    assert (result.status, message in result.stderr) == (1, True), result.stderr
    assert changes_made(workspace) == []


def test_unbind_lets_a_protected_resource_go(shop, workspace):
    shop.resources["jobs"]["etl"].update(levels("CAN_VIEW"), lifecycle={"prevent_destroy": True})
    assert shop("deploy").ok
    shop.resources.clear()
    assert shop("deployment", "unbind", "etl").ok
    assert remote_state(workspace)["state"] == {}
    assert shop("destroy", "--auto-approve").ok
    assert len(workspace.jobs()) == 1


def test_a_bound_dashboard_gets_the_bundles_content_on_the_next_deploy(shop, workspace):
    shop.resources = {"dashboards": {"it": dict(SAMPLES["dashboards"].config)}}
    assert shop("deploy").ok
    id = shop.ids()["it"]
    assert shop("deployment", "unbind", "it").ok
    shop.resources["dashboards"]["it"].update(SAMPLES["dashboards"].edit)
    assert shop("deployment", "bind", "it", id, "--auto-approve").ok
    assert shop("deploy").ok
    assert "two" in workspace.client.get(f"/api/2.0/lakeview/dashboards/{id}")["serialized_dashboard"]


@pytest.fixture
def terraformed(shop, workspace):
    """A deployment whose only state is Terraform's. Returns its ids."""
    shop.resources["jobs"].update(etl=job("etl", **levels("CAN_VIEW")), old=job("old"))
    for name in ("schemas", "dashboards", "secret_scopes", "models"):
        shop.resources[name] = {name: SAMPLES[name].config}
    assert shop("deploy").ok
    ids, etag = shop.ids(), remote_state(workspace)["state"]["resources.dashboards.dashboards"]["state"]["etag"]
    rows = [
        ("job", "etl", {"id": ids["etl"]}),
        ("job", "old", {"id": ids["old"]}),
        ("permissions", "job_etl", {"id": f"/jobs/{ids['etl']}"}),
        ("schema", "schemas", {"id": ids["schemas"]}),
        ("dashboard", "dashboards", {"id": ids["dashboards"], "etag": etag}),
        ("secret_scope", "secret_scopes", {"id": "x", "name": ids["secret_scopes"]}),
        ("secret_acl", "secret_acl_secret_scopes_0", {"id": "x"}),
        ("mlflow_model", "models", {"id": ids["models"]}),
    ]
    resources = [
        {"mode": "managed", "type": f"databricks_{kind}", "name": name, "instances": [{"attributes": it}]}
        for kind, name, it in rows
    ]
    state = {"version": 4, "lineage": "from-terraform", "serial": 9, "resources": resources}
    workspace.files.write(f"{STATE}/terraform.tfstate", json.dumps(state).encode())
    workspace.files.delete(f"{STATE}/resources.json")
    return ids


def test_a_deploy_migrates_a_terraform_state_once_it_is_approved(shop, terraformed, workspace):
    del shop.resources["schemas"]
    assert "approval-needed" in shop("deploy").stderr
    assert workspace.files.read(f"{STATE}/resources.json") is None
    shop.resources["jobs"]["etl"]["description"] = "new"
    assert "0 added, 1 changed, 1 deleted" in shop("deploy", "--auto-approve").ok.stderr
    del terraformed["schemas"]
    assert (shop.ids(), shop.actions(), remote_state(workspace)["lineage"]) == (terraformed, {}, "from-terraform")


def test_a_bundle_that_asks_for_terraform_is_read_and_must_be_migrated_by_hand(shop, terraformed, workspace):
    shop.config["bundle"]["engine"] = "terraform"
    assert (shop.ids(), shop.actions()) == (terraformed, {})
    assert "dabwright deployment migrate" in shop("deploy").stderr
    del shop.resources["jobs"]["old"]
    assert "Migrated 6 resources" in shop("deployment", "migrate").ok.stderr
    state = remote_state(workspace)
    assert (state["lineage"], state["serial"]) == ("from-terraform", 10)
    assert [it.name for it in workspace.files.list(STATE) if "terraform" in it.name] == ["terraform.tfstate.backup"]
    assert (shop.ids(), shop.actions()) == (terraformed, {"jobs.old": "delete"})
    assert "Nothing to migrate" in shop("deployment", "migrate").ok.stderr


def test_a_terraform_deployment_can_be_destroyed(shop, terraformed, workspace):
    assert shop("destroy", "--auto-approve").ok
    assert workspace.jobs() == []


def test_an_unknown_key_gets_the_known_ones_and_destroy_names_the_embedded_workspace(shop):
    assert "the keys are etl." in shop("open", "zzzzzz").stderr
    assert shop("deploy", "--local").ok
    assert "destroys target default in the embedded workspace" in shop("destroy", "--local").stderr


def test_a_resource_is_found_by_its_name_unless_that_is_a_key(shop):
    shop.resources["jobs"] = {"etl": job("[PROD] ingest"), "report": job("etl")}
    assert "jobs.etl is not deployed" in shop("open", "[PROD] ingest").stderr
    assert "jobs.etl is not deployed" in shop("open", "etl").stderr


def test_summary_and_open(shop, workspace, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    assert "is not deployed" in shop("open").stderr
    shop.resources["jobs"]["old"] = job("old")
    assert shop("deploy").ok
    shop.resources["jobs"]["new"] = job(shop.resources["jobs"].pop("old")["name"] + "er")
    jobs = shop("summary", "-o", "json").ok.json["resources"]["jobs"]
    assert {key: it.get("modified_status") for key, it in jobs.items()} == {
        "etl": None,
        "new": "created",
        "old": "deleted",
    }
    assert f"URL:  {workspace.url}/jobs/{jobs['etl']['id']}" in shop("summary").stdout
    assert f"ID:   {jobs['etl']['id']}" in shop("summary", "--offline").ok.stdout
    assert shop("open", "etl").ok
    assert opened == [jobs["etl"]["url"]]
