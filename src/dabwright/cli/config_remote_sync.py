"""The official CLI's name for `pull`. It writes only with --save."""

from __future__ import annotations

import argparse

from dabwright.cli.pull import add_pulling_flags, run

__all__ = ["EXAMPLE", "configure", "run"]

EXAMPLE = "dabwright config-remote-sync -t dev --save"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--save", dest="dry_run", action="store_false", help="write the edits")
    add_pulling_flags(parser)
