"""What a deploy will do, as data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from dabwright.deploy.handlers.base import Found
from dabwright.deploy.plan.wanted import Wanted
from dabwright.deploy.state.drift import UNWATCHED, Action, FieldChange, is_unset
from dabwright.deploy.state.format import RECORDED, Key, StateEntry
from dabwright.deploy.state.redaction import Redactor
from dabwright.model.diagnostics import Diagnostic
from dabwright.model.permission_levels import LostAccess
from dabwright.model.plain_data import JsonObject, only, without

if TYPE_CHECKING:
    from dabwright.reports.validation import Waived
    from dabwright.sync.uploads import Contents


@dataclass(slots=True)
class Step:
    key: Key
    action: Action
    entry: StateEntry | None  # As deployed.
    wanted: Wanted | None = None  # As configured.
    remote: JsonObject | None = None
    changes: Sequence[FieldChange] = ()
    moved_from: Key | None = None
    adopted: Found | None = None
    only_forgets: bool = False  # A delete that drops the state's entry and sends nothing.
    is_suspect: bool = False  # A delete of what may have left the configuration by accident. The note says how.
    note: str = ""
    lost_access: Sequence[LostAccess] = ()

    @property
    def address(self) -> tuple[Key, str]:
        return self.key, self.entry.id if self.entry else ""

    @property
    def keeps_id(self) -> bool:
        return self.action in ("skip", "resize", "update")

    @property
    def destroys(self) -> bool:
        return self.action in ("delete", "recreate") and not self.only_forgets

    @property
    def is_listed(self) -> bool:
        return self.action != "skip" or self.moved_from is not None or self.adopted is not None

    @property
    def effective_changes(self) -> list[FieldChange]:
        return [change for change in self.changes if change.action != "skip"]

    @property
    def configured_entry(self) -> StateEntry | None:
        """The entry that records the resource as deployed with today's configuration."""
        if self.entry is None or self.wanted is None:
            return self.entry
        # Once recorded, a difference in an unwatched field would never be seen again.
        unsent = [str(it.path[0]) for it in self.changes if it.reason == UNWATCHED and it.remote is not None]
        settings = without(self.wanted.settings.with_placeholders(), *unsent) | only(self.entry.settings, *RECORDED)
        return StateEntry(self.entry.id, settings, self.wanted.depends_on)

    @property
    def is_out_of_date(self) -> bool:
        """Whether the state's entry must be rewritten, though the resource need not be."""
        if self.entry is None or self.wanted is None or self.entry.depends_on != self.wanted.depends_on:
            return True
        return any(
            it.old != it.new and not (is_unset(it.old) and is_unset(it.new)) and it.path[0] not in RECORDED
            for it in self.changes
        )


@dataclass(slots=True)
class Plan:
    lineage: str  # Empty before the first deploy.
    serial: int
    steps: dict[Key, Step]
    redactor: Redactor
    not_selected: int = 0
    left_alone: list[Key] = field(default_factory=list)  # In the state, absent from the configuration, and kept.
    uploads: str = ""
    warnings: list[Diagnostic] = field(default_factory=list)
    contents: Contents | None = None
    restored_files: Sequence[str] = ()  # Edited or deleted in the workspace.
    lost_folder_access: Mapping[str, Sequence[LostAccess]] = field(default_factory=dict)
    waivers: Sequence[Waived] = ()

    @property
    def is_empty(self) -> bool:
        """Whether no resource changes. Files may."""
        return not any(step.is_listed for step in self.steps.values())

    @property
    def actions(self) -> dict[str, Action]:
        """The action on each resource that changes, by a key such as "jobs.etl"."""
        return {str(key): step.action for key, step in self.steps.items() if step.action != "skip"}

    @property
    def uploads_done(self) -> str:
        done = self.uploads.replace("to upload", "uploaded")
        return done.replace("to delete", "deleted").replace("to prune", "pruned")

    @property
    def left_alone_note(self) -> str:
        return f"Left alone, though not in the configuration: {', '.join(map(str, self.left_alone))}"

    def tally(self) -> tuple[int, int, int, int]:
        """How many are added, changed, deleted and unchanged. A recreate adds and deletes. Forgetting is neither."""
        steps = (step for step in self.steps.values() if not step.only_forgets)
        counts = Counter("update" if step.action == "skip" and step.is_listed else step.action for step in steps)
        changed = counts["update"] + counts["update_id"] + counts["resize"]
        return counts["create"] + counts["recreate"], changed, counts["delete"] + counts["recreate"], counts["skip"]
