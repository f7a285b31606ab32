"""`schema`: what editors need to check and complete a file."""

from __future__ import annotations

from dabwright.api.errors import public
from dabwright.model.diagnostics import failure
from dabwright.model.plain_data import JsonObject
from dabwright.reports.json_schema import bundle_schema, settings_schema

SCHEMAS = {"databricks.yml": bundle_schema, "dabwright.yml": settings_schema}


@public
def schema(file: str = "databricks.yml") -> JsonObject:
    """The JSON Schema of `databricks.yml` or of `dabwright.yml`."""
    if file not in SCHEMAS:
        raise failure("usage", f'there is no schema for "{file}"', hint=f"choose {' or '.join(SCHEMAS)}.")
    return SCHEMAS[file]()
