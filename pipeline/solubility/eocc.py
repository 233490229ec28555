"""The entropic one-class classifier, as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from scipy.optimize import differential_evolution
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from pipeline.arrays import Floats, Ints
from pipeline.solubility.regions import MIN_ACCEPTED_MEMBERSHIP, fit_regions
from pipeline.solubility.statistics import compute_auc

_MIN_WEIGHT = 1e-3


class EOCC(OutlierMixin, BaseEstimator):
    """The entropic one-class classifier (Livi, Sadeghian and Pedrycz 2015). It is trained on target patterns only.

    Differential evolution, with `population` members for `generations` iterations, finds the feature weights that
    maximise the entropy of the patterns and the modularity of their regions. With a validation set, its AUC takes the
    fraction `validation_weight` of the objective. `score_samples` is the soft decision, and `predict` the hard one.
    """

    def __init__(
        self, population: int = 20, generations: int = 15, validation_weight: float = 0.8, random_state: Any = None
    ) -> None:
        self.population = population
        self.generations = generations
        self.validation_weight = validation_weight
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, validation: tuple[Any, Any] | None = None) -> Self:
        """Fit to the (n, features) targets `X`. `y` is ignored. `validation` is a pair `(patterns, is_target)`."""
        patterns = validate_data(self, X, dtype=float, ensure_min_samples=2)
        validation_patterns = check_array(validation[0], dtype=float) if validation else None

        def compute_loss(weights: Floats) -> float:
            regions, entropy, modularity = fit_regions(patterns, weights)
            quality = (entropy + modularity) / 2
            if validation_patterns is None or not validation:
                return -quality
            auc = compute_auc(regions.compute_membership(validation_patterns), np.asarray(validation[1]) > 0)
            return -(self.validation_weight * auc + (1 - self.validation_weight) * quality)

        generator = check_random_state(self.random_state)
        initial_population = generator.uniform(_MIN_WEIGHT, 1, (self.population, patterns.shape[1]))
        bounds = [(_MIN_WEIGHT, 1)] * patterns.shape[1]
        result = differential_evolution(
            compute_loss,
            bounds,
            init=initial_population,
            maxiter=self.generations,
            polish=False,
            tol=0,
            rng=generator.randint(2**31),
        )
        self.regions_ = fit_regions(patterns.copy(), result.x)[0]
        self.offset_ = MIN_ACCEPTED_MEMBERSHIP
        return self

    def score_samples(self, X: Any) -> Floats:
        """Return the (n,) memberships of the (n, features) `X` in the target class, from 0 to 1."""
        check_is_fitted(self)
        return self.regions_.compute_membership(validate_data(self, X, dtype=float, reset=False))

    def decision_function(self, X: Any) -> Floats:
        """Return the (n,) memberships minus the acceptance threshold, so that targets are not negative."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> Ints:
        """Return an (n,) array with 1 for a target, and -1 for an outlier."""
        return np.where(self.decision_function(X) >= 0, 1, -1)
