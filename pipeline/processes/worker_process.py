"""Calling functions in a child process, so that a crash, a timeout or memory exhaustion fails only one input.

The standard pools share one pipe among their processes, and can hang when one of them is killed while writing to it.
"""

import multiprocessing
import os
import resource
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.context import SpawnProcess
from pathlib import Path
from typing import Any

from pipeline.errors import ChopboardError, describe_error

MAX_ATTEMPTS = 3
MAX_ATTEMPTS_WHEN_KILLED = 10  # an external signal is weaker evidence that the input is at fault
_ORPHAN_GRACE_SECONDS = 10


@dataclass(frozen=True)
class ResourceLimits:
    """The time and memory limits for one call."""

    seconds: float = 900
    memory_mib: int = 8192


@dataclass(frozen=True)
class Failure:
    reason: str


class ClosedError(Exception):
    """Another thread closed the worker process."""


class _ProcessExitError(Exception):
    def __init__(self, reason: str, max_attempts: int = MAX_ATTEMPTS) -> None:
        self.reason = reason
        self.max_attempts = max_attempts


def call_catching_errors[Item, Result](function: Callable[[Item], Result], item: Item) -> Result | Failure:
    try:
        return function(item)
    except Exception as error:
        return Failure(describe_error(error))


class WorkerProcess:
    """A child process that starts on demand and restarts after an exit. It first runs `warm_up`, with no timeout."""

    def __init__(self, limits: ResourceLimits | None = None, warm_up: Callable[[], object] = object) -> None:
        self._limits = limits
        self._warm_up = warm_up
        self._running: tuple[SpawnProcess, Connection] | None = None
        self._is_closed = False
        self._lock = threading.Lock()

    def start(self) -> Connection:
        """Return the pipe to a running process. Raise ChopboardError, which fails no input, if none can start."""
        attempt_count = 0
        while not (running := self._running) or not running[0].is_alive():
            try:
                attempt_count += 1
                self._send_request(self._spawn(), (_call_discarding_result, self._warm_up), None, must_succeed=True)
            except _ProcessExitError as error:
                if attempt_count >= error.max_attempts:
                    raise ChopboardError(f"no process for computing can start: {error.reason}") from None
        return running[1]

    def call[Item, Result](
        self, function: Callable[[Item], Result], item: Item, should_retry: bool = True
    ) -> Result | Failure:
        """Return `function(item)`. If the process dies or times out, try again in a new one if `should_retry`."""
        attempt_count = 0
        while True:
            try:
                attempt_count += 1
                return self._send_request(
                    self.start(), (function, item), self._limits.seconds if self._limits else None
                )
            except _ProcessExitError as error:
                if not should_retry:
                    return Failure(error.reason)
                if attempt_count >= error.max_attempts:
                    return Failure(f"{error.reason}, in {attempt_count} tries")

    def close(self) -> None:
        """Kill the process immediately. This method is thread-safe."""
        self._is_closed = True
        self._reap()

    def _spawn(self) -> Connection:
        self._reap()
        with self._lock:
            if self._is_closed:
                raise ClosedError
            parent_pipe, child_pipe = multiprocessing.Pipe()
            with child_pipe:
                process = SpawnProcess(target=_serve_requests, args=(child_pipe, self._limits), daemon=True)
                process.start()
            self._running = process, parent_pipe
            return parent_pipe

    def _reap(self) -> int | None:
        """Kill and join the process, and return its exit code, or None if there is no process."""
        with self._lock:
            if not self._running:
                return None
            process, _ = self._running
            self._running = None
            process.kill()
            process.join()
            return process.exitcode

    def _send_request(
        self,
        pipe: Connection,
        request: tuple[object, object],
        timeout_seconds: float | None,
        must_succeed: bool = False,
    ) -> Any:
        try:
            pipe.send((*request, timeout_seconds))
            if not pipe.poll(timeout_seconds):
                raise _ProcessExitError(f"it took longer than the limit of {timeout_seconds:g} s")
            result = pipe.recv()
            if isinstance(result, MemoryError):
                raise _ProcessExitError(_describe_memory_error(self._limits))
            if must_succeed and isinstance(result, Failure):
                raise _ProcessExitError(result.reason)
        except _ProcessExitError:
            self._reap()
            raise
        except EOFError, OSError:
            exit_code = self._reap() or 0
            if self._is_closed:
                raise ClosedError from None
            if -exit_code in (signal.SIGKILL, signal.SIGTERM):
                raise _ProcessExitError(
                    "its process was killed, perhaps for lack of memory", MAX_ATTEMPTS_WHEN_KILLED
                ) from None
            cause = signal.strsignal(-exit_code) if exit_code < 0 else f"exit status {exit_code}"
            raise _ProcessExitError(f"its process crashed ({cause})") from None
        return result


def _describe_memory_error(limits: ResourceLimits | None) -> str:
    return f"it ran out of memory (the limit is {limits.memory_mib} MiB)" if limits else describe_error(MemoryError())


def _call_discarding_result(function: Callable[[], object]) -> None:
    """Call `function` without returning its result, which may be a module and so cannot be pickled."""
    function()


def _serve_requests(pipe: Connection, limits: ResourceLimits | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(OSError):  # the out-of-memory killer should choose this process, not the database
        Path("/proc/self/oom_score_adj").write_text("1000")
    if limits:
        with suppress(ValueError):  # a lower limit is in force
            resource.setrlimit(resource.RLIMIT_DATA, (limits.memory_mib << 20,) * 2)
    with suppress(EOFError, OSError):
        while True:
            result: object
            try:
                function, item, timeout_seconds = pipe.recv()
                # The parent enforces the timeout. If it dies, SIGALRM ends even a native call that holds the GIL.
                signal.alarm(int(timeout_seconds) + _ORPHAN_GRACE_SECONDS if timeout_seconds else 0)
                result = function(item)
            except MemoryError:
                result = MemoryError()
            except Exception as error:
                result = Failure(describe_error(error))
            signal.alarm(0)
            pipe.send(result)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
