"""`dabwright debug list-targets`."""

from __future__ import annotations

import argparse

from dabwright.cli.flags import add_bundle_flags, open_project
from dabwright.cli.terminal import Terminal

EXAMPLE = "dabwright debug list-targets -o json"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["list-targets"], help="list the targets as written, with mode and host")
    add_bundle_flags(parser)


def run(args: argparse.Namespace, terminal: Terminal) -> int:
    with open_project(args, terminal) as project:
        targets = project.list_targets()
    if args.output == "json":
        terminal.out_json({"targets": targets})
        return 0
    for it in targets:
        words = (it["name"], it.get("default") and "(default)", it.get("mode"), it.get("host"))
        terminal.out(" ".join(filter(None, words)))
    return 0
