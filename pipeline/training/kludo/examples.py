"""The classifier's training examples."""

from dataclasses import dataclass

import numpy as np

from pipeline.arrays import Floats
from pipeline.domains.kludo.features import compute_kludo_features
from pipeline.domains.kludo.parameters import KludoParameters
from pipeline.errors import InputError
from pipeline.evaluation.labelled import LabelledChain
from pipeline.evaluation.scoring import is_kludo_correct


@dataclass(frozen=True)
class Example:
    features: Floats  # (78,)
    is_multi_domain: bool
    group: str
    # Whether KluDo's answer would be correct for each decision of the classifier.
    is_correct_uncut: bool
    is_correct_cut: bool


def build_example(labelled: LabelledChain) -> Example:
    loaded = labelled.load()
    features = compute_kludo_features(loaded.chain)
    if np.isnan(features).any():
        raise InputError("the chain is too short to have all the features")
    return Example(
        features,
        labelled.is_multi_domain,
        labelled.group,
        is_correct_uncut=is_kludo_correct(loaded, KludoParameters(max_domains=1)),
        is_correct_cut=is_kludo_correct(loaded, KludoParameters(multi_domain_threshold=0)),
    )
