import io
import shutil

import pytest
from support.commands import EXAMPLES, dabwright
from support.local_jobs import package_index, wheel

TOKEN = "registry/token@0123"


@pytest.fixture
def ingestion(tmp_path):
    return shutil.copytree(EXAMPLES / "ingestion", tmp_path / "ingestion", ignore=shutil.ignore_patterns(".*"))


@pytest.fixture
def index(ingestion, monkeypatch):
    source = (ingestion / "packages" / "team_cleaning" / "__init__.py").read_text()
    with package_index(wheel("team_cleaning", {"team_cleaning.py": source}), token=TOKEN) as server:
        monkeypatch.setenv("BUNDLE_VAR_package_index_url", server.url)
        yield server


@pytest.fixture
def set_secret(ingestion, monkeypatch):
    def put(value):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(value.encode()), encoding="utf-8"))
        assert dabwright(ingestion, "local", "secret", "set", "ingestion", "registry-token").ok

    return put


def run_daily(folder, *flags):
    assert dabwright(folder, "deploy", "--local").ok
    result = dabwright(folder, "run", "daily_customers", "--local", *flags)
    return result.status, " ".join((result.stdout + result.stderr).split())


@pytest.mark.parametrize("target", ["dev", "prd"])
def test_it_is_valid_with_no_warning(ingestion, target):
    jobs = dabwright(ingestion, "validate", "--strict", "-t", target, "-o", "json").ok.json["resources"]["jobs"]
    daily = [job for key, job in jobs.items() if key.startswith("daily_")]
    assert [len(job["tasks"]) for job in daily] == [8, 8, 8]
    assert {job["job_clusters"][0]["new_cluster"]["spark_env_vars"]["CLUSTER_SIZE"] for job in daily} == {"medium"}


def test_a_daily_job_runs_on_the_medium_presets_variables(shared_spark, ingestion, index, set_secret):
    set_secret(TOKEN)
    status, printed = run_daily(ingestion)
    assert status == 0, printed
    assert "Cluster size: medium. Index: 127.0.0.1. Proxy: none." in printed
    assert "|Harbour Bakery|" in printed
    assert "customers: 3 of 4 rows published" in printed
    assert TOKEN not in printed


@pytest.mark.parametrize("secret", [None, " "])
def test_it_fails_at_the_named_step_with_no_secret(ingestion, index, set_secret, secret):
    if secret:
        set_secret(secret)
    status, printed = run_daily(ingestion)
    assert (status, index.requests) == (1, [])
    assert "Find the registry token" in printed
    assert "no registry token" in printed
    assert "notebooks/setup.py:" in printed.replace("\\", "/")


@pytest.mark.parametrize("variable", ['REGISTRY_TOKEN: ""', 'UNRELATED: ""'])
def test_the_secret_scope_stands_in_for_the_variable_behind_a_proxy(
    ingestion, index, set_secret, variable, monkeypatch
):
    file = ingestion / "databricks.yml"
    file.write_text(file.read_text().replace('REGISTRY_TOKEN: "{{secrets/ingestion/registry-token}}"', variable))
    monkeypatch.setenv("BUNDLE_VAR_proxy_url", index.url.removesuffix("/simple"))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    set_secret(TOKEN)
    status, printed = run_daily(ingestion, "--only", "setup")
    assert status == 0, printed
    # A request to a proxy names the whole URL.
    assert index.requests[0] == f"{index.url}/team-cleaning/"
