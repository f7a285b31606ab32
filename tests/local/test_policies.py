"""What a cluster policy does to the clusters that the real SDK sends."""

import json

import pytest
from databricks.sdk import errors
from databricks.sdk.service import compute, jobs, pipelines

from dabwright.client.saved_facts import SavedFacts

RULES = {
    "spark_version": {"type": "unlimited", "defaultValue": "17.3.x-scala2.13"},
    "node_type_id": {"type": "allowlist", "values": ["m5.large"], "defaultValue": "m5.large"},
    "custom_tags.team": {"type": "fixed", "value": "orders"},
}


@pytest.fixture
def policy_id(workspace):
    return workspace.sdk.cluster_policies.create(name="small", definition=json.dumps(RULES)).policy_id


def job_with(workspace, **cluster):
    inner = jobs.Task("inner", new_cluster=compute.ClusterSpec(**cluster))
    made = workspace.sdk.jobs.create(tasks=[jobs.Task("loop", for_each_task=jobs.ForEachTask("[1]", inner))])
    return workspace.sdk.jobs.get(made.job_id).settings.tasks[0].for_each_task.task.new_cluster


def test_filled_values_are_read_back_and_the_flag_is_not(workspace, policy_id):
    cluster = job_with(workspace, policy_id=policy_id, apply_policy_default_values=True)
    assert (cluster.node_type_id, cluster.custom_tags) == ("m5.large", {"team": "orders"})
    assert cluster.apply_policy_default_values is None


def test_a_violation_or_a_missing_flag_refuses_the_job(workspace, policy_id):
    with pytest.raises(errors.InvalidParameterValue, match=r"^Cluster validation error: .*node_type_id.*; .*team"):
        job_with(workspace, policy_id=policy_id, spark_version="v", node_type_id="huge", custom_tags={"team": "x"})
    with pytest.raises(errors.InvalidParameterValue, match="spark_version"):
        job_with(workspace, policy_id=policy_id)
    assert workspace.jobs() == []


def test_an_edit_applies_to_the_next_cluster_and_a_deleted_policy_to_none(workspace, policy_id):
    api = workspace.sdk.cluster_policies
    job_with(workspace, policy_id=policy_id, apply_policy_default_values=True)
    api.edit(policy_id, name="small", definition="{}")
    assert job_with(workspace, policy_id=policy_id).custom_tags is None
    api.delete(policy_id)
    with pytest.raises(errors.InvalidParameterValue, match="not a valid cluster policy"):
        job_with(workspace, policy_id=policy_id)
    assert job_with(workspace, policy_id="OF-A-REAL-WORKSPACE").policy_id == "OF-A-REAL-WORKSPACE"


def test_an_all_purpose_cluster_is_filled_and_its_spec_is_not(workspace, policy_id):
    cluster = workspace.sdk.clusters.create("v", node_type_id="m5.large", policy_id=policy_id).result()
    assert (cluster.custom_tags, cluster.spec.custom_tags) == ({"team": "orders"}, None)


def test_a_pipeline_meets_its_policy_only_when_an_update_starts(workspace, policy_id):
    api, cluster = workspace.sdk.pipelines, pipelines.PipelineCluster(policy_id=policy_id, node_type_id="huge")
    id = api.create(name="p", clusters=[cluster]).pipeline_id
    assert api.get(id).spec.clusters[0].custom_tags is None
    api.start_update(id)
    while not (events := list(api.list_pipeline_events(id))):
        assert api.get(id).latest_updates
    assert "node_type_id" in events[0].message


def test_a_lent_policy_is_enforced_and_gives_way_to_a_deployed_one_of_its_name(workspace):
    lent = {"policy_id": "LENT", "name": "small", "policy_family_id": "f"}
    family = {"policy_family_id": "f", "definition": json.dumps(RULES)}
    objects = {"cluster_policies": [lent], "policy_families": [family]}
    workspace.embedded.seed(SavedFacts("", {"cluster_policy": {"small": ["LENT"]}}, objects))
    api = workspace.sdk.cluster_policies
    assert job_with(workspace, policy_id="LENT", apply_policy_default_values=True).node_type_id == "m5.large"
    assert [policy.policy_family_id for policy in api.list()] == ["f"]
    deployed = api.create(name="small", definition="{}").policy_id
    assert [policy.policy_id for policy in api.list()] == [deployed]


@pytest.mark.parametrize(
    "fields",
    [
        {"name": "small"},
        {"name": "n" * 101},
        {"definition": "{}", "policy_family_id": "f"},
        {"max_clusters_per_user": 0},
    ],
)
def test_a_bad_policy_is_refused(workspace, policy_id, fields):
    with pytest.raises((errors.InvalidParameterValue, errors.ResourceAlreadyExists)):
        workspace.sdk.cluster_policies.create(**{"name": "other", **fields})
