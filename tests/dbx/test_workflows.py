"""Workflows as resources."""

import json

import pytest
from support.commands import dabwright, write_files
from support.dbx_projects import NOTEBOOK_TASK, lend, refusal, resolved, with_workflows

NOTEBOOK = "notebook_task: {notebook_path: /Repos/main}"
CLUSTER = "spark_version: 17.3.x-scala2.13, node_type_id: i3.xlarge, num_workers: 1"


def policy(**fixed):
    definition = {key.replace("__", "."): {"type": "fixed", "value": value} for key, value in fixed.items()}
    return {"policy_id": "P1", "name": "Small jobs", "definition": json.dumps(definition)}


def test_a_single_task_job_becomes_a_job_with_one_task(tmp_path):
    text = (
        f"- {{name: old, existing_cluster_id: c, max_retries: '2', timeout_seconds: 60, description: null, {NOTEBOOK}}}"
    )
    job = resolved(with_workflows(tmp_path, text))["old"]
    assert job["timeout_seconds"] == 60
    assert job["tasks"] == [
        {
            "task_key": "main",
            "existing_cluster_id": "c",
            "max_retries": 2,
            "notebook_task": {"notebook_path": "/Repos/main"},
        }
    ]


def test_names_that_look_alike_get_different_keys(tmp_path):
    names = ["a_b", "a b", "a.b", "日次", "1st"]
    root = with_workflows(tmp_path, "\n".join(f"- {{name: {name}, {NOTEBOOK}}}" for name in names))
    assert sorted(resolved(root)) == sorted(names)


def test_names_are_looked_up_in_any_field(tmp_path, workspace):
    arn = "arn:aws:iam::000000000000:instance-profile/team/reader"
    lend(workspace, instance_pool={"spot": ["pool-1"]}, instance_profile={"reader": [arn]}, cluster={"BI": ["c-1"]})
    text = f"""
        - name: a
          tasks:
            - task_key: a
              new_cluster: {{{CLUSTER}, instance_pool_name: spot, aws_attributes: {{instance_profile_name: reader}}}}
              notebook_task: {{notebook_path: /a, base_parameters: {{on: "cluster://BI", url: "s3://b", x: "-cluster://BI"}}}}
    """
    task = resolved(with_workflows(tmp_path, text))["a"]["tasks"][0]
    assert task["new_cluster"]["instance_pool_id"] == "pool-1"
    assert task["new_cluster"]["aws_attributes"] == {"instance_profile_arn": arn}
    assert task["notebook_task"]["base_parameters"] == {"on": "c-1", "url": "s3://b", "x": "-cluster://BI"}


@pytest.mark.parametrize(("ids", "message"), [([], 'no cluster named "BI"'), (["1", "2"], "more than one cluster")])
def test_a_name_with_no_match_or_several(tmp_path, workspace, ids, message):
    lend(workspace, cluster={"BI": ids})
    said = refusal(with_workflows(tmp_path, f"- name: a\n  existing_cluster_id: cluster://BI\n  {NOTEBOOK}"))
    assert message in said
    assert "conf/deployment.yml:6:30" in said


def test_only_the_selected_workflows_are_resolved(tmp_path, workspace):
    text = f"- {{name: a, {NOTEBOOK}}}\n- {{name: b, existing_cluster_name: gone, {NOTEBOOK}}}"
    root = with_workflows(tmp_path, text)
    assert list(resolved(root, "--workflows", "a")) == ["a"]
    assert 'no workflow "c"' in refusal(root, "validate", "--workflows", "a,c")


def test_the_fixed_values_of_a_named_policy_are_merged(tmp_path, workspace):
    fixed = policy(
        custom_tags__team="risk",
        spark_conf__spark__speculation=True,
        workload_type__clients__jobs=True,
        cluster_log_conf__path="dbfs:/logs",
        init_scripts__0__workspace__destination="/first.sh",
    )
    lend(workspace, [fixed])
    scripts = "[{workspace: {destination: /own.sh}}, {workspace: {destination: /first.sh}}]"
    text = f"""
        - name: a
          job_clusters:
            - job_cluster_key: k
              new_cluster: {{{CLUSTER}, policy_id: "cluster-policy://Small jobs", init_scripts: {scripts}}}
          tasks:
            - {{task_key: a, job_cluster_key: k, {NOTEBOOK}}}
            - {{task_key: b, new_cluster: {{{CLUSTER}, policy_id: P1}}, {NOTEBOOK}}}
        - name: p
          workflow_type: pipeline
          clusters: [{{policy_name: Small jobs}}]
          libraries: [{{notebook: {{path: /p}}}}]
    """
    resources = resolved(with_workflows(tmp_path, text))
    cluster = resources["a"]["job_clusters"][0]["new_cluster"]
    assert (cluster["custom_tags"], cluster["spark_conf"]) == ({"team": "risk"}, {"spark.speculation": "true"})
    assert cluster["workload_type"]["clients"]["jobs"] is True
    assert cluster["cluster_log_conf"] == {"dbfs": {"destination": "dbfs:/logs"}}
    assert [script["workspace"]["destination"] for script in cluster["init_scripts"]] == ["/first.sh", "/own.sh"]
    assert "custom_tags" not in resources["a"]["tasks"][1]["new_cluster"]
    assert resources["p"]["clusters"][0]["custom_tags"] == {"team": "risk"}


def test_a_value_that_contradicts_the_policy(tmp_path, workspace):
    lend(workspace, [policy(node_type_id="m5.large")])
    root = with_workflows(tmp_path, f"- {{name: a, new_cluster: {{{CLUSTER}, policy_name: Small jobs}}, {NOTEBOOK}}}")
    assert 'node_type_id is i3.xlarge, but policy "Small jobs" fixes it at m5.large' in refusal(root)


def test_a_sql_task_gets_no_libraries(tmp_path):
    workflows = "- {name: a, tasks: [{task_key: a, sql_task: {warehouse_id: w, query: {query_id: q}}}]}"
    root = with_workflows(tmp_path, workflows, {"dist/orders-1-py3-none-any.whl": "", "r.txt": "requests"})
    assert "libraries" not in resolved(root, "--requirements-file", "r.txt")["a"]["tasks"][0]


def test_requirements_and_the_wheel_follow_a_tasks_own_libraries(tmp_path):
    text = f"""
        - name: a
          tasks:
            - {{task_key: a, existing_cluster_id: c, libraries: [{{pypi: {{package: own}}}}], {NOTEBOOK}}}
            - {{task_key: b, existing_cluster_id: c, deployment_config: {{no_package: true}}, {NOTEBOOK}}}
    """
    files = {"dist/a-1-py3-none-any.whl": "", "r.txt": "pyspark==3\nsix >= 1, <2  # why\n"}
    root = with_workflows(tmp_path, text, files)
    first, second = (task["libraries"] for task in resolved(root, "--requirements-file", "r.txt")["a"]["tasks"])
    six = {"pypi": {"package": "six<2,>=1"}}
    assert first == [{"pypi": {"package": "own"}}, six, {"whl": "dist/a-1-py3-none-any.whl"}]
    assert second == [six]
    assert resolved(root, "--no-package")["a"]["tasks"][0]["libraries"] == [{"pypi": {"package": "own"}}]


def test_settings_that_dbx_wrongly_refused_are_taken(tmp_path):
    text = """
        - name: a
          tasks:
            - task_key: a
              new_cluster: {spark_version: 17.3.x, node_type_id: x, autoscale: {min_workers: 2, max_workers: 2}}
              libraries: [{requirements: /Workspace/r.txt}]
              notebook_task: {notebook_path: /a}
            - {task_key: b, sql_task: {warehouse_id: w, file: {path: /q.sql}}}
        - name: p
          workflow_type: pipeline
          libraries: [{notebook: {path: /p}}]
          access_control_list:
            - {user_name: owner@example.com, permission_level: IS_OWNER}
            - {group_name: users, permission_level: CAN_RUN}
    """
    assert {"group_name": "users", "level": "CAN_RUN"} in resolved(with_workflows(tmp_path, text))["p"]["permissions"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"- {{{NOTEBOOK}}}", "this workflow has no name"),
        ("- just text", "a workflow must be a map"),
        (f"- {{name: a, {NOTEBOOK}}}\n- {{name: a, workflow_type: pipeline}}", 'two workflows are named "a"'),
        ("- {name: a, workflow_type: pipline}", 'did you mean "pipeline"?'),
        ("- {name: a, libraries: [{notebook: {path: /p}}]}", "this has no *_task"),
        (f"- {{name: a, tasks: [{NOTEBOOK_TASK}, {NOTEBOOK_TASK}]}}", 'the task_key "main" is used twice'),
        ("- {name: a, tasks: {task_key: a}}", "tasks must be a list"),
        ("- {name: a, tasks: [text]}", "this entry has no task_key"),
        (f"- {{name: a, git_source: {{git_url: u}}, {NOTEBOOK}}}", "must name one revision"),
        (
            f"- {{name: a, access_control_list: [{{group_name: g, permission_level: CAN_VIEW}}], {NOTEBOOK}}}",
            "one owner",
        ),
        ("- {name: a, spark_python_task: {python_file: 'file://gone.py'}}", "file gone.py not found"),
        ("- {name: a, spark_python_task: {python_file: 'file://conf'}}", "conf is a folder"),
        ("- {name: a, spark_python_task: {python_file: src/a.py}}", "write file://src/a.py to upload it"),
    ],
)
def test_a_broken_workflow_is_refused_at_its_line(tmp_path, text, message):
    said = refusal(with_workflows(tmp_path, text))
    assert message in said
    assert "conf/deployment.yml:5" in said


def test_standards_apply(tmp_path):
    root = with_workflows(tmp_path, f"- {{name: a, {NOTEBOOK}}}")
    write_files(root, {"dabwright.yml": "standards: {owner: {for: jobs, path: tags.owner, default: orders}}"})
    assert resolved(root)["a"]["tags"] == {"owner": "orders"}
    write_files(root, {"dabwright.yml": "standards: {owner: {for: jobs, path: tags.owner, required: true}}"})
    assert "conf/deployment.yml:5" in refusal(root)


def test_validate_runs_no_build(tmp_path):
    text = (
        "- {name: a, existing_cluster_id: c, libraries: [{jar: 'file://a.jar'}], spark_jar_task: {main_class_name: A}}"
    )
    result = dabwright(with_workflows(tmp_path, text, build="commands: [no-such-program]"), "validate").ok
    assert "a.jar does not exist yet" in result.stderr
