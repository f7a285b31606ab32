"""`dabwright facts pull`."""

from __future__ import annotations

import argparse

from dabwright.cli.flags import add_bundle_flags, open_project
from dabwright.cli.terminal import Terminal
from dabwright.client.pull_facts import pull_facts

EXAMPLE = "dabwright facts pull -t prd"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["pull"], help="save the target's policies, node types and lookups")
    add_bundle_flags(parser)


def run(args: argparse.Namespace, terminal: Terminal) -> int:
    with open_project(args, terminal) as project:
        path, facts = pull_facts(project.validate(needs_workspace=True))
    counts = {kind: len(items) for kind, items in facts.objects.items()}
    counts["lookups"] = sum(map(len, facts.lookups.values()))
    if args.output == "json":
        terminal.out_json({"path": str(path), "host": facts.host, "counts": counts})
    else:
        saved = ", ".join(f"{kind.replace('_', ' ')}: {count}" for kind, count in counts.items())
        terminal.out(f"Saved facts from {facts.host} in {path.relative_to(path.parents[2])} ({saved}).")
        terminal.say("Commit the file, and offline checks and --local will use it.")
    return 0
