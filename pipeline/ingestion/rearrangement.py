"""Applying the renames and deletions in a file's `Resolution`."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from sqlalchemy import Connection

from pipeline.ingestion.conflicts import has_same_origin
from pipeline.ingestion.deletion import delete_chains
from pipeline.ingestion.resolution import Resolution, add_suffix, remove_suffix
from pipeline.store.chains.deletion import delete_empty_entries
from pipeline.store.chains.renaming import has_entry, mark_as_model, rename_chain
from pipeline.store.chains.stored_chains import StoredChain


class Renaming(NamedTuple):
    old_id: str
    new_id: str
    new_entry_id: str
    note: str


def rearrange_chains(connection: Connection, plan: Resolution) -> list[Renaming]:
    """Free the file's chain ids, and move its chains' predecessors to them."""
    if deleted_ids := [stored.chain_id for stored in plan.superseded if not stored.has_verdict]:
        delete_chains(connection, deleted_ids)
    renamings = [*_rename_displaced_chains(connection, plan), *_move_predecessors(connection, plan)]
    delete_empty_entries(connection, plan.rearranged_entry_ids)
    return renamings


def _rename_displaced_chains(connection: Connection, plan: Resolution) -> Iterator[Renaming]:
    """Move the displaced chains of each file into a new entry, which is a model with a suffixed name."""
    chains_by_file = defaultdict(list)
    for stored in [*plan.displaced, *(stored for stored in plan.superseded if stored.has_verdict)]:
        chains_by_file[stored.entry_id, stored.source_file].append(stored)
    for group in chains_by_file.values():
        entry_id = _find_unused_name(connection, plan.entry.name, group[0])
        for stored in group:
            new_id = rename_chain(connection, stored.chain_id, entry_id, stored.author_chain)
            is_withdrawn = stored.is_withdrawn or has_same_origin(plan.entry, stored)
            mark_as_model(connection, new_id, is_withdrawn)
            note = f"the earlier {stored.chain_id}, from {stored.source_file or 'the examples'}, is now {new_id}"
            yield Renaming(stored.chain_id, new_id, entry_id, note)


def _move_predecessors(connection: Connection, plan: Resolution) -> Iterator[Renaming]:
    """Chains may exchange their ids, so all of them first get a temporary one, which no file can have."""
    entry_id = plan.entry.name
    moves = plan.moves
    temporary_ids = [
        rename_chain(connection, stored.chain_id, entry_id, f"\t{index}") for index, stored in enumerate(moves.values())
    ]
    for temporary_id, (chain, stored) in zip(temporary_ids, moves.items(), strict=True):
        new_id = rename_chain(connection, temporary_id, entry_id, chain.author_chain)
        yield Renaming(stored.chain_id, new_id, entry_id, f"{stored.chain_id} is now {new_id}")


def _find_unused_name(connection: Connection, file_entry_name: str, stored: StoredChain) -> str:
    """Return an unused entry name. The first candidate is the one that `Resolver` tries for the file of `stored`."""
    base_name = file_entry_name if remove_suffix(stored.entry_id) == file_entry_name else stored.entry_id
    names = (add_suffix(base_name, stored.source_file, "#" * attempt) for attempt in count())
    return next(name for name in names if not has_entry(connection, name))
