"""Run `suggest --write` and `tidy` on copies of public bundles: python tools/adopt_real_bundles.py CORPUS [--show]

Each bundle is tried alone, and then all of them as one repository. Every target is resolved from the files on disk
before and after, apart from the commands' own proof. Only the values that `suggest` announced may differ. It is all
offline, and none of a bundle's hooks, builds or code runs. A refusal is no pass. It is expected only of a bundle with a
target that does not resolve, and that the corpus does not list as one that should. Any other is a failure.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

import dabwright
from dabwright.model.environment import RESTRICTION
from dabwright.model.key_paths import format_path


def write_case(case: dict, top: Path) -> Path:
    for name, text in case["files"].items():
        file = (top / name).resolve()
        if not file.is_relative_to(top):
            raise ValueError(f"{name} is outside the case")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
    return top / case["path"]


def leaves(data, path=()):
    if isinstance(data, dict | list) and data:
        for step, child in data.items() if isinstance(data, dict) else enumerate(data):
            yield from leaves(child, (*path, step))
    else:
        yield format_path(path), data


def snapshot(project) -> tuple[dict, set, set]:
    """Every value, the targets that fail, and those of them that do not even resolve."""
    values, failing, unresolved = {}, set(), set()
    for bundle in dabwright.Selection(project, all_targets=True, recursive=True).validate():
        values |= {(bundle.root, bundle.target, path): value for path, value in leaves(bundle.config.plain())}
        failing |= {(bundle.root, bundle.target)} if bundle.failed else set()
        unresolved |= set() if bundle.is_resolved else {(bundle.root, bundle.target)}
    return values, failing, unresolved


def adopt(top: Path, cases: dict[Path, dict], *, show: bool) -> tuple[str, str, list[str]]:
    """The verdict, what was done, and what went wrong. The cases are by their bundles' folders."""
    listed = {(root, name): target for root, case in cases.items() for name, target in case["targets"].items()}
    given = {name: value for target in listed.values() for name, value in target["vars"].items()}
    environment = {RESTRICTION: "1", **{f"BUNDLE_VAR_{name}": value for name, value in given.items()}}
    with dabwright.Project(top, environment=environment, offline=True, user="tester@example.com") as project:
        selection = dabwright.Selection(project, recursive=True)
        before, failed_before, unresolved = snapshot(project)
        problems = [f"{root.name}:{target} does not resolve" for root, target in unresolved & listed.keys()]
        left_out = {root for root, _ in unresolved}
        try:
            found = dabwright.suggest(selection, write=True)
            tidied = dabwright.tidy(selection, auto_approve=True)
        except dabwright.DabwrightError as error:
            problems += [] if left_out >= cases.keys() else ["the refusal was not expected"]
            problems += [] if snapshot(project)[0] == before else ["values changed in spite of the refusal"]
            return "failed" if problems else "refused", str(error).splitlines()[0], problems
        after, failed_after, _ = snapshot(project)
    if show:
        print(found.as_text(), tidied.as_text(), sep="\n\n")
    announced = [fill for standard in found.standards for fill in standard.fills]
    problems += [f"{root.name}:{target} no longer validates" for root, target in failed_after - failed_before]
    for key in before.keys() | after.keys():
        (root, target, path), was = key, before.get(key)
        is_announced = any(it[:2] == (root, target) and path.startswith(it.path) for it in announced)
        if was != after.get(key) and not (is_announced and was in (None, "", [], {})):
            problems.append(f"{root.name}:{target} {path}: {was!r} -> {after.get(key)!r}")
    lines = sum(len(it.before.splitlines()) - len(it.after.splitlines()) for it in tidied.changes)
    done = f"{len(found.standards)} standards, {len(announced)} fills, {lines} lines deleted"
    return "failed" if problems else "passed", done + "".join(f", {it.name} left out" for it in left_out), problems


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--show", action="store_true", help="print the suggestions for the whole repository")
    args = parser.parse_args()
    cases = {it.stem: json.loads(it.read_text(encoding="utf-8")) for it in sorted(args.corpus.glob("cases/*.json"))}
    verdicts = Counter()
    for name, chosen in [*((name, {name: case}) for name, case in cases.items()), ("all as one repository", cases)]:
        with tempfile.TemporaryDirectory(prefix="adopt-") as scratch:
            top = Path(scratch).resolve()
            (top / ".git").mkdir()
            written = {write_case(case, top / folder): case for folder, case in chosen.items()}
            verdict, done, problems = adopt(top, written, show=args.show and chosen is cases)
        verdicts[verdict] += 1
        if problems or chosen is cases or not done.endswith("0 standards, 0 fills, 0 lines deleted"):
            print(f"{verdict} {name}: {done}", *problems[:10], sep="\n  ")
    print(f"{verdicts['passed']} passed, {verdicts['refused']} refused as expected, {verdicts['failed']} failed")
    return 1 if verdicts["failed"] or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
