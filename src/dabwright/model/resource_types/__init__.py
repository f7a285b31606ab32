"""What differs between resource types: one row for each, in the file of its family."""

from collections.abc import Mapping

from dabwright.model.resource_types import apps, catalog, compute, dashboards, databases, gateway, jobs, ml, postgres
from dabwright.model.resource_types.row import ResourceType

RESOURCE_TYPES: Mapping[str, ResourceType] = {
    row.name: row
    for family in (jobs, compute, catalog, ml, gateway, dashboards, apps, databases, postgres)
    for row in family.ROWS
}
