"""The names and descriptions of the 15 graph features of Livi, Giuliani and Sadeghian, in the paper's order."""

from typing import NamedTuple

GRAPH_FEATURES_VERSION = "1"  # increment it when a value changes, so that stored features become stale


class Feature(NamedTuple):
    symbol: str  # in the paper
    description: str


GRAPH_FEATURES = {
    "num_vertices": Feature("V", "Number of residues."),
    "num_edges": Feature("E", "Number of residue pairs whose centres of mass are 4 to 8 Å apart."),
    "num_chains": Feature("C", "Number of chains."),
    "gyration_radius": Feature("RG", "The residues' radius of gyration over √2, as in the paper, in Å."),
    "porosity": Feature("P", "The empty share of the mean of three spheres that span the principal axes."),
    "modularity": Feature("M", "The best modularity of the k-means partitions into 2 to 15 clusters."),
    "mean_closeness": Feature("ACC", "The mean over vertices of Σ 2^−distance, over the number of vertices."),
    "mean_degree": Feature("ADC", "The mean degree."),
    "clustering_coefficient": Feature("CL", "The share of connected triples that are closed."),
    "energy": Feature("EN", "The sum of the magnitudes of the adjacency matrix's eigenvalues."),
    "laplacian_energy": Feature("LEN", "The sum of the Laplacian's eigenvalues' distances from the mean degree."),
    "heat_trace": Feature("HT", "The trace of the heat kernel at time 5."),
    "heat_content_invariant": Feature("HCI", "The magnitude of the first heat content invariant."),
    "ambiguity": Feature("A", "The least fuzzy entropy of those partitions: 0 for a regular graph, and at most 1."),
    "walk_entropy": Feature("H", "The order-2 Rényi entropy of a random walk's stationary distribution, in bits."),
}
GRAPH_COUNTS = ("num_vertices", "num_edges", "num_chains")
# The stored and printed columns, with their descriptions.
GRAPH_COLUMNS = {name: feature.description for name, feature in GRAPH_FEATURES.items()} | {
    "fractal_dimension": "The exponent with which mass grows around the centre. Null for a few residues."
}
