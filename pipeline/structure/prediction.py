"""Recognising a predicted model, whose B values are confidence values (pLDDT) and not B factors."""

import heapq
import re
from collections.abc import Collection

import numpy as np

from pipeline.structure.b_value_profile import MIN_PROFILE_LENGTH, compute_profile_features
from pipeline.structure.chain import Chain
from pipeline.structure.confidence import MIN_CONFIDENT_PLDDT, get_plddt
from pipeline.structure.identifiers import parse_wwpdb_id

# A logistic regression over `compute_profile_features`. `python -m benchmarks.structure_kind` refits it.
_INTERCEPT = -5.95
_WEIGHTS = {
    "burial_correlation": 4.08,
    "local_burial_correlation": 5.18,
    "helix_correlation": 5.34,
    "hydrophobicity_correlation": 9.11,
    "roughness_correlation": -4.70,
    "autocorrelation": 4.02,
    "terminus_contrast": -2.62,
    "median": 4.43,
    "buried_low_fraction": -2.61,
    "is_low_with_break": -4.64,
    "is_low_with_offset": -2.19,
}

# The log-odds that a file must exceed, by what its header says. Without a header, the threshold favours B factors:
# taking them for confidence values would drop ordered residues from their domains.
MIN_LOG_ODDS = 1.0
_MIN_LOG_ODDS_WITH_WWPDB_ID = 4.0
_MIN_LOG_ODDS_WITH_PREDICTOR_NAME = -3.0
_MIN_LOG_ODDS_WITH_MODELCIF = -6.0

_MAX_SCORED_CHAIN_COUNT = 3
_EXPERIMENT = re.compile("diffraction|crystallography|microscopy|tomography|nmr|scattering", re.IGNORECASE)
_MODELCIF_CATEGORY = re.compile(rb"_ma_(?:qa_metric|model_list)")
_PREDICTOR_NAME = re.compile(rb"(?:alpha|colab|esm|open|omega|rosetta|helix)fold|boltz(?!mann)|chai-\d|protenix|plddt")


def is_predicted_model(chains: Collection[Chain], header: bytes, header_id: str, experimental_method: str) -> bool:
    """Return whether the B values of `chains` are pLDDT. `header` is the start of the file, as text.

    A stated experimental method decides. Otherwise the values do, and need less evidence if `header` has a model's own
    records. These outweigh `header_id`, since a prediction is often named after a wwPDB entry.
    """
    if not chains or _EXPERIMENT.search(experimental_method):
        return False
    values = np.concatenate([chain.b_values for chain in chains])
    if not 0 <= values.min() <= values.max() <= 100:
        return False
    longest_chains = heapq.nlargest(_MAX_SCORED_CHAIN_COUNT, chains, key=len)
    scored_chains = [chain for chain in longest_chains if len(chain) >= MIN_PROFILE_LENGTH and np.ptp(chain.b_values)]
    if not scored_chains:  # no profile to judge: a short peptide, or one value for all residues
        # Constant low values, such as zeros, would mark every residue as disordered.
        is_usable = np.ptp(values) > 0 or get_plddt(longest_chains[0]).min() >= MIN_CONFIDENT_PLDDT
        return bool(is_usable and _MODELCIF_CATEGORY.search(header))
    log_odds = np.average([_compute_log_odds(chain) for chain in scored_chains], weights=list(map(len, scored_chains)))
    # The first comparison spares most experimental files the search of their header.
    return bool(log_odds > _MIN_LOG_ODDS_WITH_MODELCIF and log_odds > _select_threshold(header, header_id))


def _compute_log_odds(chain: Chain) -> float:
    return _INTERCEPT + sum(_WEIGHTS[name] * value for name, value in compute_profile_features(chain).items())


def _select_threshold(header: bytes, header_id: str) -> float:
    if _MODELCIF_CATEGORY.search(header):
        return _MIN_LOG_ODDS_WITH_MODELCIF
    if _PREDICTOR_NAME.search(header.lower()):
        return _MIN_LOG_ODDS_WITH_PREDICTOR_NAME
    return _MIN_LOG_ODDS_WITH_WWPDB_ID if parse_wwpdb_id(header_id) else MIN_LOG_ODDS
