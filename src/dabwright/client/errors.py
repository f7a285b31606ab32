"""The ways in which a request fails. Each is a `DabwrightError`, so one that nobody catches is shown as it is."""

from __future__ import annotations

import json
import re

from dabwright.model.diagnostics import ERROR, DabwrightError, diagnose

_LONGEST_MESSAGE = 2000
_OF_AN_OBJECT = (
    r"(does not|doesn't) exist|already exists|\S not found:|(\d\S*|'|space) (was )?not found|^Unable to find \w+ .*\["
)
_OF_A_ROUTE = r"\b404\W+not found|/api/\d\.\d/"


class RequestError(DabwrightError):
    """`status` is the HTTP status, or 0 if there was no answer. `code` is the API's `error_code`, or ""."""

    id = "request-failed"

    def __init__(self, message: str, *, request: str = "", status: int = 0, code: str = "", hint: str = "") -> None:
        detail = f"{request} answered {status} {code}".rstrip() if status else request
        super().__init__(diagnose(self.id, ERROR, message, hint=hint, detail=detail))
        self.message = message
        self.status = status
        self.code = code


class NotFound(RequestError):
    id = "not-found"


class AlreadyExists(RequestError):
    id = "already-exists"


class PermissionDenied(RequestError):
    id = "permission-denied"


class CredentialsRefused(RequestError):
    id = "credentials-refused"


class Unreachable(RequestError):
    """The request was never sent."""

    id = "workspace-unreachable"


class Interrupted(RequestError):
    """`Client.interrupt` ended the wait for a turn, or for another try."""

    id = "request-interrupted"


class OutcomeUnknown(RequestError):
    """A request that must not be repeated blindly may have taken effect. Look before trying again."""

    id = "outcome-unknown"


class NotTheApi(RequestError):
    """A gateway, proxy or login page answered. Whatever its status, it says nothing of the request or its object."""

    id = "not-the-api"


class EmptyNotFound(NotTheApi):
    """A 404 with no body. Some services say so of a missing object, and so do gateways: only another request tells."""


def is_api_error(body: bytes) -> bool:
    """Gateways send JSON with a bare message too, so one without a code counts only if it speaks of an object."""
    reply = _json_object(body) or {}
    if reply.keys() & {"error_code", "scimType", "schemas"} or {"detail", "status"} <= reply.keys():
        return True
    message = str(reply.get("message", ""))
    return bool(re.search(_OF_AN_OBJECT, message)) and not re.search(_OF_A_ROUTE, message)


def is_api_answer(body: bytes) -> bool:
    return not body.strip() or _json_object(body) is not None


def _json_object(body: bytes) -> dict[str, object] | None:
    try:
        reply = json.loads(body)
    except (ValueError, RecursionError):
        return None
    return reply if isinstance(reply, dict) else None


def read_error(body: bytes) -> tuple[str, str]:
    """The code and message of an error reply, in the REST API's shape, SCIM's, or a proxy's HTML."""
    text = body.decode(errors="replace")
    if (reply := _json_object(body)) is not None:
        code = reply.get("error_code") or reply.get("scimType") or ""
        message = reply.get("message") or reply.get("detail") or reply.get("error") or ""
        return str(code), str(message)[:_LONGEST_MESSAGE]
    if page := re.search(r"<(pre|title)>([^<]*)</\1>", text):
        text = page[2]
    return "", " ".join(text[:_LONGEST_MESSAGE].split())


def error_type(status: int, code: str, message: str, *, is_from_api: bool) -> type[RequestError]:
    """Older services answer 400 for a missing or existing object, and 403 for a bad token: the text decides."""
    if status == 401 or (status == 403 and re.search(r"(?i)invalid (access )?token|token (is |has )?expired", message)):
        return CredentialsRefused
    if not is_from_api:
        return NotTheApi
    if status == 403:
        return PermissionDenied
    if code in ("ENDPOINT_NOT_FOUND", "FEATURE_DISABLED"):  # Says nothing of the object, so it must not count as gone.
        return RequestError
    if status == 404 or code in ("RESOURCE_DOES_NOT_EXIST", "NOT_FOUND"):
        return NotFound
    if status == 400 and re.fullmatch(r"(Job|Run:?|Cluster) \S+( in job: \S+)? (does not|doesn't) exist\.?", message):
        return NotFound
    if code.endswith("ALREADY_EXISTS") or (status in (400, 409) and "already exists" in message):
        return AlreadyExists
    return AlreadyExists if status == 409 and not code else RequestError
