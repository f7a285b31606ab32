"""`standards suggest`, `standards tidy` and `fix` on a repository, beside a `validate` of all its targets."""

from benchmarks.bundles import write_bundle
from benchmarks.harness import DABWRIGHT, Bench, Contender

_BUNDLES, _JOBS = 30, 10


def run(bench: Bench) -> None:
    root = bench.folder()
    (root / ".git").mkdir()
    for number in range(_BUNDLES):
        write_bundle(root / f"bundle_{number}", _JOBS, file_each=True, name=f"bundle_{number}")
    for file in root.glob("*/resources/job_0.job.yml"):  # Each bundle has something to fix.
        file.write_bytes(file.read_bytes().replace(b"      tags:", b"      timeout_secnds: 600\n      tags:"))

    # Each command starts from what the one before it wrote, and has work to do in every bundle.
    for words in ("standards suggest --write", "fix", "standards tidy --auto-approve"):
        files = {file: file.read_bytes() for file in root.rglob("*.yml")}

        def restore(files=files) -> None:
            for file in root.rglob("*.yml"):
                file.write_bytes(files[file]) if file in files else file.unlink()

        validate = [*DABWRIGHT, "validate", "-r", "--all-targets", "--offline"]
        contenders = [
            Contender("dabwright validate", validate, root, before=restore),
            Contender(f"dabwright {words}", [*DABWRIGHT, *words.split(), "-r"], root, before=restore),
        ]
        bench.compare(f"{_BUNDLES} bundles of {_JOBS} jobs and 3 targets", contenders)
        bench.measure(contenders[1])  # The last turn may have been that of validate, which puts the files back.
        if files == {file: file.read_bytes() for file in root.rglob("*.yml")}:
            raise RuntimeError(f"{words} changed no file")
