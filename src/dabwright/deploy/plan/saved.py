"""The official JSON form of a plan, and telling whether a saved one still holds."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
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
from dabwright.model.secrets import MASK
from dabwright.model.stored import StoredFormat
from dabwright.sync.uploads import Contents

_FORMAT = StoredFormat(2, "plan-file", "write one with `dabwright plan -o json`.", field="plan_version")
_FIELDS = {
    "plan_version",
    "cli_version",
    "lineage",
    "serial",
    "not_selected",
    "plan",
    "lost_folder_access",
    "restored_files",
}
# The format has no place for these, so they are written as changes to fields of these names.
_MOVED, _ADOPTED = "__key__", "__id__"
_LOST_ACCESS, _WAIVERS = "__lost_access__", "__waivers__"
# The official CLI refuses a plan with a field that it does not know, and only warns of another version.
_CONTENTS = r"\+files\.(\w+)\.artifacts\.(\w+)"
_MOST_SHOWN = 10


def plan_as_json(plan: Plan) -> JsonObject:
    steps = {key.stored: step for key, step in _steps(plan).items()}
    header: JsonObject = {"lineage": plan.lineage, "serial": plan.serial, "not_selected": plan.not_selected}
    header |= {"lost_folder_access": _folder_losses(plan), "restored_files": list(plan.restored_files)}
    for waiver in plan.waivers:
        for step in (steps[stored] for name in waiver.resources if (stored := f"resources.{name}") in steps):
            note = step.setdefault("changes", {}).setdefault(
                _WAIVERS, {"action": "skip", "reason": "waived", "new": {}}
            )
            note["new"][waiver.standard] = waiver.terms
    writer = "{}+files.{}.artifacts.{}".format(WRITER, *_digests(plan.contents)) if plan.contents else WRITER
    return {_FORMAT.field: _FORMAT.version, "cli_version": writer, **_given(header), "plan": steps}


class SavedPlan:
    """A plan file of either tool. It is never applied as it stands: a fresh plan must come out the same."""

    def __init__(self, path: Path) -> None:
        self._path, self._name = path, path.name
        with _FORMAT.reading(read_text(path), path.name) as saved:
            self._saved = saved
            self._steps = {Key.parse(key): dict(step) for key, step in (self._saved.get("plan") or {}).items()}
            self.has_moves = any(_MOVED in step.get("changes", ()) for step in self._steps.values())
            self._writer = str(saved.get("cli_version", ""))
            self._contents = re.search(_CONTENTS, self._writer)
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

    @property
    def covers_files(self) -> bool:
        return self._contents is not None

    def require_same_plan(self, plan: Plan) -> None:
        if notes := list(self._differences(plan)):
            raise self._stale("the configuration or the workspace has changed since it was made", notes[:_MOST_SHOWN])
        if self._contents and plan.contents:
            files, artifacts = _digests(plan.contents, self._path)
            if artifacts != self._contents[2]:
                raise self._stale(
                    f"it was made with another build of {' or '.join(plan.contents.artifacts) or 'artifacts'}"
                )
            if files != self._contents[1]:
                raise self._stale(
                    "a file has been changed, added or removed since it was made", self._newer(plan.contents)
                )

    def _newer(self, contents: Contents) -> list[Note]:
        """The likely causes. The plan holds one digest for all files."""
        saved_at = self._path.stat().st_mtime_ns
        newer = [path for path, file in contents.files.items() if file.stamp.modified_ns > saved_at]
        return [Note(f"{path} is newer than the plan") for path in newer[:_MOST_SHOWN]]

    def _differences(self, plan: Plan) -> Iterator[Note]:
        is_ours = self._writer.startswith(f"{WRITER}+")  # The official CLI divides changes among fields otherwise.
        if is_ours and self._saved.get("lost_folder_access", {}) != _folder_losses(plan):
            yield Note("others would now lose access to the bundle's folders")
        fresh_steps = _steps(plan)
        for key in sorted({*plan.steps, *self._steps}):
            saved, fresh = self._steps.get(key, {}), fresh_steps.get(key, {})
            (was, settings), (now, fresh_settings) = self._outcomes.get(key, ("skip", None)), _outcome(key, fresh)
            if now == "skip" and not is_ours and "vars" in saved.get("new_state", ()):
                continue  # It was planned only in case a reference came to something new.
            if was != now:
                yield Note(f"{key}: it says {was}, and a new plan says {now}")
            elif settings != fresh_settings and plan.redactor.mask(settings) != fresh_settings:  # Theirs has no masks.
                yield Note(f"{key} is now configured otherwise")
            elif is_ours and _effective(saved) != _effective(fresh):
                yield Note(f"{key} has been changed in the workspace")

    def _stale(self, reason: str, notes: list[Note] | None = None) -> DabwrightError:
        summary = f"{self._name} is stale: {reason}"
        return failure("stale-plan", summary, notes=notes or (), hint="plan again, and review that.")


def _digests(contents: Contents, plan_file: Path | None = None) -> tuple[str, str]:
    """Of the files and of the artifacts. A plan that is saved among the files is not one of them."""
    files = {}
    for path, file in contents.files.items():
        # A shell makes the empty file that output goes to before the command starts.
        is_output = not file.stamp.size and not path.endswith(".py")
        is_named_like_it = plan_file and path.endswith(plan_file.name)
        if not (is_output or ((path.endswith(".json") or is_named_like_it) and _is_plan(contents.root / path))):
            files[path] = file.digest
    return _digest(files), _digest(contents.artifacts)


def _is_plan(file: Path) -> bool:
    with file.open("rb") as stream:
        return f'"{_FORMAT.field}"'.encode() in stream.read(80).replace(b"\0", b"")


def _digest(digests: Mapping[str, str]) -> str:
    return hashlib.sha256(json.dumps(digests, sort_keys=True).encode()).hexdigest()[:32]


def _folder_losses(plan: Plan) -> JsonObject:
    return {folder: [lost.as_json() for lost in losses] for folder, losses in plan.lost_folder_access.items()}


def _steps(plan: Plan) -> dict[Key, JsonObject]:
    plan.redactor.notice([step.remote, step.entry and step.entry.settings] for step in plan.steps.values())
    return {key: _step(step, plan.redactor) for key, step in sorted(plan.steps.items())}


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
            "changes": _changes(step, redactor),
        }
    )


def _new_state(settings: PendingSettings, redactor: Redactor) -> JsonObject:
    value = settings.with_placeholders()
    pending = {
        format_field(path, settings.shape): redactor.mask(value_at(settings.value, path)) for path in settings.pending
    }
    if (masked := redactor.mask(value)) != value or value.get("value") == MASK:
        pending["__secret__"] = "${redacted}"  # The official CLI fails on this, and so never deploys the mask.
    return _given({"value": masked, "vars": pending})


def _changes(step: Step, redactor: Redactor) -> JsonObject:
    changes: JsonObject = {}
    if step.moved_from:
        changes[_MOVED] = {"action": "update", "reason": "moved", "old": step.moved_from.stored, "new": step.key.stored}
    if step.adopted:
        changes[_ADOPTED] = {"action": "update", "reason": "adopted", "new": step.adopted.id}
    if step.lost_access:
        changes[_LOST_ACCESS] = {
            "action": "skip",
            "reason": "revoked",
            "remote": [it.as_json() for it in step.lost_access],
        }
    for change in step.changes if step.wanted else ():
        shown = redactor.masked_change(change)
        values = {name: it for name in ("old", "new", "remote") if (it := getattr(shown, name)) is not None}
        field = format_field(change.path, step.wanted.settings.shape) if step.wanted else ""
        reason = change.reason or ("drift" if change.is_drift else "")
        changes[field] = {**_given({"action": change.action, "reason": reason}), **values}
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
    changes = step.get("changes", {}).items()
    return {field: change for field, change in changes if change.get("action") != "skip" or field == _LOST_ACCESS}


def _without_empties(value: Any) -> Any:
    if type(value) is dict:
        kept = ((field, _without_empties(child)) for field, child in value.items())
        return {field: child for field, child in kept if child not in (None, "", [], {})}
    return [_without_empties(item) for item in value] if type(value) is list else value


def _given(fields: JsonObject) -> JsonObject:
    return {name: value for name, value in fields.items() if value}
