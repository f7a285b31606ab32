"""The one evaluator: what a rule demands of a value. Cluster policies and standards are both read into rules."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from dabwright.model.references import has_reference
from dabwright.model.scalars import format_scalar
from dabwright.model.tree import KeyPath, Node
from dabwright.model.wording import listed

Demand = Literal["required", "forbidden", "fixed", "allow", "deny", "match", "min", "max", "from_variable"]

_DECIMAL = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_MOST_LISTED = 6
# What a workspace or a deploy has yet to resolve. Any other `${...}`, such as ${HOME}, is sent as it is.
_PENDING = ("${var.", "${variables.", "${workspace.", "${resources.")


class Objection(NamedTuple):
    """Why a value does not pass."""

    demand: Demand
    limit: Any
    value: Any  # None if it is absent.
    certain: bool = True  # False if the value or the limit is not known yet.

    def summary(self, subject: str, owner: str) -> str:
        if self.demand == "from_variable":
            state = "has another source" if self.value is None else "departs from its variable"
            return f"{subject} {state}, but {owner} {self._wording[0]}"
        if self.demand == "forbidden":  # Often because it is a secret, so the value is not shown.
            return f"{subject} is set, but {owner} forbids it"
        if not self.certain:
            return f"{subject} is {spelled(self.value)}, and {owner} {self._wording[0]}"
        return f"{subject} is {spelled(self.value)}, but {owner} {self._wording[0]}"

    def advice(self, subject: str) -> str:
        return self._wording[1].replace("{}", subject, 1)

    @property
    def _wording(self) -> tuple[str, str]:
        limit = spelled(self.limit)
        match self.demand:
            case "required":
                return "requires it", "set {}"
            case "forbidden":
                return "forbids it", "remove {}"
            case "fixed":
                return f"fixes it at {limit}", f"set {{}} to {limit}"
            case "allow":
                return f"allows only {_choices(self.limit)}", f"set {{}} to {_choices(self.limit)}"
            case "deny":
                return "does not allow that", f"set {{}} to anything but {_choices(self.limit)}"
            case "match":
                return f"requires it to match {self.limit}", "change {} so that all of it matches"
            case "min":
                return f"requires at least {limit}", f"set {{}} to {limit} or more"
            case "max":
                return f"allows at most {limit}", f"set {{}} to {limit} or less"
            case "from_variable":
                choices = listed((f"${{var.{name}}}" for name in self.limit), "or")
                return f"requires {choices}", f"use {choices} as it is"


class Rule(NamedTuple):
    """What may be at one path. None means that the rule does not ask for that."""

    path: KeyPath
    node: Node  # Where it is written.
    default: Any = None
    fixed: Any = None
    required: bool = False
    forbidden: bool = False
    allow: Sequence[Any] | None = None
    deny: Sequence[Any] | None = None
    match: str | None = None
    min: Any = None
    max: Any = None

    @property
    def limits_value(self) -> bool:
        """Whether it matters what the value is, and not only that there is one."""
        return any(limit is not None for limit in (self.fixed, self.allow, self.deny, self.match, self.min, self.max))

    def objection(self, value: Any) -> Objection | None:
        """Judge a value, or None for an absent one. The limits apply to each item of a list."""
        if value is None:
            if self.fixed is not None:
                return Objection("fixed", self.fixed, None)
            return Objection("required", None, None) if self.required else None
        if self.forbidden:
            return Objection("forbidden", None, value)
        if self.fixed is not None and not holds(value, self.fixed):
            return Objection("fixed", self.fixed, value, _known(value) and _known(self.fixed))
        objections = [found for item in (value if type(value) is list else [value]) if (found := self._limit(item))]
        return max(objections, key=lambda found: found.certain, default=None)

    def _limit(self, value: Any) -> Objection | None:
        known = _known(value)
        if self.allow is not None and not any(holds(value, allowed) for allowed in self.allow):
            return Objection("allow", self.allow, value, known and _known(self.allow))
        if self.deny is not None:
            denied = any(holds(value, it) for it in self.deny)
            if denied or not (known and _known(self.deny)):
                return Objection("deny", self.deny, value, denied)
        if self.match is not None and type(value) not in (dict, list):
            certain = known and _known(self.match)
            if not certain or not re.fullmatch(self.match, format_scalar(value)):
                return Objection("match", self.match, value, certain)
        bounds: tuple[tuple[Demand, Any, int], ...] = (("min", self.min, -1), ("max", self.max, 1))
        for demand, bound, direction in bounds:
            number, limit = as_number(value), as_number(bound)
            if bound is not None and (number is None or limit is None or (number - limit) * direction > 0):
                return Objection(demand, bound, value, known and limit is not None)
        return None


def holds(value: Any, wanted: Any) -> bool:
    """Scalars compare as text, so 7 is "7" and 1 is not true. A map may have more keys than are wanted."""
    if type(wanted) is dict:
        return type(value) is dict and all(key in value and holds(value[key], it) for key, it in wanted.items())
    if type(wanted) is list:
        return type(value) is list and len(value) == len(wanted) and all(map(holds, value, wanted))
    return type(value) not in (dict, list) and format_scalar(value) == format_scalar(wanted)


def as_number(value: Any) -> float | None:
    if type(value) is str:
        return float(value) if re.fullmatch(_DECIMAL, value) else None
    return value if type(value) in (int, float) else None


def spelled(value: Any) -> str:
    """A value as a message shows it."""
    if value is None:
        return "not set"
    return json.dumps(value, ensure_ascii=False) if type(value) in (str, dict, list) else format_scalar(value)


def _choices(values: Sequence[Any]) -> str:
    more = [f"{len(values) - _MOST_LISTED} more"] if len(values) > _MOST_LISTED else []
    return listed([*map(spelled, values[:_MOST_LISTED]), *more], "or") if values else "nothing"


def _known(value: Any) -> bool:
    if type(value) is dict:
        return all(map(_known, value.values()))
    if type(value) is list:
        return all(map(_known, value))
    return type(value) is not str or not (has_reference(value) and any(start in value for start in _PENDING))


def pattern_error(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        return str(error)
    return ""
