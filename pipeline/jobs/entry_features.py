"""Computing the graph features of whole entries, after their chains are stored."""

from collections.abc import Collection

from sqlalchemy import Engine

from pipeline.jobs.analysis import analyse_entry
from pipeline.processes.worker_process import Failure, WorkerProcess
from pipeline.store.results.entry_features import (
    list_stale_chain_groups,
    load_group_atoms,
    load_single_chain_features,
    save_entry_features,
)


def compute_entry_features(engine: Engine, process: WorkerProcess, chain_ids: Collection[str]) -> dict[str, str]:
    """Compute and save the features of the stale entries whose first chain is in `chain_ids`.

    Return the reason for each entry id that failed.
    """
    with engine.begin() as connection:
        if not (groups := list_stale_chain_groups(connection, chain_ids)):
            return {}
        if copied_features := load_single_chain_features(connection, groups):
            save_entry_features(connection, copied_features)
    failure_reasons = {}
    for group in groups:
        if group in copied_features:
            continue
        with engine.connect() as connection:
            packed_chains = load_group_atoms(connection, group)
        result = process.call(analyse_entry, packed_chains)
        if isinstance(result, Failure):
            failure_reasons[group.entry_id] = result.reason
        with engine.begin() as connection:
            save_entry_features(connection, {group: result})
    return failure_reasons
