import json

import pytest
from support.commands import dabwright, write_files
from support.standards import CLUSTER, WORK, found, job, line_at, summaries, validated, write_project

from dabwright.policies.effective import effective_clusters

CAP = {"num_workers": {"type": "range", "maxValue": 1}}
REFUSAL = 'num_workers is 2, but policy "batch" allows at most 1'
OWN = "${resources.cluster_policies.batch.id}"
LOOKUP = {"policy": {"lookup": {"cluster_policy": "batch"}}}


def batch(definition=CAP, **fields):
    return {"cluster_policies": {"batch": {"name": "batch", "definition": definition, **fields}}}


def under(policy_id, **fields):
    return {"etl": job({**CLUSTER, "policy_id": policy_id, **fields})}


def test_every_kind_of_cluster_is_checked(tmp_path):
    cluster = {**CLUSTER, "policy_id": OWN}
    inner = {"task_key": "one", "new_cluster": cluster, **WORK}
    tasks = [{**inner, "task_key": "a"}, {"task_key": "b", "for_each_task": {"inputs": "[1]", "task": inner}}]
    pipeline = {"name": "p", "clusters": [{"policy_id": OWN, "num_workers": 2}]}
    resources = {**batch(), "clusters": {"shared": cluster}, "pipelines": {"flow": pipeline}}
    errors = found(
        validated(write_project(tmp_path, {"etl": job(cluster, tasks=tasks)}, resources=resources)), "policy-v"
    )
    assert [(it.summary, line_at(it.locations[0])) for it in errors] == [(REFUSAL, "num_workers: 2")] * 5
    assert len({it.locations[0] for it in errors}) == 5
    assert line_at(errors[0].notes[0].location) == "maxValue: 1"


def test_a_rule_in_json_text_has_its_own_line(tmp_path):
    write_project(tmp_path, under(OWN), include=["policy.yml"])
    text = """
        resources:
          cluster_policies:
            batch:
              name: batch
              definition: |
                {"custom_tags.a": {"type": "fixed", "value": "b"},
                 "num_workers": {"type": "range", "maxValue": 1}}
    """
    (error,) = found(validated(write_files(tmp_path, {"policy.yml": text})), "policy")
    assert line_at(error.notes[0].location).startswith('"num_workers"')


def test_another_bundles_policy_is_read_without_running_its_code(tmp_path):
    definition = {"num_workers": {"type": "range", "maxValue": "${var.cap}"}}
    write_project(
        tmp_path / "platform",
        {},
        resources=batch(definition),
        variables={"cap": {"default": 8}},
        targets={"dev": {"default": True, "mode": "development"}, "prd": {"variables": {"cap": 1}}},
        experimental={"scripts": {"preinit": "echo > ran"}},
        python={"mutators": ["missing:function"]},
    )
    root = write_project(tmp_path / "orders", under("${var.policy}"), {"policies": ["../platform"]}, variables=LOOKUP)
    # In dev the platform's policy has a prefixed name, so the lookup means the one of prd.
    assert summaries(validated(root), "policy") == [REFUSAL]
    assert not (tmp_path / "platform" / "ran").exists()


def test_a_broken_source_of_policies_is_an_error(tmp_path):
    write_files(tmp_path, {"platform/databricks.yml": "bundle: ["})
    root = write_project(tmp_path / "orders", under("A1"), {"policies": ["../platform"]})
    assert summaries(validated(root), "policy") == ["cannot read the policies of platform"]


@pytest.mark.parametrize(
    ("content", "entry", "policy_id"),
    [
        (CAP, "batch.json", "${var.policy}"),
        (CAP, {"path": "batch.json", "policy_id": "A1"}, "A1"),
        ({"policy_id": "A1", "name": "batch", "definition": json.dumps(CAP)}, "batch.json", "A1"),
        ({"policies": [{"name": "batch", "definition": json.dumps(CAP)}]}, "batch.json", "${var.policy}"),
    ],
)
def test_a_policy_can_come_from_a_file(tmp_path, content, entry, policy_id):
    write_files(tmp_path, {"batch.json": content})
    root = write_project(tmp_path, under(policy_id), {"policies": [entry]}, variables=LOOKUP)
    assert summaries(validated(root), "policy") == [REFUSAL]


def test_a_policy_comes_from_the_workspace_and_then_from_saved_facts(tmp_path, workspace):
    workspace.sdk.cluster_policies.create(name="batch", definition=json.dumps(CAP))
    root = write_project(tmp_path, under("${var.policy}"), variables=LOOKUP)
    assert summaries(validated(root), "policy") == [REFUSAL]
    assert dabwright(root, "facts", "pull").ok
    (error,) = found(validated(root, offline=True), "policy")
    assert (error.summary, "maxValue" in line_at(error.notes[0].location)) == (REFUSAL, True)


def test_a_policy_that_cannot_be_found_is_not_checked(tmp_path):
    bundle = validated(write_project(tmp_path, under("A1")))
    assert [it.severity for it in found(bundle, "policy")] == ["not-checked"]
    assert effective_clusters(bundle)[0].policy_unknown


def test_relying_on_defaults_without_the_flag_is_a_warning(tmp_path):
    definition = {"node_type_id": {"type": "unlimited", "defaultValue": "i3.xlarge", "isOptional": True}}
    bundle = validated(write_project(tmp_path, under(OWN, node_type_id=None), resources=batch(definition)))
    assert [(it.id, it.severity) for it in found(bundle, "policy")] == [("policy-defaults", "warning")]
    assert not found(validated(write_project(tmp_path, under(OWN), resources=batch(definition))), "policy")


def test_filled_values_are_shown_but_not_sent_and_client_defaults_give_way(tmp_path):
    definition = {"num_workers": {"type": "range", "minValue": 1, "defaultValue": 3}}
    jobs = {"etl": job({"spark_version": "17.3.x-scala2.13", "policy_id": OWN, "apply_policy_default_values": True})}
    bundle = validated(write_project(tmp_path, jobs, resources=batch(definition)))
    assert "num_workers" not in bundle.jobs["etl"]["job_clusters"][0]["new_cluster"]
    workers = effective_clusters(bundle)[0].node.get("num_workers")
    assert (workers.value, str(workers.set_by), line_at(workers.location)) == (3, "policy batch", "defaultValue: 3")


@pytest.mark.parametrize(
    ("definition", "severity", "hint"),
    [
        ("{not json", "error", "not valid JSON"),
        ([CAP], "error", "a map"),
        ({"num_workers": {"type": "ranged"}}, "error", '"range"'),
        ({"num_workers": {"type": "allowlist", "values": 1}}, "error", ""),
        ({"num_workers": {"type": "range", "maxvalue": 1}}, "warning", '"maxValue"'),
        ({"num_worker": CAP["num_workers"]}, "warning", '"num_workers"'),
        ({"node_type_id": {"type": "regex", "pattern": r"\p{L}"}}, "warning", "may still accept"),
        ({"num_workers": {"type": "range", "maxValue": 1, "defaultValue": 2}}, "warning", "1 or less"),
    ],
)
def test_a_malformed_definition_is_reported(tmp_path, definition, severity, hint):
    (flaw,) = found(validated(write_project(tmp_path, {}, resources=batch(definition))), "policy")
    assert (flaw.severity, hint in flaw.hint) == (severity, True)


def test_an_alias_on_the_cluster_is_a_warning(tmp_path):
    bundle = validated(write_project(tmp_path, {"etl": job({**CLUSTER, "spark_version": "auto:latest-lts"})}))
    assert [it.severity for it in found(bundle, "runtime-alias")] == ["warning"]


def test_the_embedded_workspace_refuses_what_validate_would_have(tmp_path):
    result = dabwright(
        write_project(tmp_path, under(OWN), resources=batch()), "deploy", "--local", "--ignore", "policy-violation"
    )
    assert result.status == 1
    assert "Validation failed for num_workers" in " ".join(result.stderr.split())
