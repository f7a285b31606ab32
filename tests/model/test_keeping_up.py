"""Our schema beside the SDK and `databricks-bundles`."""

import json
from pathlib import Path

import pytest
from support.checkouts import Checkout
from support.commands import dabwright, write_files
from support.resource_samples import SAMPLES

from dabwright.model.resource_types import RESOURCE_TYPES
from dabwright.model.resource_types.row import ResourceType, Rest, collection
from dabwright.model.schema import type_at


@pytest.fixture
def tool(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "tools")
    return __import__("whats_new")


def test_what_we_lack_and_what_is_gone_are_listed(tool):
    ours = json.loads(tool.generate_schema.OUTPUT.read_bytes())["types"]
    ours["jobs.JobSettings"]["colour"] = ours["jobs.JobSettings"].pop("name")
    ours["jobs.PauseStatus"].remove("PAUSED")
    expected = {"new field jobs.JobSettings.name", "removed field jobs.JobSettings.colour"}
    assert {*expected, "new value jobs.PauseStatus.PAUSED"} <= set(tool.schema_changes(ours))
    assert "new resource type volumes" in tool.python_changes({"jobs"})
    made_up = ResourceType("pets", {}, Rest(*collection("2.0/pets"), id_field="id"))
    assert len(list(tool.lost_calls([*RESOURCE_TYPES.values(), made_up]))) == 4


def test_python_adds_and_changes_a_resource_of_every_type_that_it_has(tool, tmp_path):
    classes = dict(tool.python_classes())
    assert len(classes) > 25
    lines = ["from dataclasses import replace", "from databricks.bundles import core", "found = core.Resources()"]
    for name, resource in classes.items():
        config = SAMPLES[name].config | ({"job_id": 1} if name == "job_runs" else {})
        lines += [
            f"from databricks.bundles.{name} import {resource.__name__}",
            f"found.add_resource('my_{name}', {resource.__name__}.from_dict({config!r}))",
            f"{name} = core.ResourceMutator({resource.__name__}, lambda it: replace(it, lifecycle=KEPT))",
        ]
    write_files(tmp_path, {"own.py": "\n".join(["KEPT = {'prevent_destroy': True}", *lines, "load = lambda: found"])})
    shop = Checkout(tmp_path, secrets={})
    shop.config["python"] = {"resources": ["own:load"], "mutators": [f"own:{name}" for name in classes]}
    resources = shop("validate", "--offline", "-o", "json").ok.json["resources"]
    assert [name for name in classes if resources[name][f"my_{name}"]["lifecycle"] != {"prevent_destroy": True}] == []


def test_the_editor_schema_describes_the_fields_of_classes_and_of_calls(tmp_path):
    definitions = dabwright(tmp_path, "schema").ok.json["definitions"]
    jobs, schemas = (definitions[name]["anyOf"][0]["properties"] for name in ("jobs", "schemas"))
    assert "concurrent runs" in jobs["max_concurrent_runs"]["description"]
    assert "parent catalog" in schemas["catalog_name"]["description"]
    assert "unique name for the task" in type_at("resources", "jobs", "a", "tasks", 0).descriptions["task_key"]
