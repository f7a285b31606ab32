import _thread
import socket
import threading
import time

import pytest
from support.commands import dabwright, write_files

from dabwright.client import errors
from dabwright.client.http import Client
from dabwright.client.pacing import Gate, Pacer
from dabwright.client.profiles import find_credentials
from dabwright.local.server.routing import Reply

ME = "/api/2.0/preview/scim/v2/Me"
CREATE = "/api/2.2/jobs/create"


def connect(environment, log=None):
    return Client(find_credentials({}, None, environment), environment, log)


@pytest.fixture
def client(workspace):
    with workspace.connect() as client:
        yield client


@pytest.mark.parametrize("fault", [408, 429, 500, 503, "drop-before", "drop-after"])
def test_a_read_is_tried_again(workspace, client, fault):
    workspace.fail("*", fault, times=3)
    assert client.get(ME)["userName"] == workspace.user
    assert len(workspace.requests) == 4


@pytest.mark.parametrize(("fault", "made"), [(503, 0), ("drop-before", 0), ("drop-after", 1), ("error-after", 1)])
def test_a_create_whose_outcome_is_unknown_is_never_repeated(workspace, client, fault, made):
    workspace.fail("*", fault)
    with pytest.raises(errors.OutcomeUnknown):
        client.post(CREATE, {"name": "once"})
    assert (len(workspace.requests), len(workspace.jobs())) == (1, made)


def test_a_throttled_create_is_repeated_for_longer_than_a_failing_read(workspace, client):
    workspace.fail(f"POST {CREATE}", 429, times=9)
    workspace.fail("GET *", 500, times=9)
    client.post(CREATE, {"name": "once"})
    assert len(workspace.jobs()) == 1
    with pytest.raises(errors.RequestError, match="injected 500"):
        client.get(ME)


def test_a_slow_answer_times_out(workspace):
    release = threading.Event()
    workspace.interceptor = lambda request: release.wait(30) and 500
    with connect(workspace.environment | {"DATABRICKS_BUNDLE_HTTP_TIMEOUT_SECONDS": "1"}) as client:
        with pytest.raises(errors.OutcomeUnknown, match="timed out"):
            client.post(CREATE)
        with pytest.raises(errors.RequestError, match="timed out"):
            client.get(ME)
        release.set()
    assert len(workspace.requests) == 2


def test_retry_after_is_honoured(workspace, client):
    workspace.fail("*", Reply(429, b"", {"Retry-After": "1"}))
    began = time.monotonic()
    client.get(ME)
    assert time.monotonic() - began >= 1


@pytest.mark.parametrize(
    ("status", "body", "kind", "message"),
    [
        (400, b'{"error_code":"INVALID_PARAMETER_VALUE","message":"Job 7 does not exist."}', errors.NotFound, "Job 7"),
        (400, b'{"message":"Cannot use it: Cluster x does not exist"}', errors.RequestError, "Cannot use it"),
        (400, b'{"error_code":"SCHEMA_ALREADY_EXISTS","message":"taken"}', errors.AlreadyExists, "taken"),
        (409, b'{"error_code":"ABORTED","message":"stale etag"}', errors.RequestError, "stale etag"),
        (403, b'{"error_code":403,"message":"Invalid access token."}', errors.CredentialsRefused, "refused the cred"),
        (403, b'{"error_code":"PERMISSION_DENIED","message":"not yours"}', errors.PermissionDenied, "not yours"),
        (404, b'{"detail":"No such user","status":"404"}', errors.NotFound, "No such user"),
        (404, b'{"error_code":"ENDPOINT_NOT_FOUND","message":"No API found"}', errors.RequestError, "No API found"),
        (400, b"<html><body><pre>Bad gateway rule</pre></body></html>", errors.NotTheApi, "^Bad gateway rule$"),
        (404, b'{"message":"The specified pipeline 7a1c was not found."}', errors.NotFound, "pipeline"),
        (404, b'{"message":"Unable to find published dashboard [7d]"}', errors.NotFound, "dashboard"),
        (404, b'{"message":"Resource not found"}', errors.NotTheApi, "Resource"),
        (404, b'{"message":"404 not found"}', errors.NotTheApi, "404"),
        (404, b'{"message":"Route GET:/api/2.2/jobs/get?job_id=7 not found"}', errors.NotTheApi, "Route"),
        (404, b"", errors.EmptyNotFound, "answered 404"),
        (400, b"", errors.NotTheApi, "answered 400"),
        (200, b"<html>Sign in</html>", errors.NotTheApi, "not the API's JSON"),
        (400, b'{"message":"bad header test-token-0123456789"}', errors.NotTheApi, r"^bad header \[redacted\]$"),
    ],
)
def test_each_shape_of_error(workspace, client, status, body, kind, message):
    workspace.fail("*", Reply(status, body))
    with pytest.raises(kind, match=message) as raised:
        client.get(ME)
    assert type(raised.value) is kind
    assert len(workspace.requests) == 1


def test_an_empty_answer_is_an_empty_object(workspace, client):
    workspace.fail("*", Reply(200))
    assert client.post("/api/2.2/jobs/delete") == {}


def test_a_redirect_is_not_followed(workspace, client):
    workspace.fail("*", Reply(302, b"", {"Location": f"{workspace.url}/login.html?next=1"}))
    with pytest.raises(errors.RequestError, match=r"redirects to .*/login\.html$"):
        client.get(ME)
    assert len(workspace.requests) == 1


def test_listings_are_followed_to_the_end_but_not_in_a_circle(workspace, client):
    made = client.map(lambda n: client.post(CREATE, {"name": f"job {n}"})["job_id"], range(45))
    assert sorted(job["job_id"] for job in client.items("/api/2.2/jobs/list", "jobs")) == sorted(made)
    assert len(workspace.seen("GET *")) == 3
    workspace.answer("*", {"next_page_token": "again"})
    with pytest.raises(errors.RequestError, match="circle"):
        list(client.pages("/api/2.2/jobs/list"))


def test_one_connection_serves_many_requests(workspace, client):
    threads = set()
    workspace.interceptor = lambda request: threads.add(threading.current_thread())
    for _ in range(5):
        client.get(ME)
    assert len(threads) == 1


def test_map_keeps_the_order_and_starts_nothing_after_a_failure(client):
    assert client.map(lambda n: time.sleep(n % 3 / 1000) or n, range(200)) == list(range(200))
    started = []

    def work(n):
        started.append(n)
        time.sleep(0.01 if n else 0)
        return 1 / n

    with pytest.raises(ZeroDivisionError):
        client.map(work, range(10_000))
    assert len(started) < 1000


def test_ctrl_c_ends_a_back_off_and_leaves_the_client_usable(workspace, client):
    workspace.interceptor = lambda request: Reply(429, b"", {"Retry-After": "600"})

    def work(is_the_user):
        if not is_the_user:
            return client.get(ME)
        while not workspace.requests:
            time.sleep(0.01)
        return _thread.interrupt_main()

    with pytest.raises(KeyboardInterrupt):
        client.map(work, [False, True])
    workspace.heal()
    assert client.get(ME)


def test_each_endpoint_is_paced_on_its_own(monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: 100.0)
    pacer = Pacer(None)
    assert [pacer.reserve(f"POST {CREATE}") for _ in range(41)] == [0] * 20 + [1] * 20 + [2]
    assert pacer.reserve("POST /api/2.2/jobs/reset") == 0
    assert [pacer.reserve(f"PUT /api/2.0/permissions/jobs/{id}") for id in range(31)][-2:] == [0, 1]
    assert [pacer.reserve(f"GET /api/2.0/pipelines/{id}") for id in range(1000)][-1] > 1


def test_the_rate_limit_variable_covers_all_requests(workspace):
    with connect(workspace.environment | {"DATABRICKS_RATE_LIMIT": "2"}) as client:
        began = time.monotonic()
        client.map(client.get, [ME, "/api/2.2/jobs/list", "/api/2.0/pipelines"])
    assert time.monotonic() - began >= 1


def test_a_burst_of_429s_halves_the_concurrency_once_and_successes_restore_it():
    gate = Gate(8)
    for entered_at in [gate.enter() for _ in range(8)]:
        gate.leave(entered_at, throttled=True)
    assert gate.width == 4
    for _ in range(40):
        gate.leave(gate.enter(), throttled=False)
    assert gate.width == 8


def test_the_debug_log_has_each_request_and_no_token(workspace, tmp_path):
    result = dabwright(write_files(tmp_path, {"databricks.yml": "bundle: {name: b}"}), "validate", "--debug").ok
    assert f"GET {ME} 200" in result.stderr
    assert workspace.token not in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("variable", "value", "expected"),
    [
        ("DATABRICKS_TOKEN", "wrong-token", "refused the credentials from the environment"),
        ("DATABRICKS_TOKEN", "two\nlines", "the token holds characters"),
        ("DATABRICKS_CLIENT_SECRET", "another-way", "two ways to log in"),
        ("DATABRICKS_RATE_LIMIT", "fast", 'DATABRICKS_RATE_LIMIT is "fast"'),
        ("DATABRICKS_HOST", "http://workspace.invalid:port", "is not the address of a workspace"),
        ("DATABRICKS_HOST", "ftp://workspace.invalid", "is not the address of a workspace"),
    ],
)
def test_bad_settings_get_one_clear_error(workspace, tmp_path, monkeypatch, variable, value, expected):
    monkeypatch.setenv(variable, value)
    result = dabwright(write_files(tmp_path, {"databricks.yml": "bundle: {name: b}"}), "validate")
    assert (result.status, result.stderr.count("Error")) == (1, 1)
    assert expected in result.stderr


@pytest.mark.parametrize(
    "login", [{"DATABRICKS_TOKEN": "t"}, {"DATABRICKS_CLIENT_ID": "robot", "DATABRICKS_CLIENT_SECRET": "s"}]
)
def test_an_unreachable_workspace_is_reported_at_the_first_try(login):
    log = []
    with socket.socket() as deaf:  # Ours, and not listening.
        deaf.bind(("127.0.0.1", 0))
        login = {"DATABRICKS_HOST": f"http://127.0.0.1:{deaf.getsockname()[1]}", **login}
        with pytest.raises(errors.Unreachable, match=r"cannot reach http://127\.0\.0\.1"):
            connect(login, log.append).post(CREATE)
    assert len(log) <= 1
