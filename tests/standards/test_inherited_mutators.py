import pytest
from support.commands import write_files
from support.standards import as_yaml, summaries, validated, write_project


def mutator(text):
    return f"""
        from dataclasses import replace
        from databricks.bundles.core import job_mutator

        @job_mutator
        def mark(job):
            return replace(job, description=(job.description or "") + {text!r})
    """


@pytest.fixture
def repository(tmp_path):
    return write_files(tmp_path, {".git/HEAD": "", "dabwright.yml": as_yaml({"mutators": ["house:mark"]})})


def test_they_run_after_the_bundles_own_and_come_from_beside_their_file(repository):
    write_files(repository, {"house.py": mutator("house"), "b/house.py": mutator("own ")})
    bundle = validated(write_project(repository / "b", python={"mutators": ["house:mark"]}))
    assert bundle.jobs["etl"]["description"] == "own house"
    assert bundle.config.get("resources", "jobs", "etl", "description").location.file == str(repository / "house.py")


def test_the_bundle_cannot_supply_one(repository, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", ".")
    root = write_files(write_project(repository / "b"), {"house.py": mutator("own")})
    assert summaries(validated(root), "python")[0].startswith("cannot import house:mark")
