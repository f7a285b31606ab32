"""Reading and writing the JSON files that outlive a command. Each says which version of its format it has."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from dabwright.model.diagnostics import DabwrightError, failure
from dabwright.model.origins import Location
from dabwright.model.plain_data import JsonObject

_WRONG_SHAPE = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)


class Damaged(DabwrightError):
    """A stored file is not of its format. One of an unknown version is not damaged, and must not be replaced."""


class StoredFormat(NamedTuple):
    """To change one of ours, raise `version` and add a migration from the version before."""

    version: int
    id: str  # Of the error for a damaged file.
    remedy: str  # Its hint.
    version_id: str = ""  # Of the error for an unknown version, if that is another.
    field: str = "version"  # A file without it has version 0.
    migrations: Mapping[int, Callable[[Any], JsonObject]] = {}  # Each turns its version into the next.
    also_reads: tuple[int, ...] = ()  # Versions of another tool's format that need no migration.

    def encode(self, fields: Mapping[str, Any], *, readable: bool = False) -> bytes:
        """`readable` is for a file that people commit and review."""
        stored = {self.field: self.version, **fields}
        if readable:
            return f"{json.dumps(stored, indent=1, sort_keys=True, ensure_ascii=False)}\n".encode()
        return json.dumps(stored, separators=(",", ":")).encode()

    @contextmanager
    def reading(self, content: bytes | str, source: Path | str) -> Iterator[JsonObject]:
        """The fields, brought up to date. Take them apart inside the block, which turns a wrong shape into `Damaged`.

        An error quotes the line if `source` is a `Path`. Give text for a file that is elsewhere or may hold secrets.
        """
        with self.guarding(source):
            stored = json.loads(content)
            version = stored.get(self.field, 0) if type(stored) is dict else 0
            while version in self.migrations:
                stored, version = self.migrations[version](stored), version + 1
            if version not in (self.version, *self.also_reads):
                raise self._unknown(version, source) if version else KeyError(self.field)
            yield stored

    @contextmanager
    def guarding(self, source: Path | str) -> Iterator[None]:
        """Turns whatever a file of the wrong shape raises into an error that names the file."""
        try:
            yield
        except _WRONG_SHAPE as error:
            cause = ": it is not valid JSON" if isinstance(error, json.JSONDecodeError) else ""
            name, place = _name_and_place(source, getattr(error, "lineno", 1))
            detail = "" if cause else f"{type(error).__name__}: {error}"
            summary = f"{name} is damaged{cause}"
            raise failure(self.id, summary, place, detail=detail, hint=self.remedy, kind=Damaged) from None

    def _unknown(self, version: object, source: Path | str) -> DabwrightError:
        name, place = _name_and_place(source, 1)
        newest = max((self.version, *self.also_reads))
        summary = f"{name} has version {version}, and this dabwright reads up to {newest}"
        hint = "upgrade dabwright, or use the tool that wrote it."
        return failure(self.version_id or self.id, summary, place, hint=hint)


def _name_and_place(source: Path | str, line: int) -> tuple[str, Location | None]:
    return (source.name, Location(str(source), line)) if isinstance(source, Path) else (source, None)
