"""The functions that the official CLI adds to Go's own, except `skip`, which belongs to the walk over the files."""

from __future__ import annotations

import os
import random
import uuid
from collections.abc import Callable
from typing import Any, NoReturn

from gotpl.runtime.gofmt import sprintf

from dabwright.model.clouds import cloud_of
from dabwright.model.diagnostics import failure
from dabwright.model.identity import is_service_principal
from dabwright.starters.official.go_values import Regexp, Url
from dabwright.starters.workspace import AskedWorkspace

TRUE_WORDS = ("1", "t", "true")
_SMALLEST_NODES = {"aws": "i3.xlarge", "azure": "Standard_D3_v2", "gcp": "n1-standard-4"}
_RECORD_HISTORY = "DATABRICKS_BUNDLE_INIT_RECORD_DEPLOYMENT_HISTORY"


def helpers(workspace: AskedWorkspace) -> dict[str, Callable[..., Any]]:
    bundle_uuid = str(uuid.uuid4())
    records_history = workspace.environment.get(_RECORD_HISTORY, "").lower() in (*TRUE_WORDS, "yes", "on")
    return {
        "fail": _fail,
        "url": lambda text: Url(text),
        "regexp": lambda expression: Regexp(expression),
        "random_int": lambda limit: random.randrange(limit),
        "uuid": lambda: str(uuid.uuid4()),
        "bundle_uuid": lambda: bundle_uuid,
        "pair": lambda key, value: (key, value),
        "map": lambda *pairs: dict(pairs),
        "lower": lambda text: _letter_by_letter(str.lower, text),
        "upper": lambda text: _letter_by_letter(str.upper, text),
        "path_separator": lambda: os.sep,
        "record_deployment_history": lambda: records_history,
        "workspace_host": lambda: workspace.host,
        "smallest_node_type": lambda: _SMALLEST_NODES[cloud_of(workspace.host) or "aws"],
        "user_name": lambda: workspace.user["userName"],
        "short_name": lambda: workspace.user["short_name"],
        "is_service_principal": lambda: is_service_principal(workspace.user["userName"]),
        "default_catalog": lambda: workspace.default_catalog,
    }


def _fail(format: str, *arguments: object) -> NoReturn:
    raise failure("starter", sprintf(format, *arguments))


def _letter_by_letter(convert: Callable[[str], str], text: str) -> str:
    """Go never makes two letters of one, as Python does of ß."""
    return "".join(changed if len(changed := convert(letter)) == 1 else letter for letter in text)
