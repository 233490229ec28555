"""Training KluDo's single- or multi-domain classifier, and the paper's grid search over its settings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from imblearn.ensemble import BalancedBaggingClassifier
from imblearn.over_sampling import ADASYN, SMOTE, BorderlineSMOTE, RandomOverSampler
from imblearn.under_sampling import RandomUnderSampler
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.tree import DecisionTreeClassifier

from pipeline.arrays import Floats, Mask
from pipeline.domains.kludo.classifier import LEAF, Forest
from pipeline.errors import ChopboardError
from pipeline.training.kludo.examples import Example

RESAMPLERS = {
    "smote": SMOTE,
    "borderline-smote": BorderlineSMOTE,
    "adasyn": ADASYN,
    "oversample": RandomOverSampler,
    "undersample": RandomUnderSampler,
}
FOLD_COUNT = 5
THRESHOLDS = np.arange(30, 95, 5) / 100
MIN_CLASS_SIZE = 25  # so that SMOTE finds five neighbours in every bootstrap sample


@dataclass(frozen=True)
class GridPoint:
    """Class-balanced, cross-validated scores of one setting. The field names are the command's output columns."""

    resampler: str
    trees: int
    auc: float
    balanced_accuracy: float  # of the majority vote
    either_by_majority: float  # the whole method's accuracy at a threshold of 0.5
    threshold: float  # maximises the whole method's accuracy; above 0.5, since choppings can be wrong
    either: float  # the accuracy at `threshold`


def train_forest(examples: Sequence[Example], setting: GridPoint, seed: int, jobs: int) -> Forest:
    return convert_to_forest(
        fit_bagging(*_build_arrays(examples), setting.resampler, setting.trees, seed, jobs), setting.threshold
    )


def fit_bagging(
    features: Floats, is_multi_domain: Mask, resampler: str, tree_count: int, seed: int, jobs: int
) -> BalancedBaggingClassifier:
    """Fit each tree on a full-size bootstrap sample that `resampler` balances.

    `features` has shape (chains, 78), and `is_multi_domain` has shape (chains,).
    """
    tree = DecisionTreeClassifier(criterion="entropy", max_features=0.3, min_samples_leaf=3)
    bagging = BalancedBaggingClassifier(
        tree, n_estimators=tree_count, sampler=RESAMPLERS[resampler](), random_state=seed, n_jobs=jobs
    )
    try:
        return bagging.fit(features, is_multi_domain)
    except (ValueError, RuntimeError) as error:
        raise ChopboardError(f"{resampler} cannot balance these chains: {error}") from error


def convert_to_forest(bagging: BalancedBaggingClassifier, threshold: float) -> Forest:
    trees = [pipeline[-1].tree_ for pipeline in bagging.estimators_]
    features = []
    values = []
    right_steps = []
    for tree, columns in zip(trees, bagging.estimators_features_, strict=True):
        is_leaf = tree.children_left < 0
        # scikit-learn compares single-precision features with double-precision thresholds, so round these down.
        thresholds = tree.threshold.astype(np.float32)
        thresholds = np.where(thresholds > tree.threshold, np.nextafter(thresholds, -np.inf), thresholds)
        features.append(np.where(is_leaf, LEAF, columns[tree.feature]))
        values.append(np.where(is_leaf, tree.value[:, 0, 1], thresholds))
        right_steps.append(np.where(is_leaf, 0, tree.children_right - np.arange(tree.node_count)))
    return Forest(
        roots=np.cumsum([0, *(tree.node_count for tree in trees[:-1])]).astype(np.int32),
        features=np.concatenate(features).astype(np.int8),
        values=np.concatenate(values).astype(np.float32),
        right_steps=np.concatenate(right_steps).astype(np.int32),
        threshold=threshold,
    )


def cross_validate(
    examples: Sequence[Example], resampler: str, tree_counts: Sequence[int], seed: int, jobs: int
) -> Iterator[GridPoint]:
    """Yield the scores of grouped five-fold cross-validation. Smaller forests are prefixes of the largest one."""
    features, is_multi_domain = _build_arrays(examples)
    groups = [example.group or f"#{index}" for index, example in enumerate(examples)]
    if len(set(groups)) < FOLD_COUNT:
        raise ChopboardError(f"cross-validation needs at least {FOLD_COUNT} groups")
    folds = StratifiedGroupKFold(FOLD_COUNT, shuffle=True, random_state=seed).split(features, is_multi_domain, groups)
    votes = np.empty((max(tree_counts), len(examples)))
    for training, held_out in folds:
        bagging = fit_bagging(features[training], is_multi_domain[training], resampler, len(votes), seed, jobs)
        for row, tree, columns in zip(votes, bagging.estimators_, bagging.estimators_features_, strict=True):
            row[held_out] = tree.predict_proba(features[held_out][:, columns])[:, 1]

    is_correct_if_cut = np.array([example.is_correct_cut for example in examples])
    is_correct_if_uncut = np.array([example.is_correct_uncut for example in examples])
    for tree_count in tree_counts:
        mean_votes = votes[:tree_count].mean(axis=0)
        is_correct = np.where(mean_votes >= THRESHOLDS[:, None], is_correct_if_cut, is_correct_if_uncut)
        accuracies = (is_correct[:, is_multi_domain].mean(axis=1) + is_correct[:, ~is_multi_domain].mean(axis=1)) / 2
        yield GridPoint(
            resampler,
            tree_count,
            auc=roc_auc_score(is_multi_domain, mean_votes),
            balanced_accuracy=balanced_accuracy_score(is_multi_domain, mean_votes >= 0.5),
            either_by_majority=float(accuracies[THRESHOLDS == 0.5][0]),
            threshold=float(THRESHOLDS[accuracies.argmax()]),
            either=float(accuracies.max()),
        )


def _build_arrays(examples: Sequence[Example]) -> tuple[Floats, Mask]:
    is_multi_domain = np.array([example.is_multi_domain for example in examples], bool)
    if min(is_multi_domain.sum(), (~is_multi_domain).sum()) < MIN_CLASS_SIZE:
        raise ChopboardError(
            f"training needs {MIN_CLASS_SIZE} single-domain and {MIN_CLASS_SIZE} multi-domain chains, "
            f"and has {(~is_multi_domain).sum()} and {is_multi_domain.sum()}"
        )
    return np.array([example.features for example in examples]), is_multi_domain
