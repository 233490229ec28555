"""Training and cross-validation of the solubility regressors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import logit
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold
from sklearn.preprocessing import SplineTransformer

from pipeline.arrays import Floats, Ints
from pipeline.errors import ChopboardError
from pipeline.evaluation.solubility.measured_set import Protein, assign_paper_classes, build_feature_table
from pipeline.solubility.model import Model
from pipeline.solubility.regressor import (
    DRIVERS,
    INTERVAL_COVERAGE,
    MAX_STANDARD_SCORE,
    Observation,
    Prediction,
    Regressor,
    View,
    compute_matern_kernel,
    compute_view_values,
)
from pipeline.solubility.statistics import Factors, compute_regression_scores
from pipeline.training.solubility.gaussian_process import TYPICAL_SCALE, fit_link, fit_relevances
from pipeline.training.solubility.one_class import train_regions

MIN_PROTEINS = 20
MAX_PROTEINS = 10_000
_VIEW_WEIGHTS = {"descriptors": 0.5, "sequence": 0.5, "surface": 0.5, "core": 0.5, "contacts": 0.3, "embedding": 1.0}
_AMPLITUDE = 32.0  # the kernel's variance, in squared logits
_DISPERSIONS = (1.0, 2.0, 4.0)
_RANDOM_FEATURE_COUNT = 384
_MAX_DIMENSIONS = 128
_LEVEL_COUNT = 31  # quantisation levels on either side of 0
_KNOT_COUNT = 5


def train_model(proteins: Sequence[Protein], seed: int) -> Model:
    regressors = train_regressor(proteins, seed), train_regressor(proteins, seed, trimmed=True)
    table = build_feature_table(proteins)
    (is_extreme, is_soluble) = assign_paper_classes(proteins)
    factors = Factors.fit(table[is_extreme])
    regions = train_regions(factors.compute_scores(table[is_extreme]), is_soluble[is_extreme], seed)
    return Model(*regressors, train_regressor(proteins, seed, trimmed=True, from_sequence=True), factors, regions)


def train_regressor(
    proteins: Sequence[Protein], seed: int, trimmed: bool = False, from_sequence: bool = False
) -> Regressor:
    """If `trimmed`, train without unresolvable residues. If `from_sequence`, use no structural feature."""
    targets = np.array([protein.solubility for protein in proteins])
    if not MIN_PROTEINS <= len(proteins) <= MAX_PROTEINS or not np.ptp(targets):
        limits = f"from {MIN_PROTEINS} to {MAX_PROTEINS:,} chains with side chains"
        raise ChopboardError(f"training needs {limits}, and measurements that differ; there are {len(proteins):,}")
    observations = [protein.trimmed if trimmed else protein.whole for protein in proteins]
    rng = np.random.default_rng(seed)
    descriptor_names = proteins[0].sequence_descriptor_names if from_sequence else list(observations[0].descriptors)
    is_excluded = dict.fromkeys(("surface", "core", "contacts"), from_sequence) | {
        "embedding": observations[0].embedding is None
    }
    views = [
        _build_view(name, observations, descriptor_names, targets, rng)
        for name in _VIEW_WEIGHTS
        if not is_excluded.get(name)
    ]
    views = [replace(view, weight=_AMPLITUDE * view.weight / sum(other.weight for other in views)) for view in views]

    kernel = np.asarray(sum(view.weight * compute_matern_kernel(view.points, view.points) for view in views), float)
    offset = float(logit(targets.mean()))
    fits = (fit_link(kernel, targets, offset, dispersion) for dispersion in _DISPERSIONS)
    coefficients, loo_predictions = min(fits, key=lambda fit: np.sum((fit[1] - targets) ** 2))
    lengths = [observation.length for observation in observations]
    drivers = np.array(
        [
            [observation.descriptors[name] for name in DRIVERS if name in descriptor_names]
            for observation in observations
        ]
    )
    curves = _fit_driver_curves(drivers, loo_predictions)
    length_range = np.array([min(lengths) / 2, 2 * max(lengths)])
    return Regressor(
        descriptor_names, views, coefficients, offset, _fit_intervals(loo_predictions, targets), curves, length_range
    )


def split_folds(proteins: Sequence[Protein], fold_count: int, seed: int) -> list[Ints]:
    """Return each fold's held-out indices. The chains of one protein share a fold."""
    groups = [protein.group for protein in proteins]
    if len(set(groups)) < fold_count:
        raise ChopboardError(f"{fold_count} folds need as many proteins, and there are {len(set(groups))}")
    return [
        held_out for _, held_out in GroupKFold(fold_count, shuffle=True, random_state=seed).split(groups, groups=groups)
    ]


def exclude_proteins(proteins: Sequence[Protein], held_out: Ints) -> list[Protein]:
    return [proteins[index] for index in np.delete(np.arange(len(proteins)), held_out).tolist()]


def predict_held_out(proteins: Sequence[Protein], seed: int, held_out: Ints) -> list[tuple[Protein, Prediction]]:
    """Predict one outer fold of a nested cross-validation: scales, dispersion and intervals are fitted without it."""
    regressor = train_regressor(exclude_proteins(proteins, held_out), seed)
    return [(proteins[index], regressor.predict(proteins[index].whole)) for index in held_out.tolist()]


def score_predictions(outcomes: Sequence[tuple[Protein, Prediction]]) -> dict[str, float]:
    return compute_regression_scores(
        *np.array(
            [
                (protein.solubility, prediction.solubility, prediction.low, prediction.high)
                for protein, prediction in outcomes
            ]
        ).T
    )


def _build_view(
    name: str,
    observations: Sequence[Observation],
    descriptor_names: list[str],
    targets: Floats,
    rng: np.random.Generator,
) -> View:
    layer = _draw_random_layer(name, observations, rng) if name in observations[0].residue_views else np.empty((0, 0))
    values = np.array([compute_view_values(name, layer, descriptor_names, observation) for observation in observations])
    deviations = np.where(values.std(axis=0) > 1e-9, values.std(axis=0), np.inf)
    standardised = (
        ((values - values.mean(axis=0)) / deviations).clip(-MAX_STANDARD_SCORE, MAX_STANDARD_SCORE).astype(np.float32)
    )
    if name == "descriptors":
        axes = np.diag(fit_relevances(standardised, targets))
    else:
        axes = (
            np.linalg.eigh(standardised.T @ standardised)[1][:, -_MAX_DIMENSIONS:]
            * TYPICAL_SCALE
            / np.sqrt(values.shape[1])
        )
    points = standardised @ (axes := _truncate_precision(axes))
    steps = np.abs(points).max(axis=0).clip(1e-9) / _LEVEL_COUNT
    levels = np.rint(points / steps).astype(np.int8)
    return View(name, layer, values.mean(axis=0), deviations, axes, levels, steps, _VIEW_WEIGHTS[name])


def _draw_random_layer(name: str, observations: Sequence[Observation], rng: np.random.Generator) -> Floats:
    """Draw random weights and a bias row for standardised inputs, and fold the standardisation into them."""
    sample = np.concatenate([observation.residue_views[name].inputs[::5] for observation in observations], dtype=float)
    deviations = np.where(sample.std(axis=0) > 1e-6, sample.std(axis=0), np.inf)
    weights = rng.normal(size=(len(deviations), _RANDOM_FEATURE_COUNT)) / np.sqrt(len(deviations)) / deviations[:, None]
    biases = rng.normal(-0.5, 0.5, _RANDOM_FEATURE_COUNT) - sample.mean(axis=0) @ weights
    return _truncate_precision(np.vstack([weights, biases]))


def _truncate_precision(values: Floats) -> Floats:
    """Truncate to bfloat16 precision, so that the model's file compresses well."""
    return (values.astype(np.float32).view(np.uint32) & 0xFFFF0000).view(np.float32)


def _fit_intervals(loo_predictions: Floats, targets: Floats) -> Floats:
    """Return knots and conformal bounds, of shape (3, 21), from the leave-one-out errors near each knot."""
    knots = np.quantile(loo_predictions, np.linspace(0, 1, 21))
    neighbour_count = min(len(loo_predictions), max(100, len(loo_predictions) // 6))
    errors = np.sort(
        [(targets - loo_predictions)[np.abs(loo_predictions - knot).argsort()[:neighbour_count]] for knot in knots]
    )
    tail_count = max(0, int((neighbour_count + 1) * (1 - INTERVAL_COVERAGE) / 2) - 1)
    return np.array([knots, knots + errors[:, tail_count], knots + errors[:, -1 - tail_count]]).clip(0, 1)


def _fit_driver_curves(drivers: Floats, predictions: Floats) -> Floats:
    """Fit an additive model to `predictions`, with a piecewise linear function for each driver."""
    knots = np.quantile(drivers, np.linspace(0.02, 0.98, _KNOT_COUNT), axis=0) + 1e-9 * np.arange(_KNOT_COUNT)[:, None]
    basis = SplineTransformer(degree=1, knots=knots).fit_transform(drivers)
    effects = Ridge().fit(basis, predictions).coef_.reshape(-1, _KNOT_COUNT)
    effects -= (effects * basis.mean(axis=0).reshape(-1, _KNOT_COUNT)).sum(axis=1, keepdims=True)
    return np.stack([knots.T, effects], axis=1)
