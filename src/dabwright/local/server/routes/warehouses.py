"""SQL warehouses. They start and stop, but answer no queries."""

from __future__ import annotations

from dabwright.local.server.objects import WAREHOUSE, becoming, hex_id, shown
from dabwright.local.server.routing import Request, Routes
from dabwright.model.plain_data import JsonObject, only

routes = Routes()

_DEFAULTS = {
    "auto_stop_mins": 120,
    "min_num_clusters": 1,
    "max_num_clusters": 1,
    "enable_serverless_compute": False,
    "warehouse_type": "CLASSIC",
}


@routes("POST /api/2.0/sql/warehouses", "sql.WarehousesAPI.create")
def create(request: Request) -> JsonObject:
    id = hex_id(16)
    identity = {"id": id, "name": request.text("name"), "creator_name": request.user}
    _save(request, _DEFAULTS | request.json | identity, "STARTING", "RUNNING")
    return {"id": id}


@routes("POST /api/2.0/sql/warehouses/*/edit", "sql.WarehousesAPI.create")
def edit(request: Request, id: str) -> None:
    old = WAREHOUSE.get(request.store, id).body
    states = ("STOPPED", "STOPPED") if old["state"] == "STOPPED" else ("STARTING", "RUNNING")
    _save(request, _DEFAULTS | only(old, "name") | request.json | only(old, "id", "creator_name"), *states)


@routes("POST /api/2.0/sql/warehouses/*/start")
def start(request: Request, id: str) -> None:
    _save(request, WAREHOUSE.get(request.store, id).body, "STARTING", "RUNNING")


@routes("POST /api/2.0/sql/warehouses/*/stop")
def stop(request: Request, id: str) -> None:
    _save(request, WAREHOUSE.get(request.store, id).body, "STOPPING", "STOPPED")


@routes("GET /api/2.0/sql/warehouses/*")
def get(request: Request, id: str) -> JsonObject:
    # Nothing listens there, but a bundle may refer to the address.
    odbc = {"hostname": "localhost", "path": f"/sql/1.0/warehouses/{id}", "protocol": "https", "port": 443}
    jdbc = f"jdbc:spark://localhost:443/default;httpPath={odbc['path']};"
    return shown(WAREHOUSE.get(request.store, id)) | {"odbc_params": odbc, "jdbc_url": jdbc}


@routes("DELETE /api/2.0/sql/warehouses/*")
def delete(request: Request, id: str) -> None:
    WAREHOUSE.delete(request.store, id)


@routes("GET /api/2.0/sql/warehouses")
def list_warehouses(request: Request) -> JsonObject:
    return request.page("warehouses", WAREHOUSE.all(request.store, past=request.past), shown, ("page_size", 100, 1000))


def _save(request: Request, warehouse: JsonObject, state: str, next_state: str) -> None:
    body = becoming(request, warehouse | {"state": state}, state=next_state)
    WAREHOUSE.put(request, warehouse["id"], body, warehouse["name"], unique=True)
