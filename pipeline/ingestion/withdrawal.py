"""Saving the inputs that were read, and withdrawing the chains that their files no longer contain."""

from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import Connection

from pipeline.review.cases import lock_chains, refresh_cases
from pipeline.sources.input_files import InputFile
from pipeline.store.chains.inputs import StoredInput, find_inputs, upsert_inputs
from pipeline.store.chains.withdrawal import mark_file_chains_withdrawn, mark_orphans_withdrawn
from pipeline.store.results.entry_features import delete_entry_features


def save_inputs(connection: Connection, inputs: Sequence[StoredInput]) -> None:
    """Save `inputs`, and withdraw each chain that one of them no longer lists, unless another input lists it.

    An input with no fingerprint was only partly usable, so it keeps its earlier chains.
    """
    inputs_by_location = {new_input.location: new_input for new_input in inputs}
    removed_ids = set()
    for location, old_input in find_inputs(connection, inputs_by_location).items():
        new_input = inputs_by_location[location]
        missing_ids = set(old_input.chain_ids) - set(new_input.chain_ids)
        if new_input.stamp is None:
            new_input.chain_ids.extend(missing_ids)
        else:
            removed_ids |= missing_ids
    upsert_inputs(connection, inputs_by_location.values())
    if removed_ids:
        lock_chains(connection, removed_ids)
        _refresh_withdrawn_chains(connection, mark_orphans_withdrawn(connection, removed_ids))


def withdraw_misread_chains(connection: Connection, input_file: InputFile, accepted_ids: Collection[str]) -> None:
    """Withdraw the chains, except `accepted_ids`, that an earlier reader stored from the same bytes of `input_file`."""
    location = input_file.location
    if not (stored_input := find_inputs(connection, [location]).get(location)):
        return
    if misread_ids := stored_input.get_reread_chain_ids(input_file.fingerprint) - set(accepted_ids):
        lock_chains(connection, misread_ids)
        _refresh_withdrawn_chains(connection, mark_file_chains_withdrawn(connection, misread_ids, location))


def _refresh_withdrawn_chains(connection: Connection, entry_ids_by_chain_id: Mapping[str, str]) -> None:
    if entry_ids_by_chain_id:
        delete_entry_features(connection, set(entry_ids_by_chain_id.values()))
        refresh_cases(connection, list(entry_ids_by_chain_id))
