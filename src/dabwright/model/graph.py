"""Finding a ring in a graph. `graphlib` does it too, but would take half of preflight's time on 1,000 jobs."""

from __future__ import annotations

from collections.abc import Collection, Mapping


def find_cycle(edges: Mapping[str, Collection[str]]) -> list[str]:
    """One ring, with its first name repeated at the end, or []. An edge to an unknown name leads nowhere."""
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
