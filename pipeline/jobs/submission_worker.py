"""The tasks of the submissions' job queue, and the worker that runs them.

Procrastinate's lock for each account lets one job of each user run at a time. The running jobs then share one thread
and one process, in order of arrival. So a job waits for at most one step of each other user.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Self
from uuid import UUID

from procrastinate import Blueprint, JobContext, RetryStrategy
from sqlalchemy import Engine
from sqlalchemy.orm import Session

from pipeline.errors import ChopboardError, describe_error
from pipeline.jobs.consumer import Consumer
from pipeline.processes.worker_process import ClosedError, ResourceLimits, WorkerProcess
from pipeline.store.jobs import job_queue

if TYPE_CHECKING:
    from pipeline.jobs.submissions import SubmissionStep

type _StepAction = Callable[[SubmissionStep], None]

LIMITS = ResourceLimits(seconds=120, memory_mib=4096)
MAX_ATTEMPTS = 3  # of one step
_MAX_ACTIVE_ACCOUNTS = 1000  # a job that waits for the thread holds no thread or connection of its own
_IDLE_TIMEOUT_SECONDS = 600  # after which the computing process ends, to release its memory
# A step ends its submission after `MAX_ATTEMPTS`, which also count those that a dead worker began.
_RETRY_STRATEGY = RetryStrategy(wait=1, retry_exceptions=[Exception])

blueprint = Blueprint()
_register_task = partial(blueprint.task, queue=job_queue.SUBMISSION_QUEUE, retry=_RETRY_STRATEGY, pass_context=True)


@_register_task(name=job_queue.START_SUBMISSION_TASK)
async def start_submission(context: JobContext, submission_id: str) -> None:
    await _execute_step(context, submission_id, lambda step: step.start_submission())


@_register_task(name=job_queue.ANALYSE_UPLOADED_CHAIN_TASK)
async def analyse_uploaded_chain(context: JobContext, submission_id: str, run_id: int, chain_id: str) -> None:
    await _execute_step(context, submission_id, lambda step: step.analyse_uploaded_chain(chain_id, run_id))


@_register_task(name=job_queue.FINISH_UPLOAD_TASK)
async def finish_upload(context: JobContext, submission_id: str, run_id: int) -> None:
    await _execute_step(context, submission_id, lambda step: step.finish_upload(run_id))


async def _execute_step(context: JobContext, submission_id: str, action: _StepAction) -> None:
    worker: SubmissionWorker = context.additional_context["executor"]
    await worker.execute_step(UUID(submission_id), context.job.attempts, action)


def create_computing_process() -> WorkerProcess:
    """Return a process with the limits for submissions. It starts on its first call."""
    return WorkerProcess(LIMITS, _warm_up)


def _warm_up() -> None:
    import_module("pipeline.jobs.analysis").warm_up()


class SubmissionWorker:
    """Consumes the submissions' job queue. It computes in `process`, and closes that at the end of a `with` block."""

    def __init__(self, engine: Engine, process: WorkerProcess) -> None:
        self._engine = engine
        self._process = process
        self._thread = ThreadPoolExecutor(1)
        self._last_step_time = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
        self._process.close()

    def consume_jobs(self, until_empty: bool) -> None:
        """Run jobs. It raises the database's errors, and is safe to call again afterwards."""
        consumer = Consumer(blueprint, job_queue.SUBMISSION_QUEUE, _MAX_ACTIVE_ACCOUNTS, self)
        consumer.run(self._engine, until_empty, lambda _: self._schedule_idle_release())

    async def execute_step(self, submission_id: UUID, failed_attempt_count: int, action: _StepAction) -> None:
        await asyncio.wrap_future(self._thread.submit(self._run_step, submission_id, failed_attempt_count, action))

    def _run_step(self, submission_id: UUID, failed_attempt_count: int, action: _StepAction) -> None:
        from pipeline.jobs.submissions import SubmissionStep  # imports numba, which an idle worker does not need

        try:
            with Session(self._engine, expire_on_commit=False) as session:
                step = SubmissionStep(self._engine, session, self._process, submission_id)
                try:
                    if failed_attempt_count >= MAX_ATTEMPTS:
                        raise ChopboardError(f"it was interrupted {MAX_ATTEMPTS} times")
                    action(step)
                except ChopboardError as error:
                    step.fail_submission(str(error))
        except Exception as error:
            if not isinstance(error, ClosedError):
                logging.getLogger(__name__).error("submission %s: %s", submission_id, describe_error(error))
            raise
        finally:
            self._last_step_time = time.monotonic()

    def _schedule_idle_release(self) -> None:
        if self._is_idle():
            self._thread.submit(self._release_idle_process)

    def _release_idle_process(self) -> None:
        if self._is_idle():
            self._process.close()
            self._process = create_computing_process()
            self._last_step_time = time.monotonic()

    def _is_idle(self) -> bool:
        return time.monotonic() > self._last_step_time + _IDLE_TIMEOUT_SECONDS
