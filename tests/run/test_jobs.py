"""Following a run as a real workspace reports it, from recorded shapes of the API's answers."""

import pytest
from support.bundles import unwrapped, write_bundle
from support.commands import NOTEBOOK, dabwright
from support.uploads import FILES

CONFIG = """
resources:
  jobs:
    declared:
      name: nightly orders
      parameters: [{name: day, default: today}, {name: mode, default: ""}]
      tasks:
        - {task_key: load, notebook_task: {notebook_path: nb.py}}
        - {task_key: clean, depends_on: [{task_key: load}], notebook_task: {notebook_path: nb.py}}
    notebooks:
      tasks: [{task_key: a, notebook_task: {notebook_path: nb.py}}]
    python:
      tasks: [{task_key: a, existing_cluster_id: c, spark_python_task: {python_file: main.py}}]
    mixed:
      tasks:
        - {task_key: a, notebook_task: {notebook_path: nb.py}}
        - {task_key: b, existing_cluster_id: c, spark_python_task: {python_file: main.py}}
"""


def state(life_cycle, result=None, message=""):
    return {"state": {"life_cycle_state": life_cycle, "result_state": result, "state_message": message}}


def ended(result, seconds=90, **fields):
    return {**state("TERMINATED", result), "start_time": 1000, "end_time": 1000 + seconds * 1000, **fields}


class Remote:
    """Answers for run 1. Each poll takes the next of `stages`, and the last repeats."""

    def __init__(self, root, workspace):
        self.root, self.workspace = root, workspace
        self.stages, self.others, self.outputs = [ended("SUCCESS")], {}, {}
        workspace.interceptor = self._answer

    def _answer(self, request):
        run_id = int(request.query.get("run_id", 0))
        if request.matches("POST */run-now"):
            return {"run_id": 1}
        if request.matches("GET */runs/get-output"):
            return self.outputs.get(run_id, 400)
        if not request.matches("GET */runs/get"):
            return None
        if other := self.others.get((run_id, request.query.get("page_token"))):
            return other
        stage = self.stages.pop(0) if len(self.stages) > 1 else self.stages[0]
        return {"run_id": 1, "job_id": 5, "run_name": "orders", "run_page_url": "https://example.com/run/1", **stage}

    def run(self, *arguments, command="run"):
        return dabwright(self.root, command, "--ignore", "preflight", *arguments)

    def request(self):
        body = self.workspace.seen("POST */run-now")[-1].json
        assert body.pop("job_id")
        assert body.pop("idempotency_token")
        return body


@pytest.fixture
def remote(tmp_path, workspace, monkeypatch):
    monkeypatch.setattr("dabwright.client.waiting._PAUSES", (0, 0))
    root = write_bundle(tmp_path, CONFIG, {"nb.py": NOTEBOOK, "main.py": "def main():\n    return 1 / 0\n"})
    assert dabwright(root, "deploy", "--ignore", "preflight").ok
    return Remote(root, workspace)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["jobs.declared"], {}),
        (["declared", "--params", "day=1,mode=a"], {"job_parameters": {"day": "1", "mode": "a"}}),
        (["declared", "--params", "day=1,2", "--", "--mode", "--x"], {"job_parameters": {"day": "1,2", "mode": "--x"}}),
        (["declared", "--params", '"day=1,2",mode='], {"job_parameters": {"day": "1,2", "mode": ""}}),
        (["declared", "--only", "+clean", "--only", "load+"], {"only": ["+clean", "load+"]}),
        (["notebooks", "--notebook-params", "a=1", "--", "--b=2"], {"notebook_params": {"a": "1", "b": "2"}}),
        (
            ["python", "--python-params", "--env,dev", "--", "-v", "a,b"],
            {"python_params": ["--env", "dev", "-v", "a,b"]},
        ),
        (["mixed", "--pipeline-params", "full_refresh=true"], {"pipeline_params": {"full_refresh": True}}),
        (
            ["mixed", "--jar-params=a", "--spark-submit-params=b", "--dbt-commands=dbt run", "--sql-params=k=v"],
            {"jar_params": ["a"], "spark_submit_params": ["b"], "dbt_commands": ["dbt run"], "sql_params": {"k": "v"}},
        ),
        (["mixed", "--python-named-params", "k=v"], {"python_named_params": {"k": "v"}}),
    ],
)
def test_flags_become_the_request(remote, arguments, expected):
    assert remote.run(*arguments).ok
    assert remote.request() == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "this target has declared, mixed, notebooks, python"),
        (["declard"], 'did you mean "declared"?'),
        (["declared", "--only", "+claen"], 'did you mean "clean"?'),
        (["declared", "--notebook-params", "a=1"], "a job with parameters does not take --notebook-params"),
        (["declared", "--", "--day"], "has no name or no value"),
        (["declared", "--params", "day"], "write name=value"),
        (["python", "--params", "a=1"], "a job with no parameters does not take --params"),
        (["mixed", "--", "a"], "cannot tell which tasks the arguments are for"),
        (["mixed", "--pipeline-params", "full=1"], "takes only full_refresh"),
        (["python", "--full-refresh-all"], "a job does not take --full-refresh-all"),
        (["python", "--skip-unsupported"], "add --local"),
    ],
)
def test_bad_flags_start_nothing(remote, arguments, message):
    result = remote.run(*arguments)
    assert result.status
    assert message in unwrapped(result.stderr)
    assert remote.workspace.seen("POST */run-now") == []


def test_a_misspelt_parameter_is_pointed_out(remote):
    assert 'did you mean "mode"?' in remote.run("declared", "--params", "mdoe=1").ok.stderr


def test_progress_summary_and_output(remote):
    load, clean = {"task_key": "load", "run_id": 2}, {"task_key": "clean", "run_id": 3}
    retry = {**load, "run_id": 4, "attempt_number": 1}
    running = {**state("RUNNING"), "tasks": [load | state("RUNNING"), clean | state("BLOCKED")]}
    remote.stages = [running] * 3 + [ended("SUCCESS", 4000, next_page_token="2", tasks=[load | ended("FAILED", 5)])]
    remote.others[1, "2"] = {"tasks": [retry | ended("SUCCESS", 12), clean | ended("SUCCESS")]}
    remote.outputs = {4: {"notebook_output": {"result": "12 rows"}}}

    result = remote.run("declared").ok
    assert result.stdout == "12 rows\n"
    assert result.stderr.splitlines() == [
        "Started run 1 of orders: https://example.com/run/1",
        "  load: running",
        "  load: failed in 5.0s",
        "  load: succeeded in 12.0s, attempt 2",
        "  clean: succeeded in 1m 30s",
        "",
        "orders: succeeded in 1h 06m",
        "  load   succeeded   12.0s  after 2 attempts",
        "  clean  succeeded  1m 30s",
    ]
    printed = remote.run("declared", "-o", "json").ok.json
    assert printed["task_outputs"] == [{"TaskKey": "load", "Output": {"result": "12 rows"}, "EndTime": 13000}]
    assert (printed["run_id"], printed["state"], len(printed["tasks"])) == (1, "SUCCESS", 2)


@pytest.mark.parametrize("frame", ['File "{}", line 2, in main', "File \x1b[0;32m{}:2\x1b[0m, in main()"])
def test_a_failure_points_at_the_users_line(remote, frame):
    task = {"task_key": "a", "run_id": 2, **ended("FAILED")}
    remote.stages = [{**ended("FAILED", tasks=[task]), **state("INTERNAL_ERROR", "FAILED")}]
    trace = frame.format(f"{FILES}/main.py")
    remote.outputs = {2: {"error": "ZeroDivisionError: division by zero", "error_trace": trace, "logs": "begun\n"}}

    result = remote.run("python")
    assert (result.status, result.stdout) == (1, "begun\n")
    assert "Error: task a failed: ZeroDivisionError: division by zero" in result.stderr
    assert "in main.py:2:5" in result.stderr
    assert "\x1b" not in result.stderr


def test_a_failure_is_followed_into_called_jobs_and_loops(remote):
    remote.stages = [ended("FAILED", tasks=[{"task_key": "call", "run_id": 2, **ended("FAILED")}])]
    remote.others = {
        (3, None): {"tasks": [{"task_key": "loop", "run_id": 4, "for_each_task": {}, **ended("FAILED")}]},
        (4, None): {"iterations": [{"run_id": 5, **ended("SUCCESS")}, *({"run_id": 6, **ended("FAILED")},) * 2]},
    }
    remote.outputs = {2: {"run_job_output": {"run_id": 3}}, 6: {"error": "KeyError: 'nl'"}}
    errors = [line for line in remote.run("python").stderr.splitlines() if line.startswith("Error")]
    assert len(errors) == 1
    assert errors[0].startswith("Error: task call/loop[1] failed: KeyError: 'nl'")


@pytest.mark.parametrize("ending", [state("SKIPPED", None, "why"), state("TERMINATED", "CANCELED", "why")])
def test_a_run_that_does_not_succeed_fails_the_command(remote, ending):
    remote.stages = [ending]
    result = remote.run("python")
    assert result.status == 1
    assert "why" in result.stderr


def test_no_wait(remote):
    remote.stages = [state("PENDING")]
    assert remote.run("python", "--no-wait", "-o", "json").ok.json["url"] == "https://example.com/run/1"


def test_a_lost_answer_is_asked_again_with_the_same_token(remote):
    answer, faults = remote.workspace.interceptor, ["drop-before"]
    remote.workspace.interceptor = lambda r: faults.pop() if faults and r.matches("POST */run-now") else answer(r)
    assert remote.run("python").ok
    first, second = remote.workspace.seen("POST */run-now")
    assert first.json["idempotency_token"] == second.json["idempotency_token"]


@pytest.mark.parametrize(
    ("command", "arguments", "cancels"),
    [("run", ["declared", "--restart"], True), ("launch", ["nightly orders", "--existing-runs", "wait"], False)],
)
def test_active_runs_end_first(remote, command, arguments, cancels):
    job_id = next(job["job_id"] for job in remote.workspace.jobs() if job["name"] == "nightly orders")
    remote.workspace.answer("GET */runs/list", {"runs": [{"run_id": 1, "job_id": job_id}]})
    remote.workspace.answer("POST */runs/cancel", {"ok": True})
    remote.stages = [state("TERMINATING"), ended("CANCELED"), ended("SUCCESS")]
    remote.workspace.requests.clear()
    assert remote.run(*arguments, command=command).ok
    steps = [request.path.rsplit("/", 1)[1] for request in remote.workspace.seen("* */jobs/run*")]
    assert steps[: steps.index("run-now")] == ["list", *["cancel"] * cancels, "get", "get"]


@pytest.mark.parametrize(
    ("command", "flags", "cancels"), [("run", [], False), ("launch", ["--trace", "--kill-on-sigterm"], True)]
)
def test_ctrl_c_leaves_a_real_run_going_unless_asked(remote, monkeypatch, command, flags, cancels):
    def press_ctrl_c(seconds):
        remote.stages = [ended("CANCELED")]
        raise KeyboardInterrupt

    remote.stages = [state("RUNNING")]
    remote.workspace.answer("POST */runs/cancel", {"ok": True})
    monkeypatch.setattr("dabwright.client.waiting.time.sleep", press_ctrl_c)
    result = remote.run("python", *flags, command=command)
    assert result.status == 130
    assert len(remote.workspace.seen("POST */runs/cancel")) == cancels
    assert ("goes on in the workspace" in result.stderr) != cancels


def test_launch_finds_a_job_that_another_tool_deployed(remote):
    job_id = remote.workspace.client.post("/api/2.2/jobs/create", {"name": "from dbx"})["job_id"]
    remote.stages = [state("PENDING")]
    assert remote.run("from dbx", "--parameters", '{"python_params": ["a"]}', command="launch").ok
    assert remote.workspace.seen("POST */run-now")[0].json["job_id"] == job_id
    assert remote.request() == {"python_params": ["a"]}

    remote.workspace.client.post("/api/2.2/jobs/create", {"name": "from dbx"})
    assert '2 workflows are named "from dbx"' in remote.run("from dbx", command="launch").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["python", "--from-assets"], "launch --from-assets has no equivalent"),
        (["python", "--parameters", '{"python_param": []}'], 'did you mean "python_params"?'),
        (["python", "--parameters", '{"job_parameters": [1]}'], "job_parameters"),
        (["python", "--parameters", "[]"], "must be an object"),
        (["nightly order"], 'did you mean "nightly orders"?'),
    ],
)
def test_launch_refuses(remote, arguments, message):
    result = remote.run(*arguments, command="launch")
    assert result.status
    assert message in unwrapped(result.stderr)
    assert remote.workspace.seen("POST */run-now") == []
