from __future__ import annotations

import argparse

from dabwright.cli.flags import add_bundle_flags, open_project
from dabwright.cli.many import FORMATS, add_fleet_flags, is_for_many, run_on_many
from dabwright.cli.terminal import Terminal

EXAMPLE = "dabwright summary -t prd -o json"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force-pull", action="store_true", help="accepted: the workspace's state is always read")
    add_fleet_flags(parser)
    add_bundle_flags(parser, formats=FORMATS)


def run(args: argparse.Namespace, terminal: Terminal) -> int:
    if is_for_many(args):
        return run_on_many(args, terminal, lambda fleet: fleet.summary(), lambda summary: summary.as_text())
    with open_project(args, terminal) as project:
        summary = project.summary()
    if args.output == "json":
        terminal.out_json(summary.as_json(), sort_keys=True)
    else:
        terminal.out(summary.as_text())
    return 0
