"""The data for the plots of the KluDo paper's Figures 10 and 11."""

from typing import Any

import numpy as np
from scipy import linalg
from scipy.sparse import triu

from pipeline.arrays import Floats
from pipeline.domains.kludo.features import require_side_chains
from pipeline.domains.kludo.kernels import KERNELS
from pipeline.domains.kludo.parameters import KludoParameters
from pipeline.errors import UnsuitableChainError
from pipeline.graphs.contacts import build_contact_graph
from pipeline.structure.chain import Chain
from pipeline.structure.confidence import filter_disordered

_MAX_HEAT_MAP_CELLS = 200  # per axis; a longer chain has several residues per cell
_MAX_HEAT_LEVEL = 255
_COMPONENT_COUNT = 3


def compute_kernel_pictures(full_chain: Chain) -> dict[str, Any]:
    """Return the contacts, heat map and principal components of KluDo's default kernel, as JSON data.

    A predicted model's disorder is excluded. Residue positions are 1-based.
    """
    parameters = KludoParameters()
    is_ordered = ~filter_disordered(full_chain, parameters.min_plddt)
    if not is_ordered.any():
        raise UnsuitableChainError("the whole chain is disordered")
    chain = full_chain.select(is_ordered)
    ordered_indices = np.flatnonzero(is_ordered)
    require_side_chains(chain)
    graph = build_contact_graph(chain, parameters.contact_distance)
    bandwidth = parameters.compute_bandwidth(chain.radius_of_gyration)
    factor = KERNELS[parameters.kernel](graph, bandwidth)
    components, variance_fractions = _compute_principal_components(factor)
    contacts = triu(graph, format="coo")
    full_factor = np.zeros((len(full_chain), factor.shape[1]))
    full_factor[ordered_indices] = factor
    points = dict(
        zip(ordered_indices.tolist(), (components / (np.abs(components).max() or 1)).round(4).tolist(), strict=True)
    )
    return {
        "kernel": parameters.kernel,
        "bandwidth": bandwidth,
        "contact_distance": parameters.contact_distance,
        "contacts": np.column_stack(
            [ordered_indices[contacts.row] + 1, ordered_indices[contacts.col] + 1, contacts.data]
        )
        .astype(int)
        .tolist(),
        "heat_map": _compute_heat_map(full_factor).tolist(),
        "components": [points.get(residue) for residue in range(len(full_chain))],
        "variance_shares": variance_fractions.tolist(),
    }


def _compute_heat_map(factor: Floats) -> np.ndarray:
    """Return the kernel's block means from 0 to 255, of shape (cells, cells).

    The top 1% is clipped, since weakly connected termini would dominate the scale.
    """
    cell_count = min(len(factor), _MAX_HEAT_MAP_CELLS)
    starts = np.arange(cell_count + 1) * len(factor) // cell_count
    means = np.add.reduceat(factor, starts[:-1]) / np.diff(starts)[:, None]
    kernel = means @ means.T
    return np.rint((kernel / np.quantile(kernel[kernel != 0], 0.99)).clip(0, 1) * _MAX_HEAT_LEVEL).astype(int)


def _compute_principal_components(factor: Floats) -> tuple[Floats, Floats]:
    """Return the kernel PCA coordinates, of shape (residues, 3), and each component's fraction of the variance."""
    left_vectors, singular_values, _ = linalg.svd(factor - factor.mean(axis=0), full_matrices=False)
    missing_count = max(0, _COMPONENT_COUNT - len(singular_values))
    components = np.pad((left_vectors * singular_values)[:, :_COMPONENT_COUNT], ((0, 0), (0, missing_count)))
    return components, np.pad(
        singular_values[:_COMPONENT_COUNT] ** 2 / ((singular_values**2).sum() or 1), (0, missing_count)
    )
