"""Having the real SDK make a request again, to see whether it would have sent the same."""

import inspect
import json
import re
import typing
from fnmatch import fnmatchcase
from functools import cache
from importlib import import_module

import pytest

# What any type may call: its permissions, its grants and its operations.
SHARED = ("iam.PermissionsAPI.*", "catalog.GrantsAPI.*", "{module}.*.get_operation")


class _Recorder:
    """Stands in for the SDK's transport."""

    def __init__(self):
        self._cfg = type("Config", (), {"workspace_id": None, "host_type": None})
        self.sent = None

    def do(self, method, path, query=None, body=None, **_):
        spelled = {name: json.dumps(it) if isinstance(it, bool) else str(it) for name, it in (query or {}).items()}
        if spelled.pop("filter_by", None):
            spelled |= {f"filter_by.{name}": ",".join(values) for name, values in query["filter_by"].items()}
        self.sent = (method, path, spelled, _without_empties(body or {}))
        raise InterruptedError


@cache
def _methods_of(module_name):
    """Each method that makes a request, with its verb and its path as written."""
    module, found = import_module(f"databricks.sdk.service.{module_name}"), []
    owner = name = None
    for it in re.finditer(
        r'(?m)^class (\w+)|^    def (\w+)|\.do\(\s*"(\w+)",\s*f?"([^"]+)"', inspect.getsource(module)
    ):
        owner, name = it[1] or owner, it[2] or name
        if it[3]:
            found.append((f"{module_name}.{owner}.{name}", it[3], it[4], getattr(module, owner), name))
    return found


def _matching(request, patterns):
    """The closest first: a parameter takes slashes only if nothing fits without."""
    methods = [it for pattern in patterns for it in _methods_of(pattern.split(".")[0]) if fnmatchcase(it[0], pattern)]
    operations_first = sorted(
        methods, key=lambda it: (it[2].count("{"), ("/operations/" in request.path) != (it[4] == "get_operation"))
    )
    for segment in ("[^/]+", ".+"):
        for _, verb, path, service, name in operations_first:
            expression = re.sub(r"\{(\w+)[^}]*\}", f"(?P<\\1>{segment})", path)
            if verb == request.method and (match := re.fullmatch(expression, request.path)):
                yield service, name, match.groupdict()


def _as_sdk_value(annotation, value):
    if typing.get_origin(annotation) is typing.Union:
        annotation = typing.get_args(annotation)[0]
    if typing.get_origin(annotation) is list:
        return [_as_sdk_value(typing.get_args(annotation)[0], item) for item in value]
    if hasattr(annotation, "from_dict"):
        return annotation.from_dict(value)
    if getattr(annotation, "__name__", "") == "FieldMask":
        return annotation(value.split(","))
    if annotation in (bool, int) and isinstance(value, str):
        return json.loads(value)
    return annotation(value) if hasattr(annotation, "__members__") else value


def _without_empties(value):
    """The SDK leaves out empty lists and objects."""
    if isinstance(value, dict):
        return {name: kept for name, it in value.items() if (kept := _without_empties(it)) not in ([], {})}
    return [_without_empties(it) for it in value] if isinstance(value, list) else value


def assert_the_sdk_sends_the_same(request, sdk):
    """`sdk` has patterns for the methods that may have made it, such as "jobs.JobsAPI.*"."""
    patterns = [*sdk.split(), *(it.format(module=sdk.split(".")[0]) for it in SHARED)]
    found = next(_matching(request, patterns), None)
    assert found, f"no method of {sdk} makes {request}"
    service, name, in_path = found
    function, arguments = getattr(service, name), in_path | request.query
    hints, given = typing.get_type_hints(function), {*arguments, *request.json}
    absent = [
        it.name
        for it in inspect.signature(function).parameters.values()
        if it.default is it.empty and it.name not in given
    ]
    whole = [field for field in absent if hasattr(hints.get(field), "from_dict")]  # The body is one object.
    arguments |= {whole[0]: request.json} if whole else request.json
    if source := arguments.pop("filter_by.cluster_sources", None):
        arguments["filter_by"] = {"cluster_sources": [source]}
    assert arguments.keys() <= hints.keys(), f"{name} takes no {arguments.keys() - hints.keys()}"
    recorder = _Recorder()
    with pytest.raises(InterruptedError):
        list(function(service(recorder), **{field: _as_sdk_value(hints[field], it) for field, it in arguments.items()}))
    sent = (request.method, request.path, request.query, _without_empties(request.json))
    assert sent == recorder.sent, f"we sent {sent}, and the SDK {recorder.sent}"
