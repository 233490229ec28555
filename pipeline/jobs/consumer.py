"""Running a Procrastinate worker in a thread, while the calling thread supervises it.

Procrastinate registers the worker, sends its heartbeats, fetches jobs by priority and lock, counts attempts and retries
errors. This module adds what it lacks:

- It takes the worker's advisory lock and retries dead workers' jobs; see `pipeline.store.jobs.recovery`.
- A job that a shutdown aborts is queued again without counting an attempt, since the job is not the cause.
- A worker that cannot record a job's outcome stops. Procrastinate's would continue, and hold the job indefinitely.
"""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, override

import psycopg
from procrastinate import App, Blueprint, PsycopgConnector
from procrastinate.connector import BaseConnector
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Job, Status
from procrastinate.manager import JobManager
from sqlalchemy import Connection, Engine

from pipeline.store.jobs import job_queue, recovery
from pipeline.store.postgres.database import describe_database_error, get_connection_parameters

_POOL_TIMEOUT_SECONDS = 10
_STOP_TIMEOUT_SECONDS = 3
_RECOVERY_INTERVAL_SECONDS = 2
_EMPTY_CHECK_INTERVAL_SECONDS = 0.02
_REQUEUE_JOB = """UPDATE procrastinate_jobs SET status = 'todo'
    WHERE id = %(job_id)s AND status = 'doing' AND worker_id = %(worker_id)s"""

# `Consumer.run` raises their errors, and the commands report each in one line.
for _logger_name in ("procrastinate", "psycopg"):
    logging.getLogger(_logger_name).addHandler(logging.NullHandler())


class Consumer:
    """One run of a worker for `queue_name`, which executes up to `concurrency` jobs of `blueprint` at a time.

    Tasks are coroutines. They find `executor` and this consumer in their context's `additional_context`.
    `chopboard status` lists the worker if it has a `name`.
    """

    def __init__(
        self, blueprint: Blueprint, queue_name: str, concurrency: int, executor: object, name: str | None = None
    ) -> None:
        self._blueprint = blueprint
        self._queue_name = queue_name
        self._concurrency = concurrency
        self._executor = executor
        self._name = name
        self._running_job_count = 0
        self._error: BaseException | None = None
        self._started = threading.Event()
        self.stopped = threading.Event()

    def run(self, engine: Engine, until_empty: bool, on_recovery: Callable[[Connection], None] | None = None) -> None:
        """Consume jobs until an error, which is raised, or with `until_empty` until no worker has a job left.

        `on_recovery` is called in the transaction of each periodic search for stalled jobs.
        """
        with engine.connect() as connection:
            thread = threading.Thread(target=lambda: asyncio.run(self._consume(connection)), daemon=True)
            thread.start()
            try:
                self._started.wait()  # until then, the thread uses `connection`
                self._supervise(connection, until_empty, on_recovery)
            finally:
                self.stop()
                thread.join(_STOP_TIMEOUT_SECONDS)
                connection.invalidate()  # releases the worker's lock

    def stop(self, error: BaseException | None = None) -> None:
        """Abort the running jobs, and make `run` raise the first `error`. Any thread may call this."""
        self._error = self._error or error
        self.stopped.set()
        self._started.set()

    def _supervise(
        self, connection: Connection, until_empty: bool, on_recovery: Callable[[Connection], None] | None
    ) -> None:
        next_recovery_time = 0.0
        while not self.stopped.is_set():
            if time.monotonic() >= next_recovery_time:
                next_recovery_time = time.monotonic() + _RECOVERY_INTERVAL_SECONDS
                with connection.begin():
                    recovery.retry_stalled_jobs(connection)
                    if on_recovery:
                        on_recovery(connection)
            if until_empty and not self._running_job_count:
                with connection.begin():
                    if not job_queue.has_unfinished_jobs(connection, self._queue_name):
                        return
            self.stopped.wait(_EMPTY_CHECK_INTERVAL_SECONDS if until_empty else _RECOVERY_INTERVAL_SECONDS)
        if self._error and not isinstance(self._error, ConnectorException):
            raise self._error
        cause = self._error and self._error.__cause__
        raise psycopg.OperationalError(
            describe_database_error(cause) if isinstance(cause, psycopg.Error) else "the queue connection was lost"
        )

    async def _consume(self, connection: Connection) -> None:
        # The default handler prints a traceback for each of Procrastinate's shielded tasks that fails in an outage.
        asyncio.get_running_loop().set_exception_handler(lambda _, context: self.stop(context.get("exception")))
        try:
            async with self._create_app(connection).open_async() as app:
                worker = asyncio.create_task(self._run_worker(app))
                worker.add_done_callback(lambda _: self.stop(None if worker.cancelled() else worker.exception()))
                await asyncio.to_thread(self.stopped.wait)
                worker.cancel()
                with suppress(asyncio.CancelledError):
                    await worker
        except Exception as error:
            self.stop(error)

    def _create_app(self, connection: Connection) -> App:
        def acquire_worker_lock(worker_id: int) -> None:
            with connection.begin():
                recovery.acquire_worker_lock(connection, worker_id, self._name)
            self._started.set()

        connector = PsycopgConnector(
            kwargs=get_connection_parameters(connection),
            min_size=1,
            max_size=2,
            timeout=_POOL_TIMEOUT_SECONDS,
            configure=_set_search_path,
        )
        app = App(connector=connector)
        app.job_manager = _RecoveringJobManager(connector, acquire_worker_lock, self.stop)
        app.add_tasks_from(self._blueprint, namespace="")
        return app

    async def _run_worker(self, app: App) -> None:
        await app.run_worker_async(
            queues=[self._queue_name],
            concurrency=self._concurrency,
            additional_context={"executor": self._executor, "consumer": self},
            worker_middleware=[self._count_running_job],
            delete_jobs="successful",
            fetch_job_polling_interval=1,  # a retried job sends no notification
            shutdown_graceful_timeout=0,
            stalled_worker_timeout=recovery.HEARTBEAT_TIMEOUT_SECONDS,
            install_signal_handlers=False,
        )

    async def _count_running_job(self, call_next: Callable[[], Any], *_: object) -> Any:
        self._running_job_count += 1
        try:
            return await call_next()
        finally:
            self._running_job_count -= 1


class _RecoveringJobManager(JobManager):
    def __init__(
        self, connector: BaseConnector, on_register: Callable[[int], None], on_error: Callable[[Exception], None]
    ) -> None:
        super().__init__(connector)
        self._on_register = on_register
        self._on_error = on_error

    @override
    async def register_worker(self) -> int:
        self._on_register(worker_id := await super().register_worker())
        return worker_id

    @override
    async def finish_job(self, job: Job, status: Status, delete_job: bool) -> None:
        with self._report_errors():
            if status == Status.ABORTED:
                await self.connector.execute_query_async(_REQUEUE_JOB, job_id=job.id, worker_id=job.worker_id)
            else:
                await super().finish_job(job, status, delete_job)

    @override
    async def retry_job(self, job: Job, *arguments: Any, **options: Any) -> None:
        with self._report_errors():
            await super().retry_job(job, *arguments, **options)

    @contextmanager
    def _report_errors(self) -> Iterator[None]:
        try:
            yield
        except ConnectorException as error:
            # Procrastinate's functions raise this for a job that another worker has taken over and finished.
            if not isinstance(error.__cause__, psycopg.errors.RaiseException):
                self._on_error(error)


async def _set_search_path(connection: psycopg.AsyncConnection) -> None:
    await connection.execute(f"SET search_path = {job_queue.SCHEMA}")
    await connection.commit()
