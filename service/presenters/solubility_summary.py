"""Statistics of a sample of the stored chains."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from flask_login import current_user

from pipeline.arrays import Floats
from pipeline.solubility.feature_names import GRAPH_FEATURES
from pipeline.solubility.statistics import Factors, compute_r2, fit_scaling_dimension
from pipeline.store.results.solubility import count_exclusions, sample_chains, sample_measured_chains
from pipeline.store.results.solubility_records import SampledChain
from service.connection import get_connection
from service.schemas.solubility import MIN_HEADLINE_SEQUENCES

SAMPLE_SIZE = 2500
_MIN_PLOTTED_CHAINS = 3
_BIN_COUNT = 20
_POINT_FIELDS = ("chain_id", "predicted", "measured", "is_trained_on", "exclusion")


def build_summary(measured: bool | None) -> dict[str, Any]:
    """Summarise the measured chains, or all. If `measured` is None, take the measured ones if they can be plotted.

    An anonymous visitor always gets the summary of all, which has no measurement.
    """
    if not current_user.is_authenticated:
        measured = False
    rows = [] if measured is False else sample_measured_chains(get_connection(), SAMPLE_SIZE)
    if measured is None:
        measured = len(rows) >= _MIN_PLOTTED_CHAINS
    if not measured:
        rows = sample_chains(get_connection(), SAMPLE_SIZE, current_user.is_authenticated)
    summary: dict[str, Any] = {
        "is_of_measured": measured,
        "is_sample": len(rows) == SAMPLE_SIZE,
        "points": [],
        "distributions": {},
        "r2": None,
        "fractal_dimension": _fit_fractal_dimension(rows),
    }
    if measured:
        summary |= _score_predictions(rows)
    if len(rows) < _MIN_PLOTTED_CHAINS:
        return summary
    columns = dict(zip(SampledChain._fields, zip(*rows, strict=True), strict=True))
    table = np.array([columns[name] for name in GRAPH_FEATURES], float).T
    factors = Factors.fit(table)
    points = zip(*(columns[name] for name in _POINT_FIELDS), factors.compute_scores(table)[:, :3].tolist(), strict=True)
    solubility_columns = ("predicted", "measured") if measured else ("predicted",)
    return summary | {
        "points": [dict(zip((*_POINT_FIELDS, "components"), point, strict=True)) for point in points],
        "distributions": {name: _compute_histogram(np.array(columns[name]), 0, 1) for name in solubility_columns}
        | {
            name: _compute_histogram(values, *np.quantile(values, [0, 0.99]))
            for name, values in zip(GRAPH_FEATURES, table.T, strict=True)
        },
        "loadings": dict(zip(GRAPH_FEATURES, factors.loadings.tolist(), strict=True)),
        "variance_shares": factors.variance_fractions.tolist(),
    }


def _score_predictions(sample: Sequence[SampledChain]) -> dict[str, Any]:
    """Return R² on the chains that have no exclusion, with their count and the counts of the others."""
    if len(sample) == SAMPLE_SIZE and any(row.exclusion for row in sample):  # these may displace chains that count
        sample = sample_measured_chains(get_connection(), SAMPLE_SIZE, prefer_included=True)
    rows = [row for row in sample if not row.exclusion]
    r2 = None
    if _has_enough_sequences(rows):
        r2 = _replace_non_finite(compute_r2(*np.array([(row.predicted, row.measured) for row in rows]).T))
    return {"r2": r2, "r2_chain_count": len(rows), "excluded_counts": count_exclusions(get_connection())}


def _fit_fractal_dimension(sample: Sequence[SampledChain]) -> float | None:
    """Training proteins count here, since the model has no part in this figure."""
    rows = [row for row in sample if row.exclusion in (None, "trained_on")]
    if not _has_enough_sequences(rows):
        return None
    dimension, _ = fit_scaling_dimension(*np.array([(row.num_vertices, row.gyration_radius) for row in rows]).T)
    return _replace_non_finite(dimension)


def _has_enough_sequences(rows: Sequence[SampledChain]) -> bool:
    return len({row.sequence_key for row in rows}) >= MIN_HEADLINE_SEQUENCES


def _compute_histogram(values: Floats, low: float, high: float) -> dict[str, Any]:
    """The last bin also counts the values above `high`."""
    counts, edges = np.histogram(values.clip(low, high), _BIN_COUNT, (low, high if high - low > 1e-9 else low + 1))
    return {"low": float(edges[0]), "high": float(edges[-1]), "counts": counts.tolist()}


def _replace_non_finite(value: float) -> float | None:
    return value if np.isfinite(value) else None
