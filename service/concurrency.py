"""A semaphore with a limit for each visitor, a limit for all visitors, and a bounded queue."""

import threading
import time
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from pipeline.errors import BusyError


@dataclass(frozen=True)
class ConcurrencyLimit:
    """The limits of one class of requests."""

    name: str  # a plural noun, for error messages
    max_per_visitor: int
    max_total: int
    queue_size: int  # divided equally among the visitors who exceed `max_per_visitor`
    timeout_seconds: float


@dataclass
class _VisitorState:
    semaphore: threading.Semaphore
    request_count: int = 0  # running or queued


class ConcurrencyLimiter:
    """Only a visitor's first `max_per_visitor` requests compete with other visitors; the rest wait behind those."""

    def __init__(self, limit: ConcurrencyLimit) -> None:
        self._limit = limit
        self._total_semaphore = threading.Semaphore(limit.max_total)
        self._visitors: dict[Hashable, _VisitorState] = {}
        self._lock = threading.Lock()

    @contextmanager
    def acquire_slot(self, visitor: Hashable) -> Iterator[None]:
        """Hold one slot. Raise `BusyError` if the visitor's queue is full, or after `timeout_seconds`."""
        limit = self._limit
        deadline = time.monotonic() + limit.timeout_seconds
        with ExitStack() as cleanup:
            state = self._enqueue_request(visitor)
            cleanup.callback(self._dequeue_request, visitor)
            if not state.semaphore.acquire(timeout=limit.timeout_seconds):
                raise self._build_visitor_error()
            cleanup.callback(state.semaphore.release)
            if not self._total_semaphore.acquire(timeout=max(0, deadline - time.monotonic())):
                raise BusyError(f"The service is at its limit of {limit.max_total} {limit.name}. Try again shortly.")
            cleanup.callback(self._total_semaphore.release)
            yield

    def _enqueue_request(self, visitor: Hashable) -> _VisitorState:
        max_running = self._limit.max_per_visitor
        with self._lock:
            state = self._visitors.setdefault(visitor, _VisitorState(threading.Semaphore(max_running)))
            if state.request_count >= max_running:
                queue_count = sum(
                    other is state or other.request_count > max_running for other in self._visitors.values()
                )
                if state.request_count >= max_running + self._limit.queue_size // queue_count:
                    raise self._build_visitor_error()
            state.request_count += 1
            return state

    def _dequeue_request(self, visitor: Hashable) -> None:
        with self._lock:
            self._visitors[visitor].request_count -= 1
            if not self._visitors[visitor].request_count:
                del self._visitors[visitor]

    def _build_visitor_error(self) -> BusyError:
        return BusyError(
            f"You have too many {self._limit.name} in progress; the limit is {self._limit.max_per_visitor} at a time. "
            "Try again shortly."
        )
