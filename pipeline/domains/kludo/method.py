"""KluDo: from a chain to its ranked choppings."""

import numpy as np

from pipeline.domains.chopping import Candidate, Chopping
from pipeline.domains.kludo.classifier import load_forest
from pipeline.domains.kludo.cleanup import find_helices, keep_helices_whole, merge_segments
from pipeline.domains.kludo.clustering import CLUSTERERS
from pipeline.domains.kludo.feature_names import FEATURES_VERSION
from pipeline.domains.kludo.features import compute_kludo_features, require_side_chains
from pipeline.domains.kludo.kernels import KERNELS, compute_kernel_distances
from pipeline.domains.kludo.parameters import KludoParameters
from pipeline.domains.kludo.silhouette import compute_silhouette
from pipeline.errors import UnsuitableChainError
from pipeline.graphs.contacts import build_contact_graph
from pipeline.structure.chain import Chain
from pipeline.structure.confidence import filter_disordered
from pipeline.structure.secondary import annotate_secondary_structure

_DEFAULTS = KludoParameters()
_ALGORITHM_VERSION = "1"  # increment it when a result changes, so that stored results become stale


def get_version() -> str:
    return f"{_ALGORITHM_VERSION}.{FEATURES_VERSION}+{load_forest().compute_checksum()[:8]}"


def was_trained_on(chain: Chain) -> None:
    """Return None, since the classifier's file does not record its training chains."""


def assign(chain: Chain, parameters: KludoParameters = _DEFAULTS, alternatives: bool = False) -> list[Candidate]:
    """Return the best candidate, then the others if `alternatives`. A predicted model's disorder is unassigned."""
    is_ordered = ~filter_disordered(chain, parameters.min_plddt)
    if is_ordered.all():
        return _rank_candidates(chain, parameters, alternatives)
    if is_ordered.sum() < parameters.min_domain_size:
        return [Candidate(Chopping(()), None)]
    candidates = _rank_candidates(chain.select(is_ordered), parameters, alternatives)
    return [Candidate(candidate.chopping.expand_to_chain(is_ordered), candidate.score) for candidate in candidates]


def _rank_candidates(chain: Chain, parameters: KludoParameters, alternatives: bool) -> list[Candidate]:
    """Rank by silhouette. The uncut chain has none, so the classifier decides whether it is first or last."""
    uncut = [Candidate(Chopping.uncut(len(chain)), None)] if parameters.min_domains == 1 else []
    if not _list_domain_counts(chain, parameters):
        candidates = uncut
    elif uncut and not is_multi_domain(chain, parameters):
        candidates = uncut + (rank_choppings(chain, parameters) if alternatives else [])
    else:
        candidates = rank_choppings(chain, parameters) + uncut
    if not candidates:
        raise UnsuitableChainError(
            f"no chopping into {parameters.min_domains} domains is feasible with these parameters"
        )
    return candidates if alternatives else candidates[:1]


def is_multi_domain(chain: Chain, parameters: KludoParameters) -> bool:
    if parameters.multi_domain_threshold == 0:
        return True
    forest = load_forest(parameters.classifier)
    return forest.compute_vote(compute_kludo_features(chain)) >= (parameters.multi_domain_threshold or forest.threshold)


def rank_choppings(chain: Chain, parameters: KludoParameters) -> list[Candidate]:
    """Return a candidate for each domain count before the first infeasible one, in descending order of silhouette."""
    require_side_chains(chain)
    is_hydrophobic = chain.hydrophobicity > parameters.min_hydrophobicity
    if not is_hydrophobic.any():
        return []
    graph = build_contact_graph(chain, parameters.contact_distance)
    factor = KERNELS[parameters.kernel](graph, parameters.compute_bandwidth(chain.radius_of_gyration))
    clusterer = CLUSTERERS[parameters.clustering](factor)
    helices = find_helices(annotate_secondary_structure(chain), parameters.max_helix_size)
    distances = compute_kernel_distances(factor[is_hydrophobic], factor[is_hydrophobic])

    candidates = []
    for domain_count in _list_domain_counts(chain, parameters):
        cluster_indices = keep_helices_whole(
            clusterer.assign_clusters(domain_count, parameters.restarts, parameters.seed), helices
        )
        cluster_indices = merge_segments(
            cluster_indices, factor, parameters.min_segment_size, domain_count * parameters.max_segment_ratio
        )
        if (
            len(np.unique(cluster_indices[is_hydrophobic])) < domain_count
            or np.bincount(cluster_indices).min() < parameters.min_domain_size
        ):
            break
        candidates.append(
            Candidate(
                Chopping.from_membership(cluster_indices),
                compute_silhouette(distances, cluster_indices[is_hydrophobic]),
            )
        )
    return sorted(candidates, key=lambda candidate: -(candidate.score or 0))


def _list_domain_counts(chain: Chain, parameters: KludoParameters) -> range:
    """Return the counts of at least two that `parameters` allows and that `chain` is long enough for."""
    max_count = len(chain) // max(parameters.min_domain_size, parameters.min_segment_size)
    return range(max(parameters.min_domains, 2), min(parameters.max_domains, max_count) + 1)
