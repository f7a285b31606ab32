"""What the less common settings resolve to."""

import json

import pytest
from support.bundles import HOME, USER, resources, unwrapped, validate, write_bundle
from support.commands import NOTEBOOK, dabwright
from support.mistakes import checked

PRINCIPAL = "11111111-2222-4333-8444-555555555555"
CODE = """
from dataclasses import replace

from databricks.bundles.core import Diagnostics, Location, Resources, job_mutator
from databricks.bundles.jobs import JobPermission


def load(bundle):
    found = Resources()
    found.add_job("made", {"name": bundle.target})
    return found


def warn():
    found = Resources()
    found.add_diagnostics(Diagnostics.create_warning("mind this", location=Location(file="rules.py")))
    return found


@job_mutator
def share(job):
    return replace(job, permissions=[JobPermission.from_dict({"level": "CAN_VIEW", "group_name": "users"})])


@job_mutator
def mistype(job):
    return replace(job, timeout_seconds="soon")
"""


def with_code(root, text):
    files = {"rules.py": CODE, "broken.py": "import absent_package", "dies.py": "import os\nos._exit(3)"}
    return validate(root, text, files=files)


def test_a_volume_path_is_written_out_and_explained(tmp_path):
    text = """
        resources:
          schemas: {raw: {catalog_name: main, name: raw}}
          volumes: {inbox: {catalog_name: main, schema_name: "${resources.schemas.raw.name}", name: inbox}}
          jobs: {etl: {description: "reads ${resources.volumes.inbox.volume_path}/new"}}
    """
    description = checked(tmp_path, text).config.get("resources", "jobs", "etl", "description")
    assert description.value == "reads /Volumes/main/raw/inbox/new"
    assert [it.text for it in description.via] == ["${resources.volumes.inbox.volume_path}"]


def test_a_path_remembers_the_reference_that_it_was_written_with(tmp_path):
    job = "resources: {jobs: {etl: {tasks: [{task_key: a, notebook_task: {notebook_path: '../${var.book}'}}]}}}"
    bundle = checked(tmp_path, "include: [sub/etl.yml]\nvariables: {book: {default: a.py}}", {"sub/etl.yml": job})
    path = bundle.config.get("resources", "jobs", "etl", "tasks", 0, "notebook_task", "notebook_path")
    assert (path.value, path.template) == (f"{HOME}/.bundle/shop/default/files/a", "../${var.book}")


def test_a_space_written_as_a_map_becomes_the_text_that_the_official_cli_makes(tmp_path):
    text = "resources: {genie_spaces: {it: {title: a, parent_path: /Teams, serialized_space: {b: 'é <&>', a: [1]}}}}"
    space = resources(tmp_path, text)["genie_spaces"]["it"]
    assert space["serialized_space"] == '{"a":[1],"b":"é \\u003c\\u0026\\u003e"}'
    assert space["parent_path"] == "/Workspace/Teams"


def test_served_models_become_entities_and_entities_stay(tmp_path):
    text = """
        resources:
          model_serving_endpoints:
            old: {name: old, config: {served_models: [{model_name: a, model_version: "1", workload_size: Small}]}}
            new: {name: new, config: {served_entities: [{entity_name: a, entity_version: "1", workload_size: Small}]}}
    """
    endpoints = resources(tmp_path, text)["model_serving_endpoints"]
    entity = {"entity_name": "a", "entity_version": "1", "workload_size": "Small"}
    assert endpoints["old"]["config"] == endpoints["new"]["config"] == {"served_entities": [entity]}


def test_jobs_and_pipelines_are_marked_as_the_bundles(tmp_path):
    found = resources(tmp_path, "resources: {jobs: {a: {name: a}}, pipelines: {b: {name: b}}}")
    job, pipeline = found["jobs"]["a"], found["pipelines"]["b"]
    mark = {"kind": "BUNDLE", "metadata_file_path": f"{HOME}/.bundle/shop/default/state/metadata.json"}
    assert (job["deployment"], job["edit_mode"], job["format"]) == (mark, "UI_LOCKED", "MULTI_TASK")
    assert (pipeline["deployment"], "edit_mode" in pipeline) == (mark, False)


def test_a_pipelines_cluster_with_no_label_is_the_default_one(tmp_path):
    text = """
        resources: {pipelines: {it: {clusters: [{num_workers: 1}]}}}
        targets: {t: {resources: {pipelines: {it: {clusters: [{label: Default, node_type_id: a}]}}}}}
    """
    [cluster] = resources(tmp_path, text)["pipelines"]["it"]["clusters"]
    assert cluster == {"label": "default", "num_workers": 1, "node_type_id": "a"}
    [alone] = resources(tmp_path, "resources: {pipelines: {it: {clusters: [{num_workers: 1}]}}}")["pipelines"]["it"][
        "clusters"
    ]
    assert alone["label"] == "default"


def test_a_preset_fills_an_empty_tag_of_a_job_but_not_of_a_cluster(tmp_path):
    text = """
        presets: {tags: {team: orders}}
        resources: {jobs: {a: {tags: {team: ""}}}, clusters: {b: {custom_tags: {team: ""}}}}
    """
    found = resources(tmp_path, text)
    assert (found["jobs"]["a"]["tags"], found["clusters"]["b"]["custom_tags"]) == ({"team": "orders"}, {"team": ""})


@pytest.mark.parametrize(("status", "is_kept"), [("UNPAUSED", True), ("PAUSED", False)])
def test_pausing_takes_a_monitors_schedule_away_unless_it_insists(tmp_path, status, is_kept):
    text = f"""
        presets: {{trigger_pause_status: PAUSED}}
        resources: {{quality_monitors: {{it: {{schedule: {{quartz_cron_expression: a, pause_status: {status}}}}}}}}}
    """
    assert ("schedule" in resources(tmp_path, text)["quality_monitors"]["it"]) == is_kept


def test_legacy_run_as_makes_the_identity_own_each_pipeline(tmp_path):
    text = f"""
        run_as: {{service_principal_name: {PRINCIPAL}}}
        experimental: {{use_legacy_run_as: true}}
        resources:
          pipelines:
            it:
              permissions: [{{level: CAN_RUN, service_principal_name: {PRINCIPAL}}}, {{level: CAN_VIEW, group_name: g}}]
    """
    pipeline = resources(tmp_path, text)["pipelines"]["it"]
    assert "run_as" not in pipeline
    assert sorted(pipeline["permissions"], key=lambda it: it["level"]) == [
        {"level": "CAN_MANAGE", "user_name": USER},
        {"level": "CAN_VIEW", "group_name": "g"},
        {"level": "IS_OWNER", "service_principal_name": PRINCIPAL},
    ]


@pytest.mark.parametrize(
    ("embeds", "user", "severities"), [(True, USER, ["error"]), (True, None, ["not-checked"]), (False, USER, [])]
)
def test_a_dashboard_with_embedded_credentials_runs_as_its_deployer(tmp_path, embeds, user, severities):
    dashboard = {"display_name": "a", "warehouse_id": "b", "serialized_dashboard": "{}", "embed_credentials": embeds}
    text = (
        f"run_as: {{service_principal_name: {PRINCIPAL}}}\nresources: {{dashboards: {{it: {json.dumps(dashboard)}}}}}"
    )
    assert [it.severity for it in checked(tmp_path, text, user=user).diagnostics if it.id == "run-as"] == severities


def test_an_empty_list_of_permissions_is_not_sent_and_a_manager_does_not_take_the_ownership(tmp_path):
    given = [{"level": "IS_OWNER", "user_name": "owner@example.com"}, {"level": "CAN_MANAGE", "user_name": USER}]
    jobs = resources(
        tmp_path, f"resources: {{jobs: {{a: {{permissions: []}}, b: {{permissions: {json.dumps(given)}}}}}}}"
    )["jobs"]
    assert ("permissions" in jobs["a"], jobs["b"]["permissions"]) == (False, given)


def test_a_setup_script_is_an_artifact_only_where_none_is_declared(tmp_path):
    job = """
        presets: {artifacts_dynamic_version: true}
        resources: {jobs: {a: {tasks: [{task_key: a, libraries: [{whl: dist/*.whl}]}]}}}
    """
    implied = validate(tmp_path, job, files={"setup.py": ""}).ok.json["artifacts"]
    assert {key: it["dynamic_version"] for key, it in implied.items()} == {"python_artifact": True}
    declared = validate(tmp_path, job + "    artifacts: {own: {type: whl, build: make}}").ok.json["artifacts"]
    assert list(declared) == ["own"]


def test_values_take_the_type_of_their_field(tmp_path):
    text = """
        variables: {word: {default: soon}}
        resources:
          jobs:
            a: {timeout_seconds: 60.0, description: "/Workspace${workspace.file_path}"}
            b: {timeout_seconds: "${var.word}", queue: {enabled: maybe}}
    """
    jobs = resources(tmp_path, text)["jobs"]
    assert json.dumps(jobs["a"]["timeout_seconds"]) == "60"
    assert jobs["a"]["description"] == f"{HOME}/.bundle/shop/default/files"
    assert "timeout_seconds" not in jobs["b"]


def test_a_key_that_only_holds_anchors_is_no_unknown_field(tmp_path):
    text = "shared:\n  queues:\n    quick: &quick {enabled: true}\nresources: {jobs: {a: {queue: *quick}}}"
    assert checked(tmp_path, text).diagnostics == []


@pytest.mark.parametrize(
    ("value", "hint"),
    [("standart", 'did you mean "STANDARD"?'), ("x", "use one of COST_OPTIMIZED, PERFORMANCE_OPTIMIZED, STANDARD.")],
)
def test_an_unknown_value_gets_the_nearest_or_all_of_the_known_ones(tmp_path, value, hint):
    [found] = checked(tmp_path, f"resources: {{jobs: {{a: {{performance_target: {value}}}}}}}").diagnostics
    assert found.hint == hint


def test_a_template_can_compute_with_a_secret_variable_and_sees_a_number_as_it_was_given(tmp_path, monkeypatch):
    monkeypatch.setenv("BUNDLE_VAR_api_token", "correct-horse")
    text = "include: [a.yml.j2]\nvariables: {api_token: {}, release: {default: 1.5}}"
    template = "resources: {jobs: {a: {name: 'v{{ var.release }} {{ var.api_token | length }}'}}}"
    found = resources(tmp_path, text, "--var", "release=1.10", files={"a.yml.j2": template})
    assert found["jobs"]["a"]["name"] == "v1.10 13"


def test_an_override_of_the_cluster_says_where_it_was_given(tmp_path):
    task = "{task_key: a, existing_cluster_id: own, notebook_task: {notebook_path: a.py}}"
    root = write_bundle(tmp_path, f"resources: {{jobs: {{a: {{tasks: [{task}]}}}}}}", {"a.py": NOTEBOOK})
    explained = dabwright(root, "explain", "jobs.a", "--offline", "--cluster-id", "xyz").ok.stdout
    assert "cluster override --cluster-id" in explained
    text = f"resources: {{jobs: {{a: {{tasks: [{task}]}}}}}}\ntargets: {{dev: {{cluster_id: xyz}}}}"
    written = checked(tmp_path, text).config.get("resources", "jobs", "a", "tasks", 0, "existing_cluster_id")
    assert (str(written.set_by), written.location.line) == ("cluster override", 4)


def test_the_old_place_of_the_python_section_still_loads_resources(tmp_path):
    assert list(
        with_code(tmp_path, "experimental: {python: {resources: ['rules:load']}}").ok.json["resources"]["jobs"]
    ) == ["made"]


def test_permissions_from_a_mutator_keep_the_deployer(tmp_path):
    result = with_code(tmp_path, "python: {mutators: ['rules:share']}\nresources: {jobs: {a: {name: a}}}")
    assert {"level": "IS_OWNER", "user_name": USER} in result.ok.json["resources"]["jobs"]["a"]["permissions"]


def test_a_warning_of_python_code_with_no_line_points_at_the_top_of_its_file(tmp_path):
    assert "in rules.py:1" in with_code(tmp_path, "python: {resources: ['rules:warn']}").ok.stderr


def test_no_python_is_started_without_a_function_to_run(tmp_path):
    assert with_code(tmp_path, "python: {venv_path: absent}\nresources: {jobs: {a: {name: a}}}").ok


@pytest.mark.parametrize(
    ("section", "words"),
    [
        ("mutators: ['rules:mistype']", "soon"),
        ("resources: ['rules:load']", 'adds "made", which is already defined'),
        ("resources: ['dies:load']", "ended with exit status 3"),
        ("resources: ['broken:load']", "absent_package"),
    ],
)
def test_python_code_that_goes_wrong_is_an_error(tmp_path, section, words):
    result = with_code(tmp_path, f"python: {{{section}}}\nresources: {{jobs: {{made: {{name: a}}}}}}")
    assert (result.status, words in unwrapped(result.stderr)) == (1, True), result.stderr


@pytest.mark.parametrize(("module", "advises_installing"), [("broken", True), ("mistyped", False)])
def test_only_a_missing_dependency_is_to_be_installed(tmp_path, module, advises_installing):
    result = with_code(tmp_path, f"python: {{resources: ['{module}:load']}}")
    assert (result.status, "install" in result.stderr.partition("Hint:")[2]) == (1, advises_installing)


def test_an_empty_cluster_id_overrides_nothing(tmp_path):
    text = """
        variables: {cluster: {default: ""}}
        targets: {dev: {cluster_id: "${var.cluster}"}}
        resources: {jobs: {a: {tasks: [{task_key: a, existing_cluster_id: own}]}}}
    """
    assert resources(tmp_path, text)["jobs"]["a"]["tasks"][0]["existing_cluster_id"] == "own"


def test_a_dashboard_goes_to_the_resource_folder_of_a_root_that_starts_with_a_reference(tmp_path):
    text = """
        variables: {top: {default: /Workspace/Teams}}
        workspace: {root_path: "${var.top}/shop"}
        resources: {dashboards: {a: {display_name: a, warehouse_id: b, serialized_dashboard: "{}"}}}
    """
    assert resources(tmp_path, text)["dashboards"]["a"]["parent_path"] == "/Workspace/Teams/shop/resources"


def test_an_artifacts_absolute_folder_need_not_exist_yet(tmp_path):
    folder = tmp_path / "made by a hook"
    result = validate(tmp_path, f"artifacts: {{tool: {{build: make, path: {json.dumps(str(folder))}}}}}")
    assert result.ok.json["artifacts"]["tool"]["path"] == str(folder)


def test_a_missing_file_with_no_near_name_is_told_where_paths_start(tmp_path):
    text = "resources: {jobs: {a: {tasks: [{task_key: a, notebook_task: {notebook_path: quarterly_report.ipynb}}]}}}"
    [missing] = checked(tmp_path, text).diagnostics
    assert "relative" in missing.hint
