from __future__ import annotations

import argparse

from dabwright.cli.flags import add_bundle_flags, add_lock_flag, add_workflow_argument, open_project
from dabwright.cli.terminal import Terminal

EXAMPLE = "dabwright destroy -t dev"


def configure(parser: argparse.ArgumentParser) -> None:
    add_workflow_argument(parser)
    parser.add_argument("--auto-approve", "--confirm", action="store_true", help="do not ask first")
    add_lock_flag(parser)
    add_bundle_flags(parser)


def run(args: argparse.Namespace, terminal: Terminal) -> int:
    with open_project(args, terminal) as project:
        project.destroy(auto_approve=args.auto_approve, force_lock=args.force_lock)
    return 0
