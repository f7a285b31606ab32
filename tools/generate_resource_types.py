"""Write docs/resource-types.md from the rows in model/resource_types."""

from pathlib import Path

from dabwright.model.resource_types import RESOURCE_TYPES
from dabwright.model.resource_types.row import ResourceType
from dabwright.reports.layout import markdown_table

PAGE = Path(__file__).parent.parent / "docs" / "resource-types.md"
MEANINGS = {
    "recreate": "A change recreates it",
    "rename": "A change renames it",
    "server_default": "No drift while unset",
    "write_only": "Never read back",
    "ignore_remote": "Never drift",
    "ignore_local": "A change is not deployed",
    "trailing_slash": "A closing slash is ignored",
    "keyed": "Matched by key",
}

TEXT = """\
# Resource types

<!-- Written by tools/generate_resource_types.py. Change the row or that script, not this page. -->

dabwright resolves and checks {known} resource types, and deploys these {deployed}. A deploy asks before it deletes or
recreates one that has an entry in the last column.

{types}

The others are refused by name before anything changes: {others}.

## Rules for fields

A change to any other field updates the resource, and a change made to it in the workspace is drift. A rule covers
everything below its field, and `*` stands for any text.

{rules}
"""


def code(names) -> str:
    return ", ".join(f"`{name}`" for name in names)


def summary(row: ResourceType) -> list[str]:
    ids = [field for field in row.api.id_fields if field not in row.patterns("rename")]
    recreating = "any field" if "*" in row.patterns("recreate") else code([*ids, *row.patterns("recreate")])
    access = code(row.permissions.levels) if row.permissions else "grants" if row.access else ""
    return [code([row.name]), access, recreating, row.api.loses]


def page() -> str:
    rows = [row for row in RESOURCE_TYPES.values() if row.api]
    rules = (
        [
            code([row.name]),
            code(it.patterns),
            MEANINGS[it.effect] + ("" if it.value is None else f" (`{it.value}`)"),
            it.why,
        ]
        for row in rows
        for it in row.drift
    )
    return TEXT.format(
        known=len(RESOURCE_TYPES),
        deployed=len(rows),
        types="\n".join(
            markdown_table(["Type", "Access", "Recreated by a change of", "Deleting it loses"], map(summary, rows))
        ),
        others=code(name for name, row in RESOURCE_TYPES.items() if not row.api),
        rules="\n".join(markdown_table(["Type", "Fields", "Rule", "Why"], rules)),
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
