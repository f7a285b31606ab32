"""The record that `migrate` leaves, which lets a bundle take over the jobs and pipelines that dbx made."""

from __future__ import annotations

import json
from collections.abc import Iterable

from dabwright.model.bundle import Adoption, Bundle
from dabwright.model.diagnostics import failure
from dabwright.sources.yaml_reader import read_yaml

RECORD = ".dabwright/migrated.json"
_VERSION = 1


def record_text(resources: Iterable[tuple[str, str]]) -> str:
    adopt = sorted(f"{type_name}.{key}" for type_name, key in resources)
    return json.dumps({"version": _VERSION, "adopt": adopt}, indent=2) + "\n"


def read_record(bundle: Bundle) -> None:
    """A step for every bundle. It does nothing without the record."""
    path = bundle.root / RECORD
    if not path.is_file():
        return
    record = read_yaml(path)
    if record.read("version") != _VERSION:
        hint = "upgrade dabwright. Once every target has been deployed, the file can be deleted."
        summary = f"{path.name} is not a migration record of version {_VERSION}"
        raise failure("migration-record", summary, record, hint=hint)
    listed = (entry.text().partition(".") for entry in record.items("adopt"))
    bundle.adoption = Adoption(frozenset((type_name, key) for type_name, _, key in listed))
    replace_runtime_check(bundle)


def check_runtimes(bundle: Bundle) -> None:
    """A step for every bundle. It does nothing unless its jobs come from dbx."""
    if bundle.adoption:
        from dabwright.dbx.runtimes import Runtimes

        Runtimes(bundle).check()


def replace_runtime_check(bundle: Bundle) -> None:
    """`dbx.runtimes` judges this instead. It knows of DBFS, of scripts and of shared clusters."""
    bundle.severities.setdefault("old-runtime-for-wheel", None)
