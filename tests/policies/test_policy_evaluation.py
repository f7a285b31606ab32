import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.standards import CLUSTER

from dabwright.model.tree import Node
from dabwright.policies.definition import read_policy
from dabwright.policies.evaluation import evaluate

ASKS = {"apply_policy_default_values": True}
SCRIPT = "init_scripts.{}.volumes.destination"


def policy(definition):
    return read_policy(Node.of({"name": "p", "definition": definition}))


def verdict(definition, cluster_type="job", **fields):
    cluster = {key: value for key, value in {**CLUSTER, **fields}.items() if value is not None}
    return evaluate(policy(definition), cluster, cluster_type)


def fixed(value):
    return {"type": "fixed", "value": value}


def scripts(*names, store="volumes"):
    return [{store: {"destination": name}} for name in names]


@pytest.mark.parametrize(
    ("definition", "fields", "refused"),
    [
        ({"num_workers": fixed("2")}, {}, []),
        ({"custom_tags.a": fixed(1)}, {"custom_tags": {"a": "true"}}, ["custom_tags.a"]),
        ({"num_workers": {"type": "forbidden"}}, {"num_workers": 0}, ["num_workers"]),
        ({"node_type_id": {"type": "blocklist", "values": ["i3.xlarge"]}}, {}, ["node_type_id"]),
        ({"node_type_id": {"type": "regex", "pattern": "i3"}}, {}, ["node_type_id"]),
        ({"num_workers": {"type": "range", "minValue": 2, "maxValue": 2}}, {}, []),
        ({"custom_tags.a": {"type": "unlimited"}}, {}, ["custom_tags.a"]),
        ({"custom_tags.a": {"type": "unlimited", "isOptional": True}}, {}, []),
        ({"driver_node_type_id": {"type": "allowlist", "values": ["m5d.large"]}}, {}, ["driver_node_type_id"]),
        ({"driver_node_type_id": {"type": "forbidden"}}, {}, []),
        ({"cluster_type": fixed("dlt")}, {}, ["cluster_type"]),
        ({"dbus_per_hour": {"type": "range", "maxValue": 3}}, {}, []),
        ({"dbus_per_hour": {"type": "range", "maxValue": 3}}, {"num_workers": 3}, ["dbus_per_hour"]),
        ({"spark_conf.*": {"type": "forbidden"}}, {"spark_conf": {"a.b": "c"}}, ["spark_conf.a.b"]),
        ({"cluster_log_conf.type": fixed("S3")}, {"cluster_log_conf": scripts("x")[0]}, ["cluster_log_conf.type"]),
        (
            {SCRIPT.format(0): fixed("a"), SCRIPT.format("*"): {"type": "forbidden"}},
            {"init_scripts": scripts("a", "b")},
            [SCRIPT.format(1)],
        ),
        ({SCRIPT.format(0): fixed("a")}, {"init_scripts": scripts("a", store="workspace")}, [SCRIPT.format(0)]),
        ({"spark_version": fixed("auto:latest-lts")}, {"spark_version": "13.3.x-scala2.12"}, ["spark_version"]),
        ({"spark_version": fixed("auto:latest-lts")}, {"spark_version": None}, []),
    ],
)
def test_what_is_refused(definition, fields, refused):
    result = verdict(definition, **fields)
    assert ([violation.attribute for violation in result.violations], result.unknown) == (refused, [])


def test_fixed_values_are_always_filled_and_defaults_on_request():
    definition = {
        SCRIPT.format(1): fixed("b"),
        SCRIPT.format(0): fixed("a"),
        "spark_conf.spark.speculation": fixed(True),
        "cluster_log_conf.type": fixed("DBFS"),
        "cluster_log_conf.path": fixed("dbfs:/logs"),
        "enable_elastic_disk": {"type": "unlimited", "defaultValue": "false", "isOptional": True},
    }
    always = {
        "init_scripts": scripts("a", "b"),
        "spark_conf": {"spark.speculation": "true"},
        "cluster_log_conf": {"dbfs": {"destination": "dbfs:/logs"}},
    }
    assert verdict(definition).effective == CLUSTER | always
    assert verdict(definition, **ASKS).effective == CLUSTER | always | ASKS | {"enable_elastic_disk": False}


@pytest.mark.parametrize(
    ("definition", "fields"),
    [
        ({"dbus_per_hour": {"type": "range", "maxValue": 99}}, {"node_type_id": "z9.unheard"}),
        ({"dbus_per_hour": {"type": "range", "maxValue": 99}}, {"node_type_id": None, "instance_pool_id": "p"}),
        ({"instance_pool_id": fixed("p")}, {"instance_pool_id": "${var.pool}"}),
        ({"spark_version": fixed("auto:latest-lts")}, {}),
    ],
)
def test_what_cannot_be_known_neither_passes_nor_fails(definition, fields):
    result = verdict(definition, **fields)
    assert (result.violations, len(result.unknown)) == ([], 1)


@pytest.mark.parametrize(
    ("definition", "cluster_type", "fields", "words"),
    [
        ({"runtime_engine": fixed("PHOTON")}, "dlt", {}, "a pipeline's cluster cannot have"),
        ({"autotermination_minutes": fixed(10)}, "job", {}, "a job cluster cannot have"),
        ({"node_type_id": fixed("a")}, "job", {"node_type_id": None, "instance_pool_id": "p"}, "in a pool"),
        ({"autoscale.max_workers": fixed(3)}, "job", {}, "both num_workers and autoscale"),
        ({"dbus_per_hour": {"type": "range", "maxValue": 5}}, "job", {"runtime_engine": "PHOTON"}, "8.7 DBUs"),
    ],
)
def test_unsettled_cases_are_warnings(definition, cluster_type, fields, words):
    result = verdict(definition, cluster_type, **fields)
    (doubt,) = result.doubts
    assert (result.violations, words in doubt.summary) == ([], True)


def test_a_refusal_reads_like_a_workspace():
    definition = {"custom_tags.unit": fixed("X"), "custom_tags.env": {"type": "unlimited"}, "num_workers": fixed(1)}
    assert verdict(definition, custom_tags={"unit": "Y"}).refusal == (
        'Cluster validation error: Validation failed for custom_tags, unit must be X (is "Y"); '
        "Validation failed for custom_tags, env must be present; "
        'Validation failed for num_workers, the value must be 1 (is "2")'
    )


def test_overrides_replace_a_familys_rules_and_an_unknown_family_is_a_gap():
    own = Node.of({"policy_family_id": "f", "policy_family_definition_overrides": {"num_workers": fixed(2)}})
    family = {"policy_family_id": "f", "definition": {"num_workers": fixed(1), "custom_tags.a": fixed("b")}}
    assert {name: rule.fixed for name, rule in read_policy(own, [family]).rules.items()} == {
        "num_workers": 2,
        "custom_tags.a": "b",
    }
    assert read_policy(own).gaps == ['the rules of its family "f"']


SCALARS = st.one_of(st.integers(0, 3), st.sampled_from(["a", "1", "auto:latest-lts", "S3"]), st.booleans())
ATTRIBUTES = st.sampled_from(
    ["num_workers", "autoscale", "autoscale.max_workers", "custom_tags.a.b", "spark_version", "ssh_public_keys.1"]
    + ["dbus_per_hour", "cluster_log_conf.type", "cluster_log_conf.path", SCRIPT.format(0), SCRIPT.format("*"), ""]
)
FIELDS = st.sampled_from(["value", "values", "defaultValue", "isOptional", "pattern", "minValue", "maxValue"])
RULES = st.builds(
    lambda kind, fields: {"type": kind, **fields},
    st.sampled_from(["fixed", "forbidden", "allowlist", "blocklist", "regex", "range", "unlimited"]),
    st.dictionaries(FIELDS, st.one_of(SCALARS, st.lists(SCALARS, max_size=2))),
)


@given(st.dictionaries(ATTRIBUTES, RULES), st.booleans(), st.sampled_from(["job", "dlt", "all-purpose"]))
def test_any_policy_keeps_what_was_written_and_fills_once(definition, asks, cluster_type):
    cluster = {"node_type_id": "i3.xlarge", "num_workers": 1, "apply_policy_default_values": asks}
    before = copy.deepcopy(cluster)
    first = evaluate(policy(definition), cluster, cluster_type)
    assert cluster == before
    assert first.effective.items() >= cluster.items()
    assert evaluate(policy(definition), first.effective, cluster_type).effective == first.effective
    assert bool(first.refusal) == bool(first.violations)


@pytest.mark.parametrize(
    "rule",
    [
        fixed("[redacted]"),
        fixed("https://ci:[redacted]@packages.example.com"),
        {"type": "unlimited", "defaultValue": "[redacted]"},
        {"type": "allowlist", "values": ["b", "[redacted]"]},
        {"type": "regex", "pattern": "[redacted]"},
    ],
)
@pytest.mark.parametrize("variables", [None, {"TOKEN": "abc"}])
def test_a_rule_whose_secret_was_not_saved_neither_fills_nor_refuses(rule, variables):
    definition = {"spark_env_vars.TOKEN": rule}
    result = verdict(definition, spark_env_vars=variables, **ASKS)
    assert (result.violations, result.filled) == ([], {})
    assert policy(definition).gaps == ["its rule for spark_env_vars.TOKEN, which holds a secret that was not saved"]
