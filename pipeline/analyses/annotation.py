"""The analysis of a chain's secondary structure and of KluDo's features."""

from contextlib import suppress

from pipeline.analyses import AnalysisResult
from pipeline.domains.kludo.feature_names import build_feature_dict
from pipeline.domains.kludo.features import compute_kludo_features
from pipeline.errors import UnsuitableChainError
from pipeline.structure.chain import Chain
from pipeline.structure.secondary import annotate_secondary_structure


def compute_annotation(chain: Chain) -> AnalysisResult:
    """Return the DSSP states of `chain`, and its 78 features unless it is unsuitable for KluDo."""
    result: AnalysisResult = {"chain_annotation": {"secondary_structure": annotate_secondary_structure(chain)}}
    with suppress(UnsuitableChainError):
        result["kludo_feature_set"] = dict(build_feature_dict(compute_kludo_features(chain)))
    return result
