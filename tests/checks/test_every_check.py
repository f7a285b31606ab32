"""A mistake for each check, beside the smallest change that mends it.

A case is written once, with «mistake¦mended» wherever its two sides differ.
"""

import re
from datetime import date
from typing import NamedTuple

import pytest
from support.bundles import USER
from support.checkouts import ROOT
from support.commands import NOTEBOOK, dabwright, write_files
from support.dbx_projects import NOTEBOOK_TASK, dbx_project, deployment

from dabwright import Project
from dabwright.model.checks import CHECKS as REGISTERED

PRINCIPAL = "11111111-2222-4333-8444-555555555555"
RUN = "notebook_task: {notebook_path: a.py}"
MACHINE = "spark_version: 99.1.x-scala2.13, node_type_id: i3.xlarge"
ENVIRONMENT = "{environment_key: main, spec: {environment_version: '4'}}"
GATE = "{task_key: gate, condition_task: {op: EQUAL_TO, left: a, right: b}}"
FILES = {"a.py": NOTEBOOK, "main.py": "pass\n", "other/main.py": "pass\n", "a.whl": ""}


class Case(NamedTuple):
    config: str | None  # What follows the bundle's name. None for a dbx project.
    files: dict
    options: dict
    folder: str = "shop"
    environment: str = ""


def top(config="", files=None, **options):
    return Case(config, files or {}, options)


def resource(type_name, fields, more="", files=None):
    return top(f"resources: {{{type_name}: {{it: {{{fields}}}}}}}\n{more}", files)


def job(fields, more="", files=None):
    return resource("jobs", f"name: etl, {fields}", more, files)


def task(fields, job_fields=""):
    return job(f"tasks: [{{task_key: a, {fields}}}], {job_fields}")


def after(earlier, dependency):
    return job(f"tasks: [{earlier}, {{task_key: b, {RUN}, depends_on: [{{{dependency}}}]}}]")


def parameter(value):
    return task(f"notebook_task: {{notebook_path: a.py, base_parameters: {{p: '{value}'}}}}")


def schedule(cron="0 0 0 * * ?", zone="UTC", more=""):
    return job(f"schedule: {{quartz_cron_expression: '{cron}', timezone_id: {zone}}}, {more}")


def cluster(fields, machine=MACHINE):
    return resource("clusters", f"{machine}, {fields}")


def spot(availability, fields):
    return cluster(f"num_workers: 2, aws_attributes: {{availability: {availability}, {fields}}}")


def code(text):
    return task(f"{RUN}, new_cluster: {{{MACHINE}}}")._replace(files={"a.py": NOTEBOOK + text})


def under_policy(definition, fields=""):
    policy = f"cluster_policies: {{p: {{name: p, definition: {{{definition}}}}}}}"
    governed = f"{{{MACHINE}, policy_id: '${{resources.cluster_policies.p.id}}', {fields}}}"
    return top(f"resources: {{{policy}, jobs: {{it: {{tasks: [{{task_key: a, {RUN}, new_cluster: {governed}}}]}}}}}}")


def production(fields, **options):
    return top(
        f"resources: {{jobs: {{it: {{name: etl}}}}}}\ntargets: {{prd: {{mode: production, {fields}}}}}", **options
    )


def waiver(fields, config="", file="dabwright.yml"):
    standard = "standards: {owner: {for: jobs, path: tags.owner, required: true, severity: warning}}"
    return job(config, files={file: f"{standard}\nwaivers: [{{standard: owner, reason: Later, {fields}}}]"})


def workflow(fields, files=None, name="conf/deployment.yml", **options):
    return Case(None, {name: deployment(f"- {{name: etl, {fields}}}"), **(files or {})}, options)


def app(fields, more=""):
    return top(f"resources: {{apps: {{it: {{name: it, {fields}}}}}, {more}}}")


OWN_ROOT = "workspace: {root_path: /Workspace/Teams/etl}"
APP_ITSELF = "{level: CAN_VIEW, service_principal_name: '${resources.apps.it.service_principal_client_id}'}"
WITHOUT_DBFS = '{"environments": {"default": {"profile": "default"}}}'
SINGLE_NODE = {
    "profile": "spark.databricks.cluster.profile: singleNode",
    "master": "spark.master: 'local[*]'",
    "tag": "ResourceClass: SingleNode",
}


def single_node(lacking):
    parts = {name: f"«a: b¦{text}»" if name == lacking else text for name, text in SINGLE_NODE.items()}
    return cluster("num_workers: 0, spark_conf: {{{profile}, {master}}}, custom_tags: {{{tag}}}".format(**parts))


def library_on(version, library="whl: a.whl", more=""):
    machine = f"{{spark_version: {version}.x-scala2.12, node_type_id: i3.xlarge}}"
    return job(f"tasks: [{{task_key: a, {RUN}, libraries: [{{{library}}}], new_cluster: {machine}}}]", more)


CHECKS = {
    "alert-without-rule": job("email_notifications: {«on_streaming_backlog_exceeded¦on_failure»: [a@example.com]}"),
    "app-permission": app(
        "source_code_path: ., resources: [{name: j, job: {id: '${resources.jobs.j.id}', permission: CAN_VIEW}}]",
        f"jobs: {{j: {{permissions: [{{level: CAN_VIEW, group_name: users}}, «¦{APP_ITSELF}»]}}}}",
    ),
    "cloud-mismatch": cluster("driver_node_type_id: «Standard_D4ds_v5¦i3.xlarge»"),
    "cluster-override": production(OWN_ROOT, cluster_id="«abc¦»"),
    "compute-conflict": task(f"{RUN}, existing_cluster_id: abc, «new_cluster: {{{MACHINE}}}¦»"),
    "compute-id": top("  «compute_id¦cluster_id»: abc"),
    "conflicting-fields": schedule(more="«continuous: {pause_status: UNPAUSED}¦»"),
    "cron-never-fires": schedule("0 0 0 «31¦30» 6 ?"),
    "dbfs-init-script": cluster("init_scripts: [{«dbfs¦volumes»: {destination: /Volumes/a/b/c/x.sh}}]"),
    "dbx-octal": workflow(
        f"tasks: [{NOTEBOOK_TASK}], timeout_seconds: {{{{ var['n'] }}}}",
        {"conf/vars.yml": "n: «010¦10»"},
        jinja_variables_file="conf/vars.yml",
    ),
    "dbx-old-runtime": workflow(
        "tasks: [{task_key: a, spark_python_task: {python_file: 'file://main.py'},"
        " new_cluster: {spark_version: «10.4¦99.1».x-scala2.12, node_type_id: i3.xlarge}}]",
        {".dbx/project.json": WITHOUT_DBFS},
    ),
    "dbx-permissions": workflow(f"tasks: [{NOTEBOOK_TASK}], «permissions: {{access_control_list: [a]}}¦»"),
    "dbx-undefined": workflow(
        f"tasks: [{NOTEBOOK_TASK}], description: 'a{{{{ «nothing¦1» }}}}'", name="conf/deployment.yml.j2"
    ),
    "deployer-not-listed": top(f"permissions: [{{level: CAN_MANAGE, user_name: «b@example.com¦{USER}»}}]"),
    "double-workspace-prefix": job("description: '«/Workspace¦»${workspace.file_path}/a'"),
    "duplicate-name": job(f"environments: [{ENVIRONMENT}, «{ENVIRONMENT}¦»]"),
    "environment-on-cluster": task(
        f"{RUN}, environment_key: main, «existing_cluster_id: abc¦»", f"environments: [{ENVIRONMENT}]"
    ),
    "expired-waiver": waiver("resources: [jobs.it], until: «2001¦2999»-01-01"),
    "expiring-waiver": waiver(f"resources: [jobs.it], until: «{date.today()}¦2999-01-01»"),
    "ignored-by-pool": cluster("«instance_pool_id: pool¦»"),
    "ignored-cluster-variable": top("targets: {t: {«default: true¦mode: development»}}")._replace(
        environment="DATABRICKS_CLUSTER_ID"
    ),
    "ignored-override": top("workspace: {file_path: /a}\ntargets: {t: {workspace: {file_path: '«¦/b»'}}}"),
    "incomplete": cluster("is_single_node: true, «¦kind: CLASSIC_PREVIEW»"),
    "index-in-code": code("# MAGIC %pip install x «--index-url https://packages.example.com/simple¦»"),
    "invalid-condition": task("condition_task: {op: LESS_THAN, left: '«small¦2»', right: '3'}"),
    "invalid-cron": schedule("«¦0 »30 4 * * ?"),
    "invalid-loop": task(f"for_each_task: {{inputs: '«a¦[1]»', task: {{task_key: b, {RUN}}}}}"),
    "invalid-name": job("parameters: [{name: run« ¦_»date, default: a}]"),
    "invalid-outcome": after(GATE, "task_key: gate, outcome: '«passed¦true»'"),
    "invalid-owner": job("permissions: [{level: IS_OWNER, «group¦user»_name: a@example.com}]"),
    "invalid-principal": job(f"run_as: {{service_principal_name: «Deployer¦{PRINCIPAL}»}}"),
    "invalid-recipient": job("email_notifications: {on_failure: [a«¦@example.com»]}"),
    "invalid-runtime": cluster("node_type_id: i3.xlarge", "spark_version: 99.1« LTS¦.x-scala2.13»"),
    "invalid-source": task("notebook_task: {notebook_path: /Shared/a, source: «GIT¦WORKSPACE»}"),
    "invalid-tag": job("tags: {team: a« ¦_»b}", "workspace: {host: 'https://1.2.gcp.databricks.com'}"),
    "legacy-run-as": top(f"run_as: {{user_name: {USER}}}\nexperimental: {{use_legacy_run_as: «true¦false»}}"),
    "likely-refused": task(f"for_each_task: {{inputs: '[1]', concurrency: «101¦100», task: {{task_key: b, {RUN}}}}}"),
    "malformed-reference": job("description: '${«vars¦var».a}'", "variables: {a: {default: b}}"),
    "merged-duplicate": job(f"tasks: [{{task_key: a, {RUN}}}, {{task_key: «a¦b», {RUN}}}]"),
    "missed-override": job(
        f"tasks: [{{task_key: load, {RUN}}}]",
        "targets: {t: {resources: {jobs: {it: {tasks: [{task_key: «laod¦load», max_retries: 1}]}}}}}",
    ),
    "missing-dependency": after(f"{{task_key: a, {RUN}}}", "task_key: «c¦a»"),
    "missing-field": job("parameters: [{name: a, «¦default: b»}]"),
    "missing-outcome": after(GATE, "task_key: gate, «¦outcome: 'true'»"),
    "missing-run-target": code("# MAGIC %run «.¦/Shared»/b"),
    "nested-include": top("include: [more.yml]", {"more.yml": "«include: [x.yml]¦resources: {}»"}),
    "no-compute": [
        task(f"{kind}, «¦existing_cluster_id: abc»")
        for kind in (
            "spark_python_task: {python_file: main.py}",
            "python_wheel_task: {package_name: a, entry_point: b}",
            "spark_jar_task: {main_class_name: A}",
            "spark_submit_task: {parameters: [a]}",
            "dbt_task: {commands: [dbt run], project_directory: other}",
        )
    ],
    "not-for-job-clusters": task(f"{RUN}, new_cluster: {{{MACHINE}, «autotermination_minutes: 30¦»}}"),
    "not-in-bundle": task("notebook_task: {notebook_path: '${workspace.file_path}/«b¦a»'}"),
    "not-synced": job(f"tasks: [{{task_key: a, {RUN}}}]", "sync: {exclude: [«a¦main».py]}"),
    "not-upstream": job(
        f"tasks: [{{task_key: a, {RUN}}}, {{task_key: b, «¦depends_on: [{{task_key: a}}],»"
        " notebook_task: {notebook_path: a.py, base_parameters: {p: '{{tasks.a.values.n}}'}}}]"
    ),
    "nothing-to-run": task(f"«¦{RUN}»"),
    "nothing-to-sync": top("sync: {exclude: ['«*¦a.py»']}"),
    "number-as-text": job("description: «1.10¦'1.10'»"),
    "old-runtime-for-wheel": [
        library_on("«13.0¦13.1»"),
        library_on("12.2", "whl: «a.whl¦/Volumes/a/b/c/a.whl»"),
        library_on("12.2", more="experimental: {python_wheel_wrapper: «false¦true»}"),
        task(
            f"{RUN}, libraries: [{{jar: a.whl}}], job_cluster_key: c",
            "job_clusters: [{job_cluster_key: c, new_cluster: {spark_version: «12.2¦99.1».x, node_type_id: a}}]",
        ),
        top(
            "resources:\n  clusters: {c: {spark_version: «12.2¦99.1».x, node_type_id: i3.xlarge}}\n"
            f"  jobs: {{it: {{tasks: [{{task_key: a, {RUN}, libraries: [{{whl: a.whl}}],"
            " existing_cluster_id: '${resources.clusters.c.id}'}]}}"
        ),
    ],
    "one-resource-per-file": top("include: [a.job.yml]", {"a.job.yml": "resources: {jobs: {a: {}, «b: {}¦»}}"}),
    "out-of-range": cluster("autoscale: {min_workers: «3¦2», max_workers: 2}"),
    "pattern-in-root": top()._replace(folder="shop«[1]¦1»"),
    "permission-overlap": job(
        "permissions: [{level: CAN_VIEW, group_name: «users¦guests»}]",
        "permissions: [{level: CAN_MANAGE, group_name: users}]",
    ),
    "policy-defaults": under_policy(
        "num_workers: {type: unlimited, defaultValue: 2, isOptional: true}", "«¦apply_policy_default_values: true»"
    ),
    "policy-definition": under_policy("num_workers: {type: «rang¦range», maxValue: 4}", "num_workers: 2"),
    "policy-fit": under_policy("«autotermination_minutes¦num_workers»: {type: fixed, value: 30}"),
    "policy-rule": under_policy("«num_wrkers¦num_workers»: {type: fixed, value: 2}"),
    "policy-violation": under_policy("num_workers: {type: range, maxValue: 4}", "num_workers: «5¦4»"),
    "production-permissions": production(f"{OWN_ROOT}, «¦permissions: [{{level: CAN_MANAGE, user_name: {USER}}}]»"),
    "production-root-path": production(f"«¦{OWN_ROOT}»"),
    "production-root-path-advice": production(f"«¦{OWN_ROOT}»", user=PRINCIPAL),
    "production-run-as": production(f"{OWN_ROOT}, «¦run_as: {{service_principal_name: {PRINCIPAL}}}»"),
    "production-user-path": production(f"workspace: {{root_path: /Workspace/«Users/{USER}¦Teams»/etl}}"),
    "proxy-in-code": code("os.environ['https_proxy'] = «'http://proxy.example.com:3128'¦proxy»"),
    "reference-in-login": top("variables: {a: {default: b}}\nworkspace: {«client_id¦root_path»: '/${var.a}'}"),
    "reference-in-name": top("targets: {t: {bundle: {name: '«${var.a}¦b»'}}}\nvariables: {a: {default: b}}"),
    "repeated-key": job("«name¦description»: other"),
    "resource-cycle": top(
        "resources: {jobs: {a: {name: '${resources.jobs.b.id}'}, b: {name: '«${resources.jobs.a.id}¦b»'}}}"
    ),
    "runtime-alias": cluster("node_type_id: i3.xlarge", "spark_version: '«auto:latest-lts¦99.1.x-scala2.13»'"),
    "secret-reference": cluster("spark_env_vars: {A: '{{« ¦»secrets/scope/key}}'}"),
    "self-containing-variable": top("variables: {a: {type: complex, default: {b: '«${var.a}¦c»'}}}"),
    "served-models": resource(
        "model_serving_endpoints",
        "name: it, config: {«served_models: [{model_name: a, model_version¦"
        "served_entities: [{entity_name: a, entity_version»: '1', scale_to_zero_enabled: true}]}",
    ),
    "serverless-libraries": task(f"{RUN}, libraries: [{{pypi: {{package: a}}}}], «¦existing_cluster_id: abc»"),
    "several-task-types": task(f"{RUN}, «pipeline_task: {{pipeline_id: x}}¦»"),
    "shallow-include": top("include: ['r/**/*.yml', «¦'r/*.yml'»]", {"r/a.yml": "{}", "r/b/c.yml": "{}"}),
    "shared-root": top("workspace: {root_path: /Workspace/«Shared¦Teams»/etl}"),
    "shared-state-path": top(
        "workspace: {root_path: '/Workspace/Teams/«shop¦${bundle.target}»'}\ntargets: {stg: {default: true}, prd: {}}"
    ),
    "single-node": [
        cluster("num_workers: «0¦1»"),
        cluster("num_workers: 0, «¦is_single_node: true, kind: CLASSIC_PREVIEW»"),
        cluster("num_workers: 0, «¦policy_id: abc»"),
        *map(single_node, SINGLE_NODE),
    ],
    "source-linked": top("presets: {source_linked_deployment: «true¦false»}"),
    "spot-driver": spot("SPOT_WITH_FALLBACK", "first_on_demand: «0¦1»"),
    "spot-driver-unset": spot("SPOT_WITH_FALLBACK", "«¦first_on_demand: 1»"),
    "spot-without-fallback": spot("SPOT«¦_WITH_FALLBACK»", "first_on_demand: 1"),
    "task-cycle": after(f"{{task_key: a, {RUN}, «depends_on: [{{task_key: b}}]¦»}}", "task_key: a"),
    "newer-cli": top("  databricks_cli_version: «'>= 9.0.0'¦'>= 1.0.0'»"),
    "deprecated-setting": top("  «terraform: {exec_path: x}¦uuid: x»"),
    "terraform-engine": top("  engine: «terraform¦direct»"),
    "token-in-code": code(f"token = '«dapi{'0123456789abcdef' * 2}¦»'"),
    "too-many": job("webhook_notifications: {on_start: [{id: a}, {id: b}, {id: c}, «{id: d}¦»]}"),
    "two-sizes": cluster("autoscale: {min_workers: 1, max_workers: 2}, «num_workers: 4¦»"),
    "two-versions": task(
        f"{RUN}, existing_cluster_id: abc, libraries: [{{pypi: {{package: a==1}}}}, {{pypi: {{package: «a¦b»==2}}}}]"
    ),
    "undefined-environment": task(f"{RUN}, environment_key: «Main¦main»", f"environments: [{ENVIRONMENT}]"),
    "undefined-job-cluster": task(
        f"{RUN}, job_cluster_key: «d¦c»", f"job_clusters: [{{job_cluster_key: c, new_cluster: {{{MACHINE}}}}}]"
    ),
    "undefined-parameter": parameter("{{job.«parameters.day¦id»}}"),
    "unknown-alert": resource(
        "pipelines",
        "name: it, libraries: [{notebook: {path: a.py}}],"
        " notifications: [{alerts: [on-update-«failed¦failure»], email_recipients: [a@example.com]}]",
    ),
    "unknown-dynamic-value": parameter("{{job.«start_date¦start_time.iso_date»}}"),
    "unknown-field": job("«descripton¦description»: a"),
    "unknown-resource": top("resources: {jobs: {a: {name: '${resources.jobs.«c¦b».id}'}, b: {name: b}}}"),
    "unknown-resource-field": top("resources: {jobs: {a: {name: '${resources.jobs.b.«nme¦name»}'}, b: {name: b}}}"),
    "unknown-time-zone": schedule(zone="Europe/«Berlim¦Berlin»"),
    "unknown-value": job("performance_target: «FAST¦STANDARD»"),
    "unmatched-name": waiver("resources: [jobs.it], targets: [default, «elsewhere¦»]"),
    "unmatched-sync-pattern": top("sync: {include: [«b¦a».py]}"),
    "unscoped-waiver": waiver("resources: [jobs.other], «¦bundles: [elsewhere]»", file="../dabwright.yml"),
    "unset-variable": code("import os\nos.environ«['X']¦.get('X')»"),
    "unsupported-runtime": cluster("node_type_id: i3.xlarge", "spark_version: «10.4¦99.1».x-scala2.12"),
    "unused-baseline": job(
        "description: a",
        files={
            ".dabwright/baseline.json": '{"version": 1, "findings": '
            '[«{"bundle": ".", "target": "default", "id": "standard/gone", "path": ""}¦»]}'
        },
    ),
    "unused-waiver": waiver("resources: [jobs.it]", "«tags: {owner: a}¦»"),
    "wrong-type": job("tags: «[a]¦{a: b}»"),
}

# Errors that no setting turns off.
REFUSALS = {
    "app-source": [
        app("«¦source_code_path: .»"),
        app("source_code_path: ., «git_source: {branch: main}¦»"),
        top("resources: {apps: {a: {name: aa, source_code_path: .}, b: {name: bb, source_code_path: «.¦other»}}}"),
    ],
    "cli-version": top("  databricks_cli_version: '«about 1¦>= 0.218.0, < 2.0.0»'"),
    "duplicate-key": top("resources: {jobs: {a: {name: a}}}\nscripts: {«a¦b»: {content: ls}}"),
    "empty-resource": top("resources: {jobs: {a: «¦{name: a}»}}"),
    "engine": top("  engine: «fast¦direct»"),
    "read-only": [
        resource("dashboards", "display_name: a, warehouse_id: b, serialized_dashboard: '{}', «etag: '1'¦»"),
        job("deployment: {kind: BUNDLE, «deployment_id: a¦»}"),
        job("deployment: {kind: BUNDLE, «version_id: a¦»}"),
    ],
    "reference-as-block": top("variables: {a: {type: complex, default: {}}}\nsync: «${var.a}¦{}»"),
    "reference-in-key": top("resources: {jobs: {'«${bundle.name}¦a»': {name: a}}}"),
    "required": [
        resource("dashboards", "display_name: '« ¦a»', warehouse_id: b, serialized_dashboard: '{}'"),
        resource("dashboards", "display_name: a, serialized_dashboard: '{}', «¦warehouse_id: b»"),
        resource("sql_warehouses", "«¦name: a»"),
        resource("schemas", "name: a, catalog_name: b, grants: [{privileges: [SELECT], «¦principal: users»}]"),
        resource("schemas", "name: a, catalog_name: b, grants: [{principal: users, privileges: [«¦SELECT»]}]"),
        resource("secret_scopes", "name: a, permissions: [{level: READ, «¦group_name: users»}]"),
    ],
    "run-trigger": [
        resource("job_runs", "job_id: 1, lifecycle: {triggers: [{on_bundle_deploy: «false¦true»}]}"),
        resource("job_runs", "job_id: 1, lifecycle: {triggers: [{on_bundle_deploy: true}], «prevent_destroy: true¦»}"),
    ],
    "script": [
        top("scripts: {a: {content: '«¦ls»'}}"),
        top("scripts: {a: {content: 'echo «${bundle.name}¦$NAME»'}}"),
        top("scripts: {a: {content: ls, env: {A: '${«resources.jobs.a.id¦bundle.name»}'}}}"),
    ],
}


def each(table):
    for id, cases in table.items():
        for case in cases if isinstance(cases, list) else [cases]:
            yield pytest.param(id, case, id=id)


def findings(case, side, repository, monkeypatch):
    def chosen(text):
        return re.sub("«(.*?)¦(.*?)»", lambda sides: sides[side], text)

    (repository / ".git").mkdir(parents=True)
    root = repository / chosen(case.folder)
    files = {**FILES, **{name: chosen(text) for name, text in case.files.items()}}
    if case.config is None:
        dbx_project(root, files, inplace_jinja_support=True)
    else:
        write_files(root, {**files, "databricks.yml": f"bundle:\n  name: shop\n{chosen(case.config)}\n"})
    if case.environment:
        monkeypatch.setenv(case.environment, "abc")
    monkeypatch.chdir(root)
    options = {name: chosen(value) or None for name, value in case.options.items()}
    with Project(root, **{"offline": True, "user": USER, **options}) as project:
        return project.validate().diagnostics


def test_every_check_has_a_case():
    assert {*CHECKS, "unlisted-folder-access"} == REGISTERED.keys()


@pytest.mark.parametrize(("id", "case"), [*each(CHECKS), *each(REFUSALS)])
def test_the_mistake_is_found_and_its_mended_twin_is_not(id, case, tmp_path, monkeypatch):
    mistaken = findings(case, 1, tmp_path / "mistaken", monkeypatch)
    assert id in {it.id for it in mistaken if it.severity != "not-checked"}, [it[:3] for it in mistaken]
    if id in REFUSALS:
        assert {it.severity for it in mistaken if it.id == id} == {"error"}
    # An error could have stopped the validation before it reached the check.
    mended = findings(case, 2, tmp_path / "mended", monkeypatch)
    assert [it[:3] for it in mended if it.id == id or it.severity == "error"] == []


def test_unlisted_folder_access_which_needs_a_workspace(tmp_path, workspace):
    config = {"bundle": {"name": "shop"}, "permissions": [{"level": "CAN_MANAGE", "user_name": workspace.user}]}
    root = write_files(tmp_path, {"databricks.yml": config})
    assert "[unlisted-folder-access]" not in dabwright(root, "deploy").ok.stderr
    assert "[unlisted-folder-access]" not in dabwright(root, "validate").ok.stderr
    guest = {"access_control_list": [{"user_name": "guest@example.com", "permission_level": "CAN_MANAGE"}]}
    folder = workspace.client.get("/api/2.0/workspace/get-status", {"path": ROOT})["object_id"]
    workspace.client.request("PATCH", f"/api/2.0/permissions/directories/{folder}", guest)
    assert "[unlisted-folder-access]" in dabwright(root, "validate").ok.stderr
