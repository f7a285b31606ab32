"""Where a finding about a policy points, what it advises, and when it admits that it cannot know."""

import json

import pytest
from support.commands import dabwright, write_files
from support.standards import CLUSTER, found, job, line_at, summaries, validated, write_project

OWN = "${resources.cluster_policies.batch.id}"
POLICY_LINE = f"policy_id: {OWN}"
CAP = {"num_workers": {"type": "range", "maxValue": 1}}


def governed(root, definition, policy=None, variables=None, **fields):
    cluster = {name: it for name, it in {**CLUSTER, "policy_id": OWN, **fields}.items() if it is not None}
    resources = {"cluster_policies": {"batch": {"name": "batch", "definition": definition, **(policy or {})}}}
    return write_project(root, {"etl": job(cluster)}, resources=resources, variables=variables or {})


def findings(*arguments, **fields):
    return found(validated(governed(*arguments, **fields)), "policy")


def only_cluster(root):
    [cluster] = dabwright(root, "compute", "-o", "json").json["clusters"]
    return cluster


@pytest.mark.parametrize(
    ("definition", "fields", "hint"),
    [
        ({"cluster_type": {"type": "fixed", "value": "dlt"}}, {}, "use a policy that is meant for job clusters."),
        ({"dbus_per_hour": {"type": "range", "maxValue": 2}}, {}, "The driver counts"),
        (
            {"custom_tags.team": {"type": "regex", "pattern": "[a-z]+", "defaultValue": "orders"}},
            {},
            "to take the policy's default, or set custom_tags.team.",
        ),
        (
            {"custom_tags.team": {"type": "regex", "pattern": "[a-z]+", "defaultValue": "7"}},
            {"apply_policy_default_values": True},
            "the value is the policy's own.",
        ),
    ],
)
def test_the_hint_fits_the_violation(tmp_path, definition, fields, hint):
    [violation] = [it for it in findings(tmp_path, definition, **fields) if it.id == "policy-violation"]
    assert hint in violation.hint


@pytest.mark.parametrize(
    ("definition", "fields", "id", "severity"),
    [
        ({"autotermination_minutes": {"type": "fixed", "value": 30}}, {}, "policy-fit", "warning"),
        (
            {"node_type_id": {"type": "unlimited", "defaultValue": "i3.xlarge", "isOptional": True}},
            {"node_type_id": None},
            "policy-defaults",
            "warning",
        ),
        ({"dbus_per_hour": {"type": "range", "maxValue": 2}}, {"node_type_id": "x9.unheard"}, "policy", "not-checked"),
        (
            {"spark_version": {"type": "fixed", "value": "auto:latest"}},
            {"spark_version": "own"},
            "policy",
            "not-checked",
        ),
        (
            {"spark_version": {"type": "blocklist", "values": ["auto:latest"]}},
            {"spark_version": "99.1.x-scala2.13"},
            "policy",
            "not-checked",
        ),
        (None, {"policy": {"policy_family_id": "unheard-of"}}, "policy", "not-checked"),
    ],
)
def test_a_doubt_points_at_the_line_that_names_the_policy(tmp_path, definition, fields, id, severity):
    [finding] = findings(tmp_path, definition, **fields)
    assert (finding.id, finding.severity, line_at(finding.locations[0])) == (id, severity, POLICY_LINE)


@pytest.mark.parametrize(
    ("definition", "policy", "words"),
    [
        (CAP, {"policy_family_id": "job-cluster"}, "both a definition and a family"),
        ({"num_workers": {"type": "range", "maxValue": "many"}}, {}, "as its maxValue"),
    ],
)
def test_a_definition_that_no_workspace_takes(tmp_path, definition, policy, words):
    [flaw] = [it for it in findings(tmp_path, definition, policy) if it.id == "policy-definition"]
    assert words in flaw.summary


def test_a_value_inside_a_complex_variable_names_the_variables_use(tmp_path):
    variables = {"big": {"type": "complex", "default": {**CLUSTER, "policy_id": OWN}}}
    resources = {"cluster_policies": {"batch": {"name": "batch", "definition": CAP}}}
    root = write_project(tmp_path, {"etl": job("${var.big}")}, resources=resources, variables=variables)
    [violation] = found(validated(root), "policy")
    [use] = [it for it in violation.notes if it.text == "part of ${var.big}, used"]
    assert line_at(use.location) == "new_cluster: ${var.big}"


@pytest.mark.parametrize(("written", "filled"), [("3", "3"), (3.0, "3"), (1, "1")])
def test_a_policy_fills_a_whole_number_in_as_one(tmp_path, written, filled):
    root = governed(tmp_path, {"num_workers": {"type": "fixed", "value": written}}, num_workers=None)
    assert json.dumps(only_cluster(root)["workers"]) == f'{{"min": {filled}, "max": {filled}}}'


@pytest.mark.parametrize(("entry", "cap"), [({}, 1), ({"target": "dev"}, 0)])
def test_another_bundles_policy_is_that_of_our_targets_namesake_unless_one_is_named(tmp_path, entry, cap):
    policy = {"name": "batch", "definition": {"num_workers": {"type": "range", "maxValue": "${var.cap}"}}}
    targets = {"dev": {"default": True, "variables": {"cap": 0}}, "prd": {"variables": {"cap": 1}}}
    resources = {"cluster_policies": {"batch": policy}}
    write_project(tmp_path / "platform", {}, resources=resources, variables={"cap": {}}, targets=targets)
    root = write_project(
        tmp_path / "orders",
        {"etl": job({**CLUSTER, "policy_id": "${var.policy}"})},
        {"policies": [{"path": "../platform", **entry}]},
        variables={"policy": {"lookup": {"cluster_policy": "batch"}}},
    )
    assert summaries(validated(root, target="prd"), "policy") == [
        f'num_workers is 2, but policy "batch" allows at most {cap}'
    ]


def test_logged_in_a_missing_policy_is_the_workspaces_and_a_rule_is_not_placed_in_saved_facts(tmp_path, workspace):
    made = workspace.sdk.cluster_policies.create(
        name="batch", definition=json.dumps(CAP, sort_keys=True)
    )  # As facts spell it.
    jobs = {key: job({**CLUSTER, "policy_id": id}) for key, id in (("known", made.policy_id), ("lost", "A1"))}
    root = write_project(tmp_path, jobs)
    assert dabwright(root, "facts", "pull").ok
    by_id = {it.id: it for it in found(validated(root), "policy")}
    assert by_id["policy"].summary.endswith("the workspace does not list it")
    assert [it.location for it in by_id["policy-violation"].notes] == [None]
    [offline] = found(validated(root, offline=True), "policy-violation")
    assert "maxValue" in line_at(offline.notes[0].location)


def test_a_spot_discount_stands_in_for_a_missing_spot_price(tmp_path):
    prices = {
        "dbu": {"jobs": 0.5},
        "spot_discount": 0.75,
        "node_types": {"x1.own": {"dbu_per_hour": 2, "on_demand": 1}},
    }
    cluster = {**CLUSTER, "node_type_id": "x1.own", "aws_attributes": {"availability": "SPOT", "first_on_demand": 1}}
    cost = only_cluster(write_project(tmp_path, {"etl": job(cluster)}, {"prices": prices}))["cost_per_hour"]
    assert cost["min"] == cost["max"] == pytest.approx(6 * 0.5 + 1 + 2 * 0.25)


def test_a_machine_with_dbus_and_no_price_has_no_cost(tmp_path):
    prices = {"node_types": {"x1.own": {"dbu_per_hour": 2}}}
    cluster = only_cluster(
        write_project(tmp_path, {"etl": job({**CLUSTER, "node_type_id": "x1.own"})}, {"prices": prices})
    )
    assert (cluster["dbus_per_hour"], cluster["cost_per_hour"]) == ({"min": 6, "max": 6}, None)


def test_a_fixed_value_must_be_a_single_one(tmp_path):
    flaw = findings(tmp_path, {"num_workers": {"type": "fixed", "value": [2]}})[0]
    assert (flaw.id, "needs text, a number, true or false" in flaw.summary) == ("policy-definition", True)


def test_a_driver_that_takes_the_workers_type_is_blamed_on_that_line(tmp_path):
    [violation] = findings(tmp_path, {"driver_node_type_id": {"type": "allowlist", "values": ["m5.large"]}})
    assert line_at(violation.locations[0]) == "node_type_id: i3.xlarge"


def test_the_workspace_beats_a_declared_policy_and_a_declared_one_beats_saved_facts(tmp_path, workspace):
    made = workspace.sdk.cluster_policies.create(name="batch", definition=json.dumps(CAP))
    write_files(tmp_path, {"batch.json": {"num_workers": {"type": "range", "maxValue": 0}}})
    settings = {"policies": [{"path": "batch.json", "policy_id": made.policy_id}]}
    root = write_project(tmp_path, {"etl": job({**CLUSTER, "policy_id": made.policy_id})}, settings)
    assert dabwright(root, "facts", "pull").ok
    caps = [summaries(validated(root, offline=offline), "policy")[0][-1] for offline in (False, True)]
    assert caps == ["1", "0"]


def test_a_cluster_is_named_by_its_key(tmp_path):
    [violation] = findings(tmp_path, CAP)
    assert violation.paths == ("resources.jobs.etl.job_clusters[main].new_cluster.num_workers",)
