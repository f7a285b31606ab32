"""Our routes against the source of the SDK, which is generated from the API's specification."""

import re
from functools import cache
from pathlib import Path

import databricks.sdk

from dabwright.local.server.workspace import ROUTES
from dabwright.model.resource_types import RESOURCE_TYPES

# The official CLI calls these, and the SDK does not.
UNDOCUMENTED = {
    "GET /api/2.0/workspace-files/*",
    "POST /api/2.0/workspace-files/import-file/*",
    "POST /api/2.0/repos/snapshots",
    "POST /telemetry-ext",
    "GET /.well-known/databricks-config",
}


@cache
def requests_of_the_sdk():
    found = set()
    for source in (Path(databricks.sdk.__file__).parent / "service").glob("*.py"):
        for method, path in re.findall(r'_api\.do\(\s*"(\w+)",\s*f?"([^"]+)"', source.read_text(encoding="utf-8")):
            found.add(f"{method} {re.sub(r'/?{[^}]*}', '/*', path)}")
    return found


def test_every_route_is_one_that_the_api_has():
    served = {
        f"{route.method} /{'/'.join(route.segments)}".replace("**", "*").replace("permissions/sql/", "permissions/")
        for route in ROUTES
    }
    # Where ids have slashes, the SDK takes a whole id as one parameter.
    slashed = {row.api.id_pattern for row in RESOURCE_TYPES.values() if "/" in row.api.id}
    for pattern in sorted(slashed, key=len, reverse=True):
        served = {route.removesuffix("/operations/*").replace(f"postgres/{pattern}", "postgres/*") for route in served}
    served = {re.sub(r"[a-z-]+-services/\*", "*", route) for route in served}
    assert served - requests_of_the_sdk() == UNDOCUMENTED
