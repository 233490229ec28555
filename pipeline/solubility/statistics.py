"""Statistics over a set of proteins: principal components, mutual information and regression scores."""

from dataclasses import dataclass

import numpy as np

from pipeline.arrays import Floats, Mask

FACTOR_COUNT = 5
_BLOCK_ROW_COUNT = 256


@dataclass(frozen=True)
class Factors:
    """Principal components of the features' correlation matrix. Model files store the field names."""

    mean: Floats  # (features,)
    spread: Floats  # (features,), the standard deviations; infinite for a constant feature
    axes: Floats  # (features, factors)
    variances: Floats  # (factors,)

    @classmethod
    def fit(cls, table: Floats) -> Factors:
        """Fit to the (proteins, features) `table`. Each factor's largest loading is positive."""
        mean = table.mean(axis=0)
        spread = np.where(np.ptp(table, axis=0) > 0, table.std(axis=0), np.inf)
        standardised = (table - mean) / spread
        variances, axes = np.linalg.eigh(standardised.T @ standardised / len(table))
        variances, axes = variances[::-1][:FACTOR_COUNT].clip(0), axes[:, ::-1][:, :FACTOR_COUNT]
        return cls(mean, spread, axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(len(variances))]), variances)

    @property
    def loadings(self) -> Floats:
        """The (features, factors) correlations of each feature with each factor; 0 for a constant feature."""
        return self.axes * np.sqrt(self.variances)

    @property
    def variance_fractions(self) -> Floats:
        """The (factors,) fractions of the variance that each factor explains."""
        return self.variances / max(np.isfinite(self.spread).sum(), 1)

    def compute_scores(self, table: Floats) -> Floats:
        """Return the (proteins, factors) scores of the (proteins, features) `table`."""
        return (table - self.mean) / self.spread @ self.axes


def compute_information_correlation(first: Floats, second: Floats) -> float:
    """Return √(1 − exp(−2I)) for two (n,) samples (Linfoot 1957), or NaN if either is constant.

    The mutual information I is estimated from Gaussian kernel densities.
    """
    if not (np.ptp(first) and np.ptp(second)):
        return np.nan
    pair = np.array([first / first.std(), second / second.std()])
    correlation = np.corrcoef(pair)[0, 1]
    if (residual_variance := 1 - correlation**2) < 1e-12:
        return 1.0
    pair = ((pair - pair.mean(axis=1)[:, None]) * len(first) ** (1 / 6)).astype(np.float32)
    residuals = ((pair[1] - correlation * pair[0]) / np.sqrt(residual_variance)).astype(np.float32)
    information = -np.log(residual_variance) / 2
    for start in range(0, len(first), _BLOCK_ROW_COUNT):  # in blocks, so that memory stays linear
        first_kernel, second_kernel, residual_kernel = (
            np.exp(-0.5 * (values[start : start + _BLOCK_ROW_COUNT, None] - values) ** 2)
            for values in (*pair, residuals)
        )
        ratios = (first_kernel * residual_kernel).mean(axis=1) / (
            first_kernel.mean(axis=1) * second_kernel.mean(axis=1)
        )
        information += np.log(ratios).sum() / len(first)
    return float(np.sqrt(1 - np.exp(-2 * max(information, 0))))


def fit_scaling_dimension(lengths: Floats, radii: Floats) -> tuple[float, float]:
    """Fit radius ~ length^(1/D) to the (proteins,) arrays, and return D and R², or NaNs if no lengths differ."""
    if len(np.unique(lengths)) < 2:
        return np.nan, np.nan
    logs = np.log([lengths, radii])
    return float(1 / np.polyfit(logs[0], logs[1], 1)[0]), float(np.corrcoef(logs)[0, 1] ** 2)


def compute_auc(scores: Floats, is_target: Mask) -> float:
    """Return the area under the ROC curve of the (n,) `scores`, or NaN unless `is_target` has both classes."""
    targets, non_targets = scores[is_target], np.sort(scores[~is_target])
    doubled_ranks = np.searchsorted(non_targets, targets, "left") + np.searchsorted(non_targets, targets, "right")
    return (
        float(doubled_ranks.sum() / (2 * len(targets) * len(non_targets)))
        if len(targets) and len(non_targets)
        else np.nan
    )


def compute_r2(predicted: Floats, measured: Floats) -> float:
    """Return the coefficient of determination of two (n,) arrays, or NaN if `measured` is empty or constant."""
    if not len(measured) or not np.ptp(measured):
        return np.nan
    return float(1 - np.mean((predicted - measured) ** 2) / measured.var())


def compute_regression_scores(measured: Floats, predicted: Floats, low: Floats, high: Floats) -> dict[str, float]:
    """Score (n,) predictions and their intervals from `low` to `high`. The AUC is for `measured` ≥ 0.5."""
    return {
        "chains": len(measured),
        "r2": compute_r2(predicted, measured),
        "rmse": float(np.sqrt(np.mean((predicted - measured) ** 2))),
        "bias": float(np.mean(predicted - measured)),
        "auc": compute_auc(predicted, measured >= 0.5),
        "coverage": float(np.mean((low <= measured) & (measured <= high))),
        "width": float(np.mean(high - low)),
    }
