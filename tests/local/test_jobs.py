"""Jobs, pipelines and permissions, with the real SDK as the client."""

import time

import pytest
from databricks.sdk import errors
from databricks.sdk.service import iam, jobs, pipelines

from dabwright.client.errors import RequestError


def tasks(count):
    return [jobs.Task(f"t{n}", notebook_task=jobs.NotebookTask("/Shared/n")) for n in range(count)]


def direct_levels(permissions):
    return {
        entry.user_name or entry.group_name: held.permission_level.value
        for entry in permissions.access_control_list
        for held in entry.all_permissions
        if not held.inherited
    }


def entry(level, **principal):
    return iam.AccessControlRequest(permission_level=iam.PermissionLevel(level), **principal)


def test_a_job_gains_the_servers_defaults_and_a_reset_replaces_all_but_its_identity(workspace):
    api, run_as = workspace.sdk.jobs, jobs.JobRunAs(user_name="robot@example.com")
    id = api.create(
        tasks=tasks(1), tags={"a": "b"}, run_as=run_as, schedule=jobs.CronSchedule("0 0 1 * * ?", "UTC")
    ).job_id
    job = api.get(id)
    assert (job.creator_user_name, job.run_as_user_name) == (workspace.user, "robot@example.com")
    assert (job.settings.name, job.settings.schedule.pause_status) == ("Untitled", jobs.PauseStatus.UNPAUSED)
    assert job.settings.tasks[0].run_if == jobs.RunIf.ALL_SUCCESS
    assert job.settings.tasks[0].notebook_task.source == jobs.Source.WORKSPACE

    api.reset(id, jobs.JobSettings(name="new"))
    settings = api.get(id).settings
    assert (settings.name, settings.tags, settings.run_as) == ("new", None, run_as)

    (listed,) = workspace.client.get("/api/2.2/jobs/list")["jobs"]
    assert (listed["run_as_user_name"], "run_as" in listed["settings"]) == ("robot@example.com", False)

    api.delete(id)
    for call in (api.get, api.delete, api.run_now):
        with pytest.raises(errors.NotFound):
            call(id)


def test_an_update_merges_tasks_by_key(workspace):
    api = workspace.sdk.jobs
    id = api.create(name="kept", tags={"a": "b"}, tasks=tasks(3)).job_id
    change = jobs.JobSettings(tasks=[jobs.Task("t1", description="edited")])
    api.update(id, new_settings=change, fields_to_remove=["tags", "tasks/t2"])
    settings = api.get(id).settings
    assert (settings.name, settings.tags) == ("kept", None)
    assert [(task.task_key, task.description) for task in settings.tasks] == [("t0", None), ("t1", "edited")]


def test_long_jobs_come_in_pages_of_a_hundred(workspace):
    parameters = [jobs.JobParameterDefinition(f"p{n}", "") for n in range(101)]
    id = workspace.sdk.jobs.create(tasks=tasks(250), parameters=parameters).job_id
    pages = [page["settings"] for page in workspace.client.pages("/api/2.2/jobs/get", {"job_id": id})]
    assert [(len(page["tasks"]), len(page.get("parameters", ()))) for page in pages] == [(100, 100), (100, 1), (50, 0)]
    (listed,) = workspace.client.get("/api/2.2/jobs/list", {"expand_tasks": True})["jobs"]
    assert (len(listed["settings"]["tasks"]), listed["has_more"]) == (100, True)
    for job in (workspace.sdk.jobs.get(id), *workspace.sdk.jobs.list(expand_tasks=True)):
        assert [task.task_key for task in job.settings.tasks] == [f"t{n}" for n in range(250)]


def test_the_list_is_newest_first_and_survives_deletions_between_pages(workspace):
    api = workspace.sdk.jobs
    ids = [api.create(name=f"Job {n}", tasks=tasks(1)).job_id for n in range(25)]
    assert len(workspace.client.get("/api/2.2/jobs/list")["jobs"]) == 20
    assert [(job.job_id, job.settings.tasks) for job in api.list(name="job 7")] == [(ids[7], [])]
    with pytest.raises(errors.InvalidParameterValue):
        list(api.list(limit=101))
    assert [api.delete(job.job_id) or job.job_id for job in api.list(limit=4)] == ids[::-1]
    assert workspace.client.get("/api/2.2/jobs/list") == {}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tasks": [{"task_key": "a"}, {"task_key": "a"}]}, "Duplicate task_key 'a'"),
        ({"tasks": [{"task_key": ""}]}, "Missing required field: task_key"),
        ({"tasks": [{"task_key": "a", "depends_on": [{"task_key": "b"}]}]}, "depends on 'b'"),
        ({"tasks": [{"task_key": "a", "depends_on": [{"task_key": "a"}]}]}, "circle: a -> a"),
        ({"tasks": [{"task_key": "a", "job_cluster_key": "c"}]}, "'c' is not defined"),
        ({"tasks": [{"task_key": f"t{n}"} for n in range(1001)]}, "at most 1000 tasks"),
        ({"git_source": {"git_url": "u"}}, "git_provider is required"),
        ({"tags": ["a"]}, "tags must be of type"),
        ({"timeout_seconds": "soon"}, "timeout_seconds must be of type int"),
        ({"access_control_list": [{"user_name": "u", "permission_level": "CAN_USE"}]}, "CAN_USE is not a level"),
    ],
)
def test_a_bad_job_is_refused_and_not_kept(workspace, settings, message):
    with pytest.raises(RequestError, match=message) as raised:
        workspace.client.post("/api/2.2/jobs/create", settings)
    assert (raised.value.status, workspace.jobs()) == (400, [])


def test_version_2_1_reaches_the_same_jobs(workspace):
    made = workspace.client.post("/api/2.1/jobs/create", {"name": "old"})
    assert workspace.sdk.jobs.get(made["job_id"]).settings.name == "old"


def test_scalars_take_the_type_of_their_field(workspace):
    workspace.client.post("/api/2.2/jobs/create", {"name": 7, "timeout_seconds": "60", "tags": {"a": True, "b": None}})
    (job,) = workspace.jobs()
    assert (job["name"], job["timeout_seconds"], job["tags"]) == ("7", 60, {"a": "true"})


def test_a_job_always_has_one_owner(workspace):
    api, id = workspace.sdk.permissions, str(workspace.sdk.jobs.create().job_id)
    assert direct_levels(api.get("jobs", id)) == {workspace.user: "IS_OWNER"}
    with pytest.raises(errors.InvalidParameterValue, match="exactly one owner"):
        api.set("jobs", id, access_control_list=[entry("CAN_VIEW", group_name="readers")])
    patched = api.update("jobs", id, access_control_list=[entry("CAN_VIEW", group_name="readers")])
    assert direct_levels(patched) == {workspace.user: "IS_OWNER", "readers": "CAN_VIEW"}
    api.set("jobs", id, access_control_list=[entry("IS_OWNER", user_name="heir")])
    workspace.sdk.jobs.reset(int(id), jobs.JobSettings(name="edited"))
    assert direct_levels(api.get("jobs", id)) == {"heir": "IS_OWNER"}
    assert [e.group_name for e in api.get("jobs", id).access_control_list if e.all_permissions[0].inherited] == [
        "admins"
    ]


def test_a_folder_has_permissions_by_its_object_id(workspace):
    workspace.sdk.workspace.mkdirs("/Shared/team")
    id = str(workspace.sdk.workspace.get_status("/Workspace/Shared/team").object_id)
    given = workspace.sdk.permissions.set("directories", id, access_control_list=[entry("CAN_READ", group_name="g")])
    assert direct_levels(given) == {"g": "CAN_READ"}
    workspace.sdk.workspace.delete("/Shared/team")
    with pytest.raises(errors.NotFound):
        workspace.sdk.permissions.get("directories", id)


@pytest.mark.parametrize(
    ("path", "levels"),
    [("/Users", {}), ("/Shared", {"users": "CAN_MANAGE"}), ("/Users/other", {"other": "CAN_MANAGE"})],
)
def test_the_top_folders_and_homes_do_not_belong_to_whoever_came_first(workspace, path, levels):
    workspace.sdk.workspace.mkdirs("/Users/other/project")
    id = str(workspace.sdk.workspace.get_status(path).object_id)
    assert direct_levels(workspace.sdk.permissions.get("directories", id)) == levels


def test_a_pipelines_name_is_unique_unless_it_says_otherwise(workspace):
    api = workspace.sdk.pipelines
    first = api.create(name="it's 100%").pipeline_id
    assert api.get(first).spec.storage == f"dbfs:/pipelines/{first}"
    with pytest.raises(errors.ResourceAlreadyExists):
        api.create(name="it's 100%")
    second = api.create(name="it's 100%", catalog="main", allow_duplicate_names=True).pipeline_id
    api.update(second, name="it's 100%", catalog="other")
    assert (api.get(second).spec.catalog, api.get(second).spec.storage) == ("other", None)
    api.create(name="another")
    assert [found.pipeline_id for found in api.list_pipelines(filter="name LIKE 'it''s%'", max_results=1)] == [
        first,
        second,
    ]
    api.delete(first)
    with pytest.raises(errors.NotFound):
        api.get(first)


def test_an_update_of_a_pipeline_with_no_code_fails_and_says_why(workspace):
    api = workspace.sdk.pipelines
    id = api.create(name="p").pipeline_id
    update_id = api.start_update(id, full_refresh=True).update_id
    while (update := api.get_update(id, update_id).update).state == pipelines.UpdateInfoState.RUNNING:
        time.sleep(0.01)
    assert (update.state, update.full_refresh) == (pipelines.UpdateInfoState.FAILED, True)
    (event,) = api.list_pipeline_events(id, filter=f"update_id = '{update_id}'")
    assert "has no source files" in event.message
