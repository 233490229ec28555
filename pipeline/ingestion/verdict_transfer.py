"""Keeping a verdict on the same residues when its chain gets new atoms."""

import numpy as np
from sqlalchemy import Connection

from pipeline.arrays import Ints
from pipeline.domains.chopping import UNASSIGNED, Chopping, find_true_runs
from pipeline.store.review.choppings import load_verdict_choppings
from pipeline.store.review.verdict_maintenance import update_verdict_chopping
from pipeline.structure.chain import Chain
from pipeline.structure.correspondence import UNMAPPED, map_residues


def transfer_verdict(connection: Connection, chain_id: str, old: Chain, new: Chain) -> None:
    """Restate the current verdict's domains in the positions and labels of `new`, while `old` is still stored.

    Its `input_checksum` stays, so the verdict is flagged as made on another structure.
    """
    for _, verdict in load_verdict_choppings(connection, [chain_id]):
        chopping = transfer_chopping(verdict.chopping or Chopping(()), map_residues(old, new), len(new))
        if len(chopping):
            update_verdict_chopping(connection, chain_id, chopping, new.labels)


def transfer_chopping(chopping: Chopping, mapping: Ints, new_length: int) -> Chopping:
    """Return `chopping` on a chain of `new_length` residues. A new residue within a domain joins that domain.

    `mapping` has the shape (old residues,), and gives the new index of each old residue, or `UNMAPPED`.

    >>> transfer_chopping(Chopping((((0, 2),), ((2, 3),))), np.array([1, 3, 5]), 6)
    Chopping(domains=(((1, 4),), ((5, 6),)))
    """
    is_mapped = mapping != UNMAPPED
    membership = np.full(new_length, UNASSIGNED)
    membership[mapping[is_mapped]] = chopping.to_membership(len(mapping))[is_mapped]
    is_new = np.ones(new_length, bool)
    is_new[mapping[is_mapped]] = False
    for start, stop in find_true_runs(is_new):
        if start > 0 and stop < new_length and membership[start - 1] == membership[stop]:
            membership[start:stop] = membership[stop]
    return Chopping.from_membership(membership)
