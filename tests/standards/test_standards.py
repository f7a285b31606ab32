import pytest
from support.commands import dabwright
from support.standards import CLUSTER, WORK, found, job, line_at, summaries, validated, write_project

SCHEDULE = {"quartz_cron_expression": "0 0 5 * * ?", "timezone_id": "UTC"}
SMALL = {"small": {"type": "complex", "default": CLUSTER}}


@pytest.fixture
def under(tmp_path):
    """Validates one job under one standard."""

    def validate(standard, etl=None, target=None, **sections):
        settings = {"standards": {"house": {"for": "jobs", **standard}}}
        return validated(write_project(tmp_path, {"etl": etl or job()}, settings, **sections), target=target)

    return validate


def loop(**inner):
    return {"task_key": "each", "for_each_task": {"inputs": "[1]", "task": {"task_key": "one", **WORK, **inner}}}


@pytest.mark.parametrize(
    ("rule", "good", "bad", "complaint"),
    [
        ({"required": True}, "a", "", 'is not set, but standard "house" requires it'),
        ({"forbidden": True}, None, "", 'is set, but standard "house" forbids it'),
        ({"fixed": "a"}, "a", "b", 'is "b", but standard "house" fixes it at "a"'),
        ({"allow": ["a", 7]}, "7", "", 'is "", but standard "house" allows only "a" or "7"'),
        ({"deny": ["b"]}, None, "b", 'is "b", but standard "house" does not allow that'),
        ({"match": "[a-z]+"}, "ab", "ab1", 'is "ab1", but standard "house" requires it to match [a-z]+'),
        ({"min": 2}, "2", "1.5", 'is "1.5", but standard "house" requires at least 2'),
        ({"max": 0}, "0", "many", 'is "many", but standard "house" allows at most 0'),
    ],
)
def test_each_rule(under, rule, good, bad, complaint):
    standard = {"path": "tags.x", **rule}
    assert not under(standard, job(tags={} if good is None else {"x": good})).failed
    assert summaries(under(standard, job(tags={"x": bad})), "standard/") == [f"tags.x {complaint}"]


def test_a_limit_applies_to_each_item_of_a_list(under):
    etl = job(email_notifications={"on_failure": ["a@example.com", "b@elsewhere.example"]})
    (summary,) = summaries(under({"path": "email_notifications.on_failure", "match": r".*@example\.com"}, etl), "stan")
    assert '"b@elsewhere.example"' in summary


def test_a_key_of_a_text_map_keeps_its_dots(under):
    bundle = under({"for": "job_clusters", "path": "spark_conf.spark.sql.ansi.enabled", "fixed": True})
    assert bundle.jobs["etl"]["job_clusters"][0]["new_cluster"]["spark_conf"] == {"spark.sql.ansi.enabled": "true"}


@pytest.mark.parametrize(
    ("own", "presets", "expected"),
    [({}, {}, 3), ({"max_concurrent_runs": 1}, {}, 1), ({}, {"jobs_max_concurrent_runs": 2}, 2)],
)
def test_a_default_beats_only_a_built_in_value(under, own, presets, expected):
    bundle = under({"path": "max_concurrent_runs", "default": 3}, job(**own), presets=presets)
    assert bundle.jobs["etl"]["max_concurrent_runs"] == expected


def test_a_built_in_value_is_neither_enough_nor_forbidden(under):
    assert under({"path": "queue.enabled", "required": True}).failed
    assert not under({"path": "max_concurrent_runs", "forbidden": True}).failed


def test_zero_and_false_are_values(under):
    assert under({"path": "timeout_seconds", "default": 60}, job(timeout_seconds=0)).jobs["etl"]["timeout_seconds"] == 0
    assert not under({"path": "queue.enabled", "required": True}, job(queue={"enabled": False})).failed


def test_a_default_map_merges_and_keeps_its_origin(under):
    bundle = under({"path": "tags", "default": {"a": "ours", "b": "${bundle.target}"}}, job(tags={"a": "own"}))
    assert bundle.jobs["etl"]["tags"] == {"a": "own", "b": "dev"}
    filled = bundle.config.get("resources", "jobs", "etl", "tags", "b")
    assert (str(filled.set_by), line_at(filled.location)) == ("standard house", "b: ${bundle.target}")


def test_a_default_does_not_create_a_schedule_or_another_kind_of_task(under):
    assert "schedule" not in under({"path": "schedule.timezone_id", "fixed": "UTC"}).jobs["etl"]
    bundle = under({"for": "tasks", "path": "notebook_task.source", "default": "WORKSPACE", "required": True})
    assert "notebook_task" not in bundle.jobs["etl"]["tasks"][0]
    assert not bundle.failed
    assert under({"path": "schedule.timezone_id", "fixed": "CET"}, job(schedule=SCHEDULE)).failed
    assert under({"path": "schedule.timezone_id", "required": True}).failed


def test_a_default_reaches_what_another_default_adds(tmp_path):
    standards = {
        "environment": {"for": "jobs", "path": "environments", "default": [{"environment_key": "main"}]},
        "version": {"for": "jobs", "path": "environments.*.spec.environment_version", "default": 6},
    }
    (environment,) = validated(write_project(tmp_path, settings={"standards": standards})).jobs["etl"]["environments"]
    assert environment == {"environment_key": "main", "spec": {"environment_version": "6"}}


def test_a_default_is_subject_to_pools_and_to_development_mode(under):
    standard = {"for": "job_clusters", "path": "aws_attributes.first_on_demand", "default": 1}
    pooled = under(standard, job({**CLUSTER, "instance_pool_id": "0301-pool"})).jobs["etl"]
    assert not pooled["job_clusters"][0]["new_cluster"].get("aws_attributes")
    scheduled = under({"path": "schedule", "default": SCHEDULE}, targets={"dev": {"mode": "development"}})
    assert scheduled.jobs["etl"]["schedule"]["pause_status"] == "PAUSED"


def test_a_default_never_gives_a_cluster_two_sizes(under):
    standard = {"for": "job_clusters", "path": "autoscale", "default": {"min_workers": 1, "max_workers": 2}}
    unsized = {key: value for key, value in CLUSTER.items() if key != "num_workers"}
    assert under(standard).jobs["etl"]["job_clusters"][0]["new_cluster"] == CLUSTER
    filled = under(standard, job(unsized)).jobs["etl"]["job_clusters"][0]["new_cluster"]
    assert filled == {**unsized, "autoscale": standard["default"]}


def test_permissions_of_the_deployer_are_kept_and_not_judged(under):
    viewers = {"group_name": "users", "level": "CAN_VIEW"}
    assert viewers in under({"path": "permissions", "default": [viewers]}).jobs["etl"]["permissions"]
    assert not under({"path": "permissions.*.level", "allow": ["CAN_VIEW"]}, job(permissions=[viewers])).failed


def test_clusters_are_found_wherever_they_are_declared(under):
    etl = job(tasks=[{"task_key": "own", "new_cluster": CLUSTER, **WORK}, loop(new_cluster=CLUSTER)])
    bundle = under({"for": "job_clusters", "path": "policy_id", "required": True}, etl)
    assert [it.paths[0].removeprefix("resources.jobs.etl.") for it in found(bundle, "standard/")] == [
        "job_clusters[main].new_cluster.policy_id",
        "tasks[each].for_each_task.task.new_cluster.policy_id",
        "tasks[own].new_cluster.policy_id",
    ]


def test_retries_go_to_the_task_inside_a_loop(under):
    bundle = under({"for": "tasks", "path": "max_retries", "default": 2}, job(tasks=[loop(job_cluster_key="main")]))
    (outer,) = bundle.jobs["etl"]["tasks"]
    assert ("max_retries" in outer, outer["for_each_task"]["task"]["max_retries"]) == (False, 2)


def test_a_standard_can_be_for_some_targets_and_only_warn(under):
    standard = {"path": "tags.owner", "required": True, "targets": ["prd"], "severity": "warning"}
    assert [it.status for it in under(standard).standards] == ["not-applicable"]
    assert [it.severity for it in found(under(standard, target="prd"), "standard/")] == ["warning"]


def test_the_error_points_at_the_variable_and_at_the_rule(under):
    bundle = under(
        {"for": "job_clusters", "path": "num_workers", "max": 16, "why": "Money."},
        job({**CLUSTER, "num_workers": "${var.workers}"}),
        variables={"workers": {"default": 8}},
        targets={"prd": {"variables": {"workers": 64}}},
    )
    (error,) = found(bundle, "standard/")
    assert line_at(error.locations[0]) == "workers: 64"
    assert [line_at(note.location) for note in error.notes[:2]] == ["num_workers: ${var.workers}", "max: 16"]
    assert (error.notes[2].text, error.hint) == ("why: Money.", "set the variable workers to 16 or less in target prd.")


def test_a_part_of_a_complex_variable_is_traced_to_its_use(under):
    bundle = under({"for": "job_clusters", "path": "num_workers", "max": 1}, job("${var.small}"), variables=SMALL)
    (error,) = found(bundle, "standard/")
    lines = [line_at(error.locations[0]), line_at(error.notes[0].location)]
    assert lines == ["num_workers: 2", "new_cluster: ${var.small}"]


def test_what_is_not_known_yet_is_not_checked(under):
    etl = job({**CLUSTER, "policy_id": "${var.policy}"})
    variables = {"policy": {"lookup": {"cluster_policy": "batch"}}}
    bundle = under({"for": "job_clusters", "path": "policy_id", "allow": ["A1"]}, etl, variables=variables)
    assert [it.severity for it in found(bundle, "standard/")] == ["not-checked"]
    bundle = under({"for": "job_clusters", "path": "policy_id", "fixed": "${var.policy}"}, etl, variables=variables)
    assert [it.status for it in bundle.standards] == ["met"]


def test_nothing_is_concluded_from_an_assumed_user(tmp_path):
    settings = {"standards": {"ours": {"for": "jobs", "path": "tags.owner", "match": ".*@acme.example"}}}
    root = write_project(tmp_path, {"etl": job(tags={"owner": "${workspace.current_user.userName}"})}, settings)
    assert [it.severity for it in found(validated(root, user=None), "standard/")] == ["not-checked"]
    assert [it.severity for it in found(validated(root), "standard/")] == ["error"]


def test_a_naming_standard_looks_past_the_development_prefix(under):
    standard, targets = {"path": "name", "match": "[a-z_]+"}, {"dev": {"mode": "development"}}
    assert not under(standard, targets=targets).failed
    assert under(standard, job(name="Bad Name"), targets=targets).failed


def test_from_variable_takes_the_variable_and_not_a_copy(under):
    standard = {"for": "job_clusters", "from_variable": ["small"]}
    variables = {**SMALL, "chosen": {"type": "complex", "default": "${var.small}"}}
    assert not under(standard, job("${var.chosen}"), variables=variables).failed
    assert summaries(under(standard, variables=variables), "standard/") == [
        'new_cluster has another source, but standard "house" requires ${var.small}'
    ]


@pytest.mark.parametrize(
    ("override", "broken"),
    [({"num_workers": 40}, True), ({"driver_node_type_id": "i3.16xlarge"}, True), ({"custom_tags": {"a": "b"}}, False)],
)
def test_from_variable_sees_a_target_resize_the_preset(under, override, broken):
    patch = {"jobs": {"etl": {"job_clusters": [{"job_cluster_key": "main", "new_cluster": override}]}}}
    standard = {"for": "job_clusters", "from_variable": ["small"]}
    bundle = under(standard, job("${var.small}"), variables=SMALL, targets={"prd": {"resources": patch}})
    assert bundle.failed == broken


def test_a_mutator_sees_defaults_and_cannot_undo_a_rule(under, tmp_path):
    (tmp_path / "undo.py").write_text(
        "from dataclasses import replace\nfrom databricks.bundles.core import job_mutator\n"
        "@job_mutator\ndef undo(job):\n    return replace(job, description=job.tags['unit'], tags={})\n",
        encoding="utf-8",
    )
    bundle = under({"path": "tags.unit", "fixed": "retail"}, python={"mutators": ["undo:undo"]})
    assert bundle.jobs["etl"]["description"] == "retail"
    assert summaries(bundle, "standard/") == ['tags.unit is not set, but standard "house" fixes it at "retail"']


def test_a_broken_standard_stops_a_deploy_whatever_is_ignored(tmp_path, workspace):
    write_project(tmp_path, settings={"standards": {"owner": {"for": "jobs", "path": "tags.owner", "required": True}}})
    result = dabwright(tmp_path, "deploy", "--ignore", "preflight")
    assert (result.status, workspace.writes()) == (1, [])
    assert 'standard "owner" requires it' in result.stderr
