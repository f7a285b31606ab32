"""What `standards audit` found in a workspace, as text and as JSON."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from dabwright.host.console import Paint, unpainted
from dabwright.model.plain_data import JsonObject
from dabwright.model.wording import counted
from dabwright.reports.diagnostic_text import printable
from dabwright.standards.audit import AuditedResource, LiveFinding

_HEADINGS = {"broken": ("is broken by", "red"), "not-checked": ("is not checked on", "cyan")}


class Audit(NamedTuple):
    host: str
    resources: list[AuditedResource]

    @property
    def breaking(self) -> list[AuditedResource]:
        return [it for it in self.resources if any(found.status == "broken" for found in it.findings)]

    @property
    def unmanaged(self) -> list[AuditedResource]:
        return [it for it in self.resources if it.bundle is None]

    def as_json(self) -> JsonObject:
        resources = [
            {**it._asdict(), "findings": [found._asdict() for found in it.findings], "adopt": it.adopt_command or None}
            for it in self.resources
        ]
        return {"host": self.host, "resources": resources}

    def as_text(self, paint: Paint = unpainted) -> str:
        blocks = [block for status in _HEADINGS for block in self._by_standard(status, paint)]
        if self.unmanaged:
            heading = paint(
                f"In no bundle: {len(self.unmanaged):,}. To adopt one, run its command in a bundle.", "bold"
            )
            lines = (
                printable(line) for it in self.unmanaged for line in (f"  {_called(it)}", f"    {it.adopt_command}")
            )
            blocks.append("\n".join([heading, *lines]))
        kinds = (counted(sum(it.type == f"{kind}s" for it in self.resources), kind) for kind in ("job", "pipeline"))
        waived = sum(any(found.status == "waived" for found in it.findings) for it in self.resources)
        counts = f"{len(self.breaking):,} breaking a standard, {waived:,} with a waiver"
        counts += f", {len(self.unmanaged):,} in no bundle"
        return "\n\n".join([*blocks, f"{' and '.join(kinds)} in {self.host}: {counts}"])

    def _by_standard(self, status: str, paint: Paint) -> Iterator[str]:
        groups: dict[str, list[tuple[AuditedResource, list[LiveFinding]]]] = {}
        for resource in self.resources:
            for name in dict.fromkeys(it.standard for it in resource.findings if it.status == status):
                own = [it for it in resource.findings if (it.standard, it.status) == (name, status)]
                groups.setdefault(name, []).append((resource, own))
        words, colour = _HEADINGS[status]
        for name, group in groups.items():
            lines = [paint(printable(f'Standard "{name}" {words} {counted(len(group), "resource")}'), colour)]
            for resource, (first, *more) in group:
                where = "" if first.summary.startswith(first.path) else f"{first.path}: "
                rest = f" (and {counted(len(more), 'more place')})" if more else ""
                lines += map(
                    printable, (f"  {_called(resource)}, {_home(resource)}", f"    {where}{first.summary}{rest}")
                )
            yield "\n".join(lines)


def _called(resource: AuditedResource) -> str:
    return f'{resource.type.removesuffix("s")} "{resource.name}" ({resource.id})'


def _home(resource: AuditedResource) -> str:
    if resource.bundle is None:
        return "in no bundle"
    return f"in bundle {resource.bundle}, target {resource.target}" if resource.bundle else "in a bundle"
