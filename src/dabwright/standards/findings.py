"""The diagnostic for a place that breaks a standard, or that it could not be applied to."""

from __future__ import annotations

from dabwright.model.diagnostics import NOT_CHECKED, Diagnostic, Note, diagnose
from dabwright.model.key_paths import format_path, last_key
from dabwright.model.outcomes import Touch
from dabwright.model.path_patterns import named_steps
from dabwright.model.plain_data import map_text
from dabwright.model.rule import Objection, is_known
from dabwright.model.secrets import MASK, holds_secret
from dabwright.model.tree import Node
from dabwright.policies.places import edit_hint, enclosing_variable, nearest_written
from dabwright.standards.definition import Standard
from dabwright.standards.subjects import means_no_limit


def finding(standard: Standard, touch: Touch, objection: Objection, depth: int, remarks: list[Note]) -> Diagnostic:
    """`depth` is how many of the path's last steps name the field."""
    resource = touch.resource
    above = () if resource.type == "targets" else resource.path
    inside = touch.path[len(above) :]
    named = named_steps(resource.node, inside)
    name = format_path(named[-max(depth, 1) :]) or resource.key
    notes = enclosing_variable(resource.node, inside) if objection.demand != "from_variable" else []
    notes += [Note("rule set", standard.node.value[objection.demand].key_location), *remarks]
    if objection.demand == "max" and means_no_limit(touch.path, objection.value):
        notes.append(Note(f"{objection.value} means that there is no limit"))
    if touch.waiver:
        notes.append(Note(f"a waiver expired on {touch.waiver.until}", touch.waiver.node.location))
    if why := standard.node.text("why"):
        notes.append(Note(f"why: {why}"))
    objection = objection._replace(value=map_text(objection.value, _unless_secret, last_key(inside)))
    return diagnose(
        f"standard/{standard.name}",
        standard.severity if objection.certain else NOT_CHECKED,
        objection.summary(name, str(standard)),
        nearest_written(resource.node, inside),
        path=(*above, *named),
        hint=f"{edit_hint(objection, name, touch.node)}." if objection.certain else "",
        notes=notes,
    )


def _unless_secret(field: str, text: str) -> str:
    """A standard against written passwords must not print them."""
    return MASK if is_known(text) and holds_secret(field, text) else text


def shows_secret(node: Node | None, field: str) -> bool:
    return node is not None and _unless_secret(field, node.text()) != node.text()
