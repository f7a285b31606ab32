"""The record that `migrate` leaves, which lets a bundle take over the jobs and pipelines that dbx made."""

from __future__ import annotations

from collections.abc import Iterable

from dabwright.host.files import read_text
from dabwright.model.bundle import Adoption, Bundle
from dabwright.model.checks import OLD_RUNTIME_FOR_WHEEL
from dabwright.model.stored import StoredFormat

RECORD = ".dabwright/migrated.json"
_FORMAT = StoredFormat(1, "migration-record", "restore it. Once every target has been deployed, it can be deleted.")


def record_text(resources: Iterable[tuple[str, str]]) -> str:
    adopt = sorted(f"{type_name}.{key}" for type_name, key in resources)
    return _FORMAT.encode({"adopt": adopt}, readable=True).decode()


def read_record(bundle: Bundle) -> None:
    """A step for every bundle. It does nothing without the record."""
    path = bundle.root / RECORD
    if not path.is_file():
        return
    with _FORMAT.reading(read_text(path), path) as record:
        listed = [entry.partition(".") for entry in record.get("adopt", ())]
    bundle.adoption = Adoption(frozenset((type_name, key) for type_name, _, key in listed))
    replace_runtime_check(bundle)


def check_runtimes(bundle: Bundle) -> None:
    """A step for every bundle. It does nothing unless its jobs come from dbx."""
    if bundle.adoption:
        from dabwright.dbx.runtimes import Runtimes

        Runtimes(bundle).check()


def replace_runtime_check(bundle: Bundle) -> None:
    """`dbx.runtimes` judges this instead. It knows of DBFS, of scripts and of shared clusters."""
    bundle.severities.setdefault(OLD_RUNTIME_FOR_WHEEL.id, None)
