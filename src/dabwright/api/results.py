"""Results that know their bundle, so that they can give each form that their command prints."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from dabwright.api.errors import public_class
from dabwright.deploy.inventory import Deployed, summary_as_json, summary_as_text
from dabwright.host.console import Paint, unpainted
from dabwright.host.files import write_atomically
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import DabwrightError
from dabwright.model.plain_data import JsonObject

if TYPE_CHECKING:
    from dabwright.deploy.history import Live
    from dabwright.deploy.plan.actions import Plan


@public_class
class Planned(NamedTuple):
    """What a deploy would do, or did."""

    plan: Plan
    bundle: Bundle

    @staticmethod
    def refused_by(error: DabwrightError) -> Planned | None:
        """The plan that a guard stopped, if the error came after planning."""
        from dabwright.deploy.plan.review import PlanRefused

        return Planned(error.plan, error.bundle) if isinstance(error, PlanRefused) else None

    @property
    def is_empty(self) -> bool:
        """Whether no resource changes. Files may."""
        return self.plan.is_empty

    @property
    def actions(self) -> Mapping[str, str]:
        """The action on each resource that changes, by a key such as "jobs.etl"."""
        return self.plan.actions

    @property
    def uploads(self) -> str:
        """What happens to files, in words."""
        return self.plan.uploads

    def as_text(self, paint: Paint = unpainted) -> str:
        from dabwright.deploy.plan.text import plan_as_text

        return plan_as_text(self.plan, self.bundle.root, paint)

    def as_markdown(self) -> str:
        from dabwright.deploy.plan.text import plan_as_markdown

        title = f"Plan for {self.bundle.name}, target {self.bundle.target}"
        return plan_as_markdown(self.plan, self.bundle.root, title)

    def as_json(self) -> JsonObject:
        from dabwright.deploy.plan.saved import plan_as_json

        return plan_as_json(self.plan)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file that `deploy(plan_file=...)` takes."""
        write_atomically(Path(path), json.dumps(self.as_json(), indent=2, ensure_ascii=False).encode() + b"\n", 0o666)


@public_class
class Summary(list[Deployed]):
    """Every resource that is configured or deployed."""

    def __init__(self, resources: Iterable[Deployed], bundle: Bundle, live: Live | None = None) -> None:
        super().__init__(resources)
        self.live = live  # The last recorded deploy.
        self.bundle = bundle

    def as_text(self) -> str:
        return summary_as_text(self.bundle, self) + (f"\n{self.live.as_text()}" if self.live else "")

    def as_json(self) -> JsonObject:
        return summary_as_json(self.bundle, self) | ({"live": self.live.as_json()} if self.live else {})
