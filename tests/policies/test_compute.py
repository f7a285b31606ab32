import pytest
from support.commands import EXAMPLES, dabwright
from support.standards import CLUSTER, job, write_project

SPOT = {"aws_attributes": {"availability": "SPOT_WITH_FALLBACK", "first_on_demand": 1}}
SCALING = {
    "spark_version": "17.3.x-scala2.13",
    "node_type_id": "x1.own",
    "autoscale": {"min_workers": 1, "max_workers": 3},
}
PRICES = {"dbu": {"jobs": 0.5}, "node_types": {"x1.own": {"dbu_per_hour": 2, "on_demand": 1, "spot": 0.25}}}


def only_cluster(root):
    (cluster,) = dabwright(root, "compute", "-o", "json").json["clusters"]
    return cluster


def span(least, most):
    return {"min": pytest.approx(least), "max": pytest.approx(most)}


def test_list_prices_count_the_driver_and_the_machines(tmp_path):
    cluster = only_cluster(write_project(tmp_path))
    each = 1 * 0.15 + 0.312  # An i3.xlarge is one DBU.
    assert (cluster["dbus_per_hour"], cluster["cost_per_hour"]) == (span(3, 3), span(3 * each, 3 * each))


@pytest.mark.parametrize(
    ("availability", "first", "machines"),
    [("ON_DEMAND", 0, (2, 4)), ("SPOT_WITH_FALLBACK", 1, (1.25, 4)), ("SPOT", 2, (2, 2.5)), ("SPOT", 0, (0.5, 1))],
)
def test_spot_lowers_the_least_cost_and_the_most_only_without_fallback(tmp_path, availability, first, machines):
    etl = job({**SCALING, "aws_attributes": {"availability": availability, "first_on_demand": first}})
    cluster = only_cluster(write_project(tmp_path, {"etl": etl}, {"prices": PRICES}))
    assert cluster["cost_per_hour"] == span(4 * 0.5 + machines[0], 8 * 0.5 + machines[1])


def test_the_spot_split(tmp_path):
    spot = only_cluster(write_project(tmp_path, {"etl": job({**SCALING, **SPOT})}))["spot"]
    assert spot == {"nodes": span(1, 3), "on_demand_nodes": span(1, 1), "driver": False, "fallback": True}


def test_a_pipeline_decides_photon_and_the_kind_of_dbu(tmp_path):
    pipeline = {
        "name": "p",
        "photon": True,
        "edition": "CORE",
        "clusters": [{"node_type_id": "i3.xlarge", "num_workers": 1}],
    }
    cluster = only_cluster(write_project(tmp_path, {}, resources={"pipelines": {"flow": pipeline}}))
    cost = 2 * (2.9 * 0.20 + 0.312)
    assert (cluster["dbus_per_hour"], cluster["cost_per_hour"]) == (span(5.8, 5.8), span(cost, cost))


def test_a_pool_of_the_bundle_gives_the_node_type(tmp_path):
    pools = {"instance_pools": {"warm": {"instance_pool_name": "warm", "node_type_id": "i3.xlarge"}}}
    etl = job({**CLUSTER, "instance_pool_id": "${resources.instance_pools.warm.id}"})
    assert only_cluster(write_project(tmp_path, {"etl": etl}, resources=pools))["dbus_per_hour"] == span(3, 3)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"node_type_id": "x1.own"}, "no price is known for x1.own"),
        ({"instance_pool_id": "0301-pool"}, "its node type is not known"),
        ({"policy_id": "A1", "num_workers": None}, "its policy is not known, and may set its size"),
    ],
)
def test_unknown_stays_unknown(tmp_path, fields, reason):
    cluster = only_cluster(write_project(tmp_path, {"etl": job({**CLUSTER, **fields})}))
    assert (cluster["cost_per_hour"], cluster["cost_unknown"]) == (None, reason)
    assert f"unknown: {reason}" in dabwright(tmp_path, "compute").stdout


def test_presets_and_near_copies(tmp_path):
    far = {**SCALING, **SPOT}
    jobs = {"a": job("${var.small}"), "b": job({**CLUSTER, "num_workers": 3}), "c": job(far)}
    write_project(tmp_path, jobs, variables={"small": {"type": "complex", "default": CLUSTER}})
    report = dabwright(tmp_path, "compute", "-o", "json").json
    assert [cluster["preset"] for cluster in report["clusters"]] == ["small", None, None]
    assert report["near_copies"] == [
        {
            "path": "resources.jobs.b.job_clusters[0].new_cluster",
            "preset": "small",
            "differences": [{"attribute": "num_workers", "value": 3, "preset_value": 2}],
        }
    ]
    assert "num_workers is 3, but 2 in the preset" in dabwright(tmp_path, "compute").stdout


def test_violations_are_shown_and_fail_the_command(tmp_path):
    policies = {"cluster_policies": {"p": {"name": "p", "definition": {"num_workers": {"type": "fixed", "value": 1}}}}}
    write_project(
        tmp_path, {"etl": job({**CLUSTER, "policy_id": "${resources.cluster_policies.p.id}"})}, resources=policies
    )
    result = dabwright(tmp_path, "compute", "-o", "json")
    message = 'num_workers is 2, but policy "p" fixes it at 1'
    assert (result.status, result.json["clusters"][0]["violations"]) == (
        1,
        [{"attribute": "num_workers", "message": message}],
    )


def test_a_bundle_that_does_not_resolve_gets_no_report(tmp_path):
    result = dabwright(write_project(tmp_path, {"etl": job("${var.missing}")}), "compute")
    assert (result.status, result.stdout) == (1, "")


def test_ingestion_lists_its_preset_and_its_waived_tasks():
    text = dabwright(EXAMPLES / "ingestion", "compute").ok.stdout
    assert text.count("preset medium_cluster") == 1
    assert max(map(len, text.splitlines())) <= 80
    tasks = dabwright(EXAMPLES / "ingestion", "compute", "-o", "json").json["shared_cluster_tasks"]
    assert {task["waiver"]["standard"] for task in tasks} == {"no-shared-cluster"}


def test_cloud_attributes_that_only_a_deploy_knows(tmp_path):
    cluster = {**CLUSTER, "aws_attributes": "${resources.clusters.shared.aws_attributes}"}
    root = write_project(tmp_path, {"etl": job(cluster)}, resources={"clusters": {"shared": CLUSTER}})
    clusters = dabwright(root, "compute", "-o", "json").ok.json["clusters"]
    assert [it["spot"] for it in clusters if it["type"] == "job"] == [None]
