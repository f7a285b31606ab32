import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.bundles import HOME, resources, unwrapped, validate, write_bundle
from support.commands import dabwright

from dabwright import Project
from dabwright.model.origins import Layer
from dabwright.model.tree import Node
from dabwright.sources.merging import merge, merge_by_key

TWO_TARGETS = """
resources:
  jobs:
    etl:
      name: etl
      tags: {team: a, tier: low}
      email_notifications: {on_failure: [a@example.com]}
      tasks:
        - {task_key: load, max_retries: 1, run_job_task: {job_id: 1}}
        - {task_key: check, run_job_task: {job_id: 2}}
targets:
  dev: {default: true}
  prd:
    resources:
      jobs:
        etl:
          tags: {tier: high}
          email_notifications: {on_failure: [b@example.com]}
          tasks:
            - {task_key: load, max_retries: 3}
"""


def test_a_target_merges_maps_appends_lists_and_overrides_tasks_by_key(tmp_path):
    job = resources(tmp_path, TWO_TARGETS, "-t", "prd")["jobs"]["etl"]
    assert job["tags"] == {"team": "a", "tier": "high"}
    assert job["email_notifications"]["on_failure"] == ["a@example.com", "b@example.com"]
    assert job["tasks"] == [
        {"task_key": "check", "run_job_task": {"job_id": 2}},
        {"task_key": "load", "max_retries": 3, "run_job_task": {"job_id": 1}},
    ]


def test_a_value_keeps_its_line_its_layer_and_what_it_replaced(tmp_path):
    with Project(write_bundle(tmp_path, TWO_TARGETS), target="prd", ignore=["preflight"]) as project:
        retries = project.resolve().config.get("resources", "jobs", "etl", "tasks", 1, "max_retries")
    assert [(n.value, n.set_by, n.location.line) for n in retries.history()] == [
        (1, Layer("file"), 10),
        (3, Layer("target", "prd"), 21),
    ]


def test_the_flag_beats_the_environment_which_beats_the_default(tmp_path, monkeypatch):
    assert validate(tmp_path, TWO_TARGETS).json["workspace"]["root_path"] == f"{HOME}/.bundle/shop/dev"
    monkeypatch.setenv("DATABRICKS_BUNDLE_TARGET", "prd")
    assert validate(tmp_path, TWO_TARGETS).json["bundle"]["target"] == "prd"
    assert validate(tmp_path, TWO_TARGETS, "-t", "dev").json["bundle"]["target"] == "dev"


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        (TWO_TARGETS, ["-t", "prod"], 'did you mean "prd"?'),
        ("targets: {a: {}, b: {}}", [], "choose one with -t: a, b"),
        ("targets: {a: {default: true}, b: {default: true}}", [], "a and b are each marked"),
        ("include: [missing.yml]", [], "missing.yml does not exist"),
        ("resources: {jobs: {a: {}}, pipelines: {a: {}}}", [], '"a" is used twice'),
        ("resources: {jobs: {a: }}", [], "a is empty"),
        ("presets: {tags: '${var.t}'}\ntargets: {a: {presets: {tags: {b: c}}}}", [], "cannot merge a map into text"),
    ],
    ids=range(7),
)
def test_refusals_name_the_file(tmp_path, text, arguments, message):
    result = validate(tmp_path, text, *arguments)
    assert result.status == 1
    assert message in unwrapped(result.stderr)
    assert "in databricks.yml:" in result.stderr


def test_includes_load_in_order_once_each_and_later_files_win(tmp_path):
    files = {f"conf/{name}.yml": f"presets: {{name_prefix: {name}}}" for name in "cab"}
    config = validate(tmp_path, "include: [conf/c.yml, conf/*.yml]", files=files).ok.json
    assert config["include"] == ["conf/c.yml", "conf/a.yml", "conf/b.yml"]
    assert config["presets"]["name_prefix"] == "b"


def test_errors_in_different_files_are_reported_together(tmp_path):
    result = validate(tmp_path, "include: [conf/*.yml]", files={"conf/a.yml": "a: [", "conf/b.yml": "- b"})
    assert result.stderr.count("Error:") == 2
    assert "conf/a.yml:" in result.stderr
    assert "conf/b.yml:1" in result.stderr


def test_a_target_cannot_switch_a_setting_off_and_is_told_so(tmp_path):
    text = """
    workspace: {file_path: /Workspace/code}
    run_as: {user_name: robot@example.com}
    resources: {jobs: {etl: {name: etl}}}
    targets:
      dev:
        workspace: {file_path: ""}
        run_as:
    """
    result = dabwright(write_bundle(tmp_path, text), "validate", "-o", "json")
    job = result.json["resources"]["jobs"]["etl"]
    assert result.json["workspace"]["file_path"] == "/Workspace/code"
    assert job["run_as"] == {"user_name": "robot@example.com"}
    assert result.stderr.count("[ignored-override]") == 2


def test_a_double_star_names_the_files_that_it_skips(tmp_path):
    files = {"conf/top.yml": "", "conf/a/one.yml": "", "conf/a/b/two.yml": ""}
    result = dabwright(write_bundle(tmp_path, "include: [conf/**/*.yml]", files), "validate", "-o", "json").ok
    assert result.json["include"] == ["conf/a/one.yml"]
    assert "skips conf/a/b/two.yml, conf/top.yml" in unwrapped(result.stderr)


def trees(depth):
    """Keys decide the kind of their value, so any two of these merge."""
    fields = {"n": st.integers(0, 3) | st.none(), "items": st.lists(st.integers(0, 3), max_size=3) | st.none()}
    if depth:
        fields |= {"a": trees(depth - 1) | st.none(), "b": trees(depth - 1)}
    return st.fixed_dictionaries({}, optional=fields)


def merged(earlier, later):
    return merge(Node.of(earlier), Node.of(later)).plain()


@given(trees(2), trees(2), trees(2))
def test_merging_is_associative_and_has_an_identity(a, b, c):
    assert merged(merged(a, b), c) == merged(a, merged(b, c))
    assert merged(a, {}) == merged({}, a) == merged(a, None) == a


@given(st.lists(st.integers(), min_size=1, max_size=6))
def test_a_scalar_remembers_every_value_that_it_replaced(values):
    tree = Node({})
    for value in values:
        merge(tree, Node.of({"n": value}))
    assert [node.value for node in tree.get("n").history()] == values


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers())))
def test_keyed_items_keep_first_seen_order_and_the_last_value(pairs):
    items = Node.of([{"key": key, "n": n} for key, n in pairs])
    merge_by_key(items, "key", ())
    assert items.plain() == [{"key": key, "n": n} for key, n in dict(pairs).items()]


def test_a_target_may_set_through_a_variable_what_is_false_at_the_top(tmp_path):
    text = """
    variables: {protect: {default: true}}
    resources: {jobs: {etl: {lifecycle: {prevent_destroy: false}}}}
    targets: {prd: {resources: {jobs: {etl: {lifecycle: {prevent_destroy: "${var.protect}"}}}}}}
    """
    assert resources(tmp_path, text)["jobs"]["etl"]["lifecycle"] == {"prevent_destroy": True}
