"""SQL warehouses. They start and stop, but answer no queries."""

from __future__ import annotations

from dabwright.local.server.objects import becoming, hex_id
from dabwright.local.server.routes.generic import Service, serves
from dabwright.local.server.routing import Request, Routes
from dabwright.local.server.store import Row
from dabwright.model.plain_data import JsonObject, only

_DEFAULTS = {
    "auto_stop_mins": 120,
    "min_num_clusters": 1,
    "max_num_clusters": 1,
    "enable_serverless_compute": False,
    "warehouse_type": "CLASSIC",
}


@serves("sql_warehouses")
class _Warehouses(Service):
    def routes(self) -> Routes:
        routes = super().routes()
        routes("POST /api/2.0/sql/warehouses/*/start")(self._start)
        routes("POST /api/2.0/sql/warehouses/*/stop")(self._stop)
        return routes

    def new_id(self) -> str:
        return hex_id(16)

    def own_fields(self, request: Request) -> JsonObject:
        return {"creator_name": request.user}

    def filled(self, request: Request, body: JsonObject) -> JsonObject:
        return _DEFAULTS | body | {"name": request.text("name")}

    def edited(self, request: Request, row: Row, body: JsonObject) -> JsonObject:
        body = _DEFAULTS | only(row.body, "name") | body
        return self._stopped(request, body, "STOPPED") if row.body["state"] == "STOPPED" else self.save(request, body)

    def read(self, request: Request, id: str) -> JsonObject:
        # Nothing listens there, but a bundle may refer to the address.
        odbc = {"hostname": "localhost", "path": f"/sql/1.0/warehouses/{id}", "protocol": "https", "port": 443}
        jdbc = f"jdbc:spark://localhost:443/default;httpPath={odbc['path']};"
        return super().read(request, id) | {"odbc_params": odbc, "jdbc_url": jdbc}

    def _start(self, request: Request, id: str) -> None:
        self.save(request, self.find(request, id).body)

    def _stop(self, request: Request, id: str) -> None:
        self._stopped(request, self.find(request, id).body, "STOPPING")

    def _stopped(self, request: Request, body: JsonObject, state: str) -> JsonObject:
        stored = becoming(request, body | {"state": state}, state="STOPPED")
        self.kind.put(request, body["id"], stored, body["name"], unique=True)
        return body
