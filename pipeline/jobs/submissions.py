"""The steps of an upload or rerun. Each is one job, reads one file or analyses one chain, and is safe to repeat.

A submission may be deleted at any time, so each transaction looks it up again.
"""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from uuid import UUID

from sqlalchemy import Connection, Engine
from sqlalchemy.orm import Session

from pipeline.domains.methods import KLUDO, METHODS
from pipeline.errors import InputError
from pipeline.ingestion.registration import register_entries
from pipeline.ingestion.results import save_results
from pipeline.ingestion.upload_reading import read_upload
from pipeline.ingestion.uploads import register_uploads
from pipeline.io.files import StreamFile
from pipeline.jobs.analysis import analyse_chain
from pipeline.jobs.entry_features import compute_entry_features
from pipeline.processes.worker_process import Failure, WorkerProcess
from pipeline.store.chains.failed_chains import reset_failed_chains
from pipeline.store.chains.records import AnalysisTask, Setting
from pipeline.store.chains.runs import RERUN_COMMAND, UPLOAD_COMMAND, finish_run, start_run
from pipeline.store.jobs import submission_progress as progress
from pipeline.store.jobs.job_queue import enqueue_upload_steps
from pipeline.store.models import SubmissionRow, SubmissionState
from pipeline.store.postgres.database import Lock, acquire_transaction_lock
from pipeline.store.results.method_settings import ParameterSet, build_own_settings
from pipeline.store.results.staleness import load_tasks


@dataclass(frozen=True)
class SubmissionStep:
    """One job's work on `submission_id`. `process` reads files and analyses chains, under its resource limits."""

    engine: Engine
    session: Session
    process: WorkerProcess
    submission_id: UUID

    def start_submission(self) -> None:
        """Carry out a rerun, or store an upload's chains and defer its remaining steps."""
        with self.session.begin():
            if not (submission := self._lock_submission()):
                return
            if submission.file_name and submission.state == SubmissionState.CUTTING:
                return  # an earlier attempt has committed
            submission.state = SubmissionState.READING
            submission.attempts += 1
            if submission.file_name:
                contents = progress.load_upload_contents(self.session, self.submission_id)
                file = StreamFile(submission.file_name, io.BytesIO(contents))
                run_step = partial(self._register_upload, submission.account_id, file)
            else:
                run_step = partial(self._rerun_chain, submission.chain_ids[0], _parse_parameter_set(submission))
        run_step()

    def analyse_uploaded_chain(self, chain_id: str, run_id: int) -> None:
        with self.session.begin():
            if not self._lock_submission():
                return
            # The first step has created the settings, so this need not wait for `Lock.INGESTION`.
            settings = build_own_settings(self.session.connection(), [])
        refusal = self._compute_chain(chain_id, settings, run_id, is_rerun=False)
        problems = [f"{chain_id}: {refusal}"] if refusal else []
        entry_failures = compute_entry_features(self.engine, self.process, [chain_id])
        problems += [f"{entry_id}: {reason}" for entry_id, reason in entry_failures.items()]
        with self.session.begin():
            if problems and (submission := self._lock_submission()):
                progress.add_problems(submission, problems)

    def finish_upload(self, run_id: int) -> None:
        """Mark the upload as done if any method has a result for any of its chains, and otherwise as failed."""
        with self.session.begin():
            if submission := self._lock_submission():
                has_result = progress.is_any_chain_done(self.session.connection(), submission.chain_ids)
                progress.finish_submission(submission, has_result)
        with self.session.begin():  # separately, since deleting an upload locks the run before the submission
            finish_run(self.session.connection(), run_id, len(submission.problems) if submission else 0)

    def fail_submission(self, reason: str) -> None:
        with self.session.begin():
            if submission := self._lock_submission():
                subject = submission.file_name or submission.chain_ids[0]
                progress.finish_submission(submission, False, [f"{subject}: {reason}"])

    def _lock_submission(self) -> SubmissionRow | None:
        return progress.lock_unfinished_submission(self.session, self.submission_id)

    def _register_upload(self, account_id: int, file: StreamFile) -> None:
        result = self.process.call(partial(read_upload, account_id), file)
        if isinstance(result, Failure):
            raise InputError(result.reason)
        entries, problems = result
        with self.session.begin():
            connection = self.session.connection()
            acquire_transaction_lock(connection, Lock.INGESTION)
            acquire_transaction_lock(connection, Lock.REFERENCES, shared=True)
            submission = self._lock_submission()
            if not submission or submission.state == SubmissionState.CUTTING:
                return
            if not entries:
                progress.finish_submission(submission, False, problems)
                return
            build_own_settings(connection, [])
            run_id = start_run(connection, UPLOAD_COMMAND, None)
            chains = [chain for chains in register_entries(connection, entries, run_id, False) for chain in chains]
            register_uploads(connection, sorted({chain.entry_id for chain in chains}), account_id)
            submission.state = SubmissionState.CUTTING
            submission.chain_ids = [chain.chain_id for chain in chains]
            progress.add_problems(submission, problems)
            enqueue_upload_steps(connection, self.submission_id, account_id, run_id, submission.chain_ids)

    def _rerun_chain(self, chain_id: str, parameter_set: ParameterSet) -> None:
        with self.session.begin():
            connection = self.session.connection()
            acquire_transaction_lock(connection, Lock.INGESTION)
            if not (submission := self._lock_submission()):
                return
            settings = build_own_settings(connection, [parameter_set])
            run_id = start_run(connection, RERUN_COMMAND, None)
            submission.state = SubmissionState.CUTTING
        refusal = self._compute_chain(chain_id, settings, run_id, is_rerun=True)
        problems = [f"{chain_id}: {refusal}"] if refusal else []
        with self.session.begin():
            if submission := self._lock_submission():
                progress.finish_submission(submission, not problems, problems)
            finish_run(self.session.connection(), run_id, len(problems))

    def _compute_chain(self, chain_id: str, settings: Sequence[Setting], run_id: int, is_rerun: bool) -> str | None:
        """Compute and save what the chain lacks, and return the reason if a method has no result.

        A rerun that fails saves nothing, so the chain keeps its status and any earlier failure.
        """
        with self.session.begin() as transaction:
            task = _load_task(self.session.connection(), chain_id, settings, is_rerun)
            transaction.rollback()
        if not task:
            with self.session.begin():
                setting_ids = [setting.setting_id for setting in settings]
                return progress.load_stored_refusal(self.session.connection(), chain_id, setting_ids)
        result = self.process.call(analyse_chain, task)
        if not (is_rerun and isinstance(result, Failure)):
            with self.session.begin():
                save_results(self.session.connection(), [(task, result)], run_id)
        return result.reason if isinstance(result, Failure) else "; ".join(sorted(set(result.refusals.values())))


def _parse_parameter_set(rerun: SubmissionRow) -> ParameterSet:
    parameters = dict(rerun.parameters or {})
    method_name = parameters.pop("method", KLUDO)
    if method_name not in METHODS:
        raise InputError(f"this release of Chopboard has no method {method_name!r}")
    return method_name, METHODS[method_name].parameters_type(**parameters)


def _load_task(
    connection: Connection, chain_id: str, settings: Sequence[Setting], is_rerun: bool
) -> AnalysisTask | None:
    """A rerun of a finished chain computes only its own setting, and leaves the default results to the workers.

    The caller rolls back, so a failed chain is reset only while its task is loaded.
    """
    if is_rerun and progress.is_any_chain_done(connection, [chain_id]):
        tasks = load_tasks(connection, [chain_id], settings[len(METHODS) :])
        return next((task.without_analyses() for task in tasks if task.settings), None)
    reset_failed_chains(connection, [chain_id])
    return next(iter(load_tasks(connection, [chain_id], settings)), None)
