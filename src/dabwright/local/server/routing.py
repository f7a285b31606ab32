"""What a route is given, what it returns, and how a request finds its route."""

from __future__ import annotations

import base64
import json
import threading
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar
from urllib.parse import unquote

from dabwright.client.credentials import Credentials
from dabwright.client.saved_facts import SavedFacts
from dabwright.local.server.shapes import conformed
from dabwright.local.server.store import Database, Row
from dabwright.model.plain_data import JsonObject

if TYPE_CHECKING:
    from dabwright.local.engine.scheduler import Engine


class RouteContext(Protocol):
    """What routes may use of the workspace."""

    directory: Path
    user: str
    number: int
    store: Database
    credentials: Credentials
    facts: SavedFacts
    startup_seconds: float
    lag_seconds: float
    dbfs_streams: dict[int, tuple[Path, bytearray]]
    starting_run: threading.Lock

    @property
    def engine(self) -> Engine: ...


class Reply(NamedTuple):
    status: int = 200
    content: bytes = b""
    headers: Mapping[str, str] = {}

    @classmethod
    def json(cls, body: object, status: int = 200) -> Reply:
        return cls(status, json.dumps(body, separators=(",", ":")).encode(), {"Content-Type": "application/json"})


class ApiError(Exception):
    def __init__(self, message: str, code: str = "INVALID_PARAMETER_VALUE", status: int = 400) -> None:
        super().__init__(message)
        self.reply = Reply.json({"error_code": code, "message": message}, status)


def missing(message: str) -> ApiError:
    return ApiError(message, "RESOURCE_DOES_NOT_EXIST", 404)


def taken(message: str, status: int = 400) -> ApiError:
    return ApiError(message, "RESOURCE_ALREADY_EXISTS", status)


def required(holder: JsonObject, field: str) -> Any:
    if field not in holder:
        raise ApiError(f"Missing required field: {field}")
    return holder[field]


class Request:
    def __init__(
        self, workspace: RouteContext, user: str, method: str, path: str, query: Mapping[str, str], content: bytes
    ) -> None:
        self.workspace = workspace
        self.store = workspace.store
        self.user = user
        self.method = method
        self.path = path  # Still escaped.
        self.query = query
        self.content = content
        self.content_type = ""
        self.shape = "any"  # The body's type in the schema.

    @cached_property
    def json(self) -> JsonObject:
        try:
            body = json.loads(self.content or b"{}")
        except (ValueError, RecursionError):
            raise ApiError("The body is not valid JSON.", "MALFORMED_REQUEST") from None
        if not isinstance(body, dict):
            raise ApiError("The body must be a JSON object.", "MALFORMED_REQUEST")
        # Keys that start with ~ are the workspace's own notes.
        return {key: value for key, value in conformed(body, self.shape).items() if not key.startswith("~")}

    def text(self, name: str, default: str | None = None) -> str:
        """A parameter from the query or the body. Without a default, it is required."""
        value = self.query[name] if name in self.query else self.json.get(name, "")
        if isinstance(value, (dict, list)):
            raise ApiError(f"{name} must be a single value.", "MALFORMED_REQUEST")
        if value != "":
            return value if isinstance(value, str) else json.dumps(value)
        if default is None:
            raise ApiError(f"Missing required field: {name}")
        return default

    def part(self, name: str, shape: str) -> Any:
        """A list or an object of the body, with its shape from the schema. One that is absent is empty."""
        return conformed(self.json.get(name, [] if shape.startswith("[") else {}), shape, name)

    def decoded(self, name: str, default: str | None = None) -> bytes:
        try:
            return base64.b64decode(self.text(name, default), validate=True)
        except ValueError:
            raise ApiError(f"{name} is not valid base64.", "MALFORMED_REQUEST") from None

    def flag(self, name: str, default: bool = False) -> bool:
        return self.text(name, str(default)).lower() == "true"

    def number(self, name: str, default: int | None = None) -> int:
        text = self.text(name, None if default is None else str(default))
        if not (text.isascii() and text.isdigit() and len(text) < 19):
            raise ApiError(f"{name} must be a whole number, and not negative.")
        return int(text)

    def page(
        self,
        field: str,
        rows: Iterable[Row],
        show: Callable[[Row], JsonObject],
        size: tuple[str, int, int] = ("max_results", 100, 1000),
    ) -> JsonObject:
        """One page of rows that start past `self.past`. `size` is the parameter's name, default and limit."""
        parameter, default, limit = size
        count = self.number(parameter, default) or limit
        if count > limit:
            raise ApiError(f"{parameter} must be at most {limit}.")
        chosen = list(islice(rows, count + 1))
        more = {"next_page_token": str(chosen[count - 1].number)} if len(chosen) > count else {}
        return listing(field, map(show, chosen[:count])) | more

    @property
    def past(self) -> int:
        return self.number("page_token", 0)


def listing(field: str, items: Iterable[JsonObject]) -> JsonObject:
    """The real API leaves an empty list out."""
    found = list(items)
    return {field: found} if found else {}


Responder = Callable[..., JsonObject | Reply | None]
_AnyResponder = TypeVar("_AnyResponder", bound=Responder)


class Route(NamedTuple):
    method: str
    segments: tuple[str, ...]  # "*" takes one segment, and a closing "**" the rest. The handler is given them.
    handler: Responder
    shape: str
    atomic: bool

    def match(self, segments: list[str]) -> list[str] | None:
        if self.segments[-1] == "**":
            fixed = len(self.segments) - 1
            segments = [*segments[:fixed], "/" + "/".join(segments[fixed:])]
        if len(segments) != len(self.segments):
            return None
        pairs = list(zip(self.segments, segments, strict=True))
        if any(wanted != given for wanted, given in pairs if wanted[0] != "*"):
            return None
        return [unquote(given) for wanted, given in pairs if wanted[0] == "*"]


class Routes(list[Route]):
    def __call__(
        self, pattern: str, shape: str = "any", *, atomic: bool = True
    ) -> Callable[[_AnyResponder], _AnyResponder]:
        """Serve "METHOD /path", whose body has a shape from the schema. An `atomic` handler is one transaction."""
        method, path = pattern.split()

        def register(handler: _AnyResponder) -> _AnyResponder:
            self.append(Route(method, tuple(path.split("/")[1:]), handler, shape, atomic))
            return handler

        return register


class Router:
    def __init__(self, routes: Iterable[Route]) -> None:
        self._exact: dict[tuple[str, ...], Route] = {}
        self._by_service: dict[tuple[str, ...], list[Route]] = {}
        for route in routes:
            if "*" in route.segments or "**" in route.segments:
                self._by_service.setdefault((route.method, *route.segments[:3]), []).append(route)
            else:
                self._exact[route.method, *route.segments] = route

    def find(self, method: str, path: str) -> tuple[Route, list[str]]:
        segments = path.split("/")[1:]
        if route := self._exact.get((method, *segments)):
            return route, []
        for route in self._by_service.get((method, *segments[:3]), ()):
            if (arguments := route.match(segments)) is not None:
                return route, arguments
        # Not a 404, which a client would take to mean that the object it asked for is gone.
        raise ApiError(f"The embedded workspace does not serve {method} {path}.", "NOT_IMPLEMENTED", 501)
