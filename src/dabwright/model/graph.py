"""Graphs of tasks and of resources, as a map from each name to those that it needs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from typing import TypeVar

from dabwright.model.plain_data import JsonObject

_Name = TypeVar("_Name", bound=Hashable)


def task_dependencies(tasks: Iterable[JsonObject]) -> dict[str, list[str]]:
    """For tasks as the API has them."""
    return {task["task_key"]: [other["task_key"] for other in task.get("depends_on", ())] for task in tasks}


def task_graph_flaw(needs: Mapping[str, Collection[str]]) -> str:
    """Why a workspace would refuse these tasks, or ""."""
    for key, others in needs.items():
        if unknown := [other for other in others if other not in needs]:
            return f"Task '{key}' depends on '{unknown[0]}', which is not a task of the job."
    ring = find_cycle(needs)
    return f"The tasks depend on each other in a circle: {' -> '.join(ring)}." if ring else ""


def reachable(starts: Iterable[_Name], neighbours: Callable[[_Name], Iterable[_Name]]) -> set[_Name]:
    """The starts, and all that they lead to."""
    found = set(starts)
    pending = list(found)
    while pending:
        for name in neighbours(pending.pop()):
            if name not in found:
                found.add(name)
                pending.append(name)
    return found


def find_cycle(edges: Mapping[str, Collection[str]]) -> list[str]:
    """One ring, with its first name repeated at the end, or []. An edge to an unknown name leads nowhere.

    Every `validate` asks this of every job, and `graphlib` takes about ten times as long to answer.
    """
    cleared: set[str] = set()
    for start, targets in edges.items():
        if cleared.issuperset(targets):
            cleared.add(start)
            continue
        trail = {start: iter(targets)}
        while trail:
            for name in trail[next(reversed(trail))]:
                if name in trail:
                    names = list(trail)
                    return [*names[names.index(name) :], name]
                if name not in cleared and name in edges:
                    trail[name] = iter(edges[name])
                    break
            else:
                cleared.add(trail.popitem()[0])
    return []
