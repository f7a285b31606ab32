"""How the time and memory of `deploy -r` grow with the number of bundles."""

from benchmarks.fleet import estate


def run(bench):
    many = 100 if bench.quick else 300
    with estate(bench, 30) as small, estate(bench, many) as large:
        contenders = [small.deploy_all("dabwright, 30 bundles"), large.deploy_all(f"dabwright, {many} bundles")]
        bench.compare("deploy -r, unchanged", contenders)
