"""Every object of the embedded workspace, in one SQLite table that several processes may use at once."""

from __future__ import annotations

import json
import sqlite3
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from dabwright.model.diagnostics import failure
from dabwright.model.plain_data import JsonObject

_VERSION = 1
_BUSY_SECONDS = 60
_BATCH = 128
_LAST_NUMBER = 2**63 - 1
_SCHEMA = (
    """CREATE TABLE objects (
        number INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, id TEXT NOT NULL, label TEXT NOT NULL,
        creator TEXT NOT NULL, access TEXT, body TEXT NOT NULL, content BLOB, UNIQUE (kind, id))""",
    "CREATE INDEX by_label ON objects (kind, label)",
    "CREATE INDEX by_kind ON objects (kind)",
    f"PRAGMA user_version = {_VERSION}",
)
_ROW = "SELECT number, id, creator, body FROM objects"
# "0" follows "/", so this is every id that continues the given one with a slash.
_BELOW = "kind = ?1 AND id >= ?2 || '/' AND id < ?2 || '0'"


class Row(NamedTuple):
    number: int  # Rises in the order of creation, and is never used twice.
    id: str
    creator: str
    body: JsonObject


class Database:
    """An object has a kind, an id, a JSON body, and a label to find it by. It may have bytes and an access list."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.RLock()
        try:
            self._db = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
            self.id = self._prepare(path)
        except sqlite3.Error as error:
            hint = "check the disk and its permissions, or start afresh with `dabwright local reset`."
            raise failure("local-store", f"cannot open {path}: {error}", hint=hint) from None

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def transaction(self, *, writing: bool = True) -> Iterator[None]:
        """All or nothing, and no other writer in between, in this process or another."""
        with self._lock:
            self._db.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            with self._db:
                yield

    def get(self, kind: str, id: str) -> Row | None:
        return next(iter(self._rows(f"{_ROW} WHERE kind = ? AND id = ?", kind, id)), None)

    def numbered(self, kind: str, number: int) -> Row | None:
        return next(iter(self._rows(f"{_ROW} WHERE number = ? AND kind = ?", number, kind)), None)

    def scan(self, kind: str, label: str | None = None, *, past: int = 0, newest_first: bool = False) -> Iterator[Row]:
        """The objects of a kind, or those with a label, read as they are needed. It starts past a row's number."""
        where, values = ("kind = ?", (kind,)) if label is None else ("kind = ? AND label = ?", (kind, label))
        order = "number < ? ORDER BY number DESC" if newest_first else "number > ? ORDER BY number"
        position = past or (_LAST_NUMBER if newest_first else 0)
        while rows := self._execute(f"{_ROW} WHERE {where} AND {order} LIMIT {_BATCH}", *values, position):
            yield from map(_row, rows)
            position = rows[-1][0]

    def below(self, kind: str, path: str) -> list[Row]:
        return self._rows(f"{_ROW} WHERE {_BELOW} ORDER BY id", kind, path)

    def put(
        self, kind: str, id: str, body: JsonObject, *, label: str = "", creator: str = "", content: bytes | None = None
    ) -> None:
        """Add an object, or replace one. That keeps its number, creator and access list."""
        statement = """INSERT INTO objects (kind, id, label, creator, body, content) VALUES (?, ?, ?, ?, ?, ?)
            ON CONFLICT (kind, id) DO UPDATE SET label = excluded.label, body = excluded.body,
            content = excluded.content"""
        self._execute(statement, kind, id, label, creator, json.dumps(body, separators=(",", ":")), content)

    def rename(self, kind: str, id: str, new_id: str) -> None:
        self._execute("UPDATE objects SET id = ? WHERE kind = ? AND id = ?", new_id, kind, id)

    def delete(self, kind: str, id: str) -> None:
        self._execute("DELETE FROM objects WHERE kind = ? AND id = ?", kind, id)

    def delete_below(self, kind: str, path: str) -> None:
        self._execute(f"DELETE FROM objects WHERE {_BELOW}", kind, path)

    def content(self, row: Row) -> bytes:
        found = self._execute("SELECT content FROM objects WHERE number = ?", row.number)
        return (found and found[0][0]) or b""

    def access(self, row: Row) -> JsonObject | None:
        """The object's permissions, grants or ACLs, or None if they were never set."""
        text = self._execute("SELECT access FROM objects WHERE number = ?", row.number)[0][0]
        return json.loads(text) if text else None

    def set_access(self, row: Row, access: JsonObject) -> None:
        self._execute("UPDATE objects SET access = ? WHERE number = ?", json.dumps(access), row.number)

    def _rows(self, statement: str, *values: object) -> list[Row]:
        return list(map(_row, self._execute(statement, *values)))

    def _execute(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            return self._db.execute(statement, values).fetchall()

    def _prepare(self, path: Path) -> str:
        self._use_write_ahead_log()
        self._execute("PRAGMA synchronous = NORMAL")
        if self._version() == 0:
            with self.transaction():
                if self._version() == 0:  # Another process may have come first.
                    for statement in _SCHEMA:
                        self._execute(statement)
                    self.put("workspace", str(uuid.uuid4()), {})
        if (version := self._version()) != _VERSION:
            self.close()
            summary = f"{path} has format {version}, and this dabwright reads format {_VERSION}"
            raise failure("local-store", summary, hint="upgrade dabwright, or set DABWRIGHT_LOCAL_DIR to a new folder.")
        return next(self.scan("workspace")).id

    def _use_write_ahead_log(self) -> None:
        """When two processes make a new database at once, SQLite refuses this to one instead of waiting."""
        deadline = time.monotonic() + _BUSY_SECONDS
        while True:
            try:
                self._execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _version(self) -> int:
        return int(self._execute("PRAGMA user_version")[0][0])


def _row(columns: tuple[int, str, str, str]) -> Row:
    return Row(*columns[:3], json.loads(columns[3]))
