"""Reading the files that have changed, in worker processes, and storing them in batches."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import batched

from sqlalchemy import Engine

from pipeline.errors import sanitise_text
from pipeline.ingestion.conflicts import Change
from pipeline.ingestion.file_batches import FileBatch, RegisteredFile, store_file_batch
from pipeline.ingestion.packing import pack_file
from pipeline.ingestion.reporting import FailureLog, Observer
from pipeline.ingestion.withdrawal import save_inputs, withdraw_misread_chains
from pipeline.processes.pool import ProcessPool
from pipeline.processes.worker_process import Failure
from pipeline.sources.input_files import InputFile, ReadOptions
from pipeline.store.chains.inputs import StoredInput, find_inputs, list_archived_chain_ids
from pipeline.store.chains.records import PackedEntry
from pipeline.store.chains.runs import record_failures

_MAX_LOCATION_BYTES = 2000  # within the limit of an index entry
_CHAINS_PER_COMMIT = 320
_COMMIT_INTERVAL_SECONDS = 5


@dataclass
class Loader:
    """Loads the inputs of the run `run_id`, and enqueues their chains with `setting_ids`.

    `is_manual` is true for `ingest` and false for `sync`. If it is true, a file with no protein is a failure, and
    `chain_ids` is collected. With `may_replace`, every file is read, and may replace the chains of another file.
    """

    engine: Engine
    readers: ProcessPool
    observer: Observer
    failures: FailureLog
    run_id: int
    setting_ids: list[int]
    is_manual: bool
    may_replace: bool = False

    # The results so far. A copy that `dataclasses.replace` makes starts without them.
    changes: Counter[Change] = field(default_factory=Counter, init=False)
    chain_ids: set[str] = field(default_factory=set, init=False)  # all chains in the inputs, changed or not
    has_invalidated_inputs: bool = field(default=False, init=False)  # a file that was skipped must be read after all

    def find_stored_input(self, location: str, options: object) -> StoredInput | None:
        """Return the input as it was last read with `options`, or None if it must be read whatever its fingerprint."""
        return self._find_skippable_inputs([location], str(options)).get(location)

    def save_input(self, location: str, options: object, fingerprint: str | None) -> None:
        """Record that an input with no chains of its own, such as an archive or a feed, was read with `options`."""
        with self.engine.begin() as connection:
            save_inputs(connection, [StoredInput(location, str(options), fingerprint)])

    def save_failures(self, subjects: Iterable[object]) -> None:
        """Store the unsaved failures, and delete the earlier failures of `subjects`, which have just been read."""
        with self.engine.begin() as connection:
            record_failures(connection, self.run_id, map(sanitise_text, subjects), self.failures.get_unsaved_reasons())
        self.failures.mark_saved()

    def count_unchanged(self, chain_ids: Sequence[str]) -> None:
        self.changes[Change.UNCHANGED] += len(chain_ids)
        if self.is_manual:
            self.chain_ids.update(chain_ids)

    def count_unchanged_archive(self, location: str) -> int:
        """Count the stored chains of the archive at `location` as unchanged, and return their number."""
        with self.engine.connect() as connection:
            chain_ids = list_archived_chain_ids(connection, location)
        self.count_unchanged(chain_ids)
        return len(chain_ids)

    def filter_changed_files(
        self, input_files: Iterable[InputFile], options: ReadOptions, batch_size: int = 5000
    ) -> Iterator[InputFile]:
        """Yield the files that must be read, with one query for each `batch_size`. Count the others as unchanged."""
        for batch in batched(filter(self._check_location, input_files), batch_size, strict=False):
            stored_inputs = self._find_skippable_inputs([input_file.location for input_file in batch], str(options))
            for input_file in batch:
                stored_input = stored_inputs.get(input_file.location)
                if stored_input and stored_input.stamp == input_file.fingerprint:
                    self.count_unchanged(stored_input.chain_ids)
                else:
                    yield input_file

    def load_changed_files(self, input_files: Iterable[InputFile], options: ReadOptions) -> None:
        """Load those of `input_files` that have changed. A location that occurs twice is loaded once."""
        changed_files = {file.location: file for file in self.filter_changed_files(input_files, options)}
        self.load_files(changed_files.values(), options, len(changed_files))

    def load_files(self, input_files: Iterable[InputFile], options: ReadOptions, total: int | None = None) -> None:
        """Read and store `input_files`, of which there are `total`. An interruption loses only the current batch."""
        results = self.readers.map(partial(pack_file, options), input_files, lambda file: file.buffered_bytes)
        batch: list[tuple[InputFile, PackedEntry]] = []
        chain_count = 0
        commit_deadline = time.monotonic() + _COMMIT_INTERVAL_SECONDS
        with self.observer.show_progress("Reading") as update_progress:
            for file_count, (input_file, entry) in enumerate(results, 1):
                if isinstance(entry, Failure):
                    self._reject_unreadable_file(input_file, entry.reason)
                elif self.is_manual and not entry.chains and not entry.rejected:
                    self.failures.add_input_failure(input_file.location, "no protein chain found")
                else:
                    batch.append((input_file, entry))
                    chain_count += len(entry.chains)
                if chain_count >= _CHAINS_PER_COMMIT or time.monotonic() > commit_deadline:
                    self._commit_batch(batch, options)
                    batch.clear()
                    chain_count = 0
                    commit_deadline = time.monotonic() + _COMMIT_INTERVAL_SECONDS
                update_progress(file_count, total)
            self._commit_batch(batch, options)

    def _check_location(self, input_file: InputFile) -> bool:
        """Return whether the location is valid and not ignored. Report an invalid one as a failure."""
        location = input_file.location
        if not location.isprintable() or len(location.encode()) > _MAX_LOCATION_BYTES:
            reason = f"its path contains control characters, is not valid text, or exceeds {_MAX_LOCATION_BYTES} bytes"
            self.failures.add_input_failure(location, reason)
            return False
        return not self.failures.is_ignored(location)

    def _find_skippable_inputs(self, locations: list[str], options: str) -> dict[str, StoredInput]:
        """Return the stored inputs among `locations` that need not be read if their fingerprints are unchanged."""
        if self.may_replace:
            return {}
        with self.engine.connect() as connection:
            stored_inputs = find_inputs(connection, locations)
        return {
            location: stored
            for location, stored in stored_inputs.items()
            if stored.options == options
            and stored.stamp
            and not (self.is_manual and stored.entry_id and not stored.chain_ids)  # a file with no protein
        }

    def _commit_batch(self, batch: FileBatch, options: ReadOptions) -> None:
        if not batch:
            return
        with self.engine.begin() as connection:
            result = store_file_batch(
                connection,
                batch,
                options,
                run_id=self.run_id,
                setting_ids=self.setting_ids,
                may_replace=self.may_replace,
            )
            self.has_invalidated_inputs |= result.has_invalidated_inputs
        for file in result.files:
            self._report_file(file)

    def _reject_unreadable_file(self, input_file: InputFile, reason: str) -> None:
        self.failures.add_input_failure(input_file.location, reason)
        with self.engine.begin() as connection:
            withdraw_misread_chains(connection, input_file, ())

    def _report_file(self, file: RegisteredFile) -> None:
        location = file.input_file.location
        for chain_name, reason in file.entry.rejected.items():
            self.failures.add_input_failure(location, f"chain {chain_name}: {reason}")
        for registration in file.registrations:
            self.changes[registration.change] += 1
            if registration.refusal:
                self.failures.add_input_failure(location, registration.refusal)
            if self.is_manual and registration.change != Change.CONFLICT:
                self.chain_ids.add(registration.chain_id)
            for note in registration.notes:
                self.observer.log_info(note)
