from __future__ import annotations

import argparse

from dabwright.cli import summary
from dabwright.cli.flags import open_project
from dabwright.cli.terminal import Terminal
from dabwright.model.diagnostics import failure

EXAMPLE = "dabwright open nightly"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("key", nargs="?", metavar="KEY", help="the resource; not needed if the bundle has only one")
    summary.configure(parser)


def run(args: argparse.Namespace, terminal: Terminal) -> int:
    import webbrowser

    from dabwright.deploy.inventory import deployed_id, find_resource, keys_hint, resource_url

    with open_project(args, terminal) as project:
        bundle = project.locate()
        keys = [f"{resource.type}.{resource.key}" for resource in bundle.resources()]
        if not args.key and len(keys) != 1:
            raise failure("usage", "name the resource to open", hint=keys_hint(keys))
        resource = find_resource(bundle, args.key or keys[0])
        url = resource_url(project.client.host, resource.type, deployed_id(bundle, project.client, resource))
    if args.local or not url:
        what = "the embedded workspace has" if args.local else f"{resource.type} have"
        raise failure("no-page", f"{what} no page to open", hint="`dabwright summary` shows what is deployed.")
    terminal.out(url)
    if not webbrowser.open(url):
        terminal.detail("No browser was found, so open that address yourself.")
    return 0
