"""`fix` repairs what has one right answer, and says why it leaves the rest."""

import pytest
import yaml
from support.bundles import write_bundle
from support.commands import dabwright as command

import dabwright
from dabwright.adopt.repairs import repairs_of
from dabwright.editing.file_edits import FileEdits
from dabwright.policies.runtimes import oldest_supported

TASK = "tasks: [{task_key: go, condition_task: {op: EQUAL_TO, left: a, right: a}}]"
TEAM = "for: jobs, path: tags.team, fixed: data"
VARIABLE = "variables: {team: {default: ops}}\n"
TWO = "targets: {a: {}, b: {}}\n"
OVERRIDDEN = "targets: {a: {resources: {jobs: {etl: {tags: {team: ops}}}}}, b: {}}\n"


def job(*fields):
    return "resources:\n  jobs:\n    etl:\n" + "".join(f"      {it}\n" for it in ("name: etl", *fields, TASK))


def fixed(root, text, *flags, standard=""):
    """The file's text afterwards, and what was printed."""
    write_bundle(root, text, {"dabwright.yml": f"standards: {{it: {{{standard}}}}}" if standard else ""})
    shown = command(root, "fix", *flags).ok.stdout
    return (root / "databricks.yml").read_text("utf-8").removeprefix("bundle:\n  name: shop\n"), shown


@pytest.mark.parametrize(
    ("text", "standard", "old", "new"),
    [
        (job("tags: {team: 'ops'}  # Why."), TEAM, "'ops'", "'data'"),
        (job("tags: {team: ops, x: y}"), "for: jobs, path: tags, fixed: {team: data}", "ops", "data"),
        (job("tags: {team: ops}"), "for: jobs, path: tags.team, allow: [data]", "ops", "data"),
        (job("tags: {team: ops}"), "for: jobs, path: tags.team, fixed: '${bundle.name}'", "ops", '"${bundle.name}"'),
        (job("tags: {team: '${var.team}'}") + VARIABLE, TEAM, "ops", "data"),
        (
            job("tags: {team: '${var.t}'}") + "variables: {t: {default: '${bundle.name}'}}\n",
            TEAM,
            "${bundle.name}",
            "data",
        ),
        (job("tags: {team: ops}") + OVERRIDDEN, TEAM, "ops", "data"),
        (
            job("tags: {team: '${var.team}'}") + VARIABLE + "targets: {a: {variables: {team: ops}}, b: {}}\n",
            TEAM,
            "ops",
            "data",
        ),
        (job("timeout_secnds: 5"), "", "secnds", "seconds"),
        (job("maxConcurrentRuns: 5"), "", "maxConcurrentRuns", "max_concurrent_runs"),
        (job("tags: {version: 3.10}"), "", "3.10", '"3.10"'),
        (job("performance_target: standard"), "", "standard", "STANDARD"),
        (job() + "targets: {dev: {mode: development, compute_id: abc}}\n", "", "compute_id", "cluster_id"),
        (job("description: ${var.a}") + "variables: {a: {defualt: x}}\n", "", "defualt", "default"),
    ],
)
def test_one_right_answer(tmp_path, text, standard, old, new):
    assert fixed(tmp_path, text, "--dry-run", standard=standard)[0] == text
    assert fixed(tmp_path, text, standard=standard)[0] == text.replace(old, new)
    assert command(tmp_path, "validate", "--strict", "--all-targets").ok


def test_served_models_become_entities(tmp_path):
    model = "{model_name: m, model_version: '1', workload_size: Small, scale_to_zero_enabled: true}"
    text = f"resources: {{model_serving_endpoints: {{e: {{name: e, config: {{served_models: [{model}]}}}}}}}}\n"
    wanted = text.replace("served_models", "served_entities").replace("model_name", "entity_name")
    assert fixed(tmp_path, text)[0] == wanted.replace("model_version", "entity_version")


CLUSTER = "job_clusters: [{job_cluster_key: c, new_cluster: {spark_version: 12.2.x-scala2.12, node_type_id: n, num_workers: 1}}]"  # noqa: E501
SCHEMA = "resources: {schemas: {s: {name: s, catalog_name: old}}}\n"


@pytest.mark.parametrize(
    ("text", "standard", "reason", "old"),
    [
        (
            job("tags: {team: '${var.team}'}", "description: By ${var.team}") + VARIABLE,
            TEAM,
            "description would",
            "ops",
        ),
        (job("tags: {team: &t ops}", "description: *t"), TEAM, "anchor &t", "ops"),
        (job(CLUSTER), "for: job_clusters, path: spark_version, min: '15.4'", "changes the runtime", "12.2"),
        (SCHEMA, "for: schemas, path: catalog_name, fixed: main", "would recreate the schema", "old"),
    ],
)
def test_what_needs_unsafe(tmp_path, text, standard, reason, old):
    after, shown = fixed(tmp_path, text, standard=standard)
    assert after == text and reason in shown and "--unsafe" in shown
    assert old not in fixed(tmp_path, text, "--unsafe", standard=standard)[0]
    assert command(tmp_path, "validate").ok


@pytest.mark.parametrize(
    ("text", "standard", "reason"),
    [
        (job("tags: {team: ops}"), "for: jobs, path: tags.team, allow: [a, b]", "No finding has one right answer"),
        (job("timeout_seconds: 5") + TWO, "for: jobs, path: timeout_seconds, fixed: 0, targets: [b]", "no override"),
        (
            job("email_notifications: {on_start: [a@x.org]}") + TWO,
            "for: jobs, path: email_notifications.on_start, fixed: [b@x.org], targets: [b]",
            "no override",
        ),
        (job("tags: {team: ops}"), f"{TEAM}}}, other: {{{TEAM}2", "want different values"),
        (job("timeout_seconds: 1", "timeout_second: 2"), "", "already has timeout_seconds"),
        (job("timeout_second: soon"), "", "would get a new warning"),
        (job("budget_policy_id_next: x"), "", "No finding has one right answer"),
    ],
)
def test_what_is_never_fixed(tmp_path, text, standard, reason):
    after, shown = fixed(tmp_path, text, "--unsafe", standard=standard)
    assert after == text and reason in shown


def test_one_refused_repair_does_not_hold_back_the_others(tmp_path):
    text = job("tags: {team: '${var.team}', v: 1.10}", "description: By ${var.team}", "timeout_secnds: 5") + VARIABLE
    assert fixed(tmp_path, text, standard=TEAM)[0] == text.replace("secnds", "seconds").replace("1.10", '"1.10"')


@pytest.mark.parametrize(
    ("runtime", "at_least", "today", "lifted"),
    [
        ("13.3.x-gpu-ml-scala2.12", (14,), "2026-09-01", "14.3.x-gpu-ml-scala2.12"),
        ("13.3.x-photon-scala2.12", (14,), "2027-03-01", "15.4.x-photon-scala2.12"),
        ("15.4.x-scala2.12", (17,), "2026-09-01", "17.3.x-scala2.13"),
        ("15.4.x-scala2.12", (30,), "2026-09-01", ""),
        ("custom:image", (15, 4), "2026-09-01", ""),
    ],
)
def test_a_runtime_is_lifted_within_its_variant(runtime, at_least, today, lifted):
    assert oldest_supported(runtime, at_least, today) == lifted


def test_an_editor_gets_the_text_edits_for_one_finding(tmp_path):
    with dabwright.Project(
        write_bundle(tmp_path, job("timeout_secnds: 5", "tags: {v: 1.10}")), offline=True
    ) as project:
        edits = FileEdits()
        repairs = {found.id: repair for found, repair in repairs_of(project.validate(), edits)}
    [edit] = repairs["unknown-field"].text_edits(edits)
    assert (edits.editor(tmp_path / "databricks.yml").position(edit.start), edit.text) == ((6, 6), "timeout_seconds")
    assert [it.text for it in repairs["number-as-text"].text_edits(edits)] == ['"1.10"']


def test_a_baselined_finding_is_fixed_too(tmp_path):
    write_bundle(tmp_path, job("tags: {team: ops}"), {"dabwright.yml": f"standards: {{it: {{{TEAM}}}}}"})
    assert command(tmp_path, "standards", "baseline", "--offline").ok
    assert fixed(tmp_path, job("tags: {team: ops}"), standard=TEAM)[0] == job("tags: {team: data}")


@pytest.mark.parametrize(
    ("text", "standard", "override"),
    [
        (job("tags: {team: ops}"), TEAM, "{resources: {jobs: {etl: {tags: {team: data}}}}}"),
        (job("tags: {team: &t ops}", "description: *t"), TEAM, "{resources: {jobs: {etl: {tags: {team: data}}}}}"),
        (job("tags: {team: '${var.team}'}") + VARIABLE, TEAM, "{variables: {team: data}}"),
        (
            job(CLUSTER),
            "for: jobs, path: job_clusters.*.new_cluster, fixed: {node_type_id: m, num_workers: 2}",
            "{resources: {jobs: {etl: {job_clusters: [{job_cluster_key: c, "
            "new_cluster: {node_type_id: m, num_workers: 2}}]}}}}",
        ),
    ],
)
def test_a_shared_line_is_overridden_in_the_target_that_breaks_it(tmp_path, text, standard, override):
    after, shown = fixed(tmp_path, text + TWO, standard=f"{standard}, targets: [b]")
    assert after.startswith(text) and "in target b" in shown
    assert yaml.safe_load(after)["targets"] == {"a": {}, "b": yaml.safe_load(override)}
    assert command(tmp_path, "validate", "--all-targets").ok


def test_targets_that_want_different_values_each_get_theirs(tmp_path):
    standard = f"{TEAM}, targets: [a]}}, other: {{{TEAM}2, targets: [b]"
    targets = yaml.safe_load(fixed(tmp_path, job("tags: {team: ops}") + TWO, standard=standard)[0])["targets"]
    assert [it["resources"]["jobs"]["etl"]["tags"]["team"] for it in targets.values()] == ["data", "data2"]


def test_unsafe_names_what_else_changes(tmp_path):
    text = job("tags: {team: '${var.team}'}", "description: By ${var.team}") + VARIABLE
    assert "which also changes jobs.etl.description" in fixed(tmp_path, text, "--unsafe", standard=TEAM)[1]


def test_a_fix_names_its_task(tmp_path):
    standard = "for: jobs, path: tasks.*.task_key, allow: [run]"
    assert 'set tasks[go].task_key to "run"' in fixed(tmp_path, job(), "--dry-run", standard=standard)[1]
