"""The embedded workspace's folder. --dir may name one that holds other things too, and those are never touched."""

from __future__ import annotations

import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from dabwright.model.diagnostics import failure

DATABASE = "workspace.db"
VOLUMES = "volumes"
FLOWS = "flows"  # How far pipelines, COPY INTO and seeds have come.
_RUNNER_FOLDERS = ("tables", "dbfs", "environments", "running", "spark-server", FLOWS)
# The database marks the others as ours, so it is the last to be deleted.
_OWN_NAMES = (VOLUMES, *_RUNNER_FOLDERS, f"{DATABASE}-wal", f"{DATABASE}-shm", DATABASE)


def default_directory(environment: Mapping[str, str]) -> Path:
    if named := environment.get("DABWRIGHT_LOCAL_DIR"):
        return Path(named).expanduser()
    from platformdirs import user_data_path

    return user_data_path("dabwright", appauthor=False) / "workspace"


def claim(directory: Path) -> Path:
    """Make the folder a workspace's, if it is not one yet, and return the path of the database."""
    database = directory / DATABASE
    in_the_way = _present(directory, (VOLUMES, *_RUNNER_FOLDERS))
    if not database.exists():
        if in_the_way:
            summary = f"{directory} is not an embedded workspace, and one would write into its {in_the_way[0].name}"
            raise failure("local-store", summary, hint="choose a new or empty folder.")
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        database.touch(mode=0o600)  # It holds secrets. SQLite gives its journal the same mode.
    return database


def contents(directory: Path) -> list[Path]:
    return _present(directory, _OWN_NAMES) if (directory / DATABASE).is_file() else []


def empty(directory: Path) -> None:
    for path in contents(directory):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _present(directory: Path, names: Iterable[str]) -> list[Path]:
    return [path for name in names if (path := directory / name).exists()]
