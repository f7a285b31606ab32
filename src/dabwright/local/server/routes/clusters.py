"""All-purpose clusters and instance pools. They go through a real one's states, with no machines behind them."""

from __future__ import annotations

import time

from dabwright.local.server.objects import CLUSTER, ObjectKind, becoming, hex_id, now, shown
from dabwright.local.server.routes import policies
from dabwright.local.server.routes.generic import Service, serves
from dabwright.local.server.routing import ApiError, Request, Routes, listing
from dabwright.model.plain_data import JsonObject, only, without

routes = Routes()

_IDENTITY = ("cluster_id", "creator_user_name", "cluster_source", "start_time")
# One for each version of Scala, since the SDK's `select_spark_version` asks for one of them.
_RUNTIMES = {
    "17.3.x-scala2.13": "17.3 LTS (includes Apache Spark 4.0.0, Scala 2.13)",
    "16.4.x-scala2.12": "16.4 LTS (includes Apache Spark 3.5.2, Scala 2.12)",
}
_LIBRARIES = ObjectKind("cluster_libraries", "Libraries")
_SIZE = ("num_workers", "autoscale")
_SINGLE_NODE = {
    "spark_conf": {"spark.databricks.cluster.profile": "singleNode", "spark.master": "local[*, 4]"},
    "custom_tags": {"ResourceClass": "SingleNode"},
}


@routes("POST /api/2.1/clusters/create", "compute.ClusterSpec")
def create(request: Request) -> JsonObject:
    cluster_id = f"{time.strftime('%m%d-%H%M%S')}-{hex_id(8)}"
    identity = dict(zip(_IDENTITY, (cluster_id, request.user, "API", now()), strict=True))
    _save(request, _specified(request) | identity, "PENDING", "RUNNING")
    return {"cluster_id": cluster_id}


@routes("POST /api/2.1/clusters/edit", "compute.ClusterSpec")
def edit(request: Request) -> None:
    cluster = _in_state(request, "RUNNING", "TERMINATED")
    states = ("RESTARTING", "RUNNING") if cluster["state"] == "RUNNING" else ("TERMINATED", "TERMINATED")
    _save(request, _specified(request) | only(cluster, *_IDENTITY), *states)


@routes("POST /api/2.1/clusters/resize", "compute.ClusterSpec")
def resize(request: Request) -> None:
    resized = without(_in_state(request, "RUNNING"), *_SIZE) | only(request.json, *_SIZE)
    _save(request, policies.enforce(request.workspace, resized, "all-purpose"), "RESIZING", "RUNNING")


@routes("POST /api/2.1/clusters/start")
def start(request: Request) -> None:
    _save(request, _in_state(request, "TERMINATED"), "PENDING", "RUNNING")


@routes("POST /api/2.1/clusters/restart")
def restart(request: Request) -> None:
    _save(request, _in_state(request, "RUNNING"), "RESTARTING", "RUNNING")


@routes("POST /api/2.1/clusters/delete")
def terminate(request: Request) -> None:
    _save(request, CLUSTER.get(request.store, request.text("cluster_id")).body, "TERMINATING", "TERMINATED")


@routes("GET /api/2.1/clusters/get")
def get(request: Request) -> JsonObject:
    if row := CLUSTER.find(request.store, request.text("cluster_id")):
        return shown(row)
    raise ApiError(f"Cluster {request.text('cluster_id')} does not exist")  # This endpoint does not answer 404.


@routes("GET /api/2.1/clusters/list")
def list_clusters(request: Request) -> JsonObject:
    return request.page("clusters", CLUSTER.all(request.store, past=request.past), shown, ("page_size", 20, 100))


@routes("GET /api/2.1/clusters/list-node-types")
def list_node_types(request: Request) -> JsonObject:
    return listing("node_types", request.workspace.facts.objects.get("node_types", ()))


@routes("GET /api/2.1/clusters/spark-versions")
def list_runtimes(request: Request) -> JsonObject:
    return {"versions": [{"key": key, "name": name} for key, name in _RUNTIMES.items()]}


@routes("GET /api/2.0/libraries/cluster-status")
def library_statuses(request: Request) -> JsonObject:
    statuses = ({"library": it, "status": "INSTALLED"} for it in _libraries(request))
    return {"cluster_id": request.text("cluster_id")} | listing("library_statuses", statuses)


@routes("POST /api/2.0/libraries/install")
@routes("POST /api/2.0/libraries/uninstall")
def change_libraries(request: Request) -> None:
    named = request.part("libraries", "[compute.Library]")
    others = [it for it in _libraries(request) if it not in named]
    libraries = others if request.path.endswith("/uninstall") else others + named
    _LIBRARIES.put(request, request.text("cluster_id"), {"libraries": libraries})


def _libraries(request: Request) -> list[JsonObject]:
    row = _LIBRARIES.find(request.store, CLUSTER.get(request.store, request.text("cluster_id")).id)
    return list(row.body["libraries"]) if row else []


@serves("instance_pools")
class _Pools(Service):
    def new_id(self) -> str:
        return f"{time.strftime('%m%d-%H%M%S')}-pool-{hex_id(8)}"

    def own_fields(self, request: Request) -> JsonObject:
        return {"state": "ACTIVE"}

    def filled(self, request: Request, body: JsonObject) -> JsonObject:
        return with_server_defaults(body, spot="SPOT")

    def save(self, request: Request, body: JsonObject) -> JsonObject:
        pool = {"idle_instance_autotermination_minutes": 60, "min_idle_instances": 0, **body}
        pool["node_type_id"] = request.text("node_type_id")
        self.kind.put(request, pool["instance_pool_id"], pool, request.text("instance_pool_name"), unique=True)
        return pool


def with_server_defaults(machines: JsonObject, spot: str = "SPOT_WITH_FALLBACK") -> JsonObject:
    """What a workspace adds to any cluster or pool. The name of the node type tells the cloud."""
    if machines.get("is_single_node"):
        machines = machines | {field: added | machines.get(field, {}) for field, added in _SINGLE_NODE.items()}
    node_type = machines.get("node_type_id", "")
    if node_type.startswith("Standard_"):
        return {"enable_elastic_disk": True, "azure_attributes": {"availability": "ON_DEMAND_AZURE"}, **machines}
    if "." in node_type:
        on_aws = {"availability": spot, "zone_id": "auto"}
        return {"enable_elastic_disk": False, "aws_attributes": on_aws, **machines}
    return {"enable_elastic_disk": False, **machines}


def _specified(request: Request) -> JsonObject:
    spec = without(request.json, "cluster_id", "clone_from")
    cluster = with_server_defaults(policies.enforce(request.workspace, spec, "all-purpose"))
    if "node_type_id" in cluster:
        cluster.setdefault("driver_node_type_id", cluster["node_type_id"])
    if "instance_pool_id" in cluster:
        cluster.setdefault("driver_instance_pool_id", cluster["instance_pool_id"])
    if cluster.get("data_security_mode") == "SINGLE_USER":
        cluster.setdefault("single_user_name", request.user)
    return {"enable_local_disk_encryption": False, **cluster, "spec": spec}


def _in_state(request: Request, *states: str) -> JsonObject:
    cluster = CLUSTER.get(request.store, request.text("cluster_id")).body
    if cluster["state"] not in states:
        raise ApiError(f"Cluster {cluster['cluster_id']} is in unexpected state {cluster['state']}.", "INVALID_STATE")
    return cluster


def _save(request: Request, cluster: JsonObject, state: str, next_state: str) -> None:
    body = becoming(request, cluster | {"state": state}, state=next_state)
    CLUSTER.put(request, cluster["cluster_id"], body, cluster.get("cluster_name", ""))
