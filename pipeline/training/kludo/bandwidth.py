"""The paper's search for the bandwidth factor, by the accuracy of forced multi-domain answers."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from pipeline.domains.kludo.parameters import KludoParameters
from pipeline.evaluation.labelled import LabelledChain
from pipeline.evaluation.scoring import is_kludo_correct


def build_bandwidth_grid(
    parameter_sets: Sequence[KludoParameters], multiples: Sequence[float]
) -> list[KludoParameters]:
    """Return each of `parameter_sets` with each of `multiples` of its own bandwidth factor."""
    return [
        replace(
            parameters, min_domains=max(parameters.min_domains, 2), bandwidth_a=multiple * parameters.bandwidth_factor
        )
        for parameters in parameter_sets
        for multiple in multiples
    ]


def evaluate_bandwidths(labelled: LabelledChain, grid: Sequence[KludoParameters]) -> list[bool]:
    """Return whether KluDo's answer is correct at each point of `grid`."""
    loaded = labelled.load()
    return [is_kludo_correct(loaded, parameters) for parameters in grid]


def summarise_bandwidths(grid: Sequence[KludoParameters], hits: Sequence[list[bool]]) -> list[dict[str, object]]:
    """Return a row for each point of `grid`, and mark the best per kernel and clustering. `hits` is by chain."""
    scored_points = list(zip(grid, map(fmean, zip(*hits, strict=True)), strict=True))
    best_points = {
        (point.kernel, point.clustering): point for point, _ in sorted(scored_points, key=lambda pair: pair[1])
    }
    return [
        {
            "kernel": point.kernel,
            "clustering": point.clustering,
            "bw_a": f"{point.bandwidth_factor:.6g}",
            "chains": len(hits),
            "either": accuracy,
            "best": "yes" if point in best_points.values() else "no",
        }
        for point, accuracy in scored_points
    ]
