"""Fitting of a Gaussian process: automatic relevance determination, and a logistic link."""

import numpy as np
from scipy import linalg
from scipy.optimize import minimize
from scipy.special import expit

from pipeline.arrays import Floats
from pipeline.solubility.regressor import compute_scaled_distances

TYPICAL_SCALE = 0.3  # multiplies the distance between standardised points, divided by √dimensions
_MAX_EVALUATIONS = 20
_NEWTON_STEPS = 5


def fit_relevances(inputs: Floats, targets: Floats) -> Floats:
    """Return a scale per input that maximises the marginal likelihood, under a log-normal prior about their mean.

    `inputs` is standardised and has shape (samples, features), and `targets` has shape (samples,).
    """
    inputs = inputs.astype(np.float32)
    targets = ((targets - targets.mean()) / targets.std()).astype(np.float32)

    def compute_loss_and_gradient(log_parameters: Floats) -> tuple[float, Floats]:
        points = inputs * np.exp(log_parameters[:-2]).astype(np.float32)
        (signal, noise) = np.exp(log_parameters[-2:]).tolist()
        distances = compute_scaled_distances(points, points)
        decay = np.exp(-distances)
        kernel = (1 + distances) * decay
        covariance = signal * kernel + noise * np.eye(len(points), dtype=np.float32)
        half_log_determinant = np.log(linalg.cholesky(covariance, check_finite=False).diagonal()).sum()
        inverse = linalg.inv(covariance, assume_a="pos", check_finite=False)
        dual_coefficients = inverse @ targets
        covariance_gradient = np.outer(dual_coefficients, dual_coefficients) - inverse
        distance_gradient = 3 * signal * covariance_gradient * decay
        deviations = log_parameters[:-2] - log_parameters[:-2].mean()
        scale_gradient = (points**2).T @ distance_gradient.sum(axis=1) - (points * (distance_gradient @ points)).sum(
            axis=0
        )
        variance_gradient = [
            -signal * (covariance_gradient * kernel).sum() / 2,
            -noise * covariance_gradient.trace() / 2,
        ]
        loss = targets @ dual_coefficients / 2 + half_log_determinant + deviations @ deviations / 2
        return float(loss), np.concatenate([scale_gradient + deviations, variance_gradient]).astype(float)

    initial_parameters = [*np.full(inputs.shape[1], np.log(TYPICAL_SCALE / np.sqrt(inputs.shape[1]))), 0, -1]
    bounds = [(-10, 1)] * inputs.shape[1] + [(-4, 2), (-4, 2)]
    result = minimize(
        compute_loss_and_gradient, initial_parameters, jac=True, bounds=bounds, options={"maxfun": _MAX_EVALUATIONS}
    )
    return np.exp(result.x[:-2])


def fit_link(kernel: Floats, targets: Floats, offset: float, dispersion: float) -> tuple[Floats, Floats]:
    """Return the coefficients and the approximate leave-one-out predictions, both of shape (samples,).

    `kernel` has shape (samples, samples), `targets` lie from 0 to 1, and `offset` is a logit.
    """
    latent = np.zeros(len(targets))
    for _ in range(_NEWTON_STEPS):
        means = expit(offset + latent).clip(1e-3, 1 - 1e-3)
        working_response = latent + (targets - means) / (means * (1 - means))
        variances = dispersion / (means * (1 - means))
        coefficients = linalg.solve(
            system := kernel + np.diag(variances), working_response, assume_a="pos", check_finite=False
        )
        latent = kernel @ coefficients
    return coefficients, expit(offset + working_response - coefficients / linalg.inv(system, assume_a="pos").diagonal())
