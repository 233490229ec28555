"""Storing a batch of files in one transaction: their chains, the jobs for those, and the files' fingerprints."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from pipeline.ingestion.conflicts import Change
from pipeline.ingestion.registration import Registration, register_entries
from pipeline.ingestion.withdrawal import save_inputs, withdraw_misread_chains
from pipeline.sources.input_files import InputFile, ReadOptions
from pipeline.store.chains.inputs import StoredInput, invalidate_other_inputs
from pipeline.store.chains.records import PackedEntry
from pipeline.store.jobs import job_queue
from pipeline.store.postgres.database import Lock, acquire_transaction_lock

type FileBatch = Sequence[tuple[InputFile, PackedEntry]]


class RegisteredFile(NamedTuple):
    input_file: InputFile
    entry: PackedEntry
    registrations: list[Registration]


class BatchResult(NamedTuple):
    files: list[RegisteredFile]
    has_invalidated_inputs: bool  # whether files outside the batch must be read again


def store_file_batch(
    connection: Connection,
    batch: FileBatch,
    options: ReadOptions,
    *,
    run_id: int,
    setting_ids: list[int],
    may_replace: bool,
) -> BatchResult:
    """Register the files in `batch`, which were read with `options`, and enqueue their new and changed chains."""
    acquire_transaction_lock(connection, Lock.INGESTION)
    acquire_transaction_lock(connection, Lock.REFERENCES, shared=True)
    registrations_by_file = register_entries(connection, [entry for _, entry in batch], run_id, may_replace)
    files = [
        RegisteredFile(input_file, entry, registrations)
        for (input_file, entry), registrations in zip(batch, registrations_by_file, strict=True)
    ]
    chains = [registration for file in files for registration in file.registrations]

    pending_ids = {chain.chain_id for chain in chains if chain.change in (Change.NEW, Change.CHANGED)}
    job = job_queue.AnalysisJob(sorted(pending_ids), setting_ids, run_id)
    job_queue.enqueue_chains(connection, job, job_queue.NEW_CHAIN_PRIORITY)

    for file in files:
        if file.entry.rejected:
            withdraw_misread_chains(connection, file.input_file, [chain.chain_id for chain in file.registrations])
    save_inputs(connection, [_build_stored_input(file, options) for file in files])
    replaced_ids = [chain.chain_id for chain in chains if chain.affects_other_files]
    return BatchResult(files, invalidate_other_inputs(connection, replaced_ids))


def _build_stored_input(file: RegisteredFile, options: ReadOptions) -> StoredInput:
    """A file with a rejected or conflicting chain gets no fingerprint, so the next run reads and reports it again."""
    accepted_ids = [chain.chain_id for chain in file.registrations if chain.change != Change.CONFLICT]
    is_complete = len(accepted_ids) == len(file.registrations) and not file.entry.rejected
    return StoredInput(
        location=file.input_file.location,
        options=str(options),
        stamp=file.input_file.fingerprint if is_complete else None,
        entry_id=file.registrations[0].entry_id if file.registrations else file.entry.name,
        chain_ids=accepted_ids,
        is_official=options.is_official,
        revised_at=file.input_file.revised_at,
    )
