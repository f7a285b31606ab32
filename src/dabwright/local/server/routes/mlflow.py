"""MLflow experiments, and the models of the workspace registry."""

from __future__ import annotations

import posixpath

from dabwright.local.server import file_tree
from dabwright.local.server.objects import EXPERIMENT, MODEL, hex_id, now, numeric_id, shown
from dabwright.local.server.routing import Request, Routes, missing, taken
from dabwright.model.plain_data import JsonObject, only, without

routes = Routes()

_EXPERIMENTS = "/api/2.0/mlflow/experiments"
_MODELS = "/api/2.0/mlflow/registered-models"


@routes(f"POST {_EXPERIMENTS}/create", "ml.ExperimentsAPI.create_experiment")
def create_experiment(request: Request) -> JsonObject:
    id = str(numeric_id())
    own_tags = {"mlflow.ownerEmail": request.user, "mlflow.experimentType": "MLFLOW_EXPERIMENT"}
    tags = [*request.json.get("tags", ()), *({"key": key, "value": value} for key, value in own_tags.items())]
    experiment = {"artifact_location": f"dbfs:/databricks/mlflow-tracking/{id}", **request.json}
    experiment |= {"experiment_id": id, "tags": tags, "lifecycle_stage": "active", "creation_time": now()}
    _save_experiment(request, experiment, request.text("name"))
    return {"experiment_id": id}


@routes(f"POST {_EXPERIMENTS}/update")
def update_experiment(request: Request) -> None:
    experiment = _active_experiment(request)
    _save_experiment(request, experiment, request.text("new_name", experiment["name"]), experiment["name"])


@routes(f"POST {_EXPERIMENTS}/delete")
def delete_experiment(request: Request) -> None:
    experiment = _active_experiment(request)
    request.store.delete(file_tree.ENTRY, experiment["name"])
    # It goes to the trash, where it can still be read by its id.
    EXPERIMENT.put(request, experiment["experiment_id"], experiment | {"lifecycle_stage": "deleted"})


@routes(f"GET {_EXPERIMENTS}/get-by-name")
def get_experiment_by_name(request: Request) -> JsonObject:
    return {"experiment": EXPERIMENT.named(request.store, file_tree.canonical(request.text("experiment_name"))).body}


@routes(f"GET {_EXPERIMENTS}/list")
@routes(f"POST {_EXPERIMENTS}/search")
def list_experiments(request: Request) -> JsonObject:
    rows = EXPERIMENT.all(request.store, past=request.past)
    return request.page("experiments", (row for row in rows if row.body["lifecycle_stage"] == "active"), shown)


@routes(f"POST {_MODELS}/create", "ml.ModelRegistryAPI.create_model")
def create_model(request: Request) -> JsonObject:
    model = {"id": hex_id(32), "name": request.text("name"), "user_id": request.user, "creation_timestamp": now()}
    return _save_model(request, model | only(request.json, "description", "tags"))


@routes(f"PATCH {_MODELS}/update", "ml.ModelRegistryAPI.create_model")
def update_model(request: Request) -> JsonObject:
    model = MODEL.named(request.store, request.text("name")).body
    return _save_model(request, without(model, "description") | only(request.json, "description"))


@routes(f"DELETE {_MODELS}/delete")
def delete_model(request: Request) -> None:
    MODEL.delete(request.store, MODEL.named(request.store, request.text("name")).id)


@routes("GET /api/2.0/mlflow/databricks/registered-models/get")
def get_model(request: Request) -> JsonObject:
    return {"registered_model_databricks": MODEL.named(request.store, request.text("name")).body}


@routes(f"GET {_MODELS}/list")
def list_models(request: Request) -> JsonObject:
    rows = MODEL.all(request.store, past=request.past)
    return request.page("registered_models", rows, lambda row: without(row.body, "id"))


def _active_experiment(request: Request) -> JsonObject:
    experiment = EXPERIMENT.get(request.store, request.text("experiment_id")).body
    if experiment["lifecycle_stage"] != "active":
        raise missing(f"Experiment {experiment['experiment_id']} has been deleted.")
    return experiment


def _save_experiment(request: Request, experiment: JsonObject, name: str, old_name: str = "") -> None:
    id, name = experiment["experiment_id"], file_tree.canonical(name)
    if name != old_name and request.store.get(file_tree.ENTRY, name):
        raise taken(f"Node named '{posixpath.basename(name)}' already exists")
    # A real workspace has folders that this one lacks, so the parent is made.
    file_tree.make_folders(request.store, posixpath.dirname(name), request.user)
    file_tree.place(request, "MLFLOW_EXPERIMENT", id, name, old_name)
    EXPERIMENT.put(request, id, experiment | {"name": name, "last_update_time": now()}, name)


def _save_model(request: Request, model: JsonObject) -> JsonObject:
    model = model | {"last_updated_timestamp": now()}
    MODEL.put(request, model["id"], model, model["name"], unique=True)
    return {"registered_model": without(model, "id")}
