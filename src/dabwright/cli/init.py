from __future__ import annotations

import argparse
import sys
from pathlib import Path

from dabwright.cli.terminal import Terminal
from dabwright.model.diagnostics import failure
from dabwright.model.scalars import as_written
from dabwright.sources.yaml_reader import read_yaml
from dabwright.starters.create import create_project
from dabwright.starters.definition import BUILT_IN, BUILT_IN_NAMES, read_starter
from dabwright.starters.questions import Ask

EXAMPLE = "dabwright init medallion --set project_name=orders --no-input"


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("starter", nargs="?", metavar="STARTER", help=f"{', '.join(BUILT_IN_NAMES)}, a folder or a Git URL")
    add("--output-dir", default="", metavar="DIR", help="where the project's folder goes (default: here)")
    add("--set", "--var", action="append", default=[], metavar="NAME=VALUE", help="answer a question")
    add("--config-file", metavar="FILE", help="answers as JSON or YAML; nothing is asked")
    add("--no-input", action="store_true", help="ask nothing, and take the defaults")
    add("--template-dir", default="", metavar="DIR", help="the starter's folder inside the repository")
    revision = parser.add_mutually_exclusive_group().add_argument
    revision("--branch", default="", help="the branch of the repository")
    revision("--tag", default="", help="the tag of the repository")
    add("--list", action="store_true", help="list the built-in starters")
    add("-C", dest="directory", default="", metavar="DIR", help="start in this folder")


def run(args: argparse.Namespace, terminal: Terminal) -> int:
    if args.list:
        terminal.out(_catalogue())
        return 0
    here = Path(args.directory)
    interactive = sys.stdin and sys.stdin.isatty() and not (args.no_input or args.config_file)
    ask = _ask if interactive else None
    answers = (_read_answers(here / args.config_file) if args.config_file else {}) | _parse_answers(args.set)
    starter = args.starter or _choose_starter(ask)
    created = create_project(
        str(here / starter) if starter not in BUILT_IN_NAMES and (here / starter).is_dir() else starter,
        here / args.output_dir,
        answers,
        ask=ask,
        subfolder=args.template_dir,
        revision=args.branch or args.tag,
    )
    terminal.out(f"Created {len(created.files)} files in {created.folder}\n\n{created.message}".rstrip())
    return 0


def _catalogue() -> str:
    described = ((name, read_starter(BUILT_IN / name, BUILT_IN).settings) for name in BUILT_IN_NAMES)
    return "\n".join(f"{name:<14}{settings.text('description')}" for name, settings in described)


def _choose_starter(ask: Ask | None) -> str:
    if ask is None:
        raise failure("usage", "no starter was named", detail=_catalogue(), hint=f"name one: `{EXAMPLE}`.")
    return ask(f"{_catalogue()}\n\nStarter, folder or Git URL [{BUILT_IN_NAMES[0]}]: ").strip() or BUILT_IN_NAMES[0]


def _ask(prompt: str) -> str:
    print(prompt, end="", file=sys.stderr, flush=True)
    if line := sys.stdin.readline():
        return line
    raise failure("starter-answer", "the input ended before the last question", hint="pass --no-input.")


def _read_answers(path: Path) -> dict[str, str]:
    content = read_yaml(path)
    nested = next((node for node in content.entries().values() if type(node.value) in (dict, list)), None)
    if nested or type(content.value) is not dict:
        summary = f"{path.name} must map each question's name to one answer"
        raise failure("starter-answer", summary, nested or content, hint='write {"project_name": "orders"}.')
    return {name: as_written(node) for name, node in content.value.items()}


def _parse_answers(flags: list[str]) -> dict[str, str]:
    if any("=" not in flag for flag in flags):
        raise failure("usage", "--set has no =", hint="write --set name=value.")
    return dict(flag.split("=", 1) for flag in flags)
