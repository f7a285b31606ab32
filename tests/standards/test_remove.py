import random

import pytest
from support.commands import dabwright, write_files
from support.standards import as_yaml, found, job, line_at, summaries, validated, write_project

SCHEDULE = {"quartz_cron_expression": "0 0 5 * * ?", "timezone_id": "UTC"}
NOTEBOOK = {"notebook_task": {"notebook_path": "/Workspace/a"}}


def task(key, *after, **fields):
    edges = [it if type(it) is dict else {"task_key": it} for it in after]
    return {"task_key": key, **NOTEBOOK, **({"depends_on": edges} if after else {}), **fields}


def removing(root, paths, jobs, override=None, **sections):
    targets = {"dev": {"default": True, "resources": {"jobs": override or {}}}, "prd": {}}
    return validated(write_project(root, jobs, {"remove": {"dev": paths}}, targets=targets, **sections))


def graph(bundle):
    assert bundle.errors == []
    return {it["task_key"]: [on["task_key"] for on in it.get("depends_on", ())] for it in bundle.jobs["etl"]["tasks"]}


def test_a_target_drops_a_resource_a_field_and_an_item(tmp_path):
    etl = {"schedule": SCHEDULE, "tasks": [task("a"), task("b", "a"), task("c", "b")]}
    bundle = removing(tmp_path, ["jobs.export", "jobs.*.schedule", "jobs.etl.tasks[b]"], {"etl": etl, "export": job()})
    assert (list(bundle.jobs), "schedule" in bundle.jobs["etl"]) == (["etl"], False)
    assert (graph(bundle), bundle.diagnostics) == ({"a": [], "c": ["a"]}, [])
    assert graph(validated(tmp_path, target="prd")) == {"a": [], "b": ["a"], "c": ["b"]}
    for subject in ("jobs.export", "export", "jobs.etl.schedule", "jobs.etl.tasks[b]", "jobs.etl"):
        assert "dabwright.yml:" in dabwright(tmp_path, "explain", subject).ok.stdout
    assert "dabwright.yml:" in dabwright(tmp_path, "diff", "--base-target", "prd", "-t", "dev").stdout
    assert dabwright(tmp_path, "render", "--out", tmp_path / "out").ok
    assert graph(validated(tmp_path / "out")) == graph(bundle)


def test_the_targets_own_overrides_come_after(tmp_path):
    etl = {"email_notifications": {"on_failure": ["pager@x.org"]}, "tasks": [task("a", max_retries=3), task("b", "a")]}
    override = {"etl": {"email_notifications": {"on_failure": ["me@x.org"]}, "tasks": [task("a")]}}
    bundle = removing(
        tmp_path, ["jobs.etl.email_notifications.on_failure", "jobs.etl.tasks[a]"], {"etl": etl}, override
    )
    assert bundle.jobs["etl"]["tasks"] == [task("a"), task("b", "a")]
    assert bundle.jobs["etl"]["email_notifications"] == {"on_failure": ["me@x.org"]}


@pytest.mark.parametrize("seed", range(10))
def test_the_tasks_that_stay_keep_their_order(tmp_path, seed):
    def upstream(edges, key):
        return {it for direct in edges[key] for it in (direct, *upstream(edges, direct))}

    draw, keys = random.Random(seed), "abcdefgh"
    edges = {key: [it for it in keys[:index] if draw.random() < 0.4] for index, key in enumerate(keys)}
    gone = draw.sample(keys, 3)
    etl = {"tasks": [task(key, *after) for key, after in edges.items()]}
    left = graph(removing(tmp_path, [f"jobs.etl.tasks[{it}]" for it in gone], {"etl": etl}))
    assert {it: upstream(left, it) for it in left} == {
        it: upstream(edges, it) - {*gone} for it in keys if it not in gone
    }
    assert all(len(it) == len(set(it)) for it in left.values())


@pytest.mark.parametrize(
    "tasks",
    [
        [task("b", "a"), task("c", {"task_key": "b", "outcome": "true"})],
        [task("b", {"task_key": "a", "outcome": "true"}), task("c", "b")],
        [task("b", "a", run_if="AT_LEAST_ONE_FAILED"), task("c", "b")],
        [task("b", "a"), task("c", "b", run_if="ALL_FAILED")],
    ],
)
def test_a_gate_is_never_opened(tmp_path, tasks):
    bundle = removing(tmp_path, ["jobs.etl.tasks[b]"], {"etl": {"tasks": [task("a"), *tasks]}})
    assert summaries(bundle, "remove") == ['removing the task "b" would change when "c" runs']


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("jobs.export", "${resources.jobs.export.id}"),
        ("jobs.export.schedule", "${resources.jobs.export.schedule.timezone_id}"),
        ("jobs.etl.tasks[a]", "x {{tasks.a.run_id}}"),
        ("jobs.etl.parameters[env]", "x {{job.parameters.env}}"),
    ],
)
def test_a_reference_to_what_is_removed(tmp_path, path, text):
    etl = {"parameters": [{"name": "env", "default": ""}], "tasks": [task("a"), task("b", "a", description=text)]}
    (error,) = removing(tmp_path, [path], {"etl": etl, "export": job(schedule=SCHEDULE)}).errors
    assert (error.id, line_at(error.locations[0])) == ("remove", f"description: {text}")


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("jobs.elt", "inherits no jobs.elt"),
        ("jobs.etl.tasks[wrok]", '"work"'),
        ("jobs.*.schedul", '"schedule"'),
        ("etl", "as in jobs.export"),
        ("jobs.etl.job_clusters[main].new_cluster.num_workers", "leads into ${var.small}"),
    ],
)
def test_a_slip(tmp_path, path, words):
    variables = {"small": {"type": "complex", "default": {"num_workers": 1}}}
    (error,) = removing(tmp_path, [path], {"etl": job("${var.small}")}, variables=variables).errors
    assert words in f"{error.summary} {error.hint}"
    assert error.locations[0].file.endswith("dabwright.yml")


def test_it_is_not_inherited(tmp_path):
    write_files(tmp_path, {".git/HEAD": "", "dabwright.yml": as_yaml({"remove": {"dev": ["jobs.etl"]}})})
    bundle = validated(write_project(tmp_path / "b"))
    assert (list(bundle.jobs), len(found(bundle, "unmatched-name"))) == (["etl"], 1)


@pytest.mark.parametrize(
    ("override", "path"),
    [
        (None, "jobs.etl"),
        ({"schedule": None}, "jobs.etl.schedule"),
        ({"tasks": [{"task_key": "b", "depends_on": []}]}, "jobs.etl.tasks[b].depends_on"),
    ],
)
def test_a_null_or_an_empty_list_points_to_remove(tmp_path, override, path):
    etl = {"schedule": SCHEDULE, "tasks": [task("a"), task("b", "a")]}
    root = write_project(tmp_path, {"etl": etl}, targets={"dev": {"resources": {"jobs": {"etl": override}}}})
    assert [f'"{path}"' in it.hint for it in found(validated(root), "ignored-override")] == [True]


def test_removing_a_deployed_resource_is_a_deletion(tmp_path, workspace):
    jobs = {"etl": job(), "kept": job(name="kept")}
    assert dabwright(write_project(tmp_path, jobs), "deploy").ok
    plan = dabwright(write_project(tmp_path, jobs, {"remove": {"dev": ["jobs.etl"]}}), "plan", "-o", "json").ok.json
    assert plan["plan"]["resources.jobs.etl"]["action"] == "delete"


def test_a_task_is_not_removed_by_its_position(tmp_path):
    [error] = removing(tmp_path, ["jobs.etl.tasks[0]"], {"etl": {"tasks": [task("z"), task("a")]}}).errors
    assert error.hint == "name it by its task_key, as in tasks[KEY]."


def test_the_path_of_a_finding_can_be_removed(tmp_path):
    jobs = {"etl": {"tasks": [task("z", environment_key="none"), task("a")]}}
    [error] = validated(write_project(tmp_path, jobs)).errors
    assert error.paths == ("resources.jobs.etl.tasks[z].environment_key",)
    assert removing(tmp_path, list(error.paths), jobs).diagnostics == []
