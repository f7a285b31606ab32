"""Findings for a CI system: SARIF 2.1.0, and GitHub's workflow commands."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from dabwright.host.git import find_work_tree
from dabwright.model.checks import CHECKS
from dabwright.model.diagnostics import NOT_CHECKED, Diagnostic
from dabwright.model.origins import Location
from dabwright.model.plain_data import JsonObject
from dabwright.model.wording import abridged
from dabwright.reports.diagnostic_text import display_path, printable, short_location
from dabwright.reports.validation import Validation, findings_of, verdict
from dabwright.resolve.discovery import DBX_PROJECT_FILE, ROOT_FILE_NAMES
from dabwright.version import __version__

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"error": "error", "warning": "warning"}


def sarif(results: Sequence[Validation]) -> JsonObject:
    """What was not checked or was waived is no result, so it is listed among the run's notifications."""
    top, found = _repository(results), list(_located(results))
    problems = [each for each in found if each.severity != NOT_CHECKED]
    ids = sorted({each.id for each in problems})
    rules = [{"id": id, "shortDescription": {"text": CHECKS[id].description if id in CHECKS else id}} for id in ids]
    notices = [f"Not checked: {each.summary}" for each in found if each.severity == NOT_CHECKED]
    notices += (f"Waived in {result.name}: {waiver}" for result in results for waiver in result.waived)
    notices += _baseline_notice(results)
    notifications = [{"level": "note", "message": _message(text)} for text in dict.fromkeys(notices)]
    run = {
        "tool": {"driver": {"name": "dabwright", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": [_result(each, ids.index(each.id), top) for each in problems],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def github_commands(results: Sequence[Validation]) -> str:
    """GitHub shows only the first few annotations of a step, so errors come first."""
    top, lines = _repository(results), []
    found = sorted(_located(results), key=lambda each: each.severity != "error")
    for each in found:
        if each.severity == NOT_CHECKED:
            lines.append(f"Not checked: {_as_log_text(each.summary)}")
            continue
        fields: dict[str, object] = {"title": each.id}
        for at in each.locations[:1]:
            fields = {"file": display_path(at.file, top), "line": at.line, "col": at.column, **fields}
        properties = ",".join(f"{key}={_escaped(str(value), ':,')}" for key, value in fields.items())
        lines.append(f"::{_LEVELS.get(each.severity, 'notice')} {properties}::{_escaped(_full_text(each, top))}")
    lines += _baseline_notice(results)
    waivers = dict.fromkeys(f"{result.name}: {waiver}" for result in results for waiver in result.waived)
    return "\n".join([*lines, *(f"Waived in {_as_log_text(text)}" for text in waivers), verdict(found)])


def _baseline_notice(results: Sequence[Validation]) -> list[str]:
    count = sum(result.baselined for result in results)
    return [f"Findings in the baseline: {count:,}"] if count else []


def _repository(results: Sequence[Validation]) -> Path:
    """Both formats name files from the top of the repository."""
    return find_work_tree(results[0].root) or Path.cwd()


def _located(results: Sequence[Validation]) -> Iterator[Diagnostic]:
    """A finding with no line of its own goes on the bundle's root file, or no reviewer would see it."""
    for root, found in findings_of(results):
        files = (root / name for name in (*ROOT_FILE_NAMES, DBX_PROJECT_FILE))
        yield found._replace(locations=found.locations or tuple(Location(str(f), 1) for f in files if f.is_file())[:1])


def _full_text(found: Diagnostic, top: Path) -> str:
    lines = [found.summary, *([f"at {abridged(found.paths)}"] if found.paths else [])]
    lines += (f"with {at.context}" for at in found.locations[:1] if at.context)
    for text, at in found.notes:
        lines.append(f"{text} in {short_location(at, top)}" if at else text)
    lines += [*found.detail.splitlines(), *([f"Hint: {found.hint}"] if found.hint else [])]
    return "\n".join(map(printable, lines))


def _result(found: Diagnostic, rule_index: int, top: Path) -> JsonObject:
    places = [{"physicalLocation": _physical(at, top)} for at in found.locations]
    return {
        "ruleId": found.id,
        "ruleIndex": rule_index,
        "level": _LEVELS.get(found.severity, "note"),
        "message": _message(_full_text(found, top)),
        "locations": places[:1],
        "relatedLocations": [{"id": number, **place} for number, place in enumerate(places[1:], 1)],
    }


def _physical(at: Location, top: Path) -> JsonObject:
    name = display_path(at.file, top)
    is_inside = not name.startswith("../") and not os.path.isabs(name)
    artifact = (
        {"uri": quote(name), "uriBaseId": "%SRCROOT%"} if is_inside else {"uri": Path(at.file).absolute().as_uri()}
    )
    return {"artifactLocation": artifact, "region": {"startLine": max(at.line, 1), "startColumn": max(at.column, 1)}}


def _message(text: str) -> JsonObject:
    """In a message, {0} would be a placeholder and [text](target) a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "]\\(")}


def _escaped(text: str, also: str = "") -> str:
    return "".join(f"%{ord(c):02X}" if c in f"%\r\n{also}" else c for c in text)


def _as_log_text(text: str) -> str:
    """The runner obeys its older `##[command]` form anywhere in a line."""
    return printable(text).replace("##[", "## [")
