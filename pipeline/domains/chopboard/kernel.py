"""The learned kernel of a chain. A long chain is processed in overlapping windows, so that time stays linear."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from pipeline.arrays import Floats, Ints, Mask
from pipeline.domains.chopboard.inputs import FRAGMENT_SIZE, NEIGHBOUR_COUNT, WINDOW_SIZE, Inputs, Trace, build_inputs

OUTPUT_NAMES = ("together", "follows", "outside")  # fixed by the ONNX files; `Kernel` describes their values
type RunNetwork = Callable[[Inputs], list[Floats]]

# Every fragment is among this many nearest to some window's centre. A larger core needs fewer windows.
_CORE_SIZE = 56
_LARGE_CORE_SIZE = 100
_MIN_FRAGMENTS_FOR_LARGE_CORE = 400
_PRIOR_LOGIT = -9.0  # for a pair of fragments that share no window


@dataclass(frozen=True)
class Kernel:
    same_domain_logits: Floats  # (2, fragments, fragments): that two fragments share a domain, in CATH and in SCOP
    fragment_indices: Ints  # (residues,)
    neighbour_fragments: Ints  # (residues, NEIGHBOUR_COUNT): the fragment index of each neighbour
    neighbour_weights: Floats  # (residues, NEIGHBOUR_COUNT): the residue's affinity to those; each row sums to 1
    unassigned_logits: Floats  # (residues,): that the residue is in no domain


def compute_learned_kernel(trace: Trace, run_network: RunNetwork) -> Kernel:
    """Average the pair logits over the windows. A residue's outputs come from the window where it is most central."""
    fragment_indices = trace.compute_fragment_indices()
    fragment_count = fragment_indices[-1] + 1
    logit_sums = np.full((2, fragment_count, fragment_count), _PRIOR_LOGIT * 1e-6, np.float32)
    weight_sums = np.full((fragment_count, fragment_count), 1e-6, np.float32)
    neighbour_fragments = np.zeros((len(trace), NEIGHBOUR_COUNT), int)
    neighbour_weights = np.zeros((len(trace), NEIGHBOUR_COUNT), np.float32)
    unassigned_logits = np.zeros(len(trace), np.float32)
    best_weights = np.zeros(len(trace))
    for window_fragments, fragment_weights in _generate_windows(trace):
        is_in_window: Mask = np.isin(fragment_indices, window_fragments)
        window = trace.select(is_in_window)
        inputs = build_inputs(window)
        row_indices = window.compute_row_indices()
        window_logits, window_neighbour_weights, window_unassigned_logits = run_network(inputs)
        pair_weights = np.outer(fragment_weights, fragment_weights)
        logit_sums[:, window_fragments[:, None], window_fragments] += window_logits * pair_weights
        weight_sums[window_fragments[:, None], window_fragments] += pair_weights

        residue_weights = fragment_weights[row_indices // FRAGMENT_SIZE]
        is_better = residue_weights > best_weights[is_in_window]
        better_indices = np.flatnonzero(is_in_window)[is_better]
        better_rows = row_indices[is_better]
        best_weights[better_indices] = residue_weights[is_better]
        neighbour_fragments[better_indices] = window_fragments[inputs.neighbours[better_rows] // FRAGMENT_SIZE]
        neighbour_weights[better_indices] = window_neighbour_weights[better_rows]
        unassigned_logits[better_indices] = window_unassigned_logits[better_rows]
    logit_sums /= weight_sums
    return Kernel(logit_sums, fragment_indices, neighbour_fragments, neighbour_weights, unassigned_logits)


def _generate_windows(trace: Trace) -> Iterator[tuple[Ints, Floats]]:
    """Yield each window's ascending fragment indices, and their weights, which fall with distance from its centre."""
    centres = trace.compute_fragment_centres()
    if len(centres) <= WINDOW_SIZE:
        yield np.arange(len(centres)), np.ones(len(centres))
        return
    is_uncovered = np.ones(len(centres), bool)
    core_size = _CORE_SIZE if len(centres) < _MIN_FRAGMENTS_FOR_LARGE_CORE else _LARGE_CORE_SIZE
    while is_uncovered.any():
        # Centring on the uncovered fragments near the first one covers more of them per window.
        first_centre = centres[is_uncovered.argmax()]
        nearby_indices = np.linalg.norm(centres - first_centre, axis=1).argsort()[: core_size // 2]
        window_centre = centres[nearby_indices[is_uncovered[nearby_indices]]].mean(axis=0)
        nearest_indices = np.linalg.norm(centres - window_centre, axis=1).argsort()[:WINDOW_SIZE]
        is_uncovered[nearest_indices[:core_size]] = is_uncovered[is_uncovered.argmax()] = False
        ranks = nearest_indices.argsort()
        yield nearest_indices[ranks], 1 - 0.95 * ranks / WINDOW_SIZE
