"""Pairing a file's chains with their stored earlier versions, by content. Chain ids may have changed."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from pipeline.store.chains.records import PackedChain
from pipeline.store.chains.stored_chains import StoredChain
from pipeline.structure.correspondence import Relation, classify_relation, find_containing_chains
from pipeline.structure.identifiers import BLANK_CHAIN_NAME

type _Predicate = Callable[[StoredChain, PackedChain], bool]


@dataclass
class Pairing:
    """Pairs of chains. Each new chain, and each stored one, is in at most one pair."""

    predecessors: dict[PackedChain, StoredChain] = field(default_factory=dict)
    superseded: list[StoredChain] = field(default_factory=list)  # unpaired artefacts of an earlier reader


def pair_chains(
    new_chains: Sequence[PackedChain],
    stored_chains: Sequence[StoredChain],
    reread_ids: Collection[str] = (),
    needs_same_coordinates: bool = False,
    excluded: Collection[PackedChain] = (),
) -> Pairing:
    """Pair by equal checksums, then by equal coordinates, then by chain id and sequence.

    `reread_ids` are chains that were read from identical bytes, so a new chain replaces them however they differ.
    With `needs_same_coordinates`, ids and sequences are not tried. The new chains in `excluded` are not paired.
    """
    pairing = Pairing()
    new_by_name = {chain.name: chain for chain in new_chains}
    # Among stored chains that match one new chain, prefer one that is not withdrawn, then reviewed, then longer.
    unpaired = sorted(stored_chains, key=lambda stored: (stored.is_withdrawn, not stored.has_verdict, -stored.length))

    def add_pairs(list_candidates: Callable[[StoredChain], Sequence[PackedChain]], is_match: _Predicate) -> None:
        for stored in list(unpaired):
            candidates = (
                new for new in list_candidates(stored) if new not in pairing.predecessors and new not in excluded
            )
            if new := next((new for new in candidates if is_match(stored, new)), None):
                pairing.predecessors[new] = stored
                unpaired.remove(stored)

    def list_same_name_chains(stored: StoredChain) -> list[PackedChain]:
        name = stored.author_chain or BLANK_CHAIN_NAME
        return [new_by_name[name]] if name in new_by_name else []

    by_checksum = defaultdict(list)
    by_sequence = defaultdict(list)
    for chain in new_chains:
        by_checksum[chain.checksum].append(chain)
        by_sequence[chain.sequence].append(chain)
    add_pairs(list_same_name_chains, lambda stored, new: stored.checksum == new.checksum)
    add_pairs(lambda stored: by_checksum[stored.checksum], lambda _stored, _new: True)
    if not unpaired:
        return pairing

    counts = find_containing_chains([stored.atoms for stored in unpaired], [new.unpacked for new in new_chains])
    shared_counts = dict(zip(unpaired, counts, strict=True))

    def is_contained(stored: StoredChain) -> bool:
        return shared_counts[stored].total() == stored.length

    def is_successor(stored: StoredChain, new: PackedChain) -> bool:
        is_split = is_contained(stored) and len(shared_counts[stored]) > 1
        return stored.chain_id in reread_ids or is_split or _is_revision(stored, new)

    add_pairs(lambda stored: [new_chains[index] for index, _ in shared_counts[stored].most_common()], is_successor)
    if not needs_same_coordinates:
        add_pairs(list_same_name_chains, lambda stored, new: stored.chain_id in reread_ids or _is_revision(stored, new))
        add_pairs(lambda stored: by_sequence[stored.atoms.sequence], _is_revision)
        # An earlier reader may have misread shifted columns, which corrupts the id and coordinates and drops residues.
        add_pairs(
            lambda stored: new_chains if stored.chain_id in reread_ids else [],
            lambda stored, new: classify_stored_relation(stored, new) != Relation.DIFFERENT,
        )
    pairing.superseded = [
        stored for stored in unpaired if (stored.is_legacy or stored.chain_id in reread_ids) and is_contained(stored)
    ]
    return pairing


def classify_stored_relation(stored: StoredChain, new: PackedChain) -> Relation:
    """Classify `new` against `stored`. A revision of an official chain or an example may lack a few residues."""
    return classify_relation(stored.atoms, new.unpacked, may_lose_residues=stored.is_official or stored.is_example)


def _is_revision(stored: StoredChain, new: PackedChain) -> bool:
    return classify_stored_relation(stored, new) == Relation.REVISION
