"""Scalar descriptors of a whole chain, for the regressor. Their names are stored in model files, so they are fixed."""

import re
from collections.abc import Iterable
from itertools import combinations_with_replacement

import numpy as np

from pipeline.arrays import Floats
from pipeline.solubility.residues import CLASSES, Residues
from pipeline.structure.amino_acids import STANDARD_LETTERS
from pipeline.structure.secondary import annotate_secondary_structure, count_bridges

Descriptors = dict[str, float | np.floating]

_SECONDARY_CLASSES = ("helix", "strand", "loop")


def _name_values(prefix: str, names: Iterable[object], values: Iterable[float | np.floating]) -> Descriptors:
    return {f"{prefix}_{name}": value for name, value in zip(names, values, strict=True)}


def _compute_window_means(values: Floats, width: int) -> Floats:
    width = min(width, len(values))
    return np.convolve(values, np.full(width, 1 / width), "valid")


def compute_sequence_descriptors(residues: Residues) -> Descriptors:
    """Return the descriptors of length, composition, charge and hydrophobicity, which need only the sequence."""
    fractions = residues.types.mean(axis=0)
    hydrophobicity = residues.hydrophobicity
    fraction_by_letter = dict(zip(STANDARD_LETTERS, fractions, strict=True))
    return {
        "log_length": np.log(len(residues)),
        **_name_values("share", STANDARD_LETTERS, np.sqrt(fractions)),
        **_name_values("share", CLASSES, residues.classes.mean(axis=0)),
        "composition_entropy": -fractions @ np.log(fractions + 1e-9),
        "lysine_excess": fraction_by_letter["K"] - fraction_by_letter["R"],
        "lysine_of_basic": (fraction_by_letter["K"] + 0.005)
        / (fraction_by_letter["K"] + fraction_by_letter["R"] + 0.01),
        "aspartate_excess": fraction_by_letter["D"] - fraction_by_letter["E"],
        **_describe_charge(residues.charges),
        "hydrophobicity": hydrophobicity.mean(),
        "hydrophobicity_spread": hydrophobicity.std(),
        "hydrophobicity_patchiness": _compute_window_means(hydrophobicity, 9).std(),
        **{f"most_hydrophobic_{width}": _compute_window_means(hydrophobicity, width).max() for width in (5, 11, 19)},
        "least_hydrophobic_21": _compute_window_means(hydrophobicity, 21).min(),
        "membrane_stretches": np.sqrt(np.mean(_compute_window_means(hydrophobicity, 19) > 1.6)),
        "hydrophobic_stretches": np.mean(_compute_window_means(hydrophobicity, 7) > 1.5),
        **_name_values("first_8", CLASSES, residues.classes[:8].mean(axis=0)),
        **_name_values("first_30", CLASSES, residues.classes[:30].mean(axis=0)),
        **_name_values("last_8", CLASSES, residues.classes[-8:].mean(axis=0)),
        "signal_hydrophobicity": _compute_window_means(hydrophobicity[:30], 10).max(),
        "early_at_rich_codons": np.mean([letter in "IKN" for letter in residues.chain.sequence[:12]]),
        "last_30_charge": residues.charges[-30:].mean(),
        "last_30_hydrophobicity": hydrophobicity[-30:].mean(),
    }


def _describe_charge(charges: Floats) -> Descriptors:
    net_charges, charged_fractions = _compute_window_means(charges, 21), _compute_window_means(np.abs(charges), 21)
    return {
        "net_charge": charges.mean(),
        "net_charge_size": abs(charges.mean()),
        "net_charge_sign": np.tanh(50 * charges.mean()),
        "total_charge": np.arcsinh(charges.sum() / 5),
        "total_charge_size": np.arcsinh(abs(charges.sum()) / 5),
        "share_charged": np.abs(charges).mean(),
        "charge_patchiness": _compute_window_means(charges, 9).std(),
        **_name_values("stretch", ("most_positive", "most_negative"), (net_charges.max(), net_charges.min())),
        **_name_values(
            "stretch", ("most_charged", "least_charged"), (charged_fractions.max(), charged_fractions.min())
        ),
    }


def compute_structure_descriptors(residues: Residues) -> Descriptors:
    """Return the descriptors of surface, patches, secondary structure and packing, which need side chains."""
    return (
        _describe_surface(residues)
        | _describe_patches(residues)
        | _describe_secondary_structure(residues)
        | _describe_packing(residues)
    )


def _describe_surface(residues: Residues) -> Descriptors:
    length = len(residues)
    area = residues.areas.sum() + 1
    exposure = residues.exposure
    exposed = residues.areas / area
    buried = np.clip(1 - exposure / 0.3, 0, 1) / length
    return {
        **_name_values("surface", STANDARD_LETTERS, np.sqrt(exposed @ residues.types)),
        **_name_values("surface", CLASSES, exposed @ residues.classes),
        **_name_values("buried", STANDARD_LETTERS, np.sqrt(buried @ residues.types)),
        **_name_values("buried", CLASSES, buried @ residues.classes),
        **_name_values("buried", _SECONDARY_CLASSES, buried @ residues.secondary_classes),
        **_name_values(
            "buried_hydrophobicity", _SECONDARY_CLASSES, (buried * residues.hydrophobicity) @ residues.secondary_classes
        ),
        "surface_charge": exposed @ residues.charges,
        "surface_hydrophobicity": exposed @ residues.hydrophobicity,
        "log_area": np.log(area),
        "area_per_residue": area / length,
        "area_for_its_size": np.log(area / length**0.76),
        "share_buried": np.mean(exposure < 0.05),
        "share_exposed": np.mean(exposure > 0.5),
        "exposure_spread": exposure.std(),
        "log_core_size": np.log1p(np.sum(exposure < 0.05)),
    }


def _describe_patches(residues: Residues) -> Descriptors:
    """Return the mean of the strongest 5% of surface patches, and the extent of all, at widths of 5 and 9 Å."""
    aromatic = residues.get_class_indicator("aromatic")
    charges = residues.charges
    centres = residues.chain.residue_centres
    stickiness = residues.hydrophobicity.clip(0) / 4.5 + 0.8 * aromatic
    exposed = np.column_stack([stickiness, aromatic, charges, -charges]) * residues.exposure[:, None]
    patch_types = ("sticky", "aromatic", "positive", "negative")
    descriptors = {"log_dipole": np.log1p(np.linalg.norm(charges @ (centres - centres.mean(axis=0))))}
    for width in (5, 9):
        neighbour_weights = residues.build_weighted_graph(np.exp(-((residues.distances.data / width) ** 2)))
        patches = np.sort(exposed + neighbour_weights @ exposed, axis=0)
        descriptors |= _name_values(f"patch_{width}", patch_types, patches[-max(1, len(residues) // 20) :].mean(axis=0))
        descriptors |= _name_values(f"patch_extent_{width}", patch_types, np.log1p((patches - 0.6).clip(0).sum(axis=0)))
        descriptors[f"repulsion_{width}"] = np.mean(charges * (neighbour_weights @ charges))
    return descriptors


def _describe_secondary_structure(residues: Residues) -> Descriptors:
    states = annotate_secondary_structure(residues.chain)
    bridges = np.array(count_bridges(residues.chain))
    helices, strands, loops = (
        [len(run) for run in re.findall(pattern, states)] or [0] for pattern in ("H+", "E+", "[-B]+")
    )
    pairs = [f"{name}_{secondary_class}" for name in CLASSES for secondary_class in _SECONDARY_CLASSES]
    return {
        **_name_values("share", _SECONDARY_CLASSES, residues.secondary_classes.mean(axis=0)),
        **_name_values("share", pairs, (residues.classes.T @ residues.secondary_classes).ravel() / len(residues)),
        **_name_values("share", ("3_10", "lone_bridge"), (states.count(state) / len(states) for state in "GB")),
        **_name_values("bridges", ("parallel", "antiparallel"), np.sqrt(bridges)),
        **_name_values("share", ("parallel", "antiparallel"), np.sqrt(bridges / len(residues))),
        "helix_length": np.sqrt(np.mean(helices)),
        "longest_helix": np.sqrt(max(helices)),
        "strand_length": np.mean(strands),
        "longest_loop": np.log1p(max(loops)),
    }


def _describe_packing(residues: Residues) -> Descriptors:
    length = len(residues)
    is_contact = residues.is_contact
    contacts = residues.build_weighted_graph(is_contact)
    separations = residues.separations[is_contact]
    degrees = contacts.sum(axis=1)
    neighbour_counts = np.diff(residues.distances.indptr)
    contact_order = separations.sum() / max(len(separations), 1)
    variances = np.linalg.eigvalsh(np.cov(residues.chain.residue_centres.T, bias=True)) + 1
    class_pairs = map("_".join, combinations_with_replacement(CLASSES, 2))
    class_contacts = (residues.classes.T @ (contacts @ residues.classes))[np.triu_indices(len(CLASSES))] / length
    return {
        **{
            f"contacts_beyond_{min_separation}": np.sum(separations > min_separation) / length
            for min_separation in (2, 12, 50, 120)
        },
        **_name_values("contacts", class_pairs, np.sqrt(class_contacts)),
        "log_contact_order": np.log1p(contact_order),
        "relative_contact_order": contact_order / length,
        "degree_spread": degrees.std(),
        "share_loose": np.mean(degrees < 2),
        "crowding": neighbour_counts.mean(),
        "most_crowded": neighbour_counts.max(),
        "radius_for_its_size": np.log(np.sqrt(variances.sum()) / length**0.38),
        **_name_values("axis", ("shortest", "longest"), variances[[0, 2]] / variances.sum()),
    }
