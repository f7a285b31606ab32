"""Breaks the source in one small way at a time, and reports the breaks that no test notices.

Run `python tools/dev.py coverage` first: it records which tests reach each line. The checkout is never changed.
"""

import argparse
import ast
import copy
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from coverage import CoverageData

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = ROOT / "src" / "dabwright"
SECONDS = 90
NEIGHBOURS = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}


class Mutant(NamedTuple):
    file: Path
    tree: ast.Module
    old: ast.stmt | ast.expr
    new: ast.AST

    def __str__(self) -> str:
        before, after = (ast.unparse(node).partition("\n")[0] for node in (self.old, self.new))
        return f"{self.file.relative_to(PACKAGE).as_posix()}:{self.old.lineno}  {before}  ->  {after}"

    def source(self) -> str:
        return ast.unparse(copy.deepcopy(self.tree, {id(self.old): self.new}))


def replacements(node: ast.AST) -> Iterator[ast.AST]:
    """Slips that leave the common case working. Inverting a condition is left out, since nearly any test sees it."""
    match node:
        case ast.BoolOp(op, values):
            for dropped in values:
                rest = [it for it in values if it is not dropped]
                yield ast.BoolOp(op, rest) if len(rest) > 1 else rest[0]
        case ast.Compare(left, [op], right) if type(op) in NEIGHBOURS:
            yield ast.Compare(left, [NEIGHBOURS[type(op)]()], right)
        case ast.IfExp(_, body, otherwise):
            yield from (body, otherwise)
        case ast.If(_, body, otherwise):
            yield ast.If(ast.Constant(False), body, otherwise)
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)):
            yield ast.Constant(value + 1)
        case ast.Expr(ast.Call()) | ast.AugAssign() | ast.Assign([ast.Subscript() | ast.Attribute()]):
            yield ast.Pass()
        case ast.Continue():
            yield ast.Break()


def mutants_of(file: Path) -> Iterator[Mutant]:
    """Only in functions' bodies: what runs on import is credited to no test."""
    tree = ast.parse(file.read_text(encoding="utf-8"))
    bodies = (line for it in ast.walk(tree) if isinstance(it, ast.FunctionDef) for line in it.body)
    for node in dict.fromkeys(node for line in bodies for node in ast.walk(line)):
        for new in replacements(node):
            yield Mutant(file, tree, node, new)


def tests_reaching(mutant: Mutant, data: CoverageData) -> list[str]:
    """Those of the mutant's own package come first, and within that those that run most of its file."""
    by_line = data.contexts_by_lineno(str(mutant.file))
    lines_run = Counter(context for contexts in by_line.values() for context in contexts)
    # Taking away an `if` shows only in a test that enters it.
    line = mutant.old.body[0].lineno if isinstance(mutant.old, ast.If) else mutant.old.lineno
    own = f"tests/{mutant.file.relative_to(PACKAGE).parts[0].replace('sources', 'resolve')}/"
    contexts = sorted(filter(None, by_line.get(line, ())), key=lambda it: (not it.startswith(own), -lines_run[it], it))
    return list(dict.fromkeys(context.rpartition("|")[0] for context in contexts))


def outcome(mutant: Mutant, tests: list[str], scratch: Path) -> str:
    if not tests:
        return "unreached"
    target = scratch / mutant.file.relative_to(PACKAGE.parent)
    target.write_text(mutant.source(), encoding="utf-8")
    command = [sys.executable, "-m", "pytest", "-x", "--tb=no", "-p", "no:cacheprovider", *tests]
    environment = {**os.environ, "PYTHONPATH": str(scratch)}
    try:
        done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=SECONDS)
    except subprocess.TimeoutExpired:
        return "hung"
    finally:
        shutil.copy2(mutant.file, target)
        for cached in target.parent.glob(f"__pycache__/{target.stem}.*"):
            cached.unlink()
    if done.returncode not in (0, 1):
        sys.exit(f"pytest could not run. Is the coverage older than the tests?\n{done.stdout}{done.stderr}")
    return "killed" if done.returncode else "survived"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", help="files and folders in src/dabwright, such as deploy/plan")
    parser.add_argument("--count", type=int, default=50, help="how many mutants to draw")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--most-tests", type=int, default=40, help="how many of the tests that reach a line to run")
    parser.add_argument("--only", type=int, nargs="+", metavar="NUMBER", help="try only these of the drawn mutants")
    parser.add_argument("--tests", nargs="+", help="run these instead, such as tests that are newer than the coverage")
    options = parser.parse_args()

    data = CoverageData(ROOT / ".coverage")
    data.read()
    if not data.measured_contexts():
        sys.exit("Run `python tools/dev.py coverage` first.")
    if options.tests and subprocess.call([sys.executable, "-m", "pytest", "-q", *options.tests], cwd=ROOT):
        sys.exit("These tests fail with no mutant, so they would seem to kill every one.")
    paths = [PACKAGE / path for path in options.paths]
    files = sorted(file for path in paths for file in (path.rglob("*.py") if path.is_dir() else [path]))
    mutants = [mutant for file in files for mutant in mutants_of(file)]
    random.Random(options.seed).shuffle(mutants)

    outcomes: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(PACKAGE, Path(scratch, PACKAGE.name))
        for number, mutant in enumerate(mutants[: options.count], 1):
            if not options.only or number in options.only:
                tests = options.tests or tests_reaching(mutant, data)
                result = outcome(mutant, options.tests or tests[: options.most_tests], Path(scratch))
                outcomes[result] += 1
                print(f"{number:3} {result:9} {mutant}  ({len(tests)} tests)", flush=True)
    print(f"Of {len(mutants)} possible mutants:", ", ".join(f"{count} {name}" for name, count in outcomes.items()))


if __name__ == "__main__":
    main()
