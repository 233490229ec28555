"""Fitting of the ranking and confidence models, on chains that the network was not trained on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from pipeline.arrays import Floats
from pipeline.domains.agreement import do_choppings_agree
from pipeline.domains.chopboard.inputs import FRAGMENT_SIZE
from pipeline.domains.chopboard.kernel import RunNetwork, compute_learned_kernel
from pipeline.domains.chopboard.model import Calibration, LogisticModel
from pipeline.domains.chopboard.parameters import ChopboardParameters
from pipeline.domains.chopboard.proposals import Proposal, propose_choppings
from pipeline.domains.chopping import Chopping
from pipeline.errors import ChopboardError
from pipeline.evaluation.confidence import has_boundary_near
from pipeline.training.domains.samples import Sample

_INVERSE_REGULARISATION = 1.0  # scikit-learn's C
_MIN_CONFIDENCE = 0.05  # the boundary model ignores choppings below this confidence


@dataclass(frozen=True)
class ScoredProposal:
    proposal: Proposal
    is_correct: list[bool]  # against each reference
    boundary_hits: list[bool]
    weight: float
    has_both_references: bool


def compute_sample_weights(samples: Sequence[Sample]) -> Floats:
    """Return weights of shape (samples,) that balance the groups, and CATH's single- and multi-domain chains."""
    weights = np.array([1 / sample.group_size for sample in samples])
    is_multi_domain = np.array([int(sample.memberships[0].max() > 0) for sample in samples])
    return weights / np.bincount(is_multi_domain, weights)[is_multi_domain]


def evaluate_sample(run_network: RunNetwork, sample: Sample, weight: float) -> list[list[ScoredProposal]]:
    """Return the scored proposals for each of the `FRAGMENT_SIZE` offsets at which the fragments can start."""
    proposals_by_offset = []
    references = [Chopping.from_membership(membership) for membership in sample.memberships]
    for offset in range(FRAGMENT_SIZE):
        kernel = compute_learned_kernel(replace(sample.trace, slots=sample.trace.slots + offset), run_network)
        scored_proposals = []
        for proposal in propose_choppings(kernel, ChopboardParameters()):
            chopping = Chopping.from_membership(proposal.membership)
            is_correct = [do_choppings_agree(chopping, reference) for reference in references]
            hits = [has_boundary_near(sample.memberships, boundary) for boundary in proposal.boundaries]
            scored_proposals.append(ScoredProposal(proposal, is_correct, hits, weight, all(references)))
        proposals_by_offset.append(scored_proposals)
    return proposals_by_offset


def fit_calibration(scored_proposals: Sequence[ScoredProposal]) -> Calibration:
    features = [scored.proposal.features for scored in scored_proposals]
    either = _fit_logistic_model(
        features,
        [any(scored.is_correct) for scored in scored_proposals],
        list(map(_compute_joint_weight, scored_proposals)),
    )
    likely_proposals = [
        scored for scored in scored_proposals if either.predict_probability(scored.proposal.features) >= _MIN_CONFIDENCE
    ]
    boundary = _fit_logistic_model(
        [row for scored in likely_proposals for row in scored.proposal.boundary_features],
        [hit for scored in likely_proposals for hit in scored.boundary_hits],
        [scored.weight for scored in likely_proposals for _ in scored.boundary_hits],
    )
    cath = _fit_logistic_model(
        features, [scored.is_correct[0] for scored in scored_proposals], [scored.weight for scored in scored_proposals]
    )
    return Calibration(cath, either, boundary)


def _compute_joint_weight(scored: ScoredProposal) -> float:
    """Down-weight a chain that lacks a reference, since an incorrect proposal might agree with that one."""
    return scored.weight if scored.has_both_references else scored.weight / 3


def _fit_logistic_model(features: Sequence[Floats], hits: Sequence[bool], weights: Sequence[float]) -> LogisticModel:
    if len(set(hits)) < 2:
        raise ChopboardError(
            "the held-out chains give too few correct or incorrect choppings for calibration; add more chains"
        )
    scaled_weights = np.array(weights) / np.mean(weights) / FRAGMENT_SIZE  # each chain occurs once per offset
    regression = LogisticRegression(C=_INVERSE_REGULARISATION, max_iter=1000).fit(
        np.array(features), hits, sample_weight=scaled_weights
    )
    return LogisticModel(regression.coef_[0].tolist(), float(regression.intercept_[0]))
