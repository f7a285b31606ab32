"""Holding the plan that is made under a bundle's lock to the one that was approved."""

from __future__ import annotations

from dabwright.deploy.plan.actions import Plan
from dabwright.model.diagnostics import Note, failure


def losses(plan: Plan) -> set[str]:
    """All in a plan that a later deploy would not undo by itself."""
    # On a first deploy, it is the lock that makes the folder, and gives its maker access.
    folders = plan.lost_folder_access if plan.serial else {}
    found = {f"take access away from the folder {folder}" for folder in folders}
    for key, step in plan.steps.items():
        if step.destroys:
            found.add(f"destroy {key} ({step.address[1]})")
        if step.adopted and not step.adopted.home:
            found.add(f"take over {step.adopted.id} as {key}")
        if step.lost_access:
            found.add(f"take access away from {key.resource}")
    return found


def require_no_more(approved: set[str], plan: Plan) -> None:
    if more := sorted(losses(plan) - approved):
        summary = "its plan has become more destructive than the one that was approved, so nothing in it was changed"
        notes = [Note(f"it would now {it}") for it in more]
        raise failure("plan-changed", summary, notes=notes, hint="run the command again, to review the new plan.")
