"""Keys and behaviour that the official CLI gained after the release that we can run beside us."""

import io
import json
import tarfile

import pytest
from support.checkouts import STATE, job, pipeline, remote_state
from support.commands import write_files
from support.resource_samples import SAMPLES

from dabwright.local.server.routing import Reply


def waits_for(shop, key):
    return [it["node"] for it in shop("plan", "-o", "json").ok.json["plan"][f"resources.{key}"].get("depends_on", [])]


def resolved(shop):
    return shop("validate", "--offline", "-o", "json").ok.json


@pytest.mark.parametrize("entry", ["raw", "schemas.raw", "schemas.raw.grants"])
def test_depends_on_orders_a_deploy_and_is_not_sent(shop, workspace, entry):
    grants = [{"principal": "analysts", "privileges": ["SELECT"]}]
    shop.resources["schemas"] = {"raw": SAMPLES["schemas"].config | {"grants": grants}}
    shop.resources["jobs"]["etl"]["lifecycle"] = {"depends_on": [entry]}
    assert waits_for(shop, "jobs.etl") == ["resources.schemas.raw" + ".grants" * entry.endswith("grants")]
    assert shop("deploy").ok
    sent = [it for it in workspace.writes() if "jobs/create" in it.path or "unity-catalog" in it.path]
    assert "jobs/create" in sent[-1].path
    assert b"depends_on" not in sent[-1].body
    assert shop.actions() == {}


@pytest.mark.parametrize("kind", ["apps", "clusters", "sql_warehouses"])
def test_depends_on_is_no_drift_where_lifecycle_is_a_setting(shop, kind):
    shop.resources[kind] = {"it": SAMPLES[kind].config}
    assert shop("deploy").ok
    shop.resources[kind]["it"] = SAMPLES[kind].config | {"lifecycle": {"depends_on": ["etl"]}}
    assert shop.actions() == {}


@pytest.mark.parametrize(("entry", "said"), [("jobs.elt", 'did you mean "jobs.etl"'), ("report", "cannot depend on")])
def test_depends_on_must_name_another_resource(shop, entry, said):
    shop.resources["jobs"]["report"] = job("report", lifecycle={"depends_on": [entry]})
    assert said in shop("validate", "--offline").stderr


def test_a_circle_of_depends_on_is_refused(shop):
    shop.resources["jobs"] = {a: job(a, lifecycle={"depends_on": [b]}) for a, b in ("ab", "ba")}
    assert "reference-cycle" in shop("plan").stderr


def test_a_target_switches_off_presets_protection_and_deployment_settings(shop):
    def settings(is_on):
        return {
            "presets": {"name_prefix": "x_" * is_on, "jobs_max_concurrent_runs": 7 * is_on},
            "bundle": {"name": "shop", "deployment": {"fail_on_active_runs": is_on}},
        }

    shop.resources["jobs"]["etl"]["lifecycle"] = {"prevent_destroy": True}
    lifted = {"resources": {"jobs": {"etl": {"lifecycle": {"prevent_destroy": False}}}}}
    shop.config |= settings(True) | {"targets": {"dev": settings(False) | lifted}}
    config = resolved(shop)
    etl = config["resources"]["jobs"]["etl"]
    assert (etl["name"], etl["max_concurrent_runs"], etl["lifecycle"], config["bundle"]["deployment"]) == (
        "etl",
        1,
        {},
        {},
    )


def test_jobs_and_pipelines_run_as_a_group_and_an_alert_cannot(shop):
    shop.config["run_as"] = group = {"group_name": "etl-runners"}
    shop.resources["pipelines"] = {"flow": pipeline("flow")}
    assert [it["run_as"] for kind in resolved(shop)["resources"].values() for it in kind.values()] == [group, group]
    shop.resources["alerts"] = {"late": SAMPLES["alerts"].config}
    assert "alerts.late cannot run as a group" in shop("validate", "--offline").stderr


def test_files_of_variables_and_a_project_environment_get_their_workspace_paths(shop):
    write_files(shop.root, {"conf/job.env": "A=1\n", "pyproject.toml": ""})
    shop.resources["jobs"]["etl"] |= {
        "environment_variables": [{"environment_variables_key": "vars", "spec": {"files": ["conf/job.env"]}}],
        "environments": [{"environment_key": "env", "spec": {"project_environment": "./pyproject.toml"}}],
    }
    config = resolved(shop)
    etl, files = config["resources"]["jobs"]["etl"], config["workspace"]["file_path"]
    assert etl["environment_variables"][0]["spec"]["files"] == [f"{files}/conf/job.env"]
    assert etl["environments"][0]["spec"]["project_environment"] == f"{files}/pyproject.toml"


def test_a_schedule_by_reference_is_paused_with_the_one_that_it_names(shop, workspace):
    shop.config["presets"] = {"trigger_pause_status": "PAUSED"}
    shop.resources["jobs"]["etl"]["schedule"] = {"quartz_cron_expression": "0 0 3 * * ?", "timezone_id": "UTC"}
    shop.resources["jobs"]["copy"] = job("copy", schedule="${resources.jobs.etl.schedule}")
    assert shop("deploy").ok
    assert [it["schedule"]["pause_status"] for it in workspace.jobs()] == ["PAUSED", "PAUSED"]


@pytest.mark.parametrize(
    ("pin", "warns"),
    [
        (">= 1.24.0", True),
        ("2.*", True),
        (">= 1.30.0, < 2.0.0", True),
        (">= 1.23.1", False),
        ("1.*", False),
        ("< 3.0.0", False),
        ("0.218.0", False),
    ],
)
def test_a_version_beyond_the_release_that_we_match_is_a_warning(shop, pin, warns):
    shop.config["bundle"]["databricks_cli_version"] = pin
    assert ("newer-cli" in shop("validate", "--offline").ok.stderr) == warns


def test_in_place_deployment_falls_back_to_uploading(shop):
    shop.config["workspace"] = {"sync_mode": "in-place"}
    assert "own terminal" in shop("deploy").ok.stderr
    assert resolved(shop)["workspace"]["sync_mode"] == "overwrite"


@pytest.mark.parametrize(("version", "form"), [(2, "{"), (3, "sha256_hashed_in_state:")])
def test_a_state_keeps_its_version_and_its_form_of_a_dashboard(shop, workspace, version, form):
    def stored(state):
        return state["state"]["resources.dashboards.board"]["state"]

    board = dict(SAMPLES["dashboards"].config)
    shop.resources["dashboards"] = {"board": board}
    assert shop("deploy").ok
    state = remote_state(workspace)
    assert state["state_version"] == 2
    if version == 3:
        stored(state)["serialized_dashboard"] = form + "0" * 64
        state |= {"state_version": 3, "serial": state["serial"] + 1, "cli_version": "1.23.0"}
        workspace.files.write(f"{STATE}/resources.json", json.dumps(state).encode())
    board["serialized_dashboard"] = json.dumps({"pages": [{"name": "a", "displayName": "<é> " * 30}]})
    assert "1 changed" in shop("deploy").ok.stderr
    state = remote_state(workspace)
    assert (state["state_version"], stored(state)["serialized_dashboard"][: len(form)]) == (version, form)
    assert shop.actions() == {}


def test_a_code_folder_is_packed_and_goes_up_only_when_it_changes(shop, workspace):
    def deployed():
        assert shop("deploy", "--ignore", "preflight").ok
        return workspace.jobs()[0]["tasks"][0]["ai_runtime_task"]["code_source_path"]

    write_files(
        shop.root, {"src/train.py": "1\n", "src/run.log": "", "src/command.sh": "true\n", ".gitignore": "*.log\n"}
    )
    compute = {"accelerator_type": "GPU_1xA10", "accelerator_count": 1}
    task = {
        "experiment": "e",
        "code_source_path": "./src",
        "deployments": [{"command_path": "src/command.sh", "compute": compute}],
    }
    shop.resources["jobs"]["etl"]["tasks"] = [{"task_key": "train", "ai_runtime_task": task}]
    first = deployed()
    with tarfile.open(fileobj=io.BytesIO(workspace.files.read(first))) as archive:
        assert archive.getnames() == ["src/command.sh", "src/train.py"]
    assert deployed() == first
    write_files(shop.root, {"src/train.py": "2\n"})
    assert deployed() != first
    assert workspace.files.read(first) is None
    shop.config["sync"] = {"exclude": ["src"]}
    assert "has no files to upload" in shop("plan", "--ignore", "preflight").stderr


def test_a_reference_to_text_where_a_number_is_needed_stops_the_plan(shop):
    tasks = [{"task_key": "next", "run_job_task": {"job_id": "${resources.jobs.etl.name}"}}]
    shop.resources["jobs"]["after"] = job("after", tasks=tasks)
    assert "reference-type" in shop("plan").stderr


@pytest.mark.parametrize(
    "setting", [{"workspace": {"sync_mode": "immutable"}}, {"experimental": {"immutable_folder": True}}]
)
def test_each_change_goes_to_a_new_immutable_folder_and_no_change_to_none(shop, workspace, setting):
    def deployed():
        assert shop("deploy").ok
        task = workspace.jobs()[0]["tasks"][0]
        folder = task["notebook_task"]["notebook_path"].removesuffix("/files/main")
        assert task["notebook_task"]["base_parameters"] == {"conf": f"{folder}/files/conf.txt"}
        assert task["libraries"] == [{"jar": f"{folder}/artifacts/.internal/lib.jar"}]
        assert workspace.files.read(f"{folder}/artifacts/.internal/lib.jar") == b"jar"
        return folder

    shop.config |= setting
    write_files(shop.root, {"conf.txt": "1", "lib.jar": "jar"})
    task = shop.resources["jobs"]["etl"]["tasks"][0]
    task |= {"existing_cluster_id": "0101-120000-aaaaaaaa", "libraries": [{"jar": "./lib.jar"}]}
    task["notebook_task"]["base_parameters"] = {"conf": "${workspace.file_path}/conf.txt"}
    shown = resolved(shop)["resources"]["jobs"]["etl"]["tasks"][0]["notebook_task"]
    assert shown["base_parameters"] == {"conf": "${workspace.snapshot_path}/files/conf.txt"}
    first = deployed()
    assert (shop.actions(), deployed()) == ({}, first)
    assert sum("repos/snapshots" in it.path for it in workspace.writes()) == 1
    write_files(shop.root, {"conf.txt": "2"})
    assert shop.actions() == {"jobs.etl": "update"}
    saved = shop.root.parent / "plan.json"
    saved.write_text(shop("plan", "-o", "json").ok.stdout, encoding="utf-8")
    assert shop("deploy", "--plan", saved).ok
    assert [workspace.files.read(f"{it}/files/conf.txt") for it in (first, deployed())] == [b"1", b"2"]


@pytest.mark.parametrize(("priority", "warns"), [("BEST_EFFORT", False), ("CRITICAL", False), ("URGENT", True)])
def test_priority_classes_of_the_official_cli_are_known(shop, priority, warns):
    task = {"experiment": "e", "deployments": [], "priority_class": priority}
    shop.resources["jobs"]["etl"]["tasks"] = [{"task_key": "train", "ai_runtime_task": task}]
    assert (priority in shop("validate", "--offline", "--ignore", "preflight").stderr) == warns


def test_an_unlocked_immutable_folder_stops_a_deploy_until_force_moves_to_a_new_one(shop, workspace):
    def folder():
        return workspace.jobs()[0]["tasks"][0]["notebook_task"]["notebook_path"].removesuffix("/files/main")

    def inspect(request):
        if request.path.endswith("snapshots:inspect"):
            return Reply.json({"status": {"dirty": json.loads(request.body)["snapshot_content_path"] == first}})
        return None

    shop.config["workspace"] = {"sync_mode": "immutable"}
    assert shop("deploy").ok
    first, workspace.interceptor = folder(), inspect
    assert "immutable-folder-changed" in shop("deploy", "--auto-approve").stderr
    assert folder() == first
    assert shop("deploy", "--force").ok
    second = folder()
    assert (second != first, shop.actions()) == (True, {})
    write_files(shop.root, {"new.txt": "1"})
    assert shop("deploy").ok
    (shop.root / "new.txt").unlink()
    assert shop("deploy").ok
    assert folder() == second
