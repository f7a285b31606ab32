from __future__ import annotations

import argparse

from dabwright.cli.flags import add_bundle_flags, add_cluster_flag, open_project
from dabwright.cli.terminal import Terminal
from dabwright.reports.compute_text import compute_text

EXAMPLE = "dabwright compute -t prd"


def configure(parser: argparse.ArgumentParser) -> None:
    add_cluster_flag(parser)
    add_bundle_flags(parser)


def run(args: argparse.Namespace, terminal: Terminal) -> int:
    with open_project(args, terminal) as project:
        report = project.compute()
    if args.output == "json":
        terminal.out_json(report.to_json())
    else:
        terminal.out(compute_text(report, terminal.paint, terminal.mask))
    return 1 if project.bundle.failed else 0
