"""`dabwright facts pull`."""

from __future__ import annotations

import argparse

from dabwright.cli.flags import add_bundle_flags, open_project
from dabwright.cli.many import FORMATS, add_fleet_flags, is_for_many, run_on_many
from dabwright.cli.terminal import Terminal
from dabwright.reports.facts import facts_as_json, facts_as_text

EXAMPLE = "dabwright facts pull -t prd"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["pull"], help="save the target's policies, node types and lookups")
    add_fleet_flags(parser)
    add_bundle_flags(parser, formats=FORMATS)


def run(args: argparse.Namespace, terminal: Terminal) -> int:
    if is_for_many(args):
        return run_on_many(args, terminal, lambda fleet: fleet.pull_facts(), facts_as_text)
    with open_project(args, terminal) as project:
        path = project.pull_facts()
    if args.output == "json":
        terminal.out_json(facts_as_json(path))
    else:
        terminal.out(facts_as_text(path))
        terminal.say("Commit the file, and offline checks and --local will use it.")
    return 0
