"""Holding a value that only a plan or a deploy learns to its standards, before it is sent."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import copy
from threading import Lock
from typing import Any

from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import ERROR, WARNING, DabwrightError, Diagnostic
from dabwright.model.tree import KeyPath, Resource
from dabwright.standards.deferred import AsDeployed
from dabwright.standards.enforcement import Enforcement
from dabwright.standards.steps import apply_baseline


class LateCheck:
    def __init__(self, bundle: Bundle, warn: Callable[[Diagnostic], None]) -> None:
        self._bundle = bundle
        self._warn = warn
        self._lock = Lock()  # A deploy takes several steps at once.
        self._learnt: dict[str, Any] = {}  # A resource and its permissions are filled in apart, but judged as one.
        self._settled: set[tuple[str, KeyPath]] = {
            (outcome.name, path)
            for outcome in bundle.standards
            for path, touch in outcome.notable.items()
            if touch.status != "not-checked"
        }

    def __call__(self, resource: Resource, values: Mapping[str, Any]) -> None:
        """`values` has what each `${resources...}` came to. Raises if the resource then breaks a standard."""
        with self._lock:
            self._learnt |= values
            scratch = copy(self._bundle)
            scratch.diagnostics, scratch.baselined = [], []
            Enforcement(scratch).check([AsDeployed(scratch.config, self._learnt).of(resource)], of_target=False)
            apply_baseline(scratch)
            errors = []
            for outcome in scratch.standards:
                for path, touch in outcome.notable.items():
                    if touch.diagnostic and touch.status == "broken" and (outcome.name, path) not in self._settled:
                        if touch.diagnostic.severity == ERROR:
                            errors.append(touch.diagnostic)
                        elif touch.diagnostic.severity == WARNING:
                            self._settled.add((outcome.name, path))
                            self._warn(touch.diagnostic)
        if errors:
            raise DabwrightError(*errors)
