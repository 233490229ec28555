"""Separating the molecules that share one author chain id."""

from itertools import pairwise

import numpy as np

from pipeline.arrays import Ints, Mask
from pipeline.structure.amino_acids import get_one_letter_code
from pipeline.structure.atoms import (
    MAX_ALPHA_CARBON_DISTANCE,
    Atoms,
    compute_distances,
    encode_name,
    filter_peptide_bonds,
    get_alpha_carbons,
    get_backbone,
    get_label_keys,
    get_residue_indices,
)
from pipeline.structure.residue_numbers import FIRST_OVERFLOW, filter_wraps, unwrap_residue_numbers

_MIN_REPEATED_LABEL_COUNT = 3
_PREFIX_LENGTH = 20  # residues that must recur for a sequence to count as starting again
_MIN_PREFIX_LETTER_COUNT = 5  # excludes poly-alanine models and simple repeats
_MAX_BONDED_SEGMENT_CHANGE_SHARE = 0.1


def split_molecules(atoms: Atoms, has_chain_id: bool, is_deposited: bool) -> list[Atoms]:
    """Split protein `atoms` at the breaks in the backbone where another molecule starts.

    In a deposited entry, only repeated residue labels show that. Numbers that overflow at 9999 are continued.
    """
    residues, alpha_carbons = get_residue_indices(atoms), get_alpha_carbons(atoms)
    is_bonded = filter_peptide_bonds(*get_backbone(atoms, residues))
    starts = [] if is_bonded.all() else _find_starts(atoms, residues, is_bonded, has_chain_id, is_deposited)
    if alpha_carbons["number"].max() > FIRST_OVERFLOW // 2:
        numbers = [
            unwrap_residue_numbers(alpha_carbons["number"][start:stop], is_bonded[start : stop - 1])
            for start, stop in zip([0, *starts], [*starts, len(alpha_carbons)], strict=True)
        ]
        atoms["number"] = np.concatenate(numbers)[residues]
    return np.split(atoms, np.searchsorted(residues, starts)) if starts else [atoms]


def _find_starts(atoms: Atoms, residues: Ints, is_bonded: Mask, has_chain_id: bool, is_deposited: bool) -> list[int]:
    """Return the index of the first residue of each molecule after the first."""
    alpha_carbons = get_alpha_carbons(atoms)
    is_certain = is_possible = np.zeros(len(is_bonded), bool)
    if not is_deposited:
        is_certain, is_possible = _filter_molecule_ends(atoms, residues, is_bonded, has_chain_id)
    labels = get_label_keys(alpha_carbons).tolist()
    sequence = "".join(map(get_one_letter_code, alpha_carbons["residue_name"].tolist()))
    breaks = [*(np.flatnonzero(~is_bonded) + 1).tolist(), len(labels)]
    descents = np.append(np.flatnonzero(~is_bonded & (np.diff(alpha_carbons["number"]) < 0)) + 1, len(labels))

    starts = [0]
    seen_labels = set(labels[: breaks[0]])
    for index, next_break in pairwise(breaks):
        # Where the numbers fall back, a copy may start with residues that the previous molecule lacks.
        descent_index = np.searchsorted(descents, index)
        following_labels = labels[
            index : descents[descent_index + 1] if descents[descent_index] == index else next_break
        ]
        prefix = sequence[starts[-1] : min(index, starts[-1] + _PREFIX_LENGTH)]
        repeats_sequence = len(set(prefix)) >= _MIN_PREFIX_LETTER_COUNT and sequence.startswith(prefix, index)
        if (
            is_certain[index - 1]
            or (is_possible[index - 1] and repeats_sequence)
            or _repeats_labels(following_labels, seen_labels)
        ):
            starts.append(index)
            seen_labels = set()
        seen_labels.update(labels[index:next_break])
    return starts[1:]


def _repeats_labels(labels: list[int], seen_labels: set[int]) -> bool:
    repeat_count = len(seen_labels.intersection(labels))
    is_exact_repeat = repeat_count == len(seen_labels) == len(labels) > 1
    return is_exact_repeat or repeat_count >= max(_MIN_REPEATED_LABEL_COUNT, min(len(labels), len(seen_labels)) / 4)


def _filter_molecule_ends(atoms: Atoms, residues: Ints, is_bonded: Mask, has_chain_id: bool) -> tuple[Mask, Mask]:
    """Mark the pairs of successive residues where a break ends a molecule, and those where it may do so.

    Programs also write TER records and terminal oxygens at mere gaps, and renumber across them, so under a chain id
    none of these signs is sufficient alone.
    """
    alpha_carbons = get_alpha_carbons(atoms)
    numbers, positions = alpha_carbons["number"].astype(np.int64), alpha_carbons["position"]
    changes_segment = alpha_carbons["segment"][1:] != alpha_carbons["segment"][:-1]
    if (changes_segment & is_bonded).sum() > _MAX_BONDED_SEGMENT_CHANGE_SHARE * len(numbers):
        changes_segment[:] = False  # the columns hold something else
    has_terminal_oxygen = np.bincount(residues, atoms["name"] == encode_name(b"OXT"))[:-1] > 0
    has_terminator = np.diff(alpha_carbons["part"]) != 0
    max_gap_lengths = np.abs(np.diff(numbers)) * MAX_ALPHA_CARBON_DISTANCE
    is_too_wide = compute_distances(positions[:-1], positions[1:]) > max_gap_lengths
    is_certain = changes_segment | has_terminal_oxygen & has_terminator & is_too_wide
    if not has_chain_id:
        restarts_numbering = (np.diff(numbers) < 0) & (numbers[1:] <= max(numbers[0], 1)) & ~filter_wraps(numbers)
        is_certain |= has_terminal_oxygen | restarts_numbering
    return is_certain, has_terminal_oxygen | has_terminator | is_too_wide
