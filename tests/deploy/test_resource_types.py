import inspect
import json
import re
import typing

import pytest
from support.checkouts import ROOT, Checkout, changes_made, job, remote_state
from support.resource_samples import CLUSTER, SAMPLES, UC, grants, levels, one_of_each

from dabwright.client.waiting import Waiter
from dabwright.deploy.handlers.registry import Handlers
from dabwright.deploy.state.format import Key
from dabwright.host.console import Console
from dabwright.model.resource_types import RESOURCE_TYPES


def exists(workspace, type_name, id):
    return Handlers(workspace.client, Waiter({}, Console()))[Key(type_name, "")].read(id) is not None


def test_every_deployable_type_has_a_sample():
    assert {name for name, row in RESOURCE_TYPES.items() if row.api} == SAMPLES.keys()
    assert len(SAMPLES) == 18


@pytest.mark.parametrize("type_name", SAMPLES)
def test_life_of_a_resource(type_name, tmp_path, workspace):
    sample, key = SAMPLES[type_name], f"{type_name}.it"
    shop = Checkout(tmp_path, **{type_name: {"it": sample.config | (sample.access or {})}})
    config = shop.resources[type_name]["it"]
    edited = {f"{key}.permissions" if type_name == "secret_scopes" else key: "update"}

    assert shop("deploy").ok
    id = shop.ids()["it"]
    assert exists(workspace, type_name, id)
    assert len(remote_state(workspace)["state"]) == (2 if sample.access else 1)
    workspace.requests.clear()
    assert shop("deploy").ok
    assert changes_made(workspace) == []

    config.update(sample.edit)
    assert shop.actions() == edited
    assert shop("deploy").ok
    assert shop.actions() == {}

    sample.tamper(workspace.client, id)
    assert "drift" in shop("plan").ok.stdout
    assert shop.actions() == edited
    assert shop("deploy", "--force").ok
    assert shop.actions() == {}
    assert shop.ids()["it"] == id

    if sample.recreating_edit:
        config.update(sample.recreating_edit)
        assert shop.actions()[key] == "recreate"
        assert shop("deploy", "--auto-approve").ok
        assert shop.actions() == {}
        old_id, id = id, shop.ids()["it"]
        assert old_id == id or not exists(workspace, type_name, old_id)

    shop.resources.clear()
    assert shop.actions()[key] == "delete"
    assert shop("deploy", "--auto-approve").ok
    assert not exists(workspace, type_name, id)
    assert remote_state(workspace)["state"] == {}


def test_destroy_leaves_nothing_of_any_type(tmp_path, workspace):
    workspace.take_time_to_start(0.05)
    shop = Checkout(tmp_path, **one_of_each())
    assert "Waiting for" in shop("deploy").ok.stderr
    ids = shop.ids()
    assert shop("destroy", "--auto-approve").ok
    assert [name for name in SAMPLES if exists(workspace, name, ids[f"my_{name}"])] == []
    assert workspace.files.status(ROOT) is None


def test_a_resource_deleted_in_the_workspace_is_created_again(tmp_path, workspace):
    shop = Checkout(tmp_path, **one_of_each())
    assert shop("deploy").ok
    handlers = Handlers(workspace.client, Waiter({}, Console()))
    for key, id in shop.ids().items():
        handlers[Key(key.removeprefix("my_"), "")].delete(id, {})
    assert set(shop.actions().values()) == {"create"}
    assert shop("deploy").ok
    assert shop.actions() == {}


class Recorder:
    """Stands in for the SDK's transport."""

    def __init__(self):
        self._cfg = type("Config", (), {"workspace_id": None, "host_type": None})
        self.sent = None

    def do(self, method, path, query=None, body=None, **_):
        spelled = {name: json.dumps(it) if isinstance(it, bool) else str(it) for name, it in (query or {}).items()}
        if spelled.pop("filter_by", None):
            spelled |= {f"filter_by.{name}": ",".join(values) for name, values in query["filter_by"].items()}
        self.sent = (method, path, spelled, body or {})
        raise InterruptedError


def sdk_methods():
    """Each method of the SDK's workspace services that makes a request, by its verb and path as written."""
    from databricks.sdk.service import apps, catalog, compute, dashboards, iam, jobs, ml, pipelines, serving, sql
    from databricks.sdk.service import workspace as files

    for module in (iam, apps, catalog, compute, dashboards, jobs, ml, pipelines, serving, sql, files):
        owner = name = None
        text = inspect.getsource(module)
        for found in re.finditer(r'^class (\w+)|^    def (\w+)|\.do\(\s*"(\w+)",\s*f?"([^"]+)"', text, re.MULTILINE):
            owner, name = found[1] or owner, found[2] or name
            if found[3]:
                segment = "(?P<\\1>.+)" if owner == "PermissionsAPI" else "(?P<\\1>[^/]+)"
                yield found[3], re.compile(re.sub(r"\{(\w+)[^}]*\}", segment, found[4])), getattr(module, owner), name


def as_sdk_value(annotation, value):
    if typing.get_origin(annotation) is typing.Union:
        annotation = typing.get_args(annotation)[0]
    if typing.get_origin(annotation) is list:
        return [as_sdk_value(typing.get_args(annotation)[0], item) for item in value]
    if hasattr(annotation, "from_dict"):
        return annotation.from_dict(value)
    if annotation in (bool, int) and isinstance(value, str):
        return json.loads(value)
    return annotation(value) if hasattr(annotation, "__members__") else value


def as_the_sdk_sends_it(request, methods):
    match, service, name = next(
        (match, service, name)
        for verb, pattern, service, name in sorted(methods, key=lambda it: it[1].groups)
        if verb == request.method and (match := pattern.fullmatch(request.path))
    )
    function = getattr(service, name)
    hints = typing.get_type_hints(function)
    arguments = {**match.groupdict(), **request.query, **request.json}
    if source := arguments.pop("filter_by.cluster_sources", None):
        arguments["filter_by"] = {"cluster_sources": [source]}
    whole = {"app", "dashboard", "alert", "app_deployment"} & hints.keys() - request.json.keys()
    if whole:  # The body is one object.
        arguments = {**match.groupdict(), **request.query, whole.pop(): request.json}
    recorder = Recorder()
    with pytest.raises(InterruptedError):
        result = function(
            service(recorder), **{field: as_sdk_value(hints[field], it) for field, it in arguments.items()}
        )
        list(result)
    return recorder.sent


def without_empties(value):
    """The SDK leaves out empty lists and objects."""
    if isinstance(value, dict):
        return {name: kept for name, it in value.items() if (kept := without_empties(it)) not in ([], {})}
    return [without_empties(it) for it in value] if isinstance(value, list) else value


def test_each_request_is_one_that_the_sdk_would_send(tmp_path, workspace):
    shop = Checkout(tmp_path, **one_of_each())
    for type_name in ("clusters", "sql_warehouses", "apps"):
        shop.resources[type_name][f"my_{type_name}"]["lifecycle"] = {"started": type_name == "apps"}
    assert shop("deploy").ok
    for type_name, sample in SAMPLES.items():
        config = shop.resources[type_name][f"my_{type_name}"]
        config.update(sample.edit)
        if "lifecycle" in config:
            config["lifecycle"]["started"] ^= True
    assert shop("deploy").ok
    assert shop.actions() == {}
    shop.resources["clusters"]["my_clusters"]["num_workers"] = 3
    shop.resources["volumes"]["my_volumes"]["name"] = "renamed"
    assert shop("deploy").ok
    assert shop("destroy", "--auto-approve").ok

    methods = list(sdk_methods())
    requests = {
        (str(it), it.body): it for it in workspace.requests if "/workspace" not in it.path and "scim" not in it.path
    }
    assert len(requests) > 120
    for request in requests.values():
        method, path, query, body = as_the_sdk_sends_it(request, methods)
        assert (request.method, request.path, request.query, without_empties(request.json)) == (
            method,
            path,
            query,
            without_empties(body),
        )


def test_a_running_cluster_is_resized_and_not_restarted(tmp_path, workspace):
    shop = Checkout(tmp_path, clusters={"it": {"cluster_name": "shared", **CLUSTER}})
    assert shop("deploy").ok
    shop.resources["clusters"]["it"]["num_workers"] = 3
    assert shop.actions() == {"clusters.it": "resize"}
    assert shop("deploy").ok
    assert [it.path for it in workspace.seen("POST *clusters/*")] == [
        "/api/2.1/clusters/create",
        "/api/2.1/clusters/resize",
    ]
    assert shop.actions() == {}


def test_a_resource_that_fails_to_start_is_still_in_the_state(tmp_path, workspace):
    shop = Checkout(tmp_path, clusters={"it": {"cluster_name": "shared", **CLUSTER}})
    workspace.fail("GET *clusters/get", {"state": "TERMINATED", "state_message": "No capacity."})
    result = shop("deploy")
    assert result.status == 1
    assert "No capacity." in result.stderr
    assert shop.actions() == {}


def test_the_wait_for_readiness_can_be_limited(tmp_path, workspace, monkeypatch):
    workspace.take_time_to_start(600)
    monkeypatch.setenv("DATABRICKS_BUNDLE_RESOURCE_MAX_WAIT", "0")
    shop = Checkout(tmp_path, clusters={"it": {"cluster_name": "shared", **CLUSTER}})
    assert "Warning: gave up waiting" in shop("deploy").ok.stderr


def test_a_removed_comment_is_cleared(tmp_path, workspace):
    shop = Checkout(tmp_path, schemas={"it": {"name": "bronze", "catalog_name": "main", "comment": "one"}})
    assert shop("deploy").ok
    del shop.resources["schemas"]["it"]["comment"]
    assert shop("deploy").ok
    assert not workspace.client.get(f"{UC}/schemas/main.bronze").get("comment")
    assert shop.actions() == {}


@pytest.fixture
def lake(tmp_path, workspace):
    shop = Checkout(
        tmp_path,
        catalogs={"sales": {"name": "sales"}},
        schemas={"bronze": {"name": "bronze", "catalog_name": "sales", **grants("USE_SCHEMA")}},
        volumes={"landing": {"name": "landing", "catalog_name": "sales", "schema_name": "bronze"}},
    )
    assert shop("deploy").ok
    return shop


def test_renaming_a_catalog_keeps_what_is_in_it(lake, workspace):
    lake.resources["catalogs"]["sales"]["name"] = "revenue"
    lake.resources["schemas"]["bronze"]["catalog_name"] = "revenue"
    lake.resources["volumes"]["landing"].update(catalog_name="revenue", name="inbox")
    assert lake("deploy").ok
    assert workspace.seen("DELETE *") == []
    assert lake.ids() == {"sales": "revenue", "bronze": "revenue.bronze", "landing": "revenue.bronze.inbox"}
    assert lake.actions() == {}


def test_what_is_in_a_recreated_schema_is_planned_and_made_again(lake):
    lake.resources["schemas"]["bronze"]["storage_root"] = "s3://bucket/bronze"
    assert lake.actions() == {
        "schemas.bronze": "recreate",
        "schemas.bronze.grants": "create",
        "volumes.landing": "recreate",
    }
    assert lake("deploy", "--auto-approve").ok
    assert lake.actions() == {}


def test_a_change_of_case_does_not_recreate_a_schema(lake):
    lake.resources["schemas"]["bronze"]["name"] = lake.resources["volumes"]["landing"]["schema_name"] = "Bronze"
    assert lake.actions() == {}


def test_an_empty_list_of_grants_revokes_and_a_removed_one_does_not(lake, workspace):
    def granted():
        return workspace.client.get(f"{UC}/permissions/schema/sales.bronze").get("privilege_assignments", [])

    schema = lake.resources["schemas"]["bronze"]
    del schema["grants"]
    assert "nothing is revoked" in lake("plan").stdout
    assert lake("deploy").ok
    assert granted() == [{"principal": "users", "privileges": ["USE_SCHEMA"]}]
    schema.update(grants("SELECT"))
    assert lake("deploy").ok
    assert granted() == [{"principal": "users", "privileges": ["SELECT"]}]
    schema["grants"] = []
    assert lake("deploy").ok
    assert granted() == []
    assert lake.actions() == {}


def test_editing_an_app_does_not_touch_what_refers_to_its_address(shop):
    shop.resources["apps"] = {"site": dict(SAMPLES["apps"].config)}
    shop.resources["jobs"]["etl"]["description"] = "${resources.apps.site.url}"
    assert shop("deploy").ok
    shop.resources["apps"]["site"]["description"] = "two"
    assert shop.actions() == {"apps.site": "update"}


def test_a_permission_added_by_hand_is_drift(shop, workspace):
    shop.resources["jobs"]["etl"].update(levels("CAN_VIEW"))
    assert shop("deploy").ok
    added = {"access_control_list": [{"user_name": "guest@example.com", "permission_level": "CAN_MANAGE"}]}
    workspace.client.request("PATCH", f"/api/2.0/permissions/jobs/{shop.ids()['etl']}", added)
    assert "drift [user_name='guest@example.com']" in shop("plan").stdout
    assert shop("deploy").ok
    assert shop.actions() == {}


def test_a_dashboard_edited_in_the_workspace_needs_force(tmp_path, workspace):
    sample = SAMPLES["dashboards"]
    shop = Checkout(tmp_path, dashboards={"it": sample.config})
    assert shop("deploy").ok
    sample.tamper(workspace.client, shop.ids()["it"])
    workspace.requests.clear()
    assert "Warning: dashboards.it was edited" in shop("plan").ok.stderr
    assert "Error: dashboards.it was edited" in shop("deploy").stderr
    assert changes_made(workspace) == []


def test_what_a_policy_fills_in_is_not_drift_and_the_rest_is(tmp_path, workspace):
    definition = {
        "custom_tags.team": {"type": "fixed", "value": "orders"},
        "spark_conf.spark.sql.ansi.enabled": {"type": "fixed", "value": "true"},
        "spark_version": {"type": "unlimited", "defaultValue": "17.3.x-scala2.13"},
        "autoscale.min_workers": {"type": "fixed", "value": 1},
        "autoscale.max_workers": {"type": "range", "maxValue": 4, "defaultValue": 2},
        "init_scripts.0.volumes.destination": {"type": "fixed", "value": "/Volumes/main/default/init/a.sh"},
    }
    cluster = {
        "policy_id": "${resources.cluster_policies.small.id}",
        "apply_policy_default_values": True,
        "node_type_id": "i3.xlarge",
    }
    etl = job("etl", job_clusters=[{"job_cluster_key": "main", "new_cluster": cluster}])
    etl["tasks"][0]["job_cluster_key"] = "main"
    shop = Checkout(
        tmp_path,
        cluster_policies={"small": {"name": "small", "definition": definition}},
        clusters={"shared": {"cluster_name": "shared", **cluster}},
        jobs={"etl": etl},
    )
    assert shop("deploy").ok
    [settings] = workspace.jobs()
    filled = settings["job_clusters"][0]["new_cluster"]
    filled.update(
        custom_tags={"team": "orders"}, spark_version="17.3.x-scala2.13", autoscale={"min_workers": 1, "max_workers": 2}
    )
    workspace.client.post("/api/2.2/jobs/reset", {"job_id": (id := settings.pop("job_id")), "new_settings": settings})
    assert shop.actions() == {}

    filled["custom_tags"]["by"] = "hand"
    workspace.client.post("/api/2.2/jobs/reset", {"job_id": id, "new_settings": settings})
    assert shop.actions() == {"jobs.etl": "update"}
