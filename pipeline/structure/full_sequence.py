"""A chain's whole sequence, including the residues that have no coordinates."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats, Ints, Mask
from pipeline.structure.amino_acids import get_one_letter_code
from pipeline.structure.atoms import filter_peptide_bonds
from pipeline.structure.chain import Chain

_MAX_ALIGNMENT_CELLS = 25_000_000
_MAX_CONFLICT_SHARE = 0.02  # old entries and point mutants disagree with their stated sequence at a few residues
_UNKNOWN_LETTER = ord("X")
# Alignment costs. A step goes from one observed residue to the next.
_RENUMBERED_GAP_COST = 1  # the backbone is broken, and the step is not the difference of the author numbers
_CLOSED_GAP_COST = 2  # the same, and the step skips no residue
_BONDED_GAP_COST = 4  # the step skips residues although the backbone is intact
_SUBSTITUTION_COST = 3  # the letters differ at an unknown residue, or at one with alternative conformers
_CONFLICT_COST = 20  # the letters differ at another residue


@dataclass(frozen=True)
class FullSequence:
    """The sequence in a file's SEQRES or `entity_poly` records, and the observed residues' positions in it."""

    residues: str  # in one-letter code; an observed residue has its letter in `Chain.sequence`
    label_seq_ids: list[int]  # one for each residue of the Chain, strictly ascending, counted from 1


class StatedSequence(NamedTuple):
    """A sequence as the file states it, not yet checked against the atoms."""

    residue_names: Sequence[str]
    label_seq_ids: Sequence[str] = ()  # mmCIF's, one for each residue of the Chain


class UnalignedSequence(NamedTuple):
    chain: Chain
    stated: StatedSequence
    has_conformers: Mask  # (residues,); the file may state another residue type for these


class FullSequences(Mapping[str, FullSequence]):
    """The full sequences by chain name. They are aligned on first use, and omitted if they do not fit."""

    def __init__(self, unaligned: dict[str, UnalignedSequence]) -> None:
        self._unaligned = unaligned

    @cached_property
    def _aligned(self) -> dict[str, FullSequence]:
        return {name: result for name, inputs in self._unaligned.items() if (result := align_sequence(*inputs))}

    def __getitem__(self, name: str) -> FullSequence:
        return self._aligned[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._aligned)

    def __len__(self) -> int:
        return len(self._aligned)


def align_sequence(chain: Chain, stated: StatedSequence, has_conformers: Mask) -> FullSequence | None:
    """Locate each residue of `chain` in `stated`, or return None if the two sequences do not fit."""
    letters = np.array([ord(get_one_letter_code(name.encode())) for name in stated.residue_names], np.uint8)
    observed = np.frombuffer(chain.sequence.encode(), np.uint8)
    if len(letters) < len(observed):
        return None
    may_differ = has_conformers | (observed == _UNKNOWN_LETTER)
    indices = _parse_label_seq_ids(stated.label_seq_ids, len(letters))
    if indices is None or ((letters[indices] != observed) & ~may_differ).any():
        indices = _align_residues(chain, observed, letters, may_differ)
    if indices is None or ((letters[indices] != observed) & ~may_differ).mean() > _MAX_CONFLICT_SHARE:
        return None
    letters[indices] = observed
    return FullSequence(letters.tobytes().decode(), (indices + 1).tolist())


def _parse_label_seq_ids(values: Sequence[str], length: int) -> Ints | None:
    """Return indices from 0, if `values` are strictly ascending integers from 1 to `length`."""
    if not values or not all(value.isdigit() and len(value) < 10 for value in values):
        return None
    indices = np.array([int(value) - 1 for value in values])
    return indices if indices[0] >= 0 and indices[-1] < length and (np.diff(indices) > 0).all() else None


def _align_residues(chain: Chain, observed: np.ndarray, letters: np.ndarray, may_differ: Mask) -> Ints | None:
    """Find the cheapest embedding of `observed` in `letters`, by dynamic programming over the skipped residue count."""
    offset_count = len(letters) - len(observed) + 1
    if len(observed) * offset_count > _MAX_ALIGNMENT_CELLS:
        return None
    is_bonded = filter_peptide_bonds(*(chain.get_atom_positions(name) for name in (b"CA", b"N", b"C")))
    numbered_skips = np.where(is_bonded, 0, np.maximum(np.diff(chain.residue_numbers.astype(np.int64)) - 1, 0))
    matches = np.lib.stride_tricks.sliding_window_view(letters, offset_count) == observed[:, None]

    # Most chains fit with the gaps that their numbering implies, which needs no search.
    offsets = np.concatenate(([0], numbered_skips.cumsum()))
    residue_indices = np.arange(len(observed))
    if offsets[-1] < offset_count:
        for start in np.flatnonzero(matches[0, : offset_count - offsets[-1]]):
            if matches[residue_indices, start + offsets].all():
                return residue_indices + start + offsets

    costs = np.where(
        matches, np.float32(0), np.where(may_differ, _SUBSTITUTION_COST, _CONFLICT_COST).astype("f4")[:, None]
    )
    steps = list(zip(is_bonded.tolist(), numbered_skips.tolist(), strict=True))
    for index, step in enumerate(steps):
        costs[index + 1] += _propagate_costs(costs[index], *step)
    offsets[-1] = costs[-1].argmin()
    for index in reversed(range(len(steps))):
        skips = offsets[index + 1] - np.arange(offsets[index + 1] + 1)
        offsets[index] = (costs[index, : len(skips)] + _get_step_costs(skips, *steps[index])).argmin()
    return residue_indices + offsets


def _get_step_costs(skips: Ints, is_bonded: bool, numbered_skip: int) -> Floats:
    other_costs = _BONDED_GAP_COST if is_bonded else np.where(skips == 0, _CLOSED_GAP_COST, _RENUMBERED_GAP_COST)
    return np.where(skips == numbered_skip, 0.0, other_costs)


def _propagate_costs(costs: Floats, is_bonded: bool, numbered_skip: int) -> Floats:
    """Return the least cost of reaching each offset of the next residue, under `_get_step_costs`."""
    result = costs + _CLOSED_GAP_COST
    gap_cost = _BONDED_GAP_COST if is_bonded else _RENUMBERED_GAP_COST
    result[1:] = np.minimum(result[1:], np.minimum.accumulate(costs)[:-1] + gap_cost)
    if numbered_skip < len(costs):
        result[numbered_skip:] = np.minimum(result[numbered_skip:], costs[: len(costs) - numbered_skip])
    return result
