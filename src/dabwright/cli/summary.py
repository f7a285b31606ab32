from __future__ import annotations

import argparse

from dabwright.cli.flags import add_bundle_flags, open_project
from dabwright.cli.terminal import Terminal
from dabwright.model.diagnostics import NOT_CHECKED, DabwrightError, diagnose

EXAMPLE = "dabwright summary -t prd -o json"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force-pull", action="store_true", help="accepted: the workspace's state is always read")
    add_bundle_flags(parser)


def run(args: argparse.Namespace, terminal: Terminal) -> int:
    from dabwright.deploy.inventory import summarise, summarise_offline, summary_as_json, summary_as_text

    with open_project(args, terminal) as project:
        try:
            bundle = project.locate()
            resources = summarise(bundle, project.client)
        except DabwrightError as error:
            if error.diagnostics[0].id not in ("offline", "no-credentials"):
                raise
            bundle = project.resolve()
            resources = summarise_offline(bundle)
            terminal.show(diagnose("offline", NOT_CHECKED, "these ids are as last deployed from this checkout"))
        if args.output == "json":
            terminal.out_json(summary_as_json(bundle, resources), sort_keys=True)
        else:
            terminal.out(summary_as_text(bundle, resources))
    return 0
