"""Undoing what simulation and modelling programs do to a protein's atoms."""

import numpy as np

from pipeline.arrays import Floats, Mask
from pipeline.structure.amino_acids import get_element
from pipeline.structure.atoms import (
    ALPHA_CARBON,
    HETERO,
    MAX_ALPHA_CARBON_DISTANCE,
    Atoms,
    compute_distances,
    decode_names,
    encode_name,
    filter_changes,
    filter_names,
    get_alpha_carbons,
    get_distinct_names,
    get_label_keys,
    select_atoms,
)

_TERMINAL_OXYGENS = {b"O": [b"OT1", b"OC1", b"O1"], b"OXT": [b"OT2", b"OC2", b"O2", b"OT"]}
_DUMMY_PREFIXES = [b"M", b"L", b"Q"]  # virtual sites, lone pairs and pseudo-atoms
_PATCH_NAMES = [b"TER", b"ISU"]  # CHARMM's NTER, CTER and DISU, which PDB2PQR writes as some atoms' residue name
_MIN_BOX_EDGE = 15  # Å; programs write 1 where there is no box
_MIN_PLACEHOLDER_COORDINATE = 999  # Å


def select_heavy_atoms(atoms: Atoms) -> Atoms:
    """Remove hydrogens and dummy atoms, and rename CHARMM's and GROMACS's atoms as the wwPDB does."""
    names, is_standard = atoms["name"], atoms["record"] != HETERO
    distinct_names = get_distinct_names(atoms)
    for standard_name, variants in _TERMINAL_OXYGENS.items():
        if not set(variants).isdisjoint(distinct_names):
            names[filter_names(atoms, variants) & is_standard] = encode_name(standard_name)
    delta_carbons = np.flatnonzero(names == encode_name(b"CD"))
    names[delta_carbons[atoms["residue_name"][delta_carbons] == b"ILE"]] = encode_name(b"CD1")
    if b"CA1" in distinct_names:  # a chromophore fuses three residues, and has no plain CA
        names[(names == encode_name(b"CA1")) & ~is_standard] = ALPHA_CARBON
    if hydrogen_names := [name for name in distinct_names if get_element(name) in ("H", "D")]:
        atoms = select_atoms(atoms, ~filter_names(atoms, hydrogen_names))
    if dummy_names := [name for name in distinct_names if name[:1] in _DUMMY_PREFIXES]:
        atoms = select_atoms(atoms, ~filter_names(atoms, dummy_names) | (atoms["record"] == HETERO))
    _rename_patched_atoms(atoms)
    return atoms


def _rename_patched_atoms(atoms: Atoms) -> None:
    is_patched = np.logical_or.reduce([atoms["residue_name"] == name for name in _PATCH_NAMES])
    if (is_patched := is_patched & (atoms["record"] != HETERO)).any():
        label_indices = filter_changes(get_label_keys(atoms)).cumsum() - 1
        residue_names = np.full(label_indices[-1] + 1, b"UNK", "S8")
        residue_names[label_indices[~is_patched]] = atoms["residue_name"][~is_patched]
        atoms["residue_name"][is_patched] = residue_names[label_indices[is_patched]]
        atoms["conformer"][is_patched] = 0
        # DISU has the atoms of two cysteines, as 1CB, 1SG, 2CB and 2SG.
        atoms["name"][is_patched] = np.strings.lstrip(decode_names(atoms["name"][is_patched]), b"12").view("u8")


def filter_placeholders(atoms: Atoms) -> Mask:
    """Mark the atoms whose position stands for "unknown".

    Such a position is the origin, a point like (9999.999, 9999.999, 9999.999), or a point that successive atoms of one
    residue share. A single atom at the origin is real if it is near an adjacent atom, and so is a single Cα at a
    shared point.
    """
    positions = atoms["position"]
    x, y, z = positions.T
    is_diagonal = (x == y) & (y == z)
    is_placeholder = is_diagonal & ((x == 0) | (np.abs(x) >= _MIN_PLACEHOLDER_COORDINATE)) & np.isfinite(x)
    if len(rows := np.flatnonzero(is_placeholder)) == 1:
        distances = compute_distances(positions[max(rows[0] - 1, 0) : rows[0] + 2], positions[rows[0]])
        is_placeholder[rows] = len(distances) > 1 and (distances < MAX_ALPHA_CARBON_DISTANCE).sum() == 1

    rows = np.flatnonzero(~filter_changes(x, y, z, atoms["number"], atoms["conformer"]))
    rows = rows[(atoms["name"][rows] != atoms["name"][rows - 1]) & (atoms["conformer"][rows] == 0)]
    if len(rows):
        point_indices = np.unique(positions, axis=0, return_inverse=True)[1]
        is_alpha_carbon = atoms["name"] == ALPHA_CARBON
        is_only_alpha_carbon = is_alpha_carbon & (np.bincount(point_indices, is_alpha_carbon)[point_indices] == 1)
        is_placeholder |= np.isin(point_indices, point_indices[rows]) & ~is_only_alpha_carbon
    return is_placeholder


def unwrap_periodic_box(atoms: Atoms, box: Floats) -> None:
    """Join a molecule that is split across the faces of a periodic box. The rows of `box` are its edges.

    Nothing moves unless successive residues are bonded across a face.
    """
    if not np.linalg.det(box) > _MIN_BOX_EDGE**3 or not np.isfinite(atoms["position"]).all():
        return

    def compute_box_shifts(steps: Floats) -> Floats:
        return np.rint(steps @ np.linalg.inv(box)) @ box

    steps = np.diff(get_alpha_carbons(atoms)["position"], axis=0)
    is_long = np.linalg.norm(steps, axis=1) > MAX_ALPHA_CARBON_DISTANCE
    if (compute_distances(steps, compute_box_shifts(steps))[is_long] < MAX_ALPHA_CARBON_DISTANCE).any():
        atoms["position"][1:] -= compute_box_shifts(np.diff(atoms["position"], axis=0)).cumsum(axis=0)
