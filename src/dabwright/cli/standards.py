"""`dabwright standards`: find conventions, and delete the lines that standards make needless."""

from __future__ import annotations

import argparse

from dabwright.api.adopt import suggest, tidy
from dabwright.api.selection import Selection
from dabwright.cli.fix import add_editing_flags, print_edits
from dabwright.cli.flags import open_project
from dabwright.cli.terminal import Terminal

EXAMPLE = "dabwright standards suggest --recursive --write"


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION", parser_class=type(parser))

    action = actions.add_parser("suggest", help="find what most resources repeat, and what has drifted from it")
    action.add_argument("--write", action="store_true", help="add the proposed standards to dabwright.yml")
    add_editing_flags(action)
    action.set_defaults(action=_suggest)

    action = actions.add_parser("tidy", help="delete the lines that a standard or a preset would supply anyway")
    action.add_argument("--auto-approve", action="store_true", help="even if the official CLI would then deploy less")
    add_editing_flags(action)
    action.set_defaults(action=_tidy)


def run(args: argparse.Namespace, terminal: Terminal) -> int:
    status: int = args.action(args, terminal)
    return status


def _suggest(args: argparse.Namespace, terminal: Terminal) -> int:
    with open_project(args, terminal) as project:
        found = suggest(Selection(project, recursive=args.recursive), write=args.write and not args.dry_run)
    print_edits(found, args, terminal)
    if found.standards and found.edited.is_written:
        terminal.say("Next, `dabwright standards tidy` deletes the copied lines.")
    elif found.standards:
        terminal.say("To add these standards, run this with --write.")
    return 0


def _tidy(args: argparse.Namespace, terminal: Terminal) -> int:
    with open_project(args, terminal) as project:
        selection = Selection(project, recursive=args.recursive)
        print_edits(tidy(selection, dry_run=args.dry_run, auto_approve=args.auto_approve), args, terminal)
    return 0
