from __future__ import annotations

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path

from dabwright.cli.flags import add_bundle_flags, open_project
from dabwright.cli.terminal import Terminal
from dabwright.model.diagnostics import Note
from dabwright.model.wording import counted
from dabwright.reports.diagnostic_text import short_location

EXAMPLE = "dabwright migrate --jinja-variables-file conf/vars.yml"

_MOST_FILES_LISTED = 20


def configure(parser: argparse.ArgumentParser) -> None:
    add_bundle_flags(parser)


def run(args: argparse.Namespace, terminal: Terminal) -> int:
    with open_project(args, terminal) as project:
        migration = project.migrate()
    notes = [_describe(note, migration.root) for note in migration.notes]
    if args.output == "json":
        terminal.out_json({"files": migration.files, "targets": migration.targets, "notes": notes})
    else:
        terminal.out(_report(migration.files, migration.targets, notes))
    return 0


def _describe(note: Note, root: Path) -> str:
    at = note.location
    return f"{note.text} ({short_location(at, root)})" if at else note.text


def _report(files: Sequence[str], workflows: Mapping[str, int], notes: list[str]) -> str:
    more = [f"and {len(files) - _MOST_FILES_LISTED} more"] if len(files) > _MOST_FILES_LISTED else []
    targets = [f"{name}: {counted(count, 'workflow')}" for name, count in workflows.items()]
    sections = {
        "Wrote:": [*files[:_MOST_FILES_LISTED], *more],
        "Each target resolves to the same resources as its environment did:": targets,
        "Not carried over, or left to do:": [f"- {note}." for note in notes],
    }
    blocks = ["\n  ".join([title, *lines]) for title, lines in sections.items() if lines]
    first = next(iter(workflows))
    closing = f"Commands now read databricks.yml. `dabwright plan -t {first}` shows the jobs that a deploy would adopt."
    return "\n\n".join([*blocks, closing])
