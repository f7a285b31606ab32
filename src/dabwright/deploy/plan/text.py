"""A plan for people to review, as text or Markdown. What destroys something comes first."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from dabwright.deploy.plan.actions import Plan, Step
from dabwright.deploy.plan.wanted import Wanted
from dabwright.deploy.state.drift import FieldChange, FieldPath, KeyedItem, format_field
from dabwright.deploy.state.format import EMBEDDED_LIST
from dabwright.host.console import Paint, unpainted
from dabwright.model.resource_types import RESOURCE_TYPES
from dabwright.model.tree import Node
from dabwright.model.wording import abridged, excerpt
from dabwright.reports.diagnostic_text import printable, short_location
from dabwright.reports.layout import as_comment, markdown_code, markdown_table, markdown_text
from dabwright.reports.provenance import Origin, origin_of

_ORDER = ("delete", "recreate", "adopt", "move", "rename", "update", "resize", "create", "forget")
_STYLES = {"delete": "red", "recreate": "red", "create": "green", "forget": "dim"}
_IMPOSED = ("standard", "mutator")  # What these set on a new resource is not in its file, so the plan shows it.
_WIDEST_VALUE = 200


class _Line(NamedTuple):
    field: str
    old: str  # Empty on a new resource.
    new: str
    remote: str  # Empty unless it is neither the old value nor the new one.
    origin: str
    is_drift: bool = False
    recreates: bool = False


def plan_as_text(plan: Plan, root: Path, paint: Paint = unpainted) -> str:
    lines = []
    for step in _listed(plan):
        verb = _verb(step)
        remark = _remark(step)
        lines.append(
            f"{paint(verb, _STYLES.get(verb, 'yellow'))} {printable(str(step.key) + (remark and f' ({remark})'))}"
        )
        lines += [f"    {paint(printable(str(lost)), 'red')}" for lost in step.lost_access]
        lines += [f"    {_text_line(line, paint)}" for line in _lines(step, plan, root)]
    if lines:
        lines.append("")
    return "\n".join([*lines, *map(printable, _footer(plan))])


def plan_as_markdown(plan: Plan, root: Path, title: str) -> str:
    *notes, totals = _footer(plan)
    lines = [f"### {markdown_text(title)}", "", f"**{totals}**", ""]
    lines += [f"{markdown_text(note)}\n" for note in notes]
    for step in _listed(plan):
        remark = markdown_text(_remark(step))
        lines += [f"**{_verb(step)}** {markdown_code(str(step.key))}{remark and f': {remark}'}", ""]
        if step.lost_access:
            lines += [*(f"- **{markdown_text(str(lost))}**" for lost in step.lost_access), ""]
        if rows := [_markdown_cells(line) for line in _lines(step, plan, root)]:
            lines += [*markdown_table(("Field", "Old", "New", "Remote", "Origin"), rows), ""]
    return as_comment(lines)


def consequences(plan: Plan, root: Path) -> list[str]:
    """What a deploy's log must say beyond the steps that it takes."""
    lines: list[str] = []
    for step in _listed(plan):
        lines += (f"On {step.key.resource}, {lost}" for lost in step.lost_access)
        if step.action == "create" and step.entry and not step.key.part:
            lines.append(f"Undoing drift in {step.key}: {step.note}")
        elif step.action != "create" and any(change.remote != change.old for change in step.effective_changes):
            drifted = (line for line in _lines(step, plan, root) if line.remote)
            lines += (f"Undoing drift in {step.key}: {it.field} is {it.remote}, and becomes {it.new}" for it in drifted)
    return [printable(line) for line in (*lines, *_beside_resources(plan))]


def _beside_resources(plan: Plan) -> Iterator[str]:
    for folder, losses in plan.lost_folder_access.items():
        yield from (f"On the folder {folder}, {lost}" for lost in losses)
    if plan.restored_files:
        yield f"Undoing drift in files that were edited or deleted in the workspace: {abridged(plan.restored_files)}"
    yield from (f"Waived: {waiver}" for waiver in plan.waivers)


def _markdown_cells(line: _Line) -> list[str]:
    origin = markdown_text(line.origin) + (" **forces recreate**" if line.recreates else "")
    return [
        *map(markdown_code, (line.field, line.old, line.new, line.remote)),
        "**drift**" if line.is_drift else origin,
    ]


def _listed(plan: Plan) -> list[Step]:
    steps = [step for step in plan.steps.values() if step.is_listed]
    plan.redactor.notice([step.remote, step.entry and step.entry.settings] for step in steps)
    return sorted(steps, key=lambda step: (_ORDER.index(_verb(step)), not (_loses(step) or step.lost_access), step.key))


def _verb(step: Step) -> str:
    if step.only_forgets:
        return "forget"
    if step.action in ("skip", "update", "resize") and (step.adopted or step.moved_from):
        return "adopt" if step.adopted else "move"
    return "rename" if step.action == "update_id" else step.action


def _loses(step: Step) -> str:
    api = RESOURCE_TYPES[step.key.type].api
    return api.loses if api and step.destroys else ""


def _remark(step: Step) -> str:
    remarks = [step.note]
    if loses := _loses(step):
        remarks.append(f"loses {loses}")
    if step.moved_from and step.entry:
        remarks.append(f"was {step.moved_from}" + (f", keeps id {step.entry.id}" if step.keeps_id else ""))
    if step.adopted:
        remarks.append(f"id {step.adopted.id}, created by {step.adopted.creator or 'an unknown user'}")
    return "; ".join(filter(None, remarks))


def _footer(plan: Plan) -> list[str]:
    lines = list(_beside_resources(plan))
    if plan.left_alone:
        lines.append(plan.left_alone_note)
    if plan.uploads:
        lines.append(f"Files: {plan.uploads}")
    totals = "Plan: {} to add, {} to change, {} to delete, {} unchanged".format(*plan.tally())
    return [*lines, totals + (f", {plan.not_selected} not selected" if plan.not_selected else "")]


def _text_line(line: _Line, paint: Paint) -> str:
    field, old, new, remote, origin = map(printable, line[:5])
    if line.is_drift:
        text = f"{paint('drift', 'magenta')} {field}: {remote} in the workspace -> {new}"
    else:
        text = f"{field}: {old and f'{old} -> '}{new}"
        text += f", {paint('drift', 'magenta')}: {remote} in the workspace" if remote else ""
    text += paint(" (forces recreate)", "red") if line.recreates else ""
    return text + (paint(f"  # {origin}", "dim") if origin else "")


def _lines(step: Step, plan: Plan, root: Path) -> Iterator[_Line]:
    wanted = step.wanted
    if wanted is None:
        return
    if step.action == "create" and not step.key.part:
        for path, node in _imposed(wanted.node, ()):
            value = _spelled([plan.redactor.mask(node.plain(), str(path[-1]))])[0]
            yield _Line(format_field(path, wanted.settings.shape), "", value, "", _label(origin_of(node), root))
    for change in sorted(step.effective_changes, key=lambda it: (it.action != "recreate", it.is_drift)):
        if change.reason != "container_recreated":
            yield _line(step, wanted, change, plan, root)


def _line(step: Step, wanted: Wanted, change: FieldChange, plan: Plan, root: Path) -> _Line:
    shown = plan.redactor.masked_change(change)
    if step.adopted or (change.old is None and change.new is not None and step.note):
        # No earlier deploy is on record, so what the workspace has is the old value.
        change, shown = change._replace(old=change.remote), shown._replace(old=shown.remote)
    old, new, remote = _spelled([shown.old, shown.new, shown.remote])
    # The workspace fills in and leaves out much, so only a plain value that was deployed can be seen to have drifted.
    has_drifted = type(change.old) in (str, int, float, bool) and change.remote not in (None, change.old, change.new)
    has_drifted = has_drifted or _is_edited_list(change)
    has_drifted = has_drifted and shown.old != shown.remote and not str(change.path[0]).startswith("serialized_")
    origin = "" if change.is_drift else _origin(wanted, change.path, root)
    field = format_field(change.path, wanted.settings.shape) or step.key.part
    return _Line(
        field,
        old,
        new,
        remote if change.is_drift or has_drifted else "",
        origin,
        change.is_drift,
        change.action == "recreate",
    )


def _is_edited_list(change: FieldChange) -> bool:
    """Such as a list of addresses, to which the workspace adds nothing by itself."""
    is_plain = type(change.remote) is list and all(type(item) is str for item in change.remote)
    return is_plain and bool(change.remote) and change.remote not in (change.old, change.new)


def _spelled(values: list[Any]) -> list[str]:
    """Long values are cut, and start a little before the first two begin to differ."""
    texts = ["(not set)" if value is None else json.dumps(value, ensure_ascii=False) for value in values]
    compared = texts[:2] if len(set(texts[:2])) > 1 else texts
    same = next((at for at, letters in enumerate(zip(*compared, strict=False)) if len(set(letters)) > 1), 0)
    start = same - _WIDEST_VALUE // 4 if same > _WIDEST_VALUE // 2 else 0
    return [excerpt(text, start, _WIDEST_VALUE) if len(text) > _WIDEST_VALUE else text for text in texts]


def _imposed(node: Node, path: FieldPath) -> Iterator[tuple[FieldPath, Node]]:
    if path and node.layer and node.layer.kind in _IMPOSED and not (type(node.value) is dict and node.value):
        yield path, node
    elif type(node.value) is dict:
        for field, child in node.value.items():
            yield from _imposed(child, (*path, field))
    elif type(node.value) is list:
        for index, child in enumerate(node.value):
            yield from _imposed(child, (*path, index))


def _origin(wanted: Wanted, path: FieldPath, root: Path) -> str:
    node: Node | None = wanted.node
    for step in path[1:] if path[0] == EMBEDDED_LIST else path:
        if node is None:
            break
        if isinstance(step, KeyedItem):
            node = next((item for item in node.items() if item.text(step.field) == step.value), None)
        else:
            node = node.get(step) or (node.removed or {}).get(str(step))
    if node is None:
        return ""
    # What a standard or mutator added to a list or map is the likelier cause than the list or map itself.
    imposed = next((child for _, child in _imposed(node, ())), node) if type(node.value) in (dict, list) else node
    return _label(origin_of(imposed), root)


def _label(origin: Origin, root: Path) -> str:
    return ", ".join(filter(None, (origin.label, short_location(origin.location, root))))
