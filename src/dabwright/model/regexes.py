"""Regular expressions that standards and policies hold. One can take for ever, so an untrusted one runs under a cap."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from typing import Any

# Does some work under the cap. The text names the work, for the error.
capped_runner: ContextVar[Callable[[Callable[[], Any], str], Any] | None] = ContextVar("capped_runner", default=None)
_LONGEST_QUOTED = 80


def matches_whole(pattern: str, text: str) -> bool:
    if run := capped_runner.get():
        return bool(run(partial(matches_whole, pattern, text), _named(pattern)))
    return re.fullmatch(pattern, text) is not None


def pattern_error(pattern: str) -> str:
    if run := capped_runner.get():
        return str(run(partial(pattern_error, pattern), _named(pattern)))
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        return str(error)
    return ""


def _named(pattern: str) -> str:
    return f"the pattern {pattern[:_LONGEST_QUOTED]}"
