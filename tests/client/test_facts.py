import json

import pytest
from support.commands import dabwright, write_files

from dabwright.client.live_facts import WorkspaceFacts
from dabwright.client.lookups import LOOKUP_KINDS
from dabwright.client.saved_facts import SavedFacts

FILE = ".dabwright/facts/default.json"
KINDS = [kind for kind in LOOKUP_KINDS if kind != "instance_profile"]
EVERY_KIND = {kind: {"Wanted": [str(100 + n)], "Other": [str(200 + n)]} for n, kind in enumerate(KINDS)}
WANTED_IDS = {kind: names["Wanted"][0] for kind, names in EVERY_KIND.items()}


def bundle(root, lookups, **more):
    variables = {kind: {"lookup": {kind: name}} for kind, name in lookups.items()}
    return write_files(root, {"databricks.yml": {"bundle": {"name": "b"}, "variables": variables, **more}})


def values(root, *flags):
    variables = dabwright(root, "validate", "-o", "json", *flags).ok.json["variables"]
    return {name: variable.get("value") for name, variable in variables.items()}


def pull(root, *flags):
    return dabwright(root, "facts", "pull", *flags)


def make_policy(workspace, name, rules):
    body = {"name": name, "definition": json.dumps(rules)}
    return workspace.client.post("/api/2.0/policies/clusters/create", body)["policy_id"]


def test_every_lookup_resolves_online_then_offline_and_locally_from_the_pulled_file(workspace, tmp_path):
    workspace.embedded.seed(SavedFacts(lookups=EVERY_KIND))
    root = bundle(tmp_path, dict.fromkeys(KINDS, "Wanted"))
    assert values(root) == WANTED_IDS
    assert values(root, "--offline") == dict.fromkeys(KINDS)

    assert pull(root).ok
    assert workspace.writes() == []
    workspace.requests.clear()
    assert values(root, "--offline") == values(root, "--local") == WANTED_IDS
    assert workspace.requests == []


def test_lookups_ask_where_the_sdk_does(workspace):
    workspace.embedded.seed(SavedFacts(lookups=EVERY_KIND))
    sdk = workspace.sdk
    listed = {
        "alert": {item.display_name: item.id for item in sdk.alerts.list()},
        "cluster": {item.cluster_name: item.cluster_id for item in sdk.clusters.list()},
        "cluster_policy": {item.name: item.policy_id for item in sdk.cluster_policies.list()},
        "dashboard": {item.name: item.id for item in sdk.dashboards.list()},
        "instance_pool": {item.instance_pool_name: item.instance_pool_id for item in sdk.instance_pools.list()},
        "job": {item.settings.name: str(item.job_id) for item in sdk.jobs.list()},
        "metastore": {item.name: item.metastore_id for item in sdk.metastores.list()},
        "notification_destination": {item.display_name: item.id for item in sdk.notification_destinations.list()},
        "pipeline": {item.name: item.pipeline_id for item in sdk.pipelines.list_pipelines()},
        "query": {item.display_name: item.id for item in sdk.queries.list()},
        "service_principal": {item.display_name: item.application_id for item in sdk.service_principals_v2.list()},
        "warehouse": {item.name: item.id for item in sdk.warehouses.list()},
    }
    assert {kind: ids["Wanted"] for kind, ids in listed.items()} == WANTED_IDS


def test_an_instance_profile_goes_by_the_end_of_its_arn(workspace):
    arn = "arn:aws:iam::123:instance-profile/team/reader"
    workspace.embedded.seed(SavedFacts(lookups={"instance_profile": {"reader": [arn]}}))
    assert [profile.instance_profile_arn for profile in workspace.sdk.instance_profiles.list()] == [arn]
    assert WorkspaceFacts(workspace.client).lookup("instance_profile", "reader") == arn


def test_a_lookup_needs_exactly_one_match_in_the_same_case(workspace, tmp_path):
    names = ("Nightly", "nightly", "twice", "twice")
    ids = [workspace.client.post("/api/2.2/jobs/create", {"name": name})["job_id"] for name in names]
    assert values(bundle(tmp_path, {"job": "Nightly"})) == {"job": str(ids[0])}
    make_policy(workspace, "Small jobs", {})
    result = pull(bundle(tmp_path, {"job": "twice", "cluster_policy": "Small job"}))
    assert result.status == 1
    assert 'more than one job is named "twice"' in result.stderr
    assert 'did you mean "Small jobs"?' in result.stderr
    assert not (tmp_path / FILE).exists()


def test_a_refused_token_leaves_the_file_as_it_was(workspace, tmp_path, monkeypatch):
    root = write_files(bundle(tmp_path, {}), {FILE: "earlier"})
    monkeypatch.setenv("DATABRICKS_TOKEN", "wrong-token")
    assert "refused the credentials" in pull(root).stderr
    assert (root / FILE).read_bytes() == b"earlier"


def test_the_file_is_stable_and_holds_no_secret_or_person(workspace, tmp_path):
    secrets = {
        "spark_env_vars.API_TOKEN": "planted-1",
        "spark_conf.fs.azure.account.key.lake.dfs.core.windows.net": "planted-2",
        "docker_image.basic_auth.password": "planted-3",
        "spark_env_vars.INDEX": "https://me:planted-4@example.com/simple",
        "spark_conf.javax.jdo.option.ConnectionURL": "jdbc:sqlserver://db;password=planted-5",
    }
    harmless = {"spark_env_vars.DB_PASSWORD": "{{secrets/db/password}}", "spark_env_vars.SECRET_SCOPE": "orders"}
    make_policy(workspace, "p", {path: {"type": "fixed", "value": v} for path, v in (secrets | harmless).items()})
    root = bundle(tmp_path, {})
    assert "cluster policies: 1" in pull(root).ok.stdout
    text = (root / FILE).read_text(encoding="utf-8")
    assert not any(word in text for word in ("planted", workspace.token, workspace.user))
    rules = json.loads(json.loads(text)["objects"]["cluster_policies"][0]["definition"])
    assert {path: rule["value"] for path, rule in rules.items()} == harmless | dict.fromkeys(secrets, "[redacted]")
    assert pull(root).ok
    assert (root / FILE).read_text(encoding="utf-8") == text


def test_facts_serve_each_target_with_their_host_and_no_other(workspace, tmp_path):
    id = make_policy(workspace, "p", {})
    hosts = {"dev": workspace.url, "acc": workspace.url, "prd": "https://prd.invalid"}
    root = bundle(tmp_path, {"cluster_policy": "p"}, targets={t: {"workspace": {"host": h}} for t, h in hosts.items()})
    assert pull(root, "-t", "dev").ok
    (root / ".dabwright/facts/dev.json").rename(root / ".dabwright/facts/prd.json")
    assert [values(root, "--offline", "-t", target)["cluster_policy"] for target in hosts] == [id, id, None]


def test_the_embedded_workspace_never_replaces_real_facts(workspace, tmp_path):
    root = bundle(tmp_path, {})
    assert [pull(root, "--local").status, pull(root, "--local").status, pull(root).status] == [0, 0, 0]
    assert "[facts-local]" in pull(root, "--local").stderr


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('{"version": 1,\n<<<<<<< HEAD', "is damaged: it is not valid JSON"),
        ({"version": 2}, "has version 2, and this dabwright reads up to 1"),
        ({"version": 1, "lookups": {"job": ["x"]}}, "is damaged"),
        ({"version": 1, "objects": {"cluster_policies": [{"name": 3}]}}, "is damaged"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, content, expected):
    result = dabwright(write_files(bundle(tmp_path, {"job": "x"}), {FILE: content}), "validate")
    assert result.status == 1
    assert f"default.json {expected}" in result.stderr
