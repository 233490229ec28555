"""Evaluation of EOCC by the paper's protocol, and training of the shipped EOCC."""

import numpy as np

from pipeline.arrays import Floats, Ints, Mask
from pipeline.evaluation.solubility.study import Trial
from pipeline.solubility.eocc import EOCC
from pipeline.solubility.regions import Regions
from pipeline.solubility.statistics import compute_auc

MIN_CLASS_SIZE = 11
# The sizes of the training, validation and test sets.
_TARGET_SPLIT_SIZES = (50, 7, 20)
_OTHER_SPLIT_SIZES = (0, 50, 327)
_MAX_TRAINING_TARGETS = 150


def compute_split_sizes(target_count: int, other_count: int) -> tuple[Ints, Ints]:
    """Return each class's training, validation and test sizes: the paper's, scaled down if the class is smaller."""
    targets, others = (
        (np.array(sizes) * min(count, sum(sizes))) // sum(sizes)
        for sizes, count in ((_TARGET_SPLIT_SIZES, target_count), (_OTHER_SPLIT_SIZES, other_count))
    )
    return targets, others


def run_trial(scores: Floats, lengths: Floats, is_soluble: Mask, is_randomised: bool, seed: int) -> Trial:
    """Train and test EOCC on a random split. If `is_randomised`, the classes are shuffled as a control.

    `scores` has shape (proteins, factors). `lengths`, in residues, and `is_soluble` have shape (proteins,).
    """
    rng = np.random.default_rng(seed)
    sizes = compute_split_sizes(int(is_soluble.sum()), int((~is_soluble).sum()))
    class_indices = [
        rng.permutation(np.flatnonzero(mask))[: class_sizes.sum()]
        for mask, class_sizes in zip((is_soluble, ~is_soluble), sizes, strict=True)
    ]
    if is_randomised:
        class_indices = np.split(rng.permutation(np.concatenate(class_indices)), [len(class_indices[0])])
    targets, others = (
        np.split(indices, class_sizes.cumsum()[:2]) for indices, class_sizes in zip(class_indices, sizes, strict=True)
    )
    validation, test = (np.concatenate([targets[split_index], others[split_index]]) for split_index in (1, 2))
    classifier = EOCC(random_state=seed)
    classifier.fit(scores[targets[0]], validation=(scores[validation], np.isin(validation, targets[1])))

    is_target = np.isin(test, targets[2])
    memberships = classifier.score_samples(scores[test])
    is_accepted = classifier.predict(scores[test]) == 1
    true_positive_count = np.sum(is_accepted & is_target)
    measures = {
        "auc": compute_auc(memberships, is_target),
        "accuracy": np.mean(is_accepted == is_target),
        "precision": true_positive_count / max(is_accepted.sum(), 1),
        "recall": true_positive_count / is_target.sum(),
        "f_measure": 2 * true_positive_count / (is_accepted.sum() + is_target.sum()),
        "false_positive_rate": np.mean(is_accepted[~is_target]),
        "regions": len(classifier.regions_.widths),
    }
    return Trial(measures, compute_auc(-lengths[test], is_target), memberships, is_target)


def train_regions(scores: Floats, is_soluble: Mask, seed: int) -> Regions | None:
    """Train on two thirds of the soluble proteins, and validate on all others. Return None if a class is too small.

    `scores` has shape (proteins, factors), and `is_soluble` has shape (proteins,).
    """
    if min(is_soluble.sum(), (~is_soluble).sum()) < MIN_CLASS_SIZE:
        return None
    soluble_indices = np.random.default_rng(seed).permutation(np.flatnonzero(is_soluble))
    training_indices = soluble_indices[: min(len(soluble_indices) * 2 // 3, _MAX_TRAINING_TARGETS)]
    validation = np.delete(scores, training_indices, axis=0), np.delete(is_soluble, training_indices)
    return EOCC(random_state=seed).fit(scores[training_indices], validation=validation).regions_
