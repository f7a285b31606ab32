"""Which of two permission levels grants more, and who has less under a new list."""

from __future__ import annotations

from collections.abc import Mapping, Set
from typing import NamedTuple

from dabwright.model.resource_types.row import Grants

_WEAKEST_FIRST = (
    *("CAN_VIEW", "CAN_READ", "CAN_VIEW_METADATA", "CAN_RUN", "CAN_QUERY", "CAN_USE", "CAN_EDIT", "CAN_EDIT_METADATA"),
    *("CAN_CREATE", "CAN_ATTACH_TO", "CAN_RESTART", "CAN_MONITOR", "CAN_MANAGE_RUN", "CAN_MANAGE_STAGING_VERSIONS"),
    *("CAN_MANAGE_PRODUCTION_VERSIONS", "CAN_MANAGE", "IS_OWNER"),
)


def level_rank(level: str) -> tuple[int, str]:
    """A sort key. A level that is not listed ranks with the longest listed one that it starts with."""
    known = max((name for name in _WEAKEST_FIRST if level.startswith(name)), key=len, default=None)
    return -1 if known is None else _WEAKEST_FIRST.index(known), level


class LostAccess(NamedTuple):
    principal: str
    loses: list[str]
    keeps: list[str]

    def __str__(self) -> str:
        left = f", and is left with {', '.join(self.keeps)}" if self.keeps else ""
        return f"{self.principal} loses {', '.join(self.loses)}{left}"

    def as_json(self) -> dict[str, object]:
        return self._asdict()


def lost_access(held: Mapping[str, Set[str]], wanted: Mapping[str, Set[str]]) -> list[LostAccess]:
    """Both hold each principal's levels or privileges. The workspace ignores case in the names."""
    kept = {principal.lower(): rights for principal, rights in wanted.items()}
    losses = []
    for principal, rights in sorted(held.items()):
        keeps = kept.get(principal.lower(), frozenset())
        if loses := [right for right in rights if not any(_implies(other, right) for other in keeps)]:
            losses.append(LostAccess(principal, sorted(loses), sorted(keeps)))
    return losses


def _implies(right: str, other: str) -> bool:
    if right == Grants.everything:
        return other not in Grants.beyond_everything
    return right == other or (other in _WEAKEST_FIRST and level_rank(right) > level_rank(other))
