"""The analysis of a chain's graph features and predicted solubility."""

from pipeline.analyses import AnalysisResult
from pipeline.evaluation.solubility.training_set import is_training_sequence
from pipeline.solubility.features import compute_graph_features
from pipeline.solubility.model import load_model
from pipeline.structure.chain import Chain


def compute_solubility(chain: Chain) -> AnalysisResult:
    """Return the shipped model's prediction for `chain`, and the graph features of `chain`."""
    features = compute_graph_features([chain])
    prediction = load_model().predict_solubility(chain, features)
    return {
        "solubility_prediction": {**prediction, "is_trained_on": is_training_sequence(chain.sequence)},
        "graph_feature_set": dict(features),
    }
