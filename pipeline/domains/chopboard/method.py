"""The `chopboard` method: from a chain to its ranked choppings."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components

from pipeline.arrays import Mask
from pipeline.domains.agreement import do_choppings_agree
from pipeline.domains.chopboard.inputs import Trace
from pipeline.domains.chopboard.kernel import compute_learned_kernel
from pipeline.domains.chopboard.model import Calibration, get_shipped_checksum, load_model
from pipeline.domains.chopboard.parameters import ChopboardParameters
from pipeline.domains.chopboard.proposals import Proposal, propose_choppings
from pipeline.domains.chopping import Boundary, Candidate, Chopping
from pipeline.errors import UnsuitableChainError
from pipeline.graphs.contacts import build_distance_graph
from pipeline.structure.chain import Chain
from pipeline.structure.confidence import filter_disordered

_DEFAULTS = ChopboardParameters()
_ALGORITHM_VERSION = "1"  # increment it when a result changes, so that stored results become stale
_MAX_CANDIDATES = 5
_UNCUT_WEIGHT = 0.55  # on held-out chains, this finds more multi-domain chains at no cost in accuracy
_CONTACT_DISTANCE = 9.0  # Å between Cα atoms


def get_version() -> str:
    return f"{_ALGORITHM_VERSION}+{get_shipped_checksum()[:8]}"


def was_trained_on(chain: Chain) -> bool:
    return load_model().sketches.contains(chain.sequence)


def assign(chain: Chain, parameters: ChopboardParameters = _DEFAULTS, alternatives: bool = False) -> list[Candidate]:
    """Return the best candidate, then the others if `alternatives`. A predicted model's disorder is unassigned."""
    is_ordered = _filter_ordered(chain, parameters)
    if is_ordered.sum() < parameters.min_domain_size:
        return [Candidate(Chopping(()), None)]
    model = load_model(parameters.model)
    trace = Trace.from_chain(chain if is_ordered.all() else chain.select(is_ordered))
    kernel = compute_learned_kernel(trace, model.network)
    if not (proposals := propose_choppings(kernel, parameters)):
        raise UnsuitableChainError(
            f"no chopping into {parameters.min_domains} domains is feasible with these parameters"
        )
    return rank_proposals(proposals, model.calibration, is_ordered)[: None if alternatives else 1]


def rank_proposals(proposals: Sequence[Proposal], calibration: Calibration, is_ordered: Mask) -> list[Candidate]:
    """Return the best distinct proposals as candidates. `is_ordered`, of shape (residues,), selects their residues.

    CATH has the larger weight, since it covers more chains, and SCOP often leaves a divisible chain uncut.
    """
    features = np.array([proposal.features for proposal in proposals])
    positions = np.flatnonzero(is_ordered)
    confidences = calibration.either.predict_probability(features)
    is_uncut = [proposal.membership.max() == 0 for proposal in proposals]
    weights = np.where(is_uncut, _UNCUT_WEIGHT, 1)
    ranking_scores = (calibration.cath.predict_probability(features) + confidences / 2) * weights
    order = np.argsort(-ranking_scores, kind="stable")
    choppings = [Chopping.from_membership(proposals[index].membership).expand_to_chain(is_ordered) for index in order]
    selected_indices = list(_select_distinct_indices(choppings))
    scores = np.minimum.accumulate(confidences[order[selected_indices]]).tolist()
    candidates: list[Candidate] = []
    for selected_index, score in zip(selected_indices, scores, strict=True):
        proposal = proposals[order[selected_index]]
        probabilities = calibration.boundary.predict_probability(proposal.boundary_features).tolist()
        boundaries = tuple(map(Boundary, positions[proposal.boundaries].tolist(), probabilities, strict=True))
        ambiguity = None if candidates else scores[1] / score if len(scores) > 1 else 0.0
        candidates.append(Candidate(choppings[selected_index], score, boundaries, ambiguity))
    return candidates


def _select_distinct_indices(choppings: Sequence[Chopping]) -> Iterator[int]:
    """Yield the indices of the first `_MAX_CANDIDATES` choppings that agree with no earlier selected one."""
    selected_choppings: list[Chopping] = []
    for index, chopping in enumerate(choppings):
        if len(selected_choppings) == _MAX_CANDIDATES:
            return
        if not any(do_choppings_agree(chopping, earlier) for earlier in selected_choppings):
            selected_choppings.append(chopping)
            yield index


def _filter_ordered(chain: Chain, parameters: ChopboardParameters) -> Mask:
    """Exclude a predicted model's disorder, and the confident components that are smaller than a domain."""
    is_ordered = ~filter_disordered(chain, parameters.min_plddt)
    if is_ordered.any() and not is_ordered.all():
        graph = build_distance_graph(chain.alpha_carbons[is_ordered], _CONTACT_DISTANCE)
        _, component_indices = connected_components(graph, directed=False)
        is_ordered[is_ordered] = np.bincount(component_indices)[component_indices] >= parameters.min_domain_size
    return is_ordered
