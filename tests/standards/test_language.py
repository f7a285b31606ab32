"""Conditions, lists, versions, patterns, keyed items and standards for targets."""

from datetime import date, timedelta

import pytest
from support.commands import dabwright, write_files
from support.standards import CLUSTER, WORK, as_yaml, found, job, summaries, validated, write_project

SCHEDULE = {"quartz_cron_expression": "0 0 5 * * ?", "timezone_id": "UTC"}
PRODUCTION = {"mode": "production", "workspace": {"root_path": "/Workspace/Production/x"}}
LOOKUP = {"team": {"lookup": {"cluster": "shared"}}}
OPS = {"group_name": "ops", "level": "CAN_VIEW"}
DEPLOYER = {"user_name": "tester@example.com", "level": "IS_OWNER"}


@pytest.fixture
def under(tmp_path):
    def validate(*standards, etl=None, target=None, **sections):
        settings = {"standards": {f"s{n}": {"for": "jobs", **it} for n, it in enumerate(standards)}}
        return validated(write_project(tmp_path, {"etl": etl or job()}, settings, **sections), target=target)

    return validate


def statuses(bundle):
    assert [it.summary for it in bundle.errors if not it.id.startswith("standard/")] == []
    return " ".join(it.status for it in bundle.standards)


@pytest.mark.parametrize(
    ("conditions", "fields", "applies"),
    [
        ({"when": {"schedule": {"required": True}}}, {"schedule": SCHEDULE}, True),
        ({"when": {"schedule": {"required": True}}}, {}, False),
        ({"when": {"schedule": {"forbidden": True}}}, {}, True),
        ({"when": {"schedule.pause_status": "UNPAUSED"}}, {"schedule": SCHEDULE}, True),
        ({"when": {"schedule": {"timezone_id": "UTC"}}}, {"schedule": SCHEDULE}, True),
        ({"when": {"tags.tier": {"deny": ["gold"]}}}, {}, False),
        ({"when": {"tags.tier": "gold"}}, {"tags": {"Tier": "GOLD "}}, True),
        ({"when": {"tags.tier": "gold", "name": "other"}}, {"tags": {"tier": "gold"}}, False),
        ({"when": {"tasks.*.spark_python_task": {"required": True}}}, {}, True),
        ({"when": {"tasks.*.spark_python_task": {"forbidden": True}}}, {}, False),
        ({"when": {"tasks[work].job_cluster_key": "main"}}, {}, True),
        ({"unless": {"tags.layer": "sandbox"}}, {"tags": {"layer": "sandbox"}}, False),
        ({"unless": {"tags.layer": "sandbox", "name": "other"}}, {"tags": {"layer": "sandbox"}}, True),
        ({"unless": {"tags.layer": {"match": ".*"}}}, {"tags": {"layer": " "}}, True),
    ],
)
def test_conditions(under, conditions, fields, applies):
    standards = ({"path": "description", "required": True}, {"path": "timeout_seconds", "default": 5})
    bundle = under(*({**it, **conditions} for it in standards), etl=job(**fields))
    assert statuses(bundle) == ("broken met" if applies else "not-applicable not-applicable")
    assert bundle.jobs["etl"].get("timeout_seconds") == (5 if applies else None)


def test_a_condition_that_is_not_known_is_not_checked(under):
    when = {"when": {"tags.tier": "gold"}}
    standards = ({"path": "description", "required": True, **when}, {"path": "timeout_seconds", "default": 5, **when})
    bundle = under(*standards, etl=job(tags={"tier": "${var.team}"}), variables=LOOKUP)
    assert statuses(bundle) == "not-checked not-checked"


def test_a_condition_sees_what_another_standard_fills_in_and_can_be_about_the_job(under):
    retries = {"for": "tasks", "path": "max_retries", "default": 2, "when": {"job.tags.tier": "gold"}}
    timeout = {"path": "timeout_seconds", "fixed": 5, "when": {"tags.tier": "gold"}}
    etl = under(retries, timeout, {"path": "tags.tier", "default": "gold"}).jobs["etl"]
    assert (etl["tasks"][0]["max_retries"], etl["timeout_seconds"]) == (2, 5)


def test_modes(under):
    standard, targets = {"path": "description", "required": True, "modes": ["production"]}, {"a": {}, "b": PRODUCTION}
    assert [statuses(under(standard, targets=targets, target=it)) for it in "ab"] == ["not-applicable", "broken"]


def test_add_goes_beside_own_items_and_defaults(under):
    path = "email_notifications.on_failure"
    standards = ({"path": path, "add": ["on@x.org"]}, {"path": path, "default": ["team@x.org"]})
    for own, expected in ((None, "team@x.org on@x.org"), (["a@x.org"], "a@x.org on@x.org"), (["on@x.org"], "on@x.org")):
        bundle = under(*standards, etl=job(email_notifications={"on_failure": own}))
        assert bundle.jobs["etl"]["email_notifications"]["on_failure"] == expected.split()
        assert statuses(bundle) == "met met"


def test_add_does_not_repeat_a_key(under):
    own = [{"name": "env", "default": "dev"}]
    bundle = under({"path": "parameters", "add": [{"name": "env", "default": "prd"}]}, etl=job(parameters=own))
    assert (statuses(bundle), bundle.jobs["etl"]["parameters"]) == ("broken", own)


def test_an_added_file_is_uploaded_and_meets_the_standard(under):
    bundle = under({"for": "job_clusters", "path": "init_scripts", "add": [{"workspace": {"destination": "/a.sh"}}]})
    assert statuses(bundle) == "met"
    bundle = under({"for": "tasks", "path": "libraries", "add": [{"requirements": "task.py"}]})
    assert statuses(bundle) == "met"
    assert bundle.jobs["etl"]["tasks"][0]["libraries"][0]["requirements"].endswith("/files/task.py")


@pytest.mark.parametrize(
    ("own", "level"), [(None, "CAN_MANAGE_RUN"), ("CAN_VIEW", "CAN_MANAGE_RUN"), ("CAN_MANAGE",) * 2]
)
def test_an_added_permission_never_lowers_one_and_keeps_an_owner(under, own, level):
    etl = job(permissions=[{**OPS, "level": own}] if own else None)
    bundle = under({"path": "permissions", "add": [{**OPS, "level": "CAN_MANAGE_RUN"}]}, etl=etl)
    assert (statuses(bundle), bundle.jobs["etl"]["permissions"]) == ("met", [{**OPS, "level": level}, DEPLOYER])


def test_default_permissions_merge_with_the_bundles(under):
    owner = {"user_name": "owner@example.com", "level": "IS_OWNER"}
    shared = [{**DEPLOYER, "level": "CAN_MANAGE"}]
    for default, expected in (([OPS], [DEPLOYER, OPS]), ([owner], [*shared, owner])):
        assert (
            under({"path": "permissions", "default": default}, permissions=shared).jobs["etl"]["permissions"]
            == expected
        )


@pytest.mark.parametrize(("metric", "status"), [("RUN_DURATION_SECONDS", "met"), ("STREAMING_BACKLOG_FILES", "broken")])
def test_contains(under, metric, status):
    standard = {"path": "health.rules", "contains": [{"metric": "RUN_DURATION_SECONDS"}]}
    etl = job(health={"rules": [{"metric": metric, "op": "GREATER_THAN", "value": 5}]})
    assert (statuses(under(standard, etl=etl)), statuses(under(standard))) == (status, "broken")


@pytest.mark.parametrize(
    ("bound", "runtime", "status"),
    [
        ({"min": 15.4}, "17.3.x-scala2.13", "met"),
        ({"min": "15.4"}, "15.4.x-cpu-ml-scala2.12", "met"),
        ({"min": "15.10"}, "15.4.x-scala2.12", "broken"),
        ({"min": "15.4.x-scala2.12"}, "9.1.x-scala2.12", "broken"),
        ({"min": "18.1"}, "18.x-scala2.13", "met"),
        ({"max": 16}, "16.4.x-scala2.12", "met"),
        ({"max": 16}, "17.3.x-scala2.13", "broken"),
        ({"min": 1}, "custom:image-scala2.12", "broken"),
    ],
)
def test_versions(under, bound, runtime, status):
    standard = {"for": "job_clusters", "path": "spark_version", **bound}
    assert statuses(under(standard, etl=job({**CLUSTER, "spark_version": runtime}))) == status


def test_a_key_pattern_takes_any_case_and_shows_no_password(under):
    variables = {"db_password": "hunter2-hunter2", "A_PASSWORD": "{{secrets/a/b}}", "USER": "x"}
    standard = {"for": "job_clusters", "path": "spark_env_vars.*_PASSWORD", "match": r"\{\{secrets/.+\}\}"}
    (summary,) = summaries(under(standard, etl=job({**CLUSTER, "spark_env_vars": variables})), "standard/")
    assert summary.startswith('spark_env_vars.db_password is "[redacted]"')


@pytest.mark.parametrize(("tags", "status"), [(None, "broken"), ({"a": "b"}, "broken"), ({"cost_unit": "b"}, "met")])
def test_a_required_key_pattern_needs_a_match(under, tags, status):
    assert statuses(under({"path": "tags.cost_*", "required": True}, etl=job(tags=tags))) == status


def test_names_are_judged_without_their_prefix(under):
    standard = {"path": "description", "required": True, "when": {"name": "etl"}}
    targets = {"acc": {"presets": {"name_prefix": "[acc] "}}}
    assert statuses(under({"path": "name", "match": "[a-z]+"}, standard, targets=targets)) == "met broken"


def test_keyed_items(under):
    standard, day = {"path": "parameters[my.env].default", "fixed": "prd"}, {"name": "day", "default": "1"}
    assert under(standard, etl=job(parameters=[day])).jobs["etl"]["parameters"] == [
        day,
        {"name": "my.env", "default": "prd"},
    ]
    (error,) = under(standard, etl=job(parameters=[day, {"name": "my.env", "default": "dev"}])).errors
    assert error.paths == ("resources.jobs.etl.parameters[my.env].default",)
    assert statuses(under({"path": "tasks[other].max_retries", "default": 1})) == "not-applicable"
    assert statuses(under({"path": "tasks[other].max_retries", "required": True})) == "broken"


def test_explain_takes_patterns(tmp_path):
    write_project(tmp_path, {"a": job(schedule=SCHEDULE), "b": job(), "c": job(schedule=SCHEDULE)})
    text = dabwright(tmp_path, "explain", "jobs.*.schedule.time*").ok.stdout
    assert [f"jobs.{key}.schedule.timezone_id" in text for key in "abc"] == [True, False, True]


def test_a_standard_for_targets(under):
    standard = {"for": "targets", "path": "workspace.root_path", "match": "/Workspace/Production/.+"}
    assert statuses(under(standard, targets={"prd": PRODUCTION})) == "met"
    assert [it.paths for it in under(standard).errors] == [("workspace.root_path",)]
    assert statuses(under({"for": "targets", "path": "mode", "required": True})) == "broken"


def test_what_a_standard_gives_a_target_reaches_its_resources(under):
    folder = {"for": "targets", "path": "workspace.root_path", "default": "/Workspace/Production/${bundle.target}"}
    bundle = under(folder, {"for": "targets", "path": "permissions", "add": [OPS]})
    assert (statuses(bundle), bundle.workspace_path("file_path")) == ("met met", "/Workspace/Production/dev/files")
    assert bundle.jobs["etl"]["permissions"] == [OPS, DEPLOYER]


SERVERLESS = {"tasks": [{"task_key": "a", "notebook_task": {"notebook_path": "/Workspace/a"}}]}


@pytest.mark.parametrize(
    ("standard", "fields"),
    [
        ({"path": "schedule", "default": SCHEDULE}, {"continuous": {"pause_status": "PAUSED"}}),
        ({"path": "schedule", "default": {"timezone_id": "UTC"}}, {}),
        ({"path": "tags.more", "default": "x"}, {"tags": {f"t{n}": "x" for n in range(25)}}),
        ({"for": "tasks", "path": "libraries", "default": [{"pypi": {"package": "a"}}]}, SERVERLESS),
        ({"for": "tasks", "path": "environment_key", "default": "main"}, SERVERLESS),
        ({"for": "tasks", "path": "job_cluster_key", "default": "other"}, SERVERLESS),
        ({"for": "job_clusters", "path": "autotermination_minutes", "default": 20}, {}),
    ],
)
def test_a_fill_that_would_make_a_job_invalid_is_left_out_and_is_not_met(under, standard, fields):
    bundle = under(standard, etl=job(**fields))
    assert statuses(bundle) == "not-checked"
    assert "not filled in, because" in str(found(bundle, "standard/")[0].notes)
    assert bundle.jobs == under(etl=job(**fields)).jobs


def test_fills_that_need_each_other(under):
    kind = {"for": "job_clusters", "path": "kind", "default": "CLASSIC_PREVIEW"}
    assert statuses(under(kind, {"for": "job_clusters", "path": "use_ml_runtime", "fixed": True})) == "met met"


def test_two_defaults_complete_a_cluster(under):
    standards = [{"for": "job_clusters", "path": key, "default": value} for key, value in CLUSTER.items()]
    assert under(*standards, etl=job({"custom_tags": {"a": "b"}})).diagnostics == []


def test_case_and_blanks_are_no_way_out(under):
    assert under({"path": "tags.owner", "required": True}, etl=job(tags={"owner": " "})).failed
    assert under({"path": "tags.env", "deny": ["test"]}, etl=job(tags={"Env": "TEST"})).failed
    etl = job(email_notifications={"on_failure": [""]})
    assert summaries(under({"path": "email_notifications.on_failure", "required": True}, etl=etl), "standard/")


OWNER = {"for": "jobs", "path": "tags.owner", "required": True}
WAIVER = {"standard": "owner", "resources": ["jobs.etl"], "reason": "Retires soon"}


def repository(root, standard, **settings):
    return write_files(
        root, {".git/HEAD": "", "dabwright.yml": as_yaml({"standards": {"owner": standard}, **settings})}
    )


@pytest.mark.parametrize(
    ("where", "targets", "is_broken"),
    [
        ({"targets": ["prd"]}, {"PRD": {}}, True),
        ({"targets": ["prd"]}, {"main": PRODUCTION}, True),
        ({"targets": ["prd"]}, {"staging": PRODUCTION, "prd": PRODUCTION}, False),
        ({"targets": ["prd"]}, {"production": PRODUCTION, "prd": {}}, True),
        ({"targets": ["staging"]}, {"main": PRODUCTION}, False),
        ({"modes": ["production"]}, {"prod": {}}, True),
        ({"modes": ["production"]}, {"products": {}}, False),
    ],
)
def test_a_targets_name_is_no_way_out(tmp_path, where, targets, is_broken):
    root = write_project(repository(tmp_path, OWNER | where) / "b", targets=targets)
    assert statuses(validated(root, target=next(iter(targets)))) == ("broken" if is_broken else "not-applicable")


def test_a_nested_repository_is_no_way_out_but_a_linked_work_tree_has_its_own_copy(tmp_path):
    root = write_files(write_project(repository(tmp_path, OWNER) / "b"), {".git/HEAD": ""})
    assert statuses(validated(root)) == "broken"
    write_files(tmp_path, {".git/worktrees/w/commondir": "../..", "w/.git": "gitdir: ../.git/worktrees/w"})
    assert statuses(validated(write_project(tmp_path / "w", settings={"standards": {"owner": OWNER}}))) == "broken"


def test_only_its_own_file_waives_what_is_not_waivable(tmp_path):
    strict = OWNER | {"waivable": False}
    own = validated(write_project(repository(tmp_path, strict) / "b", settings={"waivers": [WAIVER]}))
    assert summaries(own, "settings") == ['the standard "owner" cannot be waived here']
    assert statuses(validated(write_project(repository(tmp_path, strict, waivers=[WAIVER]) / "c"))) == "waived"


@pytest.mark.parametrize(("days", "notices"), [(14, 1), (15, 0)])
def test_a_waiver_gives_notice(tmp_path, days, notices):
    settings = {"standards": {"owner": OWNER}, "waivers": [{**WAIVER, "until": date.today() + timedelta(days)}]}
    assert (
        dabwright(write_project(tmp_path, settings=settings), "validate", "--strict").ok.stderr.count("ends on")
        == notices
    )


def test_a_waiver_that_another_target_needs_is_not_unused(tmp_path):
    settings = {"standards": {"owner": OWNER}, "waivers": [WAIVER]}
    only_in_prd = {"resources": {"jobs": {"etl": {"tasks": [{"task_key": "a", "new_cluster": CLUSTER, **WORK}]}}}}
    root = write_project(tmp_path, {}, settings, targets={"dev": {"default": True}, "prd": only_in_prd})
    assert found(validated(root), "unused-waiver") == []
