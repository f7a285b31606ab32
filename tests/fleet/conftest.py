import pytest
from support.monorepo import Monorepo


@pytest.fixture
def repo(tmp_path, workspace):
    """app runs a job of base, and solo is tied to neither."""
    repo = Monorepo(tmp_path / "data team")
    repo.add("app", runs=["base"])
    repo.add("base")
    repo.add("solo")
    return repo
