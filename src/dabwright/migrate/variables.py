"""The variables of the new bundle, and the value that each target gives them."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from dabwright.dbx.conversion import NamedObject, claim_name
from dabwright.dbx.workflows import slug
from dabwright.migrate.environment_values import EnvironmentValue
from dabwright.migrate.resources import LocalPath
from dabwright.model.references import REFERENCE

RESOURCE_FILE, ROOT_FILE = "..", ""  # The way from each kind of file to the project's root.


class Variables:
    def __init__(self, targets: Sequence[str], from_environment: Mapping[str, EnvironmentValue]) -> None:
        self._targets = targets
        self._from_environment = from_environment
        self._values: dict[str, dict[str, Any]] = {}  # By name, then by target.
        self._names: dict[str, str] = {}  # By what the variable holds, so that equal ones are one.
        self._taken = set(from_environment)

    def holding(self, values: Mapping[str, Any], name: str, longer_name: str = "") -> str:
        """A reference to a variable with these values, by target."""
        identity = repr(values)
        if identity not in self._names:
            wanted = slug(longer_name if slug(name) in self._taken and longer_name else name)
            self._names[identity] = name = claim_name(wanted, self._taken)
            self._values[name] = {target: self._value(value, target) for target, value in values.items()}
        return f"${{var.{self._names[identity]}}}"

    def target_name(self, spell: Callable[[str], str]) -> str:
        """A reference to the target's name, as `spell` writes it."""
        if spell is str:
            return "${bundle.target}"
        return self.holding({target: spell(target) for target in self._targets}, f"target_{spell.__name__}")

    def finish(self, data: Any, targets: Collection[str], to_root: str) -> Any:
        """The data as it is written in a file, for these targets."""
        if type(data) is dict:
            return {key: self.finish(value, targets, to_root) for key, value in data.items()}
        if type(data) is list:
            return [self.finish(item, targets, to_root) for item in data]
        if type(data) is LocalPath:
            return posixpath.join(to_root or ".", data.path)
        if type(data) is not NamedObject:
            return data
        if (identity := repr(data)) not in self._names:
            wanted = slug(f"{data.kind}_{REFERENCE.sub('', data.name)}").lower().replace("-", "_")
            self._names[identity] = claim_name(wanted, self._taken)
        self._values.setdefault(self._names[identity], {}).update(dict.fromkeys(targets, data))
        return f"${{var.{self._names[identity]}}}"

    def declarations(self) -> dict[str, Any]:
        declared: dict[str, Any] = {}
        for name, value in self._from_environment.items():
            secret = f"Set BUNDLE_VAR_{name} to {value.wanted}."
            plain = {"description": f"dbx took this from {value.source}.", "default": value.text}
            declared[name] = {"description": secret} if value.is_secret else plain
        for name, values in self._values.items():
            first = next(iter(values.values()))
            if profiles := dict.fromkeys(value.name for value in values.values() if _needs_supplying(value)):
                declared[name] = {"description": f"The ARN of the instance profile {' or '.join(profiles)}."}
            elif self._is_the_same_everywhere(values):
                declared[name] = _setting(first)
            else:
                declared[name] = {"description": "Each target sets this."}
            if any(type(value) in (dict, list) for value in values.values()):
                declared[name]["type"] = "complex"
        return declared

    def of_target(self, target: str) -> dict[str, Any]:
        """A target that has no use for a variable must still give it a value."""
        own = {}
        for name, values in self._values.items():
            first = next(iter(values.values()))
            value = values.get(target, type(first)() if type(first) in (dict, list) else "")
            if not self._is_the_same_everywhere(values) and not _needs_supplying(value):
                own[name] = _setting(value) if type(value) in (NamedObject, dict, list) else value
        return own

    def to_supply(self, target: str) -> dict[str, NamedObject | EnvironmentValue]:
        """The variables that the bundle gives no value."""
        profiles = {
            name: values[target] for name, values in self._values.items() if _needs_supplying(values.get(target))
        }
        return {**{name: value for name, value in self._from_environment.items() if value.is_secret}, **profiles}

    def _value(self, value: Any, target: str) -> Any:
        if type(value) is NamedObject:
            return value
        # A path in a map or list starts where it is written, and a path that is the whole value where it is used.
        return self.finish(value, [target], RESOURCE_FILE if type(value) is LocalPath else ROOT_FILE)

    def _is_the_same_everywhere(self, values: Mapping[str, Any]) -> bool:
        return len(values) == len(self._targets) and len(set(map(repr, values.values()))) == 1


def _needs_supplying(value: Any) -> bool:
    """Bundles have no lookup for an instance profile."""
    return type(value) is NamedObject and value.kind == "instance_profile"


def _setting(value: Any) -> dict[str, Any]:
    return {"lookup": {value.kind: value.name}} if type(value) is NamedObject else {"default": value}
