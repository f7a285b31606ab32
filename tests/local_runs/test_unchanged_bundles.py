"""What lets a bundle that was written for a real workspace run here: trust, seeds and the local repository."""

import subprocess

import pytest
from support.bundles import unwrapped
from support.commands import NOTEBOOK, dabwright, write_files
from support.local_bundles import SCRIPT_JOB, LocalBundle


def bundle(root, job, files, **sections):
    return write_files(
        root, {"databricks.yml": {"bundle": {"name": "b"}, "resources": {"jobs": {"j": job}}, **sections}, **files}
    )


def test_a_lookup_is_taken_on_trust_and_keeps_its_id(tmp_path):
    variables = {"w": {"lookup": {"warehouse": "Starter"}}}
    root = bundle(tmp_path, {**SCRIPT_JOB, "tags": {"w": "${var.w}"}}, {"task.py": ""}, variables=variables)
    said = dabwright(root, "deploy", "--local", "--ignore", "preflight").ok.stderr
    assert unwrapped(said).count('no warehouse named "Starter", so it is taken on trust') == 1
    assert (
        dabwright(root, "plan", "--local", "--ignore", "preflight", "-o", "json").ok.json["plan"]["resources.jobs.j"][
            "action"
        ]
        == "skip"
    )


def test_seeded_tables_and_files_are_there_and_follow_their_sources(tmp_path, shared_spark):
    shop = LocalBundle(tmp_path / "my bundle", shared_spark)
    seeds = """
        seeds:
          tables:
            samples.seeded.trips: data/trips.csv
            CAT.${bundle.target}.zips: {path: data/zips.json, schema: zip string}
          files:
            /Volumes/CAT/s/v/in: data/in
    """
    task = """
        import os
        from databricks.sdk.runtime import spark

        print(spark.table("samples.seeded.trips").collect(), spark.table("CAT.default.zips").collect())
        for name in os.listdir("/Volumes/CAT/s/v/in"):
            print(name, os.remove(f"/Volumes/CAT/s/v/in/{name}"))
    """
    data = {"data/trips.csv": '\ufeffid,note\r\n1,"a ""b"""\r\n', "data/zips.json": '[\n{"zip": 1}]', "data/in/a": ""}
    shop.deploy({"dabwright.yml": seeds, "task.py": task, **data}, jobs={"j": SCRIPT_JOB})
    assert shop.run("j").ok.stdout.splitlines() == ["""[Row(id=1, note='a "b"')] [Row(zip='1')]""", "a None"]
    shop.write({"data/trips.csv": "id\n2\n", "data/in/b": ""})
    second = shop.run("j").ok
    assert second.stdout.splitlines() == ["[Row(id=2)] [Row(zip='1')]", "b None"]
    assert "zips" not in second.stderr

    assert shop.command("local", "sql", f"CREATE TABLE {shop.catalog}.s.mine AS SELECT 1 AS id").ok
    shop.write({"dabwright.yml": "seeds: {tables: {CAT.s.mine: data/trips.csv}}"})
    assert "was not made by a seed, so it is left alone" in unwrapped(shop.run("j").stderr)
    for table in ("samples.no.such", "production.no.such"):
        missing = shop.command("local", "sql", f"SELECT * FROM {table}")
        assert missing.status == 1
        assert "`seeds` in dabwright.yml" in unwrapped(missing.stderr)


@pytest.mark.parametrize(
    ("seeds", "message"),
    [
        ("tables: {a.b.c: dat.csv}", 'did you mean "data.csv"?'),
        ("tables: {b.c: data.csv}", "b.c is not a whole name"),
        ("tables: {a.b.c: task.py}", "cannot tell the format of task.py"),
        ("files: {/Volumes/a: data.csv}", "is not in a volume or in DBFS"),
        ("files: {/a/../../b: data.csv}", "is not in a volume or in DBFS"),
    ],
)
def test_a_faulty_seed_is_named_at_its_line(tmp_path, seeds, message):
    root = bundle(tmp_path, SCRIPT_JOB, {"task.py": "", "data.csv": "", "dabwright.yml": f"seeds:\n  {seeds}"})
    assert dabwright(root, "deploy", "--local", "--ignore", "preflight").ok
    said = unwrapped(dabwright(root, "run", "j", "--local").stderr)
    assert message in said
    assert "dabwright.yml:2" in said


def test_git_source_runs_the_named_revision_of_the_local_clone(tmp_path):
    def git(*words):
        subprocess.run(["git", "-c", "user.name=n", "-c", "user.email=n@example.com", *words], cwd=root, check=True)

    def run(**source):
        tasks = [
            {"task_key": "n", "notebook_task": {"notebook_path": "code/book"}},
            {
                "task_key": "p",
                "environment_key": "e",
                "spark_python_task": {"python_file": "code/task.py", "source": "GIT"},
            },
        ]
        source = {"git_url": "https://example.com/acme/shop", "git_provider": "gitHub", **source}
        bundle(root, {**SCRIPT_JOB, "git_source": source, "tasks": tasks}, {})
        assert dabwright(root, "deploy", "--local", "--ignore", "preflight").ok
        return dabwright(root, "run", "j", "--local")

    code = {"code/book.py": f"{NOTEBOOK}import shared", "shared.py": "print('first')", "code/task.py": "print('file')"}
    root = write_files(tmp_path / "clone", code)
    for words in (
        "init -qb main",
        "remote add origin git@example.com:acme/shop.git",
        "add .",
        "commit -qm 1",
        "tag v1",
    ):
        git(*words.split())
    write_files(root, {"shared.py": "\n\nraise ValueError('second')"})
    git("commit", "-qam", "2")
    tagged = run(git_tag="v1").ok
    assert {"first", "file"} <= set(tagged.stdout.split())
    assert "git_source is tag v1 of your clone" in tagged.stderr
    assert "shared.py:1" in run(git_branch="main").stderr
    assert "which this clone lacks" in unwrapped(run(git_branch="other").stderr)
    assert "is not the origin" in unwrapped(run(git_branch="main", git_url="https://example.com/acme/other").stderr)
