"""Reading users' text files, and writing ours so that a crash leaves the old content or the new."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import failure
from dabwright.model.origins import Location

_drafts: ContextVar[Mapping[str, str] | None] = ContextVar("drafts", default=None)


@contextmanager
def reading_drafts(texts: Mapping[Path, str]) -> Iterator[None]:
    """In this thread, these texts are read in place of the files: edits before they are written, or unsaved ones."""
    token = _drafts.set({os.path.realpath(path): text for path, text in texts.items()})
    try:
        yield
    finally:
        _drafts.reset(token)


def has_draft(path: Path) -> bool:
    return _draft_of(path) is not None


def _draft_of(path: Path) -> str | None:
    return drafts.get(os.path.realpath(path)) if (drafts := _drafts.get()) else None


def read_text(path: Path) -> str:
    """UTF-8, with or without a BOM, and with any line ending read as a newline."""
    if (draft := _draft_of(path)) is not None:
        return draft.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        place = Location(str(path), error.object.count(b"\n", 0, error.start) + 1)
        hint = "save it as UTF-8. Windows PowerShell's > writes UTF-16: use Set-Content -Encoding utf8."
        raise failure("file-encoding", f"{path.name} is not UTF-8 text", place, hint=hint) from None
    except OSError as error:
        raise failure("file-unreadable", f"cannot read {path}: {error.strerror}") from None


def write_atomically(path: Path, content: bytes, mode: int = 0o600) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def relative_path(path: str | os.PathLike[str], start: str | os.PathLike[str]) -> str:
    """With forward slashes, as bundles and messages have them."""
    return os.path.relpath(path, start).replace(os.sep, "/")


def create_cache_folder(bundle: Bundle) -> None:
    bundle.cache_dir.mkdir(parents=True, exist_ok=True)
    top = bundle.root / ".databricks"
    if bundle.cache_dir.is_relative_to(top) and not (top / ".gitignore").exists():
        (top / ".gitignore").write_bytes(b"*\n")
