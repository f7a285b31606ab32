"""The tables and views of the embedded workspace. Sail forgets them with its session, so they are listed on disk."""

from __future__ import annotations

import json
import os
import shutil
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from filelock import BaseFileLock, FileLock

from dabwright.host.files import write_atomically
from dabwright.local.spark.sql_text import Name

_VERSION = 1


class Entry(NamedTuple):
    """A table, or with `query` a view."""

    location: str = ""
    format: str = "delta"
    options: str = ""  # An OPTIONS clause.
    query: str = ""  # What follows the view's name in its CREATE statement.


class Catalog:
    """`tables/CATALOG/SCHEMA/NAME.json` points to the data, so that a table is replaced by one rename."""

    def __init__(self, storage: str) -> None:
        self._root = Path(storage, "tables")

    def entry(self, name: Name) -> Entry | None:
        try:
            stored = json.loads(self._file(name, "json").read_bytes())
        except FileNotFoundError:
            return None
        except ValueError:
            raise ValueError(f"{self._file(name, 'json')} is damaged: delete it, and make the table again") from None
        if stored.pop("version", None) != _VERSION:
            raise ValueError(f"{self._file(name, 'json')} was written by another version of dabwright")
        entry = Entry(**stored)
        return entry._replace(location=str(self._root / entry.location)) if entry.location else entry

    def store(self, name: Name, entry: Entry | None) -> None:
        """Replace or remove an entry, and the data that only the old one used."""
        old = self.entry(name)
        if entry is None:
            self._file(name, "json").unlink(missing_ok=True)
        else:
            location = entry.location.removeprefix(f"{self._root}{os.sep}")
            stored = {"version": _VERSION, **entry._replace(location=location)._asdict()}
            write_atomically(self._file(name, "json"), json.dumps(stored).encode())
        if old and old.location != (entry and entry.location):
            self.discard(old.location)

    def rename(self, old: Name, new: Name) -> None:
        self.folder(new[:2]).mkdir(parents=True, exist_ok=True)
        self._file(old, "json").rename(self._file(new, "json"))

    def new_location(self) -> str:
        return str(self._root / ".data" / os.urandom(8).hex())

    def discard(self, location: str) -> None:
        """Delete a managed table's data. An external table's stays."""
        if Path(location).parent == self._root / ".data":
            shutil.rmtree(location, ignore_errors=True)

    def lock(self, name: Name) -> BaseFileLock:
        """Tasks that run side by side write to one table in turn."""
        return FileLock(self._file(name, "lock"), is_singleton=True)

    def folder(self, name: Name) -> Path:
        return self._root.joinpath(*map(_file_name, name))

    def children(self, name: Name) -> list[str]:
        """The catalogs, the schemas of a catalog, or the tables of a schema."""
        found = self.folder(name).glob("[!.]*.json" if len(name) == 2 else "[!.]*")
        return sorted(unquote(path.stem) for path in found)

    def _file(self, name: Name, extension: str) -> Path:
        return self.folder(name).with_suffix(f".{extension}")


def _file_name(part: str) -> str:
    return quote(part, safe="").replace(".", "%2E")
