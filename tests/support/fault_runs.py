"""A seeded history of edits and troubled deploys, after which one clean deploy must leave exactly the bundle."""

import os
import random
import shutil
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

from dabwright.api.project import Project
from dabwright.deploy.steps import deploy, plan
from dabwright.model.diagnostics import DabwrightError
from support.checkouts import Checkout, job, pipeline, runs_job
from support.resource_samples import SAMPLES, UC, grants, levels
from support.workspace import served_workspace

NOISE = (429, 500, 503, "drop-before", "drop-after", "error-after")
TROUBLES = (
    "noise",
    "kill",
    "kill and lose the checkout",
    "noise and kill",
    "lose the checkout",
    "race",
    "race unlocked",
)
# Each type that a run may hold: a resource of a given name, and where the workspace lists them.
_TYPES = {
    "jobs": (job, "/api/2.2/jobs/list", "jobs"),
    "pipelines": (pipeline, "/api/2.0/pipelines", "statuses"),
    "cluster_policies": (
        lambda name: {**SAMPLES["cluster_policies"].config, "name": name},
        "/api/2.0/policies/clusters/list",
        "policies",
    ),
    "schemas": (
        lambda name: {"name": name, "catalog_name": "main", **grants("SELECT")},
        f"{UC}/schemas?catalog_name=main",
        "schemas",
    ),
    "sql_warehouses": (lambda name: {"name": name, "cluster_size": "Small"}, "/api/2.0/sql/warehouses", "warehouses"),
    "secret_scopes": (lambda name: {"name": name}, "/api/2.0/secrets/scopes/list", "scopes"),
    "alerts": (lambda name: {**SAMPLES["alerts"].config, "display_name": name}, "/api/2.0/alerts", "alerts"),
    "dashboards": (
        lambda name: {**SAMPLES["dashboards"].config, "display_name": name},
        "/api/2.0/lakeview/dashboards",
        "dashboards",
    ),
}


def fault_run(seed, folder):
    """Raises AssertionError if it ends wrongly. Returns the troubles that it went through."""
    chance = random.Random(seed)
    with served_workspace(folder / "workspace") as workspace:
        # Someone else's job, and one made by hand, both under a name that the bundle uses.
        workspace.client.post("/api/2.2/jobs/create", {"name": "twin"})
        workspace.client.post(
            "/api/2.2/jobs/create", {"name": "twin", "deployment": {"kind": "BUNDLE", "metadata_file_path": "/x"}}
        )
        bystanders, others = workspace.jobs(), _inventory(workspace)
        shop, names = Checkout(folder / "shop"), count()
        troubles = [chance.choice(TROUBLES) for _ in range(chance.randint(1, 3))]
        for trouble in troubles:
            for _ in range(chance.randint(2, 6)):
                _edit(shop.resources, chance, f"r{next(names)}")
            _troubled_deploy(shop, workspace, trouble, chance)
        workspace.heal()
        _run(deploy, shop, workspace, auto_approve=True, force_lock=True)

        configured = Counter((kind, _name(it)) for kind, group in shop.resources.items() for it in group.values())
        assert _inventory(workspace) == others + configured, f"seed {seed}, after {troubles}"
        assert _run(plan, shop, workspace).actions == {}, f"seed {seed}, after {troubles}"
        assert workspace.jobs()[:2] == bystanders, f"seed {seed}, after {troubles}"
    return troubles


def _edit(resources, chance, fresh):
    """Add, change, rename or remove something. Jobs that others refer to stay."""
    held = [(kind, key) for kind, group in resources.items() for key in group if f".{key}.id" not in str(resources)]
    move = chance.choice(("add", "add", "add", "change", "rename key", "remove")) if held else "add"
    if move == "add":
        kind = chance.choice(("jobs",) * 5 + tuple(_TYPES))
        added = _TYPES[kind][0]("twin" if kind == "jobs" and chance.random() < 0.4 else fresh)
        if kind == "jobs" and resources.get("jobs") and chance.random() < 0.4:
            added |= {"tasks": runs_job(chance.choice(list(resources["jobs"]))), **levels("CAN_VIEW")}
        resources.setdefault(kind, {})[fresh] = added
        return
    kind, key = chance.choice(held)
    if move == "change":
        field = "storage" if kind == "pipelines" else "name" if "name" in resources[kind][key] else "display_name"
        resources[kind][key][field] = f"dbfs:/{fresh}" if field == "storage" else fresh
    elif move == "rename key":
        resources[kind][fresh] = resources[kind].pop(key)
    else:
        del resources[kind][key]


def _troubled_deploy(shop, workspace, trouble, chance):
    shop.config["bundle"]["deployment"] = {"lock": {"enabled": trouble != "race unlocked"}}
    # Most of a deploy's requests come before its first change to a resource, so the count starts at a later one.
    armed_by = chance.choice(("*", "* */dabwright-journal*", "POST */create"))
    left, rate = chance.randint(0, 12) if "kill" in trouble else -1, 0.25 if "noise" in trouble else 0
    lock, is_armed, last = threading.Lock(), False, chance.choice(("drop-before", "drop-after"))
    noise = random.Random(chance.random())

    def intercept(request):
        nonlocal left, is_armed
        with lock:
            is_armed = is_armed or request.matches(armed_by)
            if left == 0 and is_armed:
                left = -2
                return last
            left -= left > 0 and is_armed
            # To the workspace, a process that is dead and one whose every request is refused are the same.
            return 400 if left == -2 else noise.choice(NOISE) if noise.random() < rate else None

    workspace.interceptor = intercept
    is_race = trouble.startswith("race")
    if is_race:
        workspace.files.delete("/Workspace/Users/user@example.com/.bundle/shop/default/state/deploy.lock")
    checkouts = [shop, *[shop.clone(shop.root.with_name(f"rival{chance.random()}"))] * is_race]

    def attempt(checkout):
        with suppress(DabwrightError):
            _run(deploy, checkout, workspace, auto_approve=True, force_lock=not is_race)

    with ThreadPoolExecutor() as pool:
        list(pool.map(attempt, checkouts))
    if "lose" in trouble:
        shutil.rmtree(shop.root / ".databricks", ignore_errors=True)


def _run(command, checkout, workspace, **options):
    environment = {**workspace.environment, "HOME": str(checkout.root), "PATH": os.environ["PATH"]}
    with Project(checkout.write(), environment=environment, ignore=["preflight"]) as project:
        bundle = project.resolve(needs_workspace=True)
        return command(bundle, project.client, project.console, **options)


def _name(item):
    return item.get("settings", item).get("name") or item["display_name"]


def _inventory(workspace):
    found = Counter()
    for kind, (_, address, field) in _TYPES.items():
        path, _, query = address.partition("?")
        found.update(
            (kind, _name(it)) for it in workspace.client.items(path, field, dict([query.split("=")] if query else []))
        )
    return found
