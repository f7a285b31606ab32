"""Standards that cannot work as written, and rules on lists, maps and values that are not known yet."""

import pytest
from jsonschema import Draft7Validator
from support.commands import dabwright
from support.standards import found, job, line_at, validated, write_project

LOOKUP = {"team": {"lookup": {"cluster": "shared"}}}
OWNER = {"level": "IS_OWNER", "user_name": "owner@example.com"}


def with_standard(root, standard, jobs=None, **sections):
    return validated(write_project(root, jobs, {"standards": {"it": {"for": "jobs", **standard}}}, **sections))


@pytest.mark.parametrize(
    ("standard", "words"),
    [
        ({"required": True}, "has no path"),
        ({"for": ["jobs", "experiments"], "path": "tags", "required": True}, "not the same kind of field"),
        ({"path": "name.first", "required": True}, "name is a single value."),
        ({"for": "job_clusters", "path": "new_cluster.policy_id", "required": True}, "write policy_id."),
        ({"path": "name", "fixed": "a", "default": "a"}, "fixed contradicts default"),
        ({"path": "timeout_seconds", "min": 2, "max": 1}, "min contradicts max"),
        # No target ever applies this one, so only reading the file can find its fault.
        ({"path": "timeout_seconds", "min": 2, "max": 1, "targets": ["prd"]}, "min contradicts max"),
    ],
)
def test_a_standard_that_cannot_work(tmp_path, standard, words):
    [error] = found(with_standard(tmp_path, standard), "settings")
    assert words in f"{error.summary} {error.hint}"


@pytest.mark.parametrize(
    ("settings", "summary"),
    [
        ({"extends": [7], "standards": {"it": 7}}, "must be"),
        ({"prices": {"spot_discount": -1}}, "must be at least 0"),
        ({"standards": {"it": {"for": "jobs", "path": "name", "required": True, "targets": []}}}, "must not be empty"),
    ],
)
def test_settings_of_the_wrong_shape_are_read_no_further(tmp_path, settings, summary):
    errors = validated(write_project(tmp_path, None, settings)).diagnostics
    assert {(it.id, summary in it.summary) for it in errors} == {("settings", True)}


@pytest.mark.parametrize(
    ("path", "rule", "fields", "is_met"),
    [
        ("timeout_seconds", {"min": 5, "max": 5}, {"timeout_seconds": 5}, True),
        (
            "email_notifications.on_failure",
            {"fixed": ["a@x.org"]},
            {"email_notifications": {"on_failure": ["a@x.org"]}},
            True,
        ),
        (
            "email_notifications.on_failure",
            {"fixed": ["a@x.org"]},
            {"email_notifications": {"on_failure": ["b@x.org"]}},
            False,
        ),
        (
            "email_notifications.on_failure",
            {"fixed": ["a@x.org"]},
            {"email_notifications": {"on_failure": ["a@x.org", "b@x.org"]}},
            False,
        ),
        ("tags", {"fixed": {"a": "b"}}, {"tags": {"a": "b", "more": "c"}}, True),
        ("tags", {"fixed": {"a": "b"}}, {"tags": {"a": "c"}}, False),
        ("tasks.0.task_key", {"allow": ["work"]}, {}, True),
        ("tasks.0.task_key", {"allow": ["rest"]}, {}, False),
    ],
)
def test_rules_on_lists_and_maps(tmp_path, path, rule, fields, is_met):
    bundle = with_standard(tmp_path, {"path": path, **rule}, {"etl": job(**fields)})
    assert [it.id for it in bundle.diagnostics] == ([] if is_met else ["standard/it"])


def test_a_fixed_value_that_only_a_workspace_knows_is_not_checked_and_has_no_advice(tmp_path):
    bundle = with_standard(tmp_path, {"path": "name", "fixed": "${var.team}"}, variables=LOOKUP)
    assert [(it.severity, it.hint) for it in found(bundle, "standard/")] == [("not-checked", "")]


def test_a_value_that_came_through_two_variables_is_blamed_on_the_last(tmp_path):
    variables = {"limit": {"default": "${var.base}"}, "base": {"default": 9}}
    jobs = {"etl": job(timeout_seconds="${var.limit}")}
    [broken] = found(
        with_standard(tmp_path, {"path": "timeout_seconds", "max": 5}, jobs, variables=variables), "standard/"
    )
    assert ("the variable base" in broken.hint, line_at(broken.locations[0])) == (True, "default: 9")


def test_default_permissions_that_name_an_owner_get_no_second_one(tmp_path):
    bundle = with_standard(tmp_path, {"path": "permissions", "default": [OWNER]})
    assert [it for it in bundle.jobs["etl"]["permissions"] if it["level"] == "IS_OWNER"] == [OWNER]


def test_an_editor_accepts_a_list_of_one_short_name(tmp_path):
    settings = {"standards": {"it": {"for": "jobs", "path": "name", "required": True, "targets": ["a"]}}}
    assert Draft7Validator(dabwright(tmp_path, "schema", "dabwright.yml").ok.json).is_valid(settings)


@pytest.mark.parametrize(("scope", "field", "value"), [("jobs", "timeout_seconds", 0), ("tasks", "max_retries", -1)])
def test_no_limit_is_above_any_max(tmp_path, scope, field, value):
    etl = job()
    (etl if scope == "jobs" else etl["tasks"][0])[field] = value
    [error] = with_standard(tmp_path, {"for": scope, "path": field, "max": 3}, {"etl": etl}).errors
    assert f"{value} means that there is no limit" in [note.text for note in error.notes]


def test_an_environment_version_by_its_old_name(tmp_path):
    jobs = {"etl": job(environments=[{"environment_key": "e", "spec": {"client": "1"}}])}
    [error] = with_standard(tmp_path, {"path": "environments.*.spec.environment_version", "min": 3}, jobs).errors
    assert error.summary == 'environments[e].spec.client is "1", but standard "it" requires at least 3'


def test_a_fixed_tag_is_not_met_beside_another_spelling_with_another_value(tmp_path):
    bundle = with_standard(tmp_path, {"path": "tags.env", "fixed": "prod"}, {"etl": job(tags={"Env": "dev"})})
    assert {error.summary for error in bundle.errors} == {
        'tags.Env is "dev", but standard "it" fixes it at "prod"',
        'tags.env is not set, but standard "it" fixes it at "prod"',
    }


def test_no_tag_is_filled_in_beside_another_spelling(tmp_path):
    rule = {"path": "tags.env", "default": "prod", "required": True}
    bundle = with_standard(tmp_path, rule, {"etl": job(tags={"Env": "dev"})})
    assert bundle.jobs["etl"]["tags"] == {"Env": "dev"}
    assert [error.paths for error in bundle.errors] == [("resources.jobs.etl.tags.env",)]


def test_no_environment_version_is_filled_in_beside_its_old_name(tmp_path):
    jobs = {"etl": job(environments=[{"environment_key": "e", "spec": {"client": "1"}}])}
    bundle = with_standard(tmp_path, {"path": "environments.*.spec.environment_version", "default": "4"}, jobs)
    assert bundle.jobs["etl"]["environments"][0]["spec"] == {"client": "1"}
