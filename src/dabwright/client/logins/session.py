"""One login for all the threads and projects of a process that have the same credentials, renewed before it ends."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import lru_cache
from typing import TypeVar

from dabwright.client.credentials import Credentials
from dabwright.client.errors import CredentialsRefused, RequestError
from dabwright.client.logins import azure
from dabwright.client.logins.methods import AZURE_SOURCES, METHODS, candidates
from dabwright.client.logins.transport import LoginError, LoginToken, Transport

_Result = TypeVar("_Result")
_Pairs = frozenset[tuple[str, str]]

_RENEWAL_SECONDS = 5 * 60  # Before the end of a token, or half way through a shorter life.
_SETTLING_SECONDS = 10  # A refusal of a younger token is no reason to fetch another.
_NO_PART_OF_A_LOGIN = ("BUNDLE_VAR_", "DATABRICKS_BUNDLE_TARGET")
_creating = threading.Lock()


class Session:
    def __init__(self, credentials: Credentials, environment: Mapping[str, str]) -> None:
        self._credentials = credentials
        self._environment = environment
        self._lock = threading.Lock()
        self._method = ""  # The one that worked. A renewal by another could change who deploys.
        self._token = LoginToken({}, 0)
        self._fetched_at = self._renew_at = 0.0
        self._failure: RequestError | None = None

    def headers(self) -> Mapping[str, str]:
        """The first call logs in. Threads that wait for it share its token, or its failure."""
        earlier_failure = self._failure
        with self._lock:
            if self._failure and self._failure is not earlier_failure:
                raise self._failure
            if time.time() >= self._renew_at:
                self._renew()
            return self._token.headers

    def forget(self, refused: Mapping[str, str]) -> bool:
        """Drop a token that the workspace no longer takes. Returns whether another try will carry another."""
        with self._lock:
            if refused.get("Authorization") != self._token.headers.get("Authorization"):
                return True
            if self._token.expires == math.inf or time.time() < self._fetched_at + _SETTLING_SECONDS:
                return False
            self._token, self._renew_at = LoginToken({}, 0), 0
            return True

    def _renew(self) -> None:
        try:
            self._method, self._token = _first_that_works(
                self._credentials, self._environment, self._method, lambda method, transport: METHODS[method](transport)
            )
            self._fetched_at = time.time()
        except RequestError as error:
            if time.time() >= self._token.expires:  # Until then, the old token serves.
                self._failure = error
                raise
        now = time.time()
        life = max(self._token.expires - now, 2)
        self._renew_at = now + life - min(_RENEWAL_SECONDS, life / 2)


def session_for(credentials: Credentials, environment: Mapping[str, str]) -> Session:
    variables = frozenset(pair for pair in environment.items() if not pair[0].startswith(_NO_PART_OF_A_LOGIN))
    with _creating:
        return _session(credentials.host, frozenset(credentials.settings.items()), credentials.source, variables)


@lru_cache(maxsize=256)
def _session(host: str, settings: _Pairs, source: str, environment: _Pairs) -> Session:
    return Session(Credentials(host, dict(settings), source), dict(environment))


def host_of_azure_resource(credentials: Credentials, environment: Mapping[str, str]) -> str:
    """Azure's management API knows the address of a workspace that is named only by its resource id."""

    def look_up(method: str, transport: Transport) -> str:
        if method not in AZURE_SOURCES:
            raise LoginError("it needs the workspace's host, and not only its Azure resource id")
        return azure.workspace_host(AZURE_SOURCES[method], transport)

    return _first_that_works(credentials, environment, "", look_up)[1]


def _first_that_works(
    credentials: Credentials, environment: Mapping[str, str], only: str, use: Callable[[str, Transport], _Result]
) -> tuple[str, _Result]:
    reasons = []
    with closing(Transport(credentials, environment)) as transport:
        try:
            methods = [only] if only else candidates(transport)
        except LoginError as error:
            methods, reasons = [], [str(error)]
        for method in methods:
            try:
                return method, use(method, transport)
            except (LoginError, OSError, ValueError, TypeError) as error:  # The last two, for a malformed answer.
                reasons.append(f"{error} ({method})")
    reason = credentials.hide("; ".join(reasons), *transport.secrets)
    hint = "log in again, or choose other credentials with --profile."
    raise CredentialsRefused(f"cannot log in with {credentials.source}: {reason}", hint=hint)
