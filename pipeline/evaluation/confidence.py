"""The accuracy and calibration of a method that ranks its candidates by confidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pipeline.arrays import Ints
from pipeline.domains.agreement import compare_choppings, do_choppings_agree
from pipeline.domains.chopping import UNASSIGNED, Candidate, Chopping

BOUNDARY_TOLERANCE = 8  # residues
_BIN_COUNT = 10
_RESAMPLE_COUNT = 2000
_TOP_RANK_COUNT = 3


@dataclass(frozen=True)
class ScoredChain:
    """A chain's ranked candidates, scored against its references. The first reference is treated as CATH."""

    is_multi_domain: bool  # in the first reference
    is_correct_against_cath: bool  # the best candidate, against the first reference
    iou: float  # likewise
    hits: list[bool]  # whether each candidate is correct against any reference
    confidences: list[float]
    boundaries: list[tuple[float, bool]]  # the best candidate's: the confidence, and whether a reference has it


def score_candidates(candidates: Sequence[Candidate], memberships: Ints) -> ScoredChain:
    """`memberships` has shape (references, residues). A row that is all UNASSIGNED is a missing reference."""
    best = candidates[0]
    references = [chopping for membership in memberships if (chopping := Chopping.from_membership(membership))]
    return ScoredChain(
        len(references[0]) > 1,
        do_choppings_agree(best.chopping, references[0]),
        compare_choppings(best.chopping, references[0]).iou,
        [
            any(do_choppings_agree(candidate.chopping, reference) for reference in references)
            for candidate in candidates
        ],
        [candidate.score or 0 for candidate in candidates],
        [(confidence, has_boundary_near(memberships, position)) for position, confidence in best.boundaries or ()],
    )


def has_boundary_near(memberships: Ints, position: int) -> bool:
    """Return whether a reference changes domain within `BOUNDARY_TOLERANCE` of the residue index `position`.

    `memberships` has shape (references, residues). Every residue of a linker between two domains counts as a boundary.
    """
    for membership in memberships:
        assigned_indices = np.flatnonzero(membership != UNASSIGNED)
        changes = np.flatnonzero(np.diff(membership[assigned_indices]))
        if (
            np.maximum(assigned_indices[changes] + 1 - position, position - assigned_indices[changes + 1])
            <= BOUNDARY_TOLERANCE
        ).any():
            return True
    return False


def compute_calibration_error(confidences: ArrayLike, hits: ArrayLike) -> float:
    """Return the expected calibration error over ten bins of equal width. Both arguments have shape (samples,).

    >>> round(compute_calibration_error([0.95, 0.95, 0.5, 0.5], [True, True, True, False]), 3)
    0.025
    """
    probabilities = np.asarray(confidences, float)
    bins = (probabilities * _BIN_COUNT).astype(int).clip(max=_BIN_COUNT - 1)
    return float(np.abs(np.bincount(bins, probabilities - np.asarray(hits))).sum() / max(len(probabilities), 1))


def summarise_scores(scored_chains: Sequence[ScoredChain]) -> Iterator[dict[str, object]]:
    """Yield a row for each accuracy measure, with its 95% bootstrap interval, and then for each calibration error."""
    values_by_measure = {
        "either": [chain.hits[0] for chain in scored_chains],
        "cath": [chain.is_correct_against_cath for chain in scored_chains],
        "multi": [chain.is_correct_against_cath for chain in scored_chains if chain.is_multi_domain],
        "iou": [chain.iou for chain in scored_chains],
        "either_in_first_three": [any(chain.hits[:_TOP_RANK_COUNT]) for chain in scored_chains],
    }
    rng = np.random.default_rng(0)
    for name, measure_values in values_by_measure.items():
        if len(values := np.array(measure_values, float)):
            means = [rng.choice(values, len(values)).mean() for _ in range(_RESAMPLE_COUNT)]
            low, high = np.percentile(means, [2.5, 97.5])
            yield {"measure": name, "count": len(values), "value": values.mean(), "low": low, "high": high}
    pairs_by_kind = {
        "answers": [(chain.confidences[0], chain.hits[0]) for chain in scored_chains],
        "candidates": [pair for chain in scored_chains for pair in zip(chain.confidences, chain.hits, strict=True)],
        "boundaries": [pair for chain in scored_chains for pair in chain.boundaries],
    }
    for name, pairs in pairs_by_kind.items():
        error = compute_calibration_error(*zip(*pairs, strict=True)) if pairs else None
        yield {
            "measure": f"calibration_error_of_{name}",
            "count": len(pairs),
            "value": error,
            "low": None,
            "high": None,
        }
