"""Finding, rendering and reading the deployment file."""

import pytest
from support.commands import dabwright, dabwright_process, write_files
from support.dbx_projects import NOTEBOOK_TASK, dbx_project, deployment, refusal, resolved, with_workflows

TEMPLATE = "conf/deployment.yml.j2"
JOB = f"- {{name: nightly, tasks: [{NOTEBOOK_TASK}]}}"
HOME_MADE = {
    "conf/deployment.j2": """
        environments:
          default:
            workflows:
              {% for name in names %}
              - name: {{ name }}
                notebook_task: {notebook_path: /Repos/main}
              {% endfor %}
    """,
    "conf/deployment_variables.py": "names = [word for word in ('a', 'b')]\n",
}
GENERATED = """
    # Generated.
    environments:
      default:
        workflows:
        - {notebook_task: {notebook_path: /Repos/main}, name: a}
        - {notebook_task: {notebook_path: /Repos/main}, name: %s}
"""


def test_yaml_is_version_1_1_with_anchors(tmp_path):
    text = """
        custom:
          first: &first {max_concurrent_runs: 2}
          second: &second {max_concurrent_runs: 3, timeout_seconds: 1_000}
        environments:
          default:
            workflows:
              - <<: [*first, *second]
                name: nightly
                queue: {enabled: no}
                tags: {since: 2024-01-31, id: "007"}
                notebook_task: {notebook_path: /Repos/main, base_parameters: {full: yes, ratio: 0.50}}
    """
    job = resolved(dbx_project(tmp_path, {"conf/deployment.yaml": text}))["nightly"]
    assert (job["max_concurrent_runs"], job["timeout_seconds"], job["queue"]) == (2, 1000, {"enabled": False})
    assert job["tags"] == {"since": "2024-01-31", "id": "007"}
    assert job["tasks"][0]["notebook_task"]["base_parameters"] == {"full": "True", "ratio": "0.5"}


def test_old_json_saved_on_windows(tmp_path):
    text = '\ufeff{\r\n\t"default": {"jobs": [\r\n\t\t{"name": "café", "notebook_task": {"notebook_path": "/a"}}]}}'
    assert list(resolved(dbx_project(tmp_path / "my project", {"conf/deployment.json": text.encode()}))) == ["café"]


def test_paths_start_at_the_project_from_any_folder(tmp_path):
    job = "- {name: a, existing_cluster_id: c, spark_python_task: {python_file: 'file://src/a.py'}}"
    root = with_workflows(tmp_path, job, {"src/a.py": ""}, name="deploy/jobs.yml")
    task = resolved(root / "src", "--deployment-file", "deploy/jobs.yml")["a"]["tasks"][0]
    assert task["spark_python_task"]["python_file"] == "/Workspace/Teams/.bundle/orders/default/files/src/a.py"


def test_a_template_sees_env_var_custom_and_includes(tmp_path, monkeypatch):
    monkeypatch.setenv("BRANCH", "main")
    files = {
        "conf/vars.yml": "sizes: {1: small}",
        "conf/tasks.yml": f"[{NOTEBOOK_TASK}]",
        "VERSION": "2.4",
        ".dbx/_custom_jinja_functions.py": "def version():\n    return open('VERSION').read()\n",
    }
    job = """
        - name: {{ env.BRANCH }}-{{ var.sizes[1] }}-{{ custom.version() }}
          tasks: {% include "tasks.yml" %}
    """
    root = with_workflows(tmp_path, job, files, name=TEMPLATE)
    assert list(resolved(tmp_path / "conf", "--jinja-variables-file", "conf/vars.yml")) == ["main-small-2.4"]
    assert "- name: main-small-2.4\n" in dabwright(root, "render", "--jinja-variables-file", "conf/vars.yml").ok.stdout


def test_a_plain_file_is_a_template_only_with_the_switch(tmp_path):
    files = {"conf/deployment.yml": deployment(JOB.replace("nightly", "'{{ 6 * 7 }}'"))}
    assert list(resolved(dbx_project(tmp_path, files))) == ["{{ 6 * 7 }}"]
    assert "is no template" in refusal(tmp_path, "validate", "--jinja-variables-file", "vars.yml")
    assert list(resolved(dbx_project(tmp_path, files, inplace_jinja_support=True))) == ["42"]


def test_an_undefined_name_is_empty_and_reported(tmp_path):
    root = with_workflows(tmp_path, JOB.replace("nightly", "'a{{ run_id }}{{ 1 if false }}'"), name=TEMPLATE)
    assert list(resolved(root)) == ["a"]
    said = refusal(root, "validate", "--strict")
    assert said.count("[dbx-undefined]") == 1
    assert '"run_id" is undefined' in said
    assert f"{TEMPLATE}:5" in said


def test_an_octal_variable_is_reported(tmp_path):
    root = with_workflows(tmp_path, JOB.replace("nightly", "'a{{ var.id }}'"), {"v.yml": "id: 010"}, name=TEMPLATE)
    assert "templates see 8" in refusal(root, "validate", "--strict", "--jinja-variables-file", "v.yml")


@pytest.mark.parametrize(
    ("line", "id"),
    [
        ("{% for %}", "template-syntax"),
        ("{{ job.id }}", "template-undefined"),
        ("{{ ''.__class__.__mro__ }}", "template-sandbox"),
        ("{% include '../../outside.yml' %}", "template-sandbox"),
        ("{% include 'deployment.yml.j2' %}", "limit"),
        ("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "limit"),
        ("- name: [", "yaml-syntax"),
    ],
)
def test_a_broken_template_is_refused_at_its_line(tmp_path, line, id):
    write_files(tmp_path, {"outside.yml": ""})
    said = refusal(with_workflows(tmp_path / "project", line, name=TEMPLATE))
    assert f"[{id}]" in said
    assert f"{TEMPLATE}:5" in said


def test_the_home_made_layout_needs_no_script(tmp_path):
    assert list(resolved(dbx_project(tmp_path, HOME_MADE))) == ["a", "b"]


@pytest.mark.parametrize("flags", [(), ("--deployment-file", "conf/deployment.yaml")])
def test_a_generated_file_must_agree_with_its_template(tmp_path, flags):
    root = dbx_project(tmp_path, {**HOME_MADE, "conf/deployment.yaml": GENERATED % "b"})
    assert "deployment.j2:5" in dabwright(root, "explain", "resources.jobs.b.name", *flags).ok.stdout
    write_files(root, {"conf/deployment.yaml": GENERATED % "edited"})
    said = refusal(root, "validate", *flags)
    assert "deployment.yaml disagrees with deployment.j2" in said
    assert "conf/deployment.yaml:6" in said
    assert "conf/deployment.j2:5" in said


def test_a_template_with_no_variables_file_leaves_the_generated_one_in_charge(tmp_path):
    files = {"conf/deployment.j2": HOME_MADE["conf/deployment.j2"]}
    assert "nothing says what deployment.j2 is rendered from" in refusal(dbx_project(tmp_path, files))
    assert list(resolved(write_files(tmp_path, {"conf/deployment.yaml": GENERATED % "c"}))) == ["a", "c"]


def test_a_misspelt_name_in_the_home_made_layout_is_an_error(tmp_path):
    template = HOME_MADE["conf/deployment.j2"].replace("{{ name }}", "x{{ nme }}")
    said = refusal(dbx_project(tmp_path, {**HOME_MADE, "conf/deployment.j2": template}))
    assert '"nme" is undefined' in said
    assert "conf/deployment.j2:5" in said


@pytest.mark.parametrize(
    ("environments", "target", "message"),
    [
        (
            ["default", "prod"],
            "prod",
            'deployment.yml has no environment "prod" [unknown-target] in conf/deployment.yml:3',
        ),
        (["default"], "defualt", 'did you mean "default"?'),
        (["prod"], "default", 'project.json has no environment "default" [unknown-target] in .dbx/project.json:3'),
    ],
)
def test_an_environment_must_be_in_both_files(tmp_path, environments, target, message):
    root = dbx_project(tmp_path, {"conf/deployment.yml": deployment(JOB)}, environments)
    assert message in refusal(root, "validate", "--environment", target)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "deployment.yml must be a map"),
        ("environments: [a]", "environments must be a map"),
        ("custom: {}", "deployment.yml has no environments"),
        ("environments: {default: {workflow: []}}", "this environment has no workflows"),
        ("environments: {default: {workflows: {name: a}}}", "workflows must be a list"),
        ("build: pip\nenvironments: {default: {workflows: []}}", "build must be a map"),
        ("build: {python: make}\nenvironments: {default: {workflows: []}}", "names no known tool"),
    ],
)
def test_a_file_of_the_wrong_shape(tmp_path, text, message):
    said = refusal(dbx_project(tmp_path, {"conf/deployment.yml": text}))
    assert message in said
    assert "conf/deployment.yml:1" in said


def test_logins_come_in_the_order_of_dbx(tmp_path, monkeypatch, request):
    root = with_workflows(tmp_path, JOB)

    def profile():
        return dabwright(root, "validate", "--offline", "-o", "json").ok.json["workspace"].get("profile")

    assert profile() == "default"
    monkeypatch.setenv("DBX_CLI_PROFILE", "mine")
    assert profile() == "mine"
    request.getfixturevalue("workspace")
    assert profile() is None


def test_render_refuses_an_unknown_environment(tmp_path):
    root = with_workflows(tmp_path, "- {name: a, notebook_task: {notebook_path: /a}}")
    assert 'has no environment "prd"' in refusal(root, "render", "-e", "prd")


def test_a_task_key_is_text(tmp_path):
    root = with_workflows(tmp_path, "- {name: a, tasks: [{task_key: [a], notebook_task: {notebook_path: /a}}]}")
    assert "this entry has no task_key" in refusal(root)


def test_a_file_that_is_no_template_is_read_without_jinja(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    log = dabwright_process(with_workflows(tmp_path, JOB), "validate", "--offline").ok.stderr
    assert "dabwright.dbx.deployment_file" in log
    assert "jinja2" not in log
