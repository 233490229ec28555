"""Which residues two chains have in common, and whether one is a new version of the other."""

from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.structure.chain import Chain

UNMAPPED = -1

_POSITION_TOLERANCE = 0.02  # Å; formats round coordinates differently
_MAX_MISMATCH_FRACTION = 0.05
_MIN_LENGTH_FOR_MUTATION = 10  # a shorter peptide with one substitution is another peptide
_MIN_OVERLAP_FRACTION = 0.5  # of the shorter chain
_MIN_RETAINED_FRACTION = 0.9  # of the old chain, for a revision
_PLACEHOLDER_FRACTION = 0.8  # of residues with one letter, as in a poly-glycine backbone design


class Relation(Enum):
    """What a new chain is to an old one."""

    REVISION = auto()  # the same protein, with nearly all of the old residues
    TRUNCATION = auto()  # the old atoms up to some point, as in a half-copied file
    FRAGMENT = auto()  # another part of the same protein
    DIFFERENT = auto()


def classify_relation(old: Chain, new: Chain, may_lose_residues: bool = False) -> Relation:
    """Compare two chains' contents.

    A copy that has the old coordinates but fewer residues is no revision, unless `may_lose_residues` is set and the
    loss is small.
    """
    mapping = map_residues(old, new)
    if not _is_same_protein(old, new, mapping):
        return Relation.DIFFERENT
    mapped_count = int((mapping != UNMAPPED).sum())
    is_mostly_retained = mapped_count >= _MIN_RETAINED_FRACTION * len(old)
    if is_mostly_retained and may_lose_residues:
        return Relation.REVISION
    atom_count = len(new.coordinates)
    is_atom_prefix = np.array_equal(old.coordinates[:atom_count], new.coordinates)
    if is_atom_prefix and (old.atom_names[atom_count:] != b"OXT").any():
        return Relation.TRUNCATION
    is_subset = len(new) < len(old) and (locate_positions(new.alpha_carbons, old.alpha_carbons) != UNMAPPED).all()
    return Relation.REVISION if is_mostly_retained and not is_subset else Relation.FRAGMENT


def map_residues(old: Chain, new: Chain) -> Ints:
    """Return an array of shape (len(old),) with each residue's index in `new`, or UNMAPPED.

    Equal coordinates decide, then equal sequences, then equal labels, and last a sequence alignment.
    """
    if _is_usable(by_position := locate_positions(old.alpha_carbons, new.alpha_carbons), len(new)):
        return by_position
    if old.sequence == new.sequence:
        return np.arange(len(old))
    new_indices = {label: index for index, label in enumerate(new.labels)}
    by_label = np.array([new_indices.get(label, UNMAPPED) for label in old.labels])
    if _is_usable(by_label, len(new)) and _do_letters_match(old.sequence, new.sequence, by_label):
        return by_label
    return _align_sequences(old.sequence, new.sequence)


def has_same_numbering(old: Chain, new: Chain) -> bool:
    mapping = map_residues(old, new).tolist()
    return all(
        index == UNMAPPED or label == new.labels[index] for label, index in zip(old.labels, mapping, strict=True)
    )


def locate_positions(positions: Floats, targets: Floats) -> Ints:
    """Return the index of the row of `targets` that coincides with each row of `positions`, or UNMAPPED."""
    from scipy.spatial import KDTree  # slow to import, and most ingestions compare no chains

    distances, indices = KDTree(targets).query(positions, distance_upper_bound=_POSITION_TOLERANCE)
    return np.where(np.isfinite(distances), indices, UNMAPPED)


def find_containing_chains(old_chains: Sequence[Chain], new_chains: Sequence[Chain]) -> list[Counter[int]]:
    """For each old chain, count its Cα atoms by the index of the new chain that has them at the same position."""
    if not old_chains or not new_chains:
        return [Counter() for _ in old_chains]
    owners = np.repeat(np.arange(len(new_chains)), list(map(len, new_chains)))
    old_positions, new_positions = (
        np.concatenate([chain.alpha_carbons for chain in chains]) for chains in (old_chains, new_chains)
    )
    by_old_chain = np.split(locate_positions(old_positions, new_positions), np.cumsum(list(map(len, old_chains)))[:-1])
    return [Counter(owners[indices[indices != UNMAPPED]].tolist()) for indices in by_old_chain]


def _is_usable(mapping: Ints, new_length: int) -> bool:
    """Return whether `mapping` preserves the order of residues, and covers enough of the shorter chain."""
    indices = mapping[mapping != UNMAPPED]
    return len(indices) >= _MIN_OVERLAP_FRACTION * min(len(mapping), new_length) and bool((np.diff(indices) > 0).all())


def _do_letters_match(old_sequence: str, new_sequence: str, mapping: Ints) -> bool:
    pairs = [(letter, new_sequence[i]) for letter, i in zip(old_sequence, mapping.tolist(), strict=True) if i >= 0]
    max_mismatch_count = max(len(pairs) >= _MIN_LENGTH_FOR_MUTATION, _MAX_MISMATCH_FRACTION * len(pairs))
    return sum(old_letter != new_letter for old_letter, new_letter in pairs) <= max_mismatch_count


def _is_same_protein(old: Chain, new: Chain, mapping: Ints) -> bool:
    if not _is_usable(mapping, len(new)) or not _do_letters_match(old.sequence, new.sequence, mapping):
        return False
    if max(Counter(old.sequence).values()) > _PLACEHOLDER_FRACTION * len(old) and len(old) >= _MIN_LENGTH_FOR_MUTATION:
        return _is_usable(locate_positions(old.alpha_carbons, new.alpha_carbons), len(new))
    return True


def _align_sequences(old_sequence: str, new_sequence: str) -> Ints:
    from Bio.Align import PairwiseAligner  # slow to import

    aligner = PairwiseAligner(match_score=2, mismatch_score=-2, open_gap_score=-6, extend_gap_score=-0.1)
    aligner.end_gap_score = 0
    mapping = np.full(len(old_sequence), UNMAPPED)
    old_blocks, new_blocks = aligner.align(old_sequence, new_sequence)[0].aligned
    for (old_start, old_stop), (new_start, new_stop) in zip(old_blocks, new_blocks, strict=True):
        mapping[old_start:old_stop] = np.arange(new_start, new_stop)
    return mapping
