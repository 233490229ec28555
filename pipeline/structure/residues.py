"""Grouping one chain id's atoms into residues, wherever the file lists them."""

from typing import NamedTuple

import numpy as np

from pipeline.arrays import Ints, Mask
from pipeline.structure.amino_acids import is_amino_acid
from pipeline.structure.atoms import (
    ALPHA_CARBON,
    HETERO,
    Atoms,
    compute_distances,
    filter_changes,
    get_label_keys,
    select_atoms,
)

_MIN_RESIDUE_SEPARATION = 2.5  # Å between atoms of one name in successive residues; conformers are closer
_KEY_SPACING = 1e7  # Å; exceeds every distance, so that a spatial search never prefers another residue label


class GroupedAtoms(NamedTuple):
    atoms: Atoms  # sorted by `residue`; each residue has one atom named CA, and no atom name twice
    incomplete_residues: Atoms  # one atom for each amino acid that was dropped because it has no CA
    conflicting_atoms: Atoms  # dropped atoms that repeat a name and a conformer id at another position


def group_residues(atoms: Atoms) -> GroupedAtoms:
    """Set the `residue` column, and keep the first conformer. Residues are in the order of their Cα atoms."""
    atoms = _drop_alternative_residues(atoms)
    labels = get_label_keys(atoms)
    is_run_start = _filter_run_starts(atoms, labels)
    run_indices = is_run_start.cumsum() - 1
    anchors = _find_anchors(atoms, labels, run_indices)
    residue_by_run = np.full(run_indices[-1] + 1, -1)
    residue_by_run[run_indices[anchors]] = np.arange(len(anchors))
    residues = residue_by_run[run_indices]

    incomplete_residues = atoms[:0]
    if (residues < 0).any():
        _attach_detached_atoms(atoms, labels, anchors, residues)
        heads = atoms[(residues < 0) & is_run_start & (atoms["conformer"] == 0) & (atoms["record"] != HETERO)]
        heads = heads[np.array([is_amino_acid(name) for name in heads["residue_name"].tolist()], bool)]
        incomplete_residues = heads[np.sort(np.unique(get_label_keys(heads), return_index=True)[1])]
    atoms["residue"] = residues
    atoms = select_atoms(atoms, residues >= 0)
    if (np.diff(atoms["residue"]) < 0).any():
        atoms = atoms.take(atoms["residue"].argsort(kind="stable"))
    atoms, conflicting_atoms = _drop_repeated_names(atoms)
    return GroupedAtoms(atoms, incomplete_residues, conflicting_atoms)


def _drop_alternative_residues(atoms: Atoms) -> Atoms:
    """Drop the second of two residue types that are alternative conformers at one position."""
    if not atoms["conformer"].any():
        return atoms
    is_first = filter_changes(get_label_keys(atoms))
    first_names = atoms["residue_name"][is_first][is_first.cumsum() - 1]
    return select_atoms(atoms, (atoms["residue_name"] == first_names) | (atoms["conformer"] == 0))


def _filter_run_starts(atoms: Atoms, labels: Ints) -> Mask:
    """Mark where the label or the residue name changes, and where another residue follows with the same ones."""
    is_start = filter_changes(labels, atoms["residue_name"])
    first_rows = np.flatnonzero(is_start)[is_start.cumsum() - 1]
    names, conformers = atoms["name"], atoms["conformer"]
    rows = np.flatnonzero((names == names[first_rows]) & (conformers == conformers[first_rows]))
    previous, current = rows[:-1], rows[1:]
    is_distant = compute_distances(atoms["position"][previous], atoms["position"][current]) > _MIN_RESIDUE_SEPARATION
    is_start[current[is_distant & ((current - previous > 1) | (names[current] == ALPHA_CARBON))]] = True
    return is_start


def _find_anchors(atoms: Atoms, labels: Ints, run_indices: Ints) -> Ints:
    """Return the rows of the Cα atoms that each define a residue: not later conformers, and not duplicated records."""
    rows = np.flatnonzero(atoms["name"] == ALPHA_CARBON)
    rows = rows[filter_changes(run_indices[rows])]
    _, first_indices, label_indices = np.unique(labels[rows], return_index=True, return_inverse=True)
    if len(first_indices) == len(rows):
        return rows
    current, first = atoms[rows], atoms[rows[first_indices[label_indices]]]
    distances = compute_distances(current["position"], first["position"])
    is_conformer = (current["conformer"] != first["conformer"]) & (current["conformer"] != 0)
    is_conformer &= (first["conformer"] != 0) | (distances < _MIN_RESIDUE_SEPARATION)
    is_duplicate = (current["row"] != first["row"]) & (distances == 0) & (current["segment"] == first["segment"])
    is_whole_copy = is_duplicate.sum() >= len(first_indices)
    return rows[~is_conformer & (is_whole_copy | ~is_duplicate)]


def _attach_detached_atoms(atoms: Atoms, labels: Ints, anchors: Ints, residues: Ints) -> None:
    """Give each atom with -1 in `residues` to the nearest anchor that has its label and residue name, if any has."""
    rows = np.flatnonzero(residues < 0)
    rows = rows[np.isin(labels[rows], labels[anchors])]
    rows = rows[np.isin(atoms["residue_name"][rows], atoms["residue_name"][anchors])]
    if not len(rows):
        return
    from scipy.spatial import KDTree  # slow to import, and most files have no detached atoms

    all_rows = np.concatenate((anchors, rows))
    residue_keys = np.column_stack((labels[all_rows], atoms["residue_name"][all_rows].view("i8")))
    keys = np.unique(residue_keys, axis=0, return_inverse=True)[1]
    positions = np.nan_to_num(atoms["position"][all_rows]).clip(-_KEY_SPACING / 10, _KEY_SPACING / 10)
    points = np.column_stack((positions, keys * _KEY_SPACING))
    nearest = KDTree(points[: len(anchors)]).query(points[len(anchors) :])[1]
    residues[rows] = np.where(keys[nearest] == keys[len(anchors) :], nearest, -1)


def _drop_repeated_names(atoms: Atoms) -> tuple[Atoms, Atoms]:
    """Keep the first atom of each name in each residue. Also return the dropped atoms that conflict with it."""
    order = np.lexsort((atoms["name"], atoms["residue"]))
    indices = np.flatnonzero(~filter_changes(atoms["residue"][order], atoms["name"][order]))
    if not len(indices):
        return atoms, atoms[:0]
    repeated, previous = atoms.take(order[indices]), atoms.take(order[indices - 1])
    has_moved = (repeated["position"] != previous["position"]).any(axis=1)
    is_conflict = (repeated["conformer"] == previous["conformer"]) & has_moved
    is_retained = np.ones(len(atoms), bool)
    is_retained[order[indices]] = False
    return atoms.compress(is_retained), repeated[is_conflict]
