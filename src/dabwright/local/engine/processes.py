"""Child processes that never outlive their task."""

from __future__ import annotations

import marshal
import os
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import Any, cast

from dabwright.local.engine.outcomes import TaskFailure
from dabwright.local.engine.stopping import Cancellation, Stopped
from dabwright.local.task.channel import end_process_tree
from dabwright.model.plain_data import JsonObject

Services = Mapping[str, Callable[..., Any]]

_LAUNCHER = str(Path(__file__).parents[1] / "driver" / "launch.py")
_OWN_GROUP = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)  # What a new session is on Windows.
_MAX_LOG_BYTES = 5 * 2**20  # The runs API also keeps the last 5 MB.


def run_program(
    command: Sequence[str], variables: Mapping[str, str], folder: Path, stop: Cancellation
) -> tuple[int, str]:
    """A program's exit status and output. It runs below a task process, which ends it if dabwright is killed."""
    process = TaskProcess(command[0], variables, folder, {})
    status = process.run({"kind": "program", "command": list(command)}, Cancellation(stop))
    return status, process.logs


class TaskProcess:
    """Runs `driver/launch.py`, answers its requests and collects what it prints."""

    def __init__(self, python: str, variables: Mapping[str, str], folder: Path, services: Services) -> None:
        self._services = services
        self._log = bytearray()
        self._truncated = False
        self._sending = threading.Lock()
        self._ended = threading.Event()
        self._threads: list[threading.Thread] = []
        pipe = subprocess.PIPE
        command = [python, "-u", "-P", _LAUNCHER]
        self._process = subprocess.Popen(
            command,
            env=variables,
            cwd=folder,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            start_new_session=True,
            creationflags=_OWN_GROUP,
        )

    @property
    def logs(self) -> str:
        text = self._log.decode(errors="replace").replace("\r\n", "\n")
        # A cut line could end in half a secret, which redaction would miss.
        return "[earlier output is left out]\n" + text.partition("\n")[2] if self._truncated else text

    def run(self, assignment: JsonObject, stop: Cancellation) -> int:
        """Returns the exit status. Raises `Stopped`."""
        for work in (self._collect_logs, self._serve, self._await_exit):
            self._start(work)
        try:
            self._send(assignment)
            stop.wait(self._ended)
        finally:
            end_process_tree(self._process.pid)
            self._process.wait()
            stop.cancel()  # Ends the notebooks that it started.
            with suppress(OSError):
                self._process.stdin.close()  # type: ignore[union-attr]
            for thread in self._threads:
                thread.join(timeout=2)  # A daemon that left the process group may hold a pipe for ever.
        return self._process.returncode

    def _start(self, work: Callable[..., None], *arguments: object) -> None:
        thread = threading.Thread(target=work, args=arguments, daemon=True)
        thread.start()
        self._threads.append(thread)

    def _await_exit(self) -> None:
        self._process.wait()
        self._ended.set()

    def _collect_logs(self) -> None:
        with cast(BufferedReader, self._process.stderr) as stream:
            while chunk := stream.read1():
                self._log += chunk
                if len(self._log) > _MAX_LOG_BYTES:
                    del self._log[:-_MAX_LOG_BYTES]
                    self._truncated = True

    def _serve(self) -> None:
        with cast(BufferedReader, self._process.stdout) as stream, suppress(EOFError, ValueError):
            while stream.peek(1):
                self._start(self._answer, *marshal.load(stream))

    def _answer(self, number: int, name: str, arguments: tuple[object, ...]) -> None:
        try:
            self._send((number, self._services[name](*arguments), ""))
        except Stopped as stopped:
            self._send((number, None, stopped.outcome.message))
        except Exception as error:  # The task waits for an answer, whatever went wrong.
            self._send((number, None, str(error) if isinstance(error, TaskFailure) else repr(error)))

    def _send(self, message: Any) -> None:
        data = marshal.dumps(message)
        with self._sending, suppress(OSError, ValueError):  # It has died, which `run` reports.
            self._process.stdin.write(data)  # type: ignore[union-attr]
            self._process.stdin.flush()  # type: ignore[union-attr]


def describe_exit(status: int) -> str:
    if status < 0 and os.name != "nt":
        return f"was ended by signal {-status} ({signal.strsignal(-status)})"
    return f"ended with status {status}"
