import shutil

import pytest
from support.checkouts import pipeline, runs_job
from support.commands import write_files

OWNER = "standards: {{owner: {{for: jobs, path: tags.owner, default: {}, bundles: [solo]}}}}"


def taken(repo, revision="HEAD", command="plan", *flags):
    statuses = repo.statuses(command, "--changed-since", revision, *flags)
    return {name for name, status in statuses.items() if status != "left out"}


@pytest.fixture
def deployed(repo):
    write_files(
        repo.root, {"dabwright.yml": OWNER.format("ann"), "lib/a.py": "1", "deep/b.py": "1", "common/c.py": "1"}
    )
    write_files(repo.root, {"lib/requirements.txt": "../deep"})
    repo["solo"].config["artifacts"] = {"lib": {"path": "../lib", "build": "echo built"}}
    repo["app"].config["sync"] = {"paths": [".", "../common"]}
    repo.commit()
    assert repo("deploy").ok
    return repo


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({"README.md": "Hello"}, set()),
        ({"base/new.py": "1"}, {"base", "app"}),
        ({"common/c.py": "2"}, {"app"}),
        ({"lib/a.py": "2"}, {"solo"}),
        ({"deep/b.py": "2"}, {"solo"}),
        ({"dabwright.yml": OWNER.format("bob")}, {"solo"}),
        ({"dabwright.yml": OWNER.format("ann") + "\n# A comment."}, set()),
    ],
)
def test_a_change_takes_what_it_can_affect(deployed, edit, expected):
    write_files(deployed.root, edit)
    assert taken(deployed) == expected
    assert taken(deployed, "HEAD", "compute", "--offline") == expected
    deployed.commit()
    assert taken(deployed) == expected  # It changed between its last deploy and that revision.
    assert taken(deployed, "HEAD~1", "deploy") == expected
    assert taken(deployed) == set()


def test_a_bundle_with_no_finished_deploy_is_in(repo, workspace):
    repo.commit()
    assert taken(repo) == {"app", "base", "solo"}
    workspace.interceptor = lambda it: 400 if it.matches("*/jobs/create") and it.json["name"] == "solo" else None
    repo("deploy")
    assert taken(repo) == {"solo"}


def test_a_deploy_of_other_values_at_the_same_commit_counts_for_nothing(repo, monkeypatch):
    repo["solo"].config["variables"]["text"] = {"default": "one"}
    repo["solo"].resources["jobs"]["main"]["description"] = "${var.text}"
    repo.commit()
    assert repo("deploy").ok
    assert repo["solo"]("deploy", "--var", "text=two").ok
    assert taken(repo) == {"solo"}


def test_a_library_that_may_be_of_another_build_takes_its_bundle(repo):
    solo = repo["solo"]
    solo.config["variables"] |= {"flavour": {"default": "plain"}, "label": {"default": "the-${var.flavour}"}}
    build = "mkdir -p dist; (echo ${var.label}; cat ../lib/a.py) > dist/a.jar"
    solo.config["artifacts"] = {"jar": {"build": build, "files": [{"source": "dist/a.jar"}]}}
    solo.resources["jobs"]["main"]["tasks"][0] |= {"existing_cluster_id": "1", "libraries": [{"jar": "dist/a.jar"}]}
    solo.resources["pipelines"] = {"flow": pipeline("flow")}
    write_files(repo.root, {".gitignore": "dist", "lib/a.py": "1"})
    repo.commit()
    assert repo("deploy").ok
    assert taken(repo) == set()
    assert taken(repo, "HEAD", "plan", "-C", str(solo.root), "--var", "flavour=debug")
    write_files(repo.root, {"lib/a.py": "2"})
    repo.commit()
    assert solo("deploy", "--select", "pipelines.flow").ok
    assert taken(repo) == {"solo"}


def test_a_deleted_bundle_is_named_and_left_alone(deployed, workspace):
    shutil.rmtree(deployed.pop("solo").root)
    (deployed.root / "dabwright.yml").unlink()
    result = deployed("deploy", "--changed-since", "HEAD").ok
    assert "solo was deleted since HEAD" in result.stderr
    assert len(workspace.jobs()) == 3


def test_an_unknown_revision_is_an_error(deployed):
    assert 'Git has no revision "nope"' in deployed("deploy", "--changed-since", "nope").stderr


def test_what_only_a_deploy_fills_in_is_no_change(repo):
    solo = repo["solo"]
    solo.config["permissions"] = [{"group_name": "users", "level": "CAN_VIEW"}]
    solo.config["artifacts"] = {
        "jar": {"build": "mkdir -p dist; echo 1 > dist/a.jar", "files": [{"source": "dist/a.jar"}]}
    }
    solo.resources["jobs"]["main"]["tasks"][0] |= {
        "existing_cluster_id": "0101-1",
        "libraries": [{"jar": "dist/*.jar"}],
    }
    solo.resources["jobs"]["next"] = {"name": "next", "tasks": runs_job("main")}
    solo.resources["pipelines"] = {"flow": pipeline("flow")}
    write_files(repo.root, {".gitignore": "dist"})
    repo.commit()
    assert repo("deploy").ok
    for name in ("dist", ".databricks"):  # A fresh clone.
        shutil.rmtree(solo.root / name)
    write_files(repo.root, {"README.md": "Hello"})
    assert [it["reason"] for it in repo("plan", "--changed-since", "HEAD", "-o", "json").ok.json["bundles"]] == [""] * 3
