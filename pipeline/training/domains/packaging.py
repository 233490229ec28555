"""Export and calibration of a trained network."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial

import numpy as np

from pipeline.domains.chopboard import model
from pipeline.domains.chopboard.method import rank_proposals
from pipeline.domains.chopboard.sketches import SequenceSketches
from pipeline.evaluation.confidence import ScoredChain, score_candidates
from pipeline.training.domains.calibration import compute_sample_weights, evaluate_sample, fit_calibration
from pipeline.training.domains.export import export_network, serialise_model
from pipeline.training.domains.network import Network
from pipeline.training.domains.samples import Sample


def package_model(
    network: Network, held_out: Sequence[Sample], sequences: Iterable[str], jobs: int
) -> tuple[bytes, list[ScoredChain]]:
    """Return the model file's bytes, and its scores on `held_out`. `sequences` are those to sketch."""
    exported = export_network(network)
    with ThreadPoolExecutor(jobs) as threads:
        evaluate = partial(evaluate_sample, model.Network(exported.SerializeToString()))
        by_sample = list(threads.map(evaluate, held_out, compute_sample_weights(held_out)))
    calibration = fit_calibration(
        [scored for by_offset in by_sample for proposals in by_offset for scored in proposals]
    )
    scored_chains = []
    for sample, by_offset in zip(held_out, by_sample, strict=True):
        candidates = rank_proposals(
            [scored.proposal for scored in by_offset[0]], calibration, np.ones(len(sample.trace), bool)
        )
        scored_chains.append(score_candidates(candidates, sample.memberships))
    metadata = {
        "calibration": asdict(calibration),
        "fingerprints": SequenceSketches.from_sequences(sequences).to_text(),
    }
    return serialise_model(exported, metadata), scored_chains
