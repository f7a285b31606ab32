"""Runs a stream's `foreachBatch` function in the task's process, as a cluster's driver does.

Spark Connect would run it beside the server, with no `dbutils`, no catalog names and nowhere to print.
"""

from __future__ import annotations

import os
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Listener
from typing import Any

from pyspark.sql.connect.streaming.readwriter import DataStreamWriter

from dabwright.local.spark.replacing import Method, around


def run_batches_here(session: Any) -> None:
    @around(DataStreamWriter, "foreachBatch")
    def foreach_batch(original: Method, writer: Any, func: Callable[[Any, int], object]) -> Any:
        key, view = os.urandom(32), f"batch_{os.urandom(8).hex()}"
        listener = Listener(("127.0.0.1", 0), authkey=key)
        address = listener.address

        def relay(batch: Any, number: int) -> None:
            """This one runs beside the server, so it is pickled, and may refer to nothing of ours."""
            batch.createOrReplaceGlobalTempView(view)
            with Client(address, authkey=key) as task:
                task.send(number)
                problem = task.recv()
            batch.sparkSession.catalog.dropGlobalTempView(view)
            if problem:
                raise RuntimeError(problem)

        def process(number: int) -> None:
            func(session.table(f"global_temp.{view}"), number)

        threading.Thread(target=_serve, args=(listener, process), daemon=True).start()
        return original(writer, relay)


def _serve(listener: Listener, process: Callable[[int], None]) -> None:
    while True:
        with suppress(AuthenticationError, EOFError, OSError), listener.accept() as stream:
            number, problem = stream.recv(), ""
            try:
                process(number)
            except BaseException:
                problem = traceback.format_exc()
            stream.send(problem)
