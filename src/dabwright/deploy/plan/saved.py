"""The official JSON form of a plan, and telling whether a saved one still holds."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dabwright.deploy.plan.actions import Plan, Step
from dabwright.deploy.plan.references import PendingSettings
from dabwright.deploy.state.drift import format_field
from dabwright.deploy.state.format import EMBEDDED_LIST, WRITER, Key
from dabwright.deploy.state.redaction import Redactor
from dabwright.host.files import read_text
from dabwright.model.diagnostics import DabwrightError, Note, failure
from dabwright.model.plain_data import JsonObject, value_at
from dabwright.model.stored import StoredFormat

_FORMAT = StoredFormat(2, "plan-file", "write one with `dabwright plan -o json`.", field="plan_version")
_FIELDS = {"plan_version", "cli_version", "lineage", "serial", "not_selected", "plan"}
# The format has no place for these, so they are written as changes to fields of these names.
_MOVED, _ADOPTED = "__key__", "__id__"
_MOST_SHOWN = 10


def plan_as_json(plan: Plan) -> JsonObject:
    steps = {key.stored: _step(step, plan.redactor) for key, step in sorted(plan.steps.items())}
    header = {"lineage": plan.lineage, "serial": plan.serial, "not_selected": plan.not_selected}
    return {_FORMAT.field: _FORMAT.version, "cli_version": WRITER, **_given(header), "plan": steps}


class SavedPlan:
    """A plan file of either tool. It is never applied as it stands: a fresh plan must come out the same."""

    def __init__(self, path: Path) -> None:
        self._name = path.name
        with _FORMAT.reading(read_text(path), path.name) as saved:
            self._saved = saved
            self._steps = {Key.parse(key): dict(step) for key, step in (self._saved.get("plan") or {}).items()}
            self.has_moves = any(_MOVED in step.get("changes", ()) for step in self._steps.values())
            self._outcomes = {key: _outcome(key, step) for key, step in self._steps.items()}
        if unknown := saved.keys() - _FIELDS:
            summary = f"{path.name} has fields that a plan does not: {', '.join(sorted(unknown))}"
            raise failure(_FORMAT.id, summary, hint=_FORMAT.remedy)

    @property
    def selection(self) -> list[str]:
        return [str(key) for key in self._steps] if self._saved.get("not_selected") else []

    def require_same_state(self, lineage: str, serial: int) -> None:
        saved_lineage, saved_serial = self._saved.get("lineage", ""), self._saved.get("serial", 0)
        if serial and saved_lineage not in ("", lineage):
            raise self._stale("it was made for another deployment, whose state has another lineage")
        if saved_serial != serial:
            raise self._stale(f"it was made at serial {saved_serial} of the state, which is now at {serial}")

    def require_same_steps(self, plan: Plan) -> None:
        if notes := list(self._differences(plan)):
            raise self._stale("the configuration or the workspace has changed since it was made", notes[:_MOST_SHOWN])

    def _differences(self, plan: Plan) -> Iterator[Note]:
        is_ours = self._saved.get("cli_version") == WRITER  # The official CLI divides changes among fields otherwise.
        for key in sorted({*plan.steps, *self._steps}):
            saved, fresh = self._steps.get(key, {}), _step(plan.steps[key], plan.redactor) if key in plan.steps else {}
            (was, settings), (now, fresh_settings) = self._outcomes.get(key, ("skip", None)), _outcome(key, fresh)
            if now == "skip" and not is_ours and "vars" in saved.get("new_state", ()):
                continue  # It was planned only in case a reference came to something new.
            if was != now:
                yield Note(f"{key}: it says {was}, and a new plan says {now}")
            elif settings != fresh_settings:
                yield Note(f"{key} is now configured otherwise")
            elif is_ours and _effective(saved) != _effective(fresh):
                yield Note(f"{key} has been changed in the workspace")

    def _stale(self, reason: str, notes: list[Note] | None = None) -> DabwrightError:
        summary = f"{self._name} is stale: {reason}"
        return failure("stale-plan", summary, notes=notes or (), hint="plan again, and review that.")


def _step(step: Step, redactor: Redactor) -> JsonObject:
    source = step.wanted or step.entry
    holds_secret = redactor.is_sensitive(
        [step.entry and step.entry.settings, step.wanted and step.wanted.settings.value]
    )
    action = "update" if step.action == "skip" and step.is_listed else step.action
    return _given(
        {
            "depends_on": [dependency.to_json() for dependency in source.depends_on] if source else [],
            "action": action,
            "gone": step.only_forgets and not step.key.part,
            "new_state": _new_state(step.wanted.settings, redactor) if step.wanted and action != "skip" else None,
            "remote_state": None if holds_secret else redactor.mask(step.remote),
            "changes": _changes(step, redactor, holds_secret),
        }
    )


def _new_state(settings: PendingSettings, redactor: Redactor) -> JsonObject:
    value = settings.with_placeholders()
    pending = {
        format_field(path, settings.shape): redactor.mask(value_at(settings.value, path)) for path in settings.pending
    }
    if (masked := redactor.mask(value)) != value:
        pending["__secret__"] = "${redacted}"  # The official CLI fails on this, and so never deploys the mask.
    return _given({"value": masked, "vars": pending})


def _changes(step: Step, redactor: Redactor, holds_secret: bool) -> JsonObject:
    changes: JsonObject = {}
    if step.moved_from:
        changes[_MOVED] = {"action": "update", "reason": "moved", "old": step.moved_from.stored, "new": step.key.stored}
    if step.adopted:
        changes[_ADOPTED] = {"action": "update", "reason": "adopted", "new": step.adopted.id}
    for change in step.changes if step.wanted else ():
        shown = redactor.masked_change(change) if holds_secret or change.action != "skip" else change
        values = {name: it for name in ("old", "new", "remote") if (it := getattr(shown, name)) is not None}
        field = format_field(change.path, step.wanted.settings.shape) if step.wanted else ""
        changes[field] = {**_given({"action": change.action, "reason": change.reason}), **values}
    return changes


def _outcome(key: Key, step: JsonObject) -> tuple[str, Any]:
    """The action and the settings of a step, less what the two tools write differently."""
    value = step.get("new_state", {}).get("value")
    if value and key.part:
        items = value.get(EMBEDDED_LIST) or value.get("acls") or ()
        action = "delete" if step["action"] == "delete" else "update"
        return action, sorted(json.dumps(item, sort_keys=True) for item in items)
    return step.get("action", "skip"), _without_empties(value)


def _effective(step: JsonObject) -> JsonObject:
    return {field: change for field, change in step.get("changes", {}).items() if change.get("action") != "skip"}


def _without_empties(value: Any) -> Any:
    if type(value) is dict:
        kept = ((field, _without_empties(child)) for field, child in value.items())
        return {field: child for field, child in kept if child not in (None, "", [], {})}
    return [_without_empties(item) for item in value] if type(value) is list else value


def _given(fields: JsonObject) -> JsonObject:
    return {name: value for name, value in fields.items() if value}
