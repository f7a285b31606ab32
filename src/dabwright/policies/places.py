"""Where to point, and what to advise, when a value breaks a rule."""

from __future__ import annotations

from dabwright.model.diagnostics import Note, Place
from dabwright.model.origins import BUILT_IN
from dabwright.model.rule import Objection
from dabwright.model.tree import KeyPath, Node


def is_built_in(node: Node) -> bool:
    """Whether nobody asked for this value, or for any part of it."""
    if node.layer is None and node.mark is not None:  # Most are straight from a file.
        return False
    return node.set_by.kind == BUILT_IN.kind and all(is_built_in(child) for _, child in node.children())


def comes_from_identity(node: Node) -> bool:
    """Whether `${workspace.current_user...}` went into the value, directly or through other references."""
    pending, seen = [node], {node}
    while pending:
        for reference in pending.pop().via:
            if reference.text.startswith("${workspace.current_user."):
                return True
            if reference.target not in seen:
                seen.add(reference.target)
                pending.append(reference.target)
    return False


def nearest_written(top: Node, path: KeyPath) -> Place:
    """The value at a path. If no file has it, the key of the block that it would go in."""
    for depth in range(len(path), -1, -1):
        node = top.get(*path[:depth])
        if node is None:
            continue
        if depth == len(path) and (node.mark or node.definition.mark):
            return node
        # A block that only a preset or a standard made is not where this resource is written.
        if node.mark and (node.key_mark or depth == 0):
            return node if node.definition is not node else node.key_location
    return None


def enclosing_variable(top: Node, path: KeyPath) -> list[Note]:
    """Where the complex variable is used that a value is a part of."""
    blocks = [top.get(*path[:depth]) for depth in range(len(path))] if top.get(*path) else []
    return [Note(f"part of {it.template}, used", it.location) for it in blocks if it and it.via][-1:]


def edit_hint(objection: Objection, subject: str, node: Node | None) -> str:
    """The edit to make, which for a value that came through a variable is to that variable."""
    if node is not None and is_built_in(node):
        return f"{objection.advice(subject)}: the value is only a built-in default"
    if node is not None and node.set_by.kind in ("mode", "preset"):
        return f"{objection.advice(subject)}: the value comes from {node.set_by}, and a resource's own beats that"
    if node is None or not node.via or objection.demand in ("forbidden", "fixed", "from_variable"):
        return objection.advice(subject)
    while node.via[0].whole and node.via[0].target.via and node.via[0].target.via[0].whole:
        node = node.via[0].target
    text, target, whole = node.via[0]
    if not (whole and text.startswith("${var.")):
        return objection.advice(subject)
    where = f" in {target.set_by}" if target.set_by.kind == "target" else ""
    return objection.advice(f"the variable {text[6:-1]}") + where
