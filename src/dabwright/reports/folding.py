"""Many findings of one standard or check, shown as one with a count."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from dabwright.model.diagnostics import NOT_CHECKED, Diagnostic
from dabwright.model.wording import counted
from dabwright.reports.diagnostic_text import grouped, short_location

# A standard's findings differ only in their place. A check's may each have a hint of its own, so more stand alone.
_MOST_ALONE_OF_A_STANDARD = 3
_MOST_ALONE_OF_A_CHECK = 10
_MOST_ROWS = 10


def alike(diagnostics: Iterable[Diagnostic], *, checks_too: bool = True) -> Iterator[list[Diagnostic]]:
    """Each finding alone, or with all the others of its id if they are many."""
    findings, groups = list(diagnostics), dict[tuple[str, str], list[Diagnostic]]()
    for found in findings:
        groups.setdefault((found.id, found.severity), []).append(found)
    for found in findings:
        same = groups[found.id, found.severity]
        of_a_check = _MOST_ALONE_OF_A_CHECK if checks_too else len(same)
        if len(same) <= (_MOST_ALONE_OF_A_STANDARD if found.id.startswith("standard/") else of_a_check):
            yield [found]
        elif found is same[0]:
            yield same


def folded(diagnostics: Iterable[Diagnostic], root: Path | None, *, checks_too: bool = False) -> Iterator[Diagnostic]:
    """For a terminal: the first of many in full, and a line for each of the next few."""
    for first, *others in alike(grouped(diagnostics), checks_too=checks_too):
        if not others:
            yield first
            continue
        rows = [
            f"{short_location(at[0], root)}  {it}" if (at := each.locations) else it for each, it in rows_of(others)
        ]
        if len(rows) > _MOST_ROWS:
            rows[_MOST_ROWS:] = [f"and {len(rows) - _MOST_ROWS:,} more, which `validate --expand` shows"]
        if first.severity == NOT_CHECKED:  # These have no room for details.
            yield first._replace(summary=f"{first.summary}, and {len(others):,} more like it")
        else:
            summary = f"{first.summary} (1 of {extent([first, *others])})"
            yield first._replace(summary=summary, detail="\n".join(filter(None, [first.detail, "The others:", *rows])))


def extent(same: list[Diagnostic]) -> str:
    files = {found.locations[0].file for found in same if found.locations}
    return f"{len(same):,} in {counted(len(files), 'file')}" if files else f"{len(same):,}"


def rows_of(same: list[Diagnostic]) -> Iterator[tuple[Diagnostic, str]]:
    """What tells each from the rest: its resource, and what is wrong without the standard's own words."""
    for found in same:
        owner = ".".join(found.paths[0].split(".")[1:3]) if found.paths and "resources." in found.paths[0] else ""
        yield found, ": ".join(filter(None, (owner, found.summary.partition(", but standard ")[0])))
