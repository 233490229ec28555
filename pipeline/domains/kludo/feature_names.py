"""The names and descriptions of the classifier's 78 features, in the original KluDo's order."""

import math
from collections.abc import Iterable

FEATURES_VERSION = "1"  # increment it when a value changes, so that stored features become stale

_AXES = {1: "first", 2: "second", 3: "third"}
CENTRALITIES = {
    "degree": "degree",
    "weighted_degree": "weighted degree",
    "closeness": "closeness",
    "weighted_closeness": "closeness with contact counts as edge lengths",
    "betweenness": "betweenness",
    "weighted_betweenness": "betweenness with contact counts as edge lengths",
}
_PROPERTIES = {"accessibility": "relative accessibility", "hydrophobicity": "Kyte-Doolittle hydrophobicity"}
AXIS_WEIGHTS = {
    **CENTRALITIES,
    "burial": "1 − relative accessibility",
    "hydrophobicity": "hydrophobicity scaled to 0..1",
}
SUMMARISED_PROPERTIES = {**CENTRALITIES, **_PROPERTIES}
CORRELATED_PAIRS = [
    (prefix + centrality, residue_property)
    for centrality in ("degree", "closeness", "betweenness")
    for residue_property in ("hydrophobicity", "accessibility")
    for prefix in ("", "weighted_")
]
EIGENVALUE_RANKS = range(2, 12)

FEATURES: dict[str, str] = {
    "residues": "Number of residues.",
    "edges": "Number of residue pairs with atoms within 4 Å.",
    "total_weight": "Number of atom pairs within 4 Å, between different residues.",
    "edges_per_residue": "Edges divided by residues.",
    "weight_per_residue": "Total weight divided by residues.",
    "radius_of_gyration": "Root mean square distance of the heavy atoms from their centre of mass, in Å.",
    **{
        f"dip_{axis}": f"Dip statistic of the Cα positions along the {ordinal} principal axis, in 4 Å bins."
        for axis, ordinal in _AXES.items()
    },
    "hopkins": "Hopkins statistic of the Cα positions. Low means clustered.",
    "clustering_global": "Global clustering coefficient of the contact graph.",
    "clustering_local": "Mean local clustering coefficient.",
    "clustering_weighted": "Mean local weighted clustering coefficient (Barrat).",
    **{
        f"axis_variance_{axis}": f"Variance of the Cα positions along the {ordinal} principal axis, in Å²."
        for axis, ordinal in _AXES.items()
    },
    **{
        f"axis_variance_{axis}_by_{name}": f"Variance along the {ordinal} principal axis, weighted by {description}."
        for name, description in AXIS_WEIGHTS.items()
        for axis, ordinal in _AXES.items()
    },
    **{
        f"{name}_{statistic}": f"{statistic.capitalize()} of the residues' {description}."
        for name, description in SUMMARISED_PROPERTIES.items()
        for statistic in ("mean", "variance")
    },
    **{
        f"{first}_{second}_correlation": (
            f"Pearson correlation between {SUMMARISED_PROPERTIES[second]} and {SUMMARISED_PROPERTIES[first]}."
        )
        for first, second in CORRELATED_PAIRS
    },
    **{
        f"eigenvalue_{rank}": f"Eigenvalue {rank}, from the smallest, of the weighted normalised Laplacian."
        for rank in EIGENVALUE_RANKS
    },
}
COUNT_FEATURES = ("residues", "edges", "total_weight")


def build_feature_dict(values: Iterable[float]) -> dict[str, float | None]:
    """Map each name in FEATURES to its element of `values`. Counts become integers, and NaN becomes None."""
    return {
        name: None if math.isnan(value) else int(value) if name in COUNT_FEATURES else float(value)
        for name, value in zip(FEATURES, values, strict=True)
    }
