from __future__ import annotations

import argparse

from dabwright.cli.flags import add_bundle_flags, add_lock_flag, add_workflow_argument, open_project
from dabwright.cli.many import FORMATS, add_fleet_flags, is_for_many, run_on_many
from dabwright.cli.terminal import Terminal

EXAMPLE = "dabwright destroy -t dev"


def configure(parser: argparse.ArgumentParser) -> None:
    add_workflow_argument(parser)
    parser.add_argument("--auto-approve", "--confirm", action="store_true", help="do not ask first")
    add_lock_flag(parser)
    add_fleet_flags(parser, shows_since=False)
    add_bundle_flags(parser, formats=FORMATS)


def run(args: argparse.Namespace, terminal: Terminal) -> int:
    if is_for_many(args):
        return run_on_many(
            args, terminal, lambda fleet: fleet.destroy(auto_approve=args.auto_approve, force_lock=args.force_lock)
        )
    with open_project(args, terminal) as project:
        project.destroy(auto_approve=args.auto_approve, force_lock=args.force_lock)
    return 0
