import datetime

import pytest
from support.local_jobs import FOLDER, notebook, notebook_task, python_task, task

from dabwright.client.errors import RequestError


def condition(key, left, op, right, *after):
    return task(key, *after, condition_task={"left": left, "op": op, "right": right})


def passing(key, *after, **settings):
    return {**condition(key, "1", "EQUAL_TO", "1", *after), **settings}


def test_branches_run_side_by_side_and_join(jobs):
    meet = """
        import pathlib, sys, time
        pathlib.Path("/dbfs", sys.argv[1]).touch()
        while not pathlib.Path("/dbfs", sys.argv[2]).exists():
            time.sleep(0.01)
    """
    jobs.upload({"meet.py": meet})
    run = jobs.run(
        python_task("join", "echo.py", after=["a", "b"]),
        python_task("a", "meet.py", "a", "b", timeout_seconds=60),
        python_task("b", "meet.py", "b", "a", timeout_seconds=60),
    ).ok
    assert run.task("join")["start_time"] >= max(run.task(key)["end_time"] for key in "ab")


def test_run_if(jobs):
    expected = {
        # The rule, and the result after: two successes, one of each, two failures.
        "ALL_SUCCESS": ("SUCCESS", "UPSTREAM_FAILED", "UPSTREAM_FAILED"),
        "AT_LEAST_ONE_SUCCESS": ("SUCCESS", "SUCCESS", "UPSTREAM_FAILED"),
        "NONE_FAILED": ("SUCCESS", "UPSTREAM_FAILED", "UPSTREAM_FAILED"),
        "ALL_DONE": ("SUCCESS", "SUCCESS", "SUCCESS"),
        "AT_LEAST_ONE_FAILED": ("EXCLUDED", "SUCCESS", "SUCCESS"),
        "ALL_FAILED": ("EXCLUDED", "EXCLUDED", "SUCCESS"),
    }
    pairs = [("good", "fine"), ("good", "bad"), ("bad", "worse")]
    tasks = [python_task(key, "echo.py") for key in pairs[0]] + [python_task(key, "fail.py") for key in pairs[2]]
    tasks += [passing(f"{rule}{n}", *pair, run_if=rule) for rule in expected for n, pair in enumerate(pairs)]
    results = jobs.run(*tasks).results
    assert {rule: tuple(results[f"{rule}{n}"] for n in range(3)) for rule in expected} == expected


def test_a_handled_failure_is_a_success_with_failures(jobs):
    assert jobs.run(python_task("a", "fail.py"), passing("b", "a", run_if="ALL_DONE")).result == "SUCCESS_WITH_FAILURES"
    assert jobs.run(python_task("a", "fail.py"), passing("b", "a")).result == "FAILED"


def test_a_condition_takes_one_branch_and_excludes_all_of_the_other(jobs):
    run = jobs.run(
        condition("big", "{{job.parameters.rows}}", "GREATER_THAN", "9"),
        python_task("yes", "echo.py", after=[{"task_key": "big", "outcome": "true"}]),
        python_task("no", "echo.py", after=[{"task_key": "big", "outcome": "false"}]),
        python_task("after_no", "echo.py", after=["no"], run_if="ALL_DONE"),
        python_task("join", "echo.py", after=["yes", "no"]),
        parameters=[{"name": "rows", "default": "10"}],
    ).ok
    assert run.results == {
        "big": "SUCCESS",
        "yes": "SUCCESS",
        "no": "EXCLUDED",
        "after_no": "EXCLUDED",
        "join": "SUCCESS",
    }
    assert run.task("big")["condition_task"]["outcome"] == "true"


def test_equality_compares_text_and_order_needs_numbers(jobs):
    run = jobs.run(condition("text", "12.0", "EQUAL_TO", "12"), condition("word", "many", "LESS_THAN", "1"))
    assert run.task("text")["condition_task"]["outcome"] == "false"
    assert run.output("word")["error"] == 'LESS_THAN compares numbers, but got "many" and "1"'


def test_a_disabled_task_disables_what_needs_it(jobs):
    run = jobs.run(python_task("a", "fail.py", disabled=True), passing("b", "a"), passing("c", "a", run_if="ALL_DONE"))
    assert (run.result, run.results) == ("SUCCESS", {"a": "DISABLED", "b": "DISABLED", "c": "SUCCESS"})


@pytest.mark.parametrize(("only", "ran"), [(["b"], "b"), (["+b"], "ab"), (["b+"], "bc"), (["a", "c"], "ac")])
def test_only(jobs, only, ran):
    tasks = [python_task(key, "echo.py", after=before) for key, before in (("a", ""), ("b", "a"), ("c", "b"))]
    run = jobs.run(*tasks, request={"only": only}).ok
    assert "".join(key for key, result in run.results.items() if result == "SUCCESS") == ran


def test_only_refuses_an_unknown_task(jobs):
    with pytest.raises(RequestError, match='no task "z"'):
        jobs.run(passing("a"), request={"only": ["z"]})


def test_retries_with_a_shortened_wait(jobs):
    jobs.upload({"flaky.py": "import sys; sys.exit(sys.argv[1] != '3')"})
    flaky = python_task("a", "flaky.py", "{{task.execution_count}}", max_retries=5, min_retry_interval_millis=600_000)
    run = jobs.run(flaky).ok
    attempts = [(task["attempt_number"], task["state"]["result_state"]) for task in run.json["tasks"]]
    assert attempts == [(0, "FAILED"), (1, "FAILED"), (2, "SUCCESS")]
    assert run.notes == ["The wait between retries of a is shortened from 600 s to 0.2 s."]


def test_time_outs(jobs):
    once = python_task("once", "sleep.py", timeout_seconds=1, max_retries=1)
    twice = {**once, "task_key": "twice", "retry_on_timeout": True}
    by_task = jobs.start(jobs.create(once, twice))
    by_job = jobs.run(python_task("a", "sleep.py"), passing("b", "a", run_if="ALL_DONE"), timeout_seconds=1)
    assert (by_job.result, by_job.results) == ("TIMEDOUT", {"a": "CANCELED", "b": "UPSTREAM_CANCELED"})
    attempts = [(task["task_key"], task["state"]["result_state"]) for task in by_task.wait().json["tasks"]]
    assert attempts == [("once", "TIMEDOUT"), ("twice", "TIMEDOUT"), ("twice", "TIMEDOUT")]


def test_concurrent_runs_are_skipped_or_queued(jobs):
    job = jobs.create(python_task("a", "sleep.py"), queue={"enabled": False})
    first = jobs.start(job).wait(lambda run: run.result == "RUNNING")
    assert jobs.start(job).wait().result == "MAXIMUM_CONCURRENT_RUNS_REACHED"
    queued = jobs.start(job, queue={"enabled": True}).wait(lambda run: run.result == "QUEUED")
    assert first.cancel().wait().result == "CANCELED"
    assert queued.wait(lambda run: run.result == "RUNNING").cancel().wait().result == "CANCELED"


def test_dynamic_values(jobs):
    names = ["job.name", "job.run_id", "task.name", "job.parameters.day", "job.trigger.type", "task_key", "other"]
    run = jobs.run(
        python_task("a", "echo.py", *(f"{{{{{name}}}}}" for name in names)),
        python_task("b", "echo.py", "{{tasks.a.result_state}}", "{{ job.parameters.[who] }}", after=["a"]),
        parameters=[{"name": "day", "default": "{{job.start_time.iso_date}}"}, {"name": "who", "default": "me"}],
        request={"job_parameters": {"who": "you"}},
    ).ok
    day = datetime.datetime.fromtimestamp(run.json["start_time"] / 1000, datetime.UTC).date().isoformat()
    assert run.lines("a") == ["job", str(run.id), "a", day, "one_time", "a", "{{other}}"]
    assert run.lines("b") == ["success", "you"]


def test_a_misspelt_dynamic_value_fails_the_task(jobs):
    output = jobs.run(python_task("a", "echo.py", "{{job.run_di}}")).output()
    assert output["error"] == "{{job.run_di}} has no value in this run"
    assert output["dabwright"]["hint"] == 'did you mean "run_id"?'


def test_a_loop_over_task_values(jobs):
    jobs.upload({"list.py": notebook("dbutils.jobs.taskValues.set('items', [{'id': 1}, {'id': 'two'}])")})
    inner = python_task("one", "echo.py", "{{input.id}}", "{{input}}")
    loop = {"inputs": "{{tasks.list.values.items}}", "concurrency": 2, "task": inner}
    run = jobs.run(notebook_task("list", "list"), task("each", "list", for_each_task=loop)).ok
    iterations = run.other(run.task("each")["run_id"]).json["iterations"]
    assert [run.lines(run_id=it["run_id"]) for it in iterations] == [["1", '{"id":1}'], ["two", '{"id":"two"}']]


def test_a_failed_iteration_fails_the_loop_after_the_others_ran(jobs):
    jobs.upload({"invert.py": "import sys; print(1 / int(sys.argv[1]))"})
    run = jobs.run(task("each", for_each_task={"inputs": "[0, 1]", "task": python_task("a", "invert.py", "{{input}}")}))
    assert run.output()["error"] == "1 of 2 iterations failed, first for 0: ZeroDivisionError: division by zero"
    assert run.task()["for_each_task"]["stats"]["task_run_stats"]["succeeded_iterations"] == 1


def test_one_job_runs_another(jobs):
    parameters = [{"name": "a", "default": "-"}, {"name": "b", "default": "-"}]
    inner = jobs.create(python_task("t", "echo.py", "{{job.parameters.a}}{{job.parameters.b}}"), parameters=parameters)
    call = task("call", run_job_task={"job_id": inner, "job_parameters": {"a": "1"}})
    run = jobs.run(call, parameters=[{"name": "b", "default": "2"}]).ok
    assert run.other(run.output()["run_job_output"]["run_id"]).lines() == ["12"]
    failing = jobs.create(python_task("t", "fail.py"))
    assert jobs.run(task("call", run_job_task={"job_id": failing})).result == "FAILED"


@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        ({"spark_jar_task": {"main_class_name": "A"}}, "JAR tasks need a JVM"),
        ({"dbt_task": {"commands": ["dbt run"]}}, "dbt tasks need"),
        ({"dashboard_task": {"dashboard_id": "1"}}, "needs a real workspace"),
        ({"notebook_task": {"notebook_path": f"{FOLDER}/scala"}}, "Scala cells need"),
        ({"notebook_task": {"notebook_path": f"{FOLDER}/swallow"}}, "dbutils has no mounts"),
    ],
)
def test_what_cannot_run_fails_or_is_skipped_on_request(jobs, kind, reason):
    swallow = "try:\n    dbutils.fs.mounts()\nexcept Exception:\n    pass"
    jobs.upload({"scala.py": notebook("%scala\nval a = 1"), "swallow.py": notebook(swallow)})
    job = jobs.create(task("a", max_retries=2, **kind), passing("b", "a"))
    failed = jobs.start(job).wait()
    assert (failed.result, len(failed.json["tasks"])) == ("FAILED", 2)
    assert reason in failed.output("a")["error"]
    skipped = jobs.start(job, dabwright={"skip_unsupported": True}).wait()
    assert skipped.results == {"a": "SKIPPED", "b": "SUCCESS"}
    assert reason in skipped.task("a")["state"]["state_message"]
    assert skipped.json["state"]["state_message"] == "Skipped as unsupported: a."


def test_the_sdk_follows_a_run(jobs):
    sdk = jobs.workspace.sdk
    run_id = sdk.jobs.run_now(jobs.create(python_task("a", "echo.py", "x")), python_params=["given"]).run_id
    jobs.start(jobs.create(passing("a"))).other(run_id)
    run = sdk.jobs.get_run(run_id)
    assert (run.state.result_state.value, run.status.termination_details.code.value) == ("SUCCESS", "SUCCESS")
    assert sdk.jobs.get_run_output(run.tasks[0].run_id).logs == "given\n"


@pytest.mark.parametrize("handler", ["pass", "raise SystemExit(0)", "dbutils.notebook.exit('gave up')"])
def test_a_bare_except_cannot_hide_what_cannot_run(jobs, handler):
    output = jobs.run_cells(f"try:\n    dbutils.fs.mounts()\nexcept:\n    {handler}").output()
    assert output["error"] == "cannot run locally: dbutils has no mounts outside a real workspace"
    assert output["dabwright"]["code"] == "dbutils.fs.mounts()"


def test_a_disabled_task_does_not_handle_a_failure(jobs):
    assert jobs.run(python_task("a", "fail.py"), passing("b", "a", disabled=True)).result == "FAILED"


def test_cancelling_one_task_cancels_what_needs_it_and_runs_the_clean_up(jobs):
    tasks = [python_task("a", "sleep.py"), passing("b", "a"), passing("clean", "b", run_if="AT_LEAST_ONE_FAILED")]
    run = jobs.start(jobs.create(*tasks)).wait(lambda run: run.results["a"] == "RUNNING")
    jobs.client.post("/api/2.2/jobs/runs/cancel", {"run_id": run.task("a")["run_id"]})
    assert run.wait().results == {"a": "CANCELED", "b": "UPSTREAM_CANCELED", "clean": "SUCCESS"}


def test_a_task_whose_output_cannot_be_saved_fails_and_says_why(jobs, monkeypatch):
    def save_output(*_):
        raise OSError("no space left")

    monkeypatch.setattr("dabwright.local.server.engine_view.RunnerView.save_output", save_output)
    run = jobs.run(passing("a"))
    assert run.json["state"]["state_message"] == "Task a failed: its output could not be saved: no space left"
