"""Mapping a function over many inputs in worker processes, so that one failure does not affect the other inputs."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice
from queue import Empty, LifoQueue

from pipeline.errors import BusyError
from pipeline.processes.worker_process import Failure, ResourceLimits, WorkerProcess, call_catching_errors

_MAX_PENDING_PER_PROCESS = 32  # keeps the other processes busy while a slow item blocks the ordered output
_MAX_PENDING_BYTES = 64 << 20


def count_available_cores() -> int:
    return os.process_cpu_count() or 1


class ProcessPool:
    """`count` worker processes, and as many threads to wait for their results."""

    def __init__(self, count: int, limits: ResourceLimits | None, warm_up: Callable[[], object] = object) -> None:
        self.count = count
        self.threads = ThreadPoolExecutor(count)
        self._workers = [WorkerProcess(limits, warm_up) for _ in range(count)]
        self._idle_workers: LifoQueue[WorkerProcess] = LifoQueue()
        for worker in self._workers:
            self._idle_workers.put(worker)

    def __enter__(self) -> ProcessPool:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.close()

    def start_all(self) -> None:
        list(self.threads.map(WorkerProcess.start, self._workers))

    @contextmanager
    def acquire_worker(self, timeout_seconds: float | None = None) -> Iterator[WorkerProcess]:
        """Yield an idle worker process. Raise `BusyError` if there is none within `timeout_seconds`."""
        try:
            worker = self._idle_workers.get(timeout=timeout_seconds)
        except Empty:
            raise BusyError(f"All {self.count} computing processes are busy. Try again shortly.") from None
        try:
            yield worker
        finally:
            self._idle_workers.put(worker)

    def map[Item, Result](
        self, function: Callable[[Item], Result], items: Iterable[Item], get_size: Callable[[Item], int] = lambda _: 0
    ) -> Iterator[tuple[Item, Result | Failure]]:
        """Yield `(item, result)` in input order. `items` is consumed lazily, and `get_size` gives an item's bytes."""

        def call_in_worker(item: Item) -> Result | Failure:
            with self.acquire_worker() as worker:
                return worker.call(function, item)

        pending: deque[tuple[Item, Future[Result | Failure]]] = deque()
        pending_bytes = 0
        for item in items:
            pending.append((item, self.threads.submit(call_in_worker, item)))
            pending_bytes += get_size(item)
            while pending and (
                pending[0][1].done()
                or len(pending) >= self.count * _MAX_PENDING_PER_PROCESS
                or pending_bytes > _MAX_PENDING_BYTES
            ):
                oldest_item, future = pending.popleft()
                pending_bytes -= get_size(oldest_item)
                yield oldest_item, future.result()
        while pending:
            oldest_item, future = pending.popleft()
            yield oldest_item, future.result()


def map_in_order[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], process_count: int
) -> Iterator[tuple[Item, Result | Failure]]:
    """Like `ProcessPool.map`. A single item, or a `process_count` of 1, runs in this process to save the start-up."""
    remaining_items = iter(items)
    first_items = list(islice(remaining_items, process_count))
    if len(first_items) < 2:
        yield from ((item, call_catching_errors(function, item)) for item in chain(first_items, remaining_items))
        return
    with ProcessPool(len(first_items), limits=None) as pool:
        yield from pool.map(function, chain(first_items, remaining_items))
