"""Residue-level choppings from the kernel, each with the features from which its rank and confidence are predicted."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import expit, log_expit

from pipeline.arrays import Floats, Ints
from pipeline.domains.chopboard.inputs import FRAGMENT_SIZE
from pipeline.domains.chopboard.kernel import Kernel
from pipeline.domains.chopboard.parameters import ChopboardParameters
from pipeline.domains.chopboard.partitions import INDIVISIBLE_LOGIT, Partition, Partitioner, build_averaging_matrix
from pipeline.domains.chopping import UNASSIGNED, find_runs
from pipeline.jit import compile_function

_SWITCH_COST = 8.0  # in logits, per boundary
_UNASSIGNED_LOGIT_THRESHOLD = -2.0  # a residue above this may be unassigned; CATH assigns most flexible residues
_UNASSIGNED_RUN_COST = 10.0  # per end of an unassigned run, so that only long runs are unassigned
_PREFERENCE_EXPONENT = 2.0  # sharpens a residue's distribution over the domains


@dataclass(frozen=True)
class Proposal:
    membership: Ints  # (residues,): the domain index, or UNASSIGNED
    features: Floats  # (features,)
    boundaries: list[int]  # the index of the first residue after each change of domain
    boundary_features: Floats  # (boundaries, 5 + features): each boundary's own features, then the chopping's


def propose_choppings(kernel: Kernel, parameters: ChopboardParameters) -> list[Proposal]:
    """Return proposals for the best CATH and SCOP partitions, the uncut chain, and the neighbours of CATH's."""
    min_domains = parameters.min_domains
    max_domains = parameters.max_domains
    # A forced split must respect the size in the part with the last fragment, which may be short.
    min_size = parameters.min_domain_size + (-len(kernel.fragment_indices) % FRAGMENT_SIZE if min_domains > 1 else 0)
    cath, scop = (Partitioner(logits, -(-min_size // FRAGMENT_SIZE)) for logits in kernel.same_domain_logits)
    best_partition = cath.find_best_partition(min_domains, max_domains)
    scop_partition = scop.find_best_partition(min_domains, max_domains)
    neighbours = cath.generate_neighbours(best_partition)
    partitions = dict.fromkeys([best_partition, scop_partition, cath.uncut_partition, *neighbours])
    builder = _ProposalBuilder(kernel, (cath, scop), parameters)
    allowed_partitions = (partition for partition in partitions if min_domains <= len(partition) <= max_domains)
    return [
        proposal
        for partition in allowed_partitions
        if (proposal := builder.build_proposal(partition, partition == best_partition))
    ]


def find_boundaries(membership: Ints) -> list[int]:
    """Return the index of the first residue after each change of domain. `membership` has shape (residues,).

    >>> find_boundaries(np.array([0, 0, 1, UNASSIGNED, 1, UNASSIGNED, 0]))
    [2, 6]
    """
    starts = [start for start, _ in find_runs(membership) if membership[start] != UNASSIGNED]
    return [start for previous_start, start in pairwise(starts) if membership[previous_start] != membership[start]]


class _ProposalBuilder:
    def __init__(self, kernel: Kernel, partitioners: tuple[Partitioner, ...], parameters: ChopboardParameters) -> None:
        self._kernel = kernel
        self._partitioners = partitioners
        self._min_domain_size = parameters.min_domain_size
        self._is_forced = parameters.min_domains > 1
        self._probabilities = expit(kernel.same_domain_logits[0])
        state_scores = np.outer(kernel.unassigned_logits - _UNASSIGNED_LOGIT_THRESHOLD, [0, 1.0])
        self._is_unassigned = _find_viterbi_path(state_scores, _UNASSIGNED_RUN_COST) == 1
        if (~self._is_unassigned).sum() < max(self._min_domain_size, len(kernel.unassigned_logits) / 2):
            self._is_unassigned[:] = False
        # The mean log-likelihood if no pair shares a domain, and its upper bound over all choppings.
        self._base_log_likelihood = log_expit(-kernel.same_domain_logits).mean(axis=(1, 2))
        self._max_log_likelihood = self._base_log_likelihood + kernel.same_domain_logits.clip(0).mean(axis=(1, 2))

    def build_proposal(self, partition: Partition, is_best: bool) -> Proposal | None:
        """Return None if `partition` has several parts and a domain is smaller than `min_domain_size`."""
        averaging_matrix = build_averaging_matrix(partition)
        kernel = self._kernel
        neighbour_preferences = (self._probabilities @ averaging_matrix)[kernel.neighbour_fragments]
        preferences = np.einsum("ik,ikd->id", kernel.neighbour_weights, neighbour_preferences)
        preferences = (preferences + 1e-6).astype(float) ** _PREFERENCE_EXPONENT
        preferences /= preferences.sum(axis=1, keepdims=True)
        path = _find_viterbi_path(np.log(preferences + 1e-3), _SWITCH_COST)
        if is_best and self._compute_min_domain_size(path, partition) < self._min_domain_size and self._is_forced:
            path = averaging_matrix.argmax(axis=1)[kernel.fragment_indices]  # smoothing would undo a forced split
        if (min_size := self._compute_min_domain_size(path, partition)) < self._min_domain_size and len(partition) > 1:
            return None

        membership = np.where(self._is_unassigned, UNASSIGNED, path)
        mean_logits = averaging_matrix.T @ kernel.same_domain_logits @ averaging_matrix  # (2, parts, parts)
        boundaries = find_boundaries(membership)
        support = preferences[np.arange(len(path)), path]
        features = [
            is_best,
            len(partition) == 1,
            np.log(len(partition)),
            np.log(min(min_size, 150) / 100),
            np.log1p(len(boundaries) + 1 - len(partition)),
            np.log(1.02 - support.mean()),
            *self._compute_likelihood_features(partition, mean_logits),
        ]
        local_features = _compute_boundary_features(membership, support, mean_logits[0])
        boundary_features = np.hstack([local_features, np.tile(features, (len(local_features), 1))])
        return Proposal(membership, np.array(features), boundaries, boundary_features)

    def _compute_min_domain_size(self, path: Ints, partition: Partition) -> int:
        return int(np.bincount(path[~self._is_unassigned], minlength=len(partition)).min())

    def _compute_likelihood_features(self, partition: Partition, mean_logits: Floats) -> list[float]:
        """For CATH and for SCOP: the logits of the weakest split and the weakest domain, and the fit of all pairs."""
        parts = sorted(partition)
        features = []
        areas = (np.array(list(map(len, parts))) / len(self._probabilities)) ** 2
        for index, partitioner in enumerate(self._partitioners):
            split_logits = -mean_logits[index][np.triu_indices(len(parts), 1)]
            cohesions = np.array([partitioner.find_weakest_split(part).cohesion for part in parts])
            likelihood = self._base_log_likelihood[index] + areas @ mean_logits[index].diagonal()
            min_logits = (split_logits.min(initial=INDIVISIBLE_LOGIT), cohesions.min())
            features += [
                *(np.tanh(logit / 4) for logit in min_logits),
                np.exp(log_expit(split_logits).sum() + log_expit(cohesions).sum()),
                np.log(0.01 - likelihood),
                np.log(0.02 + max(self._max_log_likelihood[index] - likelihood, 0)),
            ]
        return features


def _compute_boundary_features(membership: Ints, support: Floats, mean_logits: Floats) -> Floats:
    boundaries = find_boundaries(membership)
    rows = []
    ends = [0, *boundaries, len(membership)]
    for previous_boundary, boundary, next_boundary in zip(ends, boundaries, ends[2:], strict=False):
        split_logit = -mean_logits[membership[previous_boundary:boundary].max(), membership[boundary]]
        uncertainties = [1.02 - support[max(boundary - radius, 0) : boundary + radius].mean() for radius in (3, 8, 24)]
        segment_length = min(boundary - previous_boundary, next_boundary - boundary, 60)
        rows.append([np.tanh(split_logit / 4), *np.log(uncertainties), np.log(segment_length / 30)])
    return np.array(rows).reshape(len(rows), 5)


@compile_function()
def _find_viterbi_path(scores: Floats, switch_cost: float) -> Ints:
    """Return the Viterbi path through `scores`, of shape (residues, states), with `switch_cost` per change of state."""
    totals = np.zeros(scores.shape[1])
    backpointers = np.empty(scores.shape, np.int64)
    for residue in range(len(scores)):
        best_state = totals.argmax()
        switch_total = totals[best_state] - switch_cost
        for state in range(len(totals)):
            backpointers[residue, state] = state if totals[state] >= switch_total else best_state
            totals[state] = max(totals[state], switch_total) + scores[residue, state]
    path = np.empty(len(scores), np.int64)
    current_state = totals.argmax()
    for residue in range(len(scores) - 1, -1, -1):
        path[residue] = current_state
        current_state = backpointers[residue, current_state]
    return path
