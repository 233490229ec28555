"""The records that queries of solubility and graph features return."""

from dataclasses import dataclass
from typing import NamedTuple


class ChainSolubility(NamedTuple):
    """A row of the view `solubility`. Solubilities are fractions from 0 to 1, except for `measured_values`."""

    chain_id: str
    predicted: float | None
    predicted_low: float | None
    predicted_high: float | None
    drivers: dict[str, float] | None
    eocc_membership: float | None
    eocc_soluble: bool | None
    model_version: str | None
    is_trained_on: bool | None
    measured: float | None = None
    measured_values: list[float] | None = None
    measured_units: list[str] | None = None
    measured_source: str | None = None
    linked_by: str | None = None


@dataclass(frozen=True)
class GraphFeatures:
    """The values of `GRAPH_COLUMNS`. For a chain, only `fractal_dimension` can be None."""

    num_vertices: int | None
    num_edges: int | None
    num_chains: int | None
    gyration_radius: float | None
    porosity: float | None
    modularity: float | None
    mean_closeness: float | None
    mean_degree: float | None
    clustering_coefficient: float | None
    energy: float | None
    laplacian_energy: float | None
    heat_trace: float | None
    heat_content_invariant: float | None
    ambiguity: float | None
    walk_entropy: float | None
    fractal_dimension: float | None


@dataclass(frozen=True)
class EntryFeatures(GraphFeatures):
    """The graph features of an entry's chains together. They are all None if `reason` is set."""

    entry_id: str
    chain_ids: list[str]
    reason: str | None


class SampledChain(NamedTuple):
    """A chain of a statistical sample, with its solubility and its graph features."""

    chain_id: str
    sequence_key: int
    predicted: float
    measured: float | None
    is_trained_on: bool
    exclusion: str | None  # one of `EXCLUSIONS`
    num_vertices: int
    num_edges: int
    num_chains: int
    gyration_radius: float
    porosity: float
    modularity: float
    mean_closeness: float
    mean_degree: float
    clustering_coefficient: float
    energy: float
    laplacian_energy: float
    heat_trace: float
    heat_content_invariant: float
    ambiguity: float
    walk_entropy: float
