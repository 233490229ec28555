"""Correcting, once, the chains that release 0.3.0 or an earlier one read from users' files."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from itertools import batched
from pathlib import Path

from sqlalchemy import Engine

from pipeline.errors import InputError
from pipeline.ingestion.comparisons import refresh_comparisons
from pipeline.ingestion.conflicts import Change
from pipeline.ingestion.loader import Loader
from pipeline.review.cases import lock_chains
from pipeline.sources.directories import build_file_input
from pipeline.sources.input_files import ReadOptions
from pipeline.store.chains.legacy_evidence import list_legacy_chain_ids, list_legacy_inputs, save_derived_evidence
from pipeline.store.postgres.database import Lock, acquire_transaction_lock
from pipeline.store.references.wwpdb_entries import refresh_is_wwpdb

_CHAINS_PER_COMMIT = 2000


def correct_legacy_chains(loader: Loader, default_setting_ids: list[int]) -> None:
    """Give every legacy chain its evidence. This precedes a run's inputs, so that no misnamed chain blocks an entry."""
    _reload_unchanged_files(loader, default_setting_ids)
    _assess_remaining_chains(loader.engine)


def _reload_unchanged_files(loader: Loader, default_setting_ids: list[int]) -> None:
    """Read each legacy chain's file again with its stored options, if its fingerprint is unchanged."""
    with loader.engine.connect() as connection:
        stored_inputs = list_legacy_inputs(connection)
    files_by_options = defaultdict(list)
    for stored_input in stored_inputs:
        with suppress(InputError):  # the file no longer exists, or is a member of an archive
            input_file = build_file_input(Path(stored_input.location), stored_input.location)
            if input_file.fingerprint == stored_input.stamp:
                files_by_options[ReadOptions.parse(stored_input.options)].append(input_file)
    reloader = replace(loader, setting_ids=default_setting_ids, is_manual=False, may_replace=False)
    for options, input_files in files_by_options.items():
        reloader.load_changed_files(input_files, options)
    loader.has_invalidated_inputs |= reloader.has_invalidated_inputs
    loader.changes.update({change: reloader.changes[change] for change in (Change.NEW, Change.CHANGED)})


def _assess_remaining_chains(engine: Engine) -> None:
    """Derive the evidence from the stored columns, for the chains whose files could not be read again."""
    with engine.connect() as connection:
        legacy_ids = list_legacy_chain_ids(connection)
    for chain_ids in batched(legacy_ids, _CHAINS_PER_COMMIT, strict=False):
        with engine.begin() as connection:
            acquire_transaction_lock(connection, Lock.INGESTION)
            lock_chains(connection, chain_ids)
            if entry_ids_by_chain_id := save_derived_evidence(connection, chain_ids):
                refresh_is_wwpdb(connection, set(entry_ids_by_chain_id.values()))
                refresh_comparisons(connection, list(entry_ids_by_chain_id))
