import pytest
from support.local_jobs import Jobs
from support.workspace import served_workspace


@pytest.fixture
def workspace(tmp_path):
    """In a folder whose name is as awkward as the default one on macOS."""
    with served_workspace(tmp_path / "Application Supporté") as served:
        yield served


@pytest.fixture
def jobs(workspace):
    made = Jobs(workspace)
    made.upload(
        {
            "echo.py": "import sys; print(*sys.argv[1:], sep='\\n')",
            "fail.py": "raise ValueError('broken')",
            "sleep.py": "import time; time.sleep(600)",
        }
    )
    return made
