"""Running the submissions' worker in a process beside the web service, which thus never imports the methods."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.context import SpawnProcess

from psycopg.conninfo import make_conninfo
from sqlalchemy import Engine
from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_fixed

from pipeline.errors import describe_error
from pipeline.jobs.submission_worker import SubmissionWorker, create_computing_process
from pipeline.store.postgres.database import create_database_engine, get_connection_parameters

_RESTART_DELAY_SECONDS = 5
_STOP_TIMEOUT_SECONDS = 5
_LIVENESS_INTERVAL_SECONDS = 0.5

_logger = logging.getLogger(__name__)


@contextmanager
def supervise_submission_worker(engine: Engine) -> Iterator[None]:
    """Keep a worker process for the database of `engine` running during the `with` block."""
    with engine.connect() as connection:
        conninfo = make_conninfo("", **get_connection_parameters(connection))
    stopped = threading.Event()
    thread = threading.Thread(target=_supervise_process, args=(conninfo, stopped), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()


def _supervise_process(conninfo: str, stopped: threading.Event) -> None:
    while not stopped.is_set():
        process = SpawnProcess(target=_run_worker, args=(conninfo,))  # a daemon could start no computing process
        process.start()
        while process.is_alive() and not stopped.wait(_LIVENESS_INTERVAL_SECONDS):
            pass
        process.terminate()
        process.join(_STOP_TIMEOUT_SECONDS)
        process.kill()
        process.join()
        if not stopped.wait(_RESTART_DELAY_SECONDS):
            _logger.error("submissions: the worker exited with status %s, and starts again", process.exitcode)


def _run_worker(conninfo: str) -> None:
    """Consume jobs until SIGTERM, which returns the running jobs to the job queue."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    signal.signal(signal.SIGTERM, _interrupt_once)
    threading.Thread(target=_terminate_with_parent, daemon=True).start()
    retrying = Retrying(
        retry=retry_if_exception_type(Exception), wait=wait_fixed(_RESTART_DELAY_SECONDS), before_sleep=_log_error
    )
    with (
        suppress(KeyboardInterrupt),
        SubmissionWorker(create_database_engine(conninfo), create_computing_process()) as worker,
    ):
        retrying(worker.consume_jobs, until_empty=False)


def _interrupt_once(*_: object) -> None:
    """A service manager and the parent may both send SIGTERM, and the second must not interrupt the clean-up."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise KeyboardInterrupt


def _terminate_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)


def _log_error(state: RetryCallState) -> None:
    if state.outcome and (error := state.outcome.exception()):
        _logger.error("submissions: %s", describe_error(error))
