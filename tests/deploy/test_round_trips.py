"""An unchanged deploy takes no lock, and every other one does."""

import json
import threading

from support.checkouts import ROOT, STATE
from support.commands import dabwright


def locks(workspace):
    return len(workspace.seen("POST */deploy.lock"))


def test_an_unchanged_deploy_writes_nothing_and_asks_everything_at_once(shop, workspace):
    assert shop("deploy").ok
    job_was_asked_for = threading.Event()

    def hold_the_state(request):
        if request.matches("*/jobs/get"):
            job_was_asked_for.set()
        is_state = request.query.get("path", "").endswith("resources.json")
        return 400 if is_state and not job_was_asked_for.wait(20) else None

    workspace.requests.clear()
    workspace.interceptor = hold_the_state
    assert "1 unchanged" in dabwright(shop.root, "deploy").ok.stderr
    assert not workspace.writes()


def test_what_changed_in_the_workspace_is_put_right_under_the_lock(shop, workspace):
    assert shop("deploy").ok
    for path in (f"{ROOT}/files/app/app.py", f"{STATE}/metadata.json", f"{STATE}/dabwright.json"):
        workspace.files.delete(path)
        workspace.requests.clear()
        assert dabwright(shop.root, "deploy").ok
        assert workspace.files.read(path)
        assert locks(workspace) == 1
    workspace.client.post("/api/2.2/jobs/delete", {"job_id": workspace.jobs()[0]["job_id"]})
    assert dabwright(shop.root, "deploy").ok
    assert len(workspace.jobs()) == 1


def test_an_unchanged_deploy_still_respects_a_lock_and_an_owner(shop, workspace):
    assert shop("deploy").ok
    lock = {"ID": "1", "User": "ann", "AcquisitionTime": "2026-01-01T00:00:00+00:00"}
    workspace.files.write(f"{STATE}/deploy.lock", json.dumps(lock).encode())
    assert "ann has held the deployment lock" in dabwright(shop.root, "deploy").stderr
    workspace.files.delete(f"{STATE}/deploy.lock")
    for name in ("dabwright.json", "metadata.json"):
        workspace.files.write(f"{STATE}/{name}", workspace.files.read(f"{STATE}/{name}").replace(b'"shop"', b'"other"'))
    assert 'of the bundle "other"' in dabwright(shop.root, "deploy").stderr


def test_the_file_list_is_whole_after_an_edit_and_after_a_new_file_path(shop, workspace):
    def listed():
        return {it["local_path"] for it in json.loads(workspace.files.read(f"{STATE}/deployment.json"))["files"]}

    assert shop("deploy").ok
    files = listed()
    (shop.root / "app/app.py").write_bytes(b"print(22)\n")
    assert shop("deploy").ok
    assert workspace.files.read(f"{ROOT}/files/app/app.py") == b"print(22)\n"
    shop.config["workspace"] = {"file_path": f"{ROOT}/elsewhere"}
    assert shop("deploy").ok
    assert listed() == files
    assert "Files:" not in shop("plan").ok.stdout
