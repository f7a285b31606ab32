"""A task's use of the embedded workspace's Spark server."""

from __future__ import annotations

import re
import threading
from contextlib import ExitStack

from dabwright.local.engine.context import RunContext
from dabwright.local.engine.outcomes import TaskFailure
from dabwright.local.engine.stopping import Cancellation
from dabwright.model.plain_data import JsonObject

_LOST = re.compile(r"RETRIES_EXCEEDED|StatusCode.UNAVAILABLE|SparkContext (was|has been) shut ?down")


class SparkSessions:
    """Most tasks never open one, and then nothing about Spark is imported."""

    def __init__(self, context: RunContext, stop: Cancellation) -> None:
        self._context = context
        self._stop = stop
        self._open = ExitStack()
        self._opening = threading.Lock()
        self._used = False
        self._hide_token(context.options.spark_remote)

    def open(self) -> str:
        """The URL of a new session."""
        from dabwright.local.jvm import server
        from dabwright.local.jvm.java_runtime import CannotStart

        context = self._context
        try:
            with self._opening:
                url = self._open.enter_context(
                    server.session(context.workspace.directory, context.note, self._stop.check)
                )
        except CannotStart as error:
            raise TaskFailure(str(error)) from None
        except OSError as error:
            raise TaskFailure(str(CannotStart(str(error), "Make that folder writable, and free some space"))) from None
        self._hide_token(url)
        self._used = True
        return url

    def _hide_token(self, url: str) -> None:
        if token := url.partition(";token=")[2].partition(";")[0]:
            self._context.secrets.hide(token)

    def close(self) -> None:
        with self._opening:
            self._open.close()

    def explained(self, report: JsonObject) -> JsonObject:
        """The task's report, with the cause in place of a lost connection."""
        if not self._used or not _LOST.search(report.get("trace", "")):
            return report
        from dabwright.local.jvm.server import last_words

        cause = last_words(self._context.workspace.directory)
        return {**report, "error": f"the Spark server ended during the task: {cause}. The next task starts a new one."}
