"""Runs seeded histories of troubled deploys against a served workspace. The tests run the first few.

python tools/fault_runs.py [COUNT [FIRST_SEED]]

With DATABRICKS_CLI set to its path, the official CLI takes turns.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.fault_runs import fault_run

from dabwright.model.diagnostics import DabwrightError


def main(runs=1000, first=0):
    troubles, failed = Counter(), 0
    for seed in range(first, first + runs):
        with tempfile.TemporaryDirectory() as folder:
            try:
                troubles.update(fault_run(seed, Path(folder)))
            except (AssertionError, DabwrightError) as error:
                failed += 1
                print(f"FAILED seed {seed}: {type(error).__name__}: {error}", flush=True)
    print(", ".join(f"{trouble}: {times}" for trouble, times in sorted(troubles.items())))
    print(f"{runs - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
