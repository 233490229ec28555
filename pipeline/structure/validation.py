"""Checking that what was read is a protein chain, so that a misread file gives an error instead of a result."""

import numpy as np

from pipeline.arrays import Floats
from pipeline.errors import InputError
from pipeline.structure.amino_acids import is_amino_acid
from pipeline.structure.atoms import (
    ALPHA_CARBON,
    HETERO,
    MISSING_NUMBER,
    Atoms,
    compute_distances,
    decode_names,
    get_alpha_carbons,
    get_label_keys,
    get_positions,
    get_residue_indices,
)
from pipeline.structure.residue_numbers import FIRST_OVERFLOW

MAX_COORDINATE = 100_000  # Å
MAX_ATOM_DISTANCE = 15  # Å from the Cα of its amino acid; arginine reaches 7.5
_MIN_FAULT_COUNT = 4  # fewer faults of one kind never reject a chain, however short it is
_MIN_FLAT_RESIDUE_COUNT = 20
_MAX_FAULT_SHARE = 0.25
_MAX_BOND_FAULT_SHARE = 0.1
_MAX_MEDIAN_ERROR = 0.07  # relative to the ideal length
_CARBONYL_BOND_LENGTH = 1.52  # Å, from Cα to C
_CARBONYL_BOND_TOLERANCE = 0.3
_ALPHA_CARBON_DISTANCE = 3.8
_CIS_TOLERANCE = 1.1  # Å; covers the 2.9 Å of a cis peptide
_UNRELAXED_TOLERANCE = 3.5  # Å; predictors build rigid residues, but join them loosely where confidence is low


def check_dropped_atoms(protein: Atoms, incomplete_residues: Atoms, conflicting_atoms: Atoms) -> None:
    """Raise InputError if a large share of the residues lost all their atoms, or atoms with duplicate names."""
    residue_count = int((protein["name"] == ALPHA_CARBON).sum())
    if _exceeds_share(len(incomplete_residues), residue_count + len(incomplete_residues), _MAX_FAULT_SHARE):
        raise InputError(
            f"{len(incomplete_residues)} amino acids have no atom named CA, "
            f"starting with {_describe_residue(incomplete_residues[0])}"
        )
    if not len(conflicting_atoms):
        return
    conflicting_atoms = conflicting_atoms[np.isin(conflicting_atoms["residue"], protein["residue"])]
    if _exceeds_share(fault_count := len(np.unique(conflicting_atoms["residue"])), residue_count, _MAX_FAULT_SHARE):
        raise InputError(
            f"{fault_count} residues have duplicate atoms with different coordinates and no alternative location id, "
            f"such as {_describe_atom(conflicting_atoms, 0)}"
        )


def check_molecule(atoms: Atoms) -> None:
    """Raise InputError if the coordinates, the numbering or the bond geometry of `atoms` are not a protein's."""
    if not (is_valid := np.abs(atoms["position"]) < MAX_COORDINATE).all():
        atom = _describe_atom(atoms, int(is_valid.all(axis=1).argmin()))
        raise InputError(f"a coordinate is missing, or not a number within ±{MAX_COORDINATE} Å, in {atom}")
    alpha_carbons = get_alpha_carbons(atoms)
    _check_numbering(alpha_carbons)
    _check_geometry(atoms, alpha_carbons)


def _check_numbering(alpha_carbons: Atoms) -> None:
    numbers = alpha_carbons["number"]
    if (is_missing := numbers == MISSING_NUMBER).any():
        index = int(is_missing.argmax())
        name = alpha_carbons["residue_name"][index].decode()
        raise InputError(f"a residue has no number: {name}, at position {index + 1} of the chain")
    is_repeat = np.diff(get_label_keys(alpha_carbons)) == 0
    if _exceeds_share(int(is_repeat.sum()), len(numbers), _MAX_FAULT_SHARE):
        raise InputError(
            f"{is_repeat.sum()} residues have the same number as the residue before them, "
            f"starting with {_describe_residue(alpha_carbons[is_repeat.argmax() + 1])}"
        )
    if ((numbers[:-1] == FIRST_OVERFLOW - 1) & (numbers[1:] == FIRST_OVERFLOW // 10)).any():
        raise InputError("the residue numbers after 9999 have lost their last digit")


def _check_geometry(atoms: Atoms, alpha_carbons: Atoms) -> None:
    residues, positions = get_residue_indices(atoms), alpha_carbons["position"]
    bond_lengths = compute_distances(positions, get_positions(atoms, residues, b"C"))
    bond_lengths = bond_lengths[~np.isnan(bond_lengths)]
    number_steps = np.diff(alpha_carbons["number"])
    is_successor = (number_steps == 0) | (number_steps == 1)
    steps = compute_distances(positions[:-1], positions[1:])[is_successor]
    has_backbone = 2 * len(bond_lengths) > len(positions)
    step_name = "distance between successive Cα atoms"
    if len(positions) >= _MIN_FLAT_RESIDUE_COUNT and not (extents := np.ptp(positions, axis=0)).all():
        raise InputError(f"all Cα atoms have the same {'xyz'[extents.argmin()]} coordinate: a column is missing")
    if has_backbone:
        _check_median(bond_lengths, _CARBONYL_BOND_LENGTH, "Cα–C bond length")
        _check_spread(
            bond_lengths, _CARBONYL_BOND_LENGTH, _CARBONYL_BOND_TOLERANCE, _MAX_BOND_FAULT_SHARE, "Cα–C bond length"
        )
    else:
        _check_median(steps, _ALPHA_CARBON_DISTANCE, step_name)
    tolerance = _UNRELAXED_TOLERANCE if has_backbone else _CIS_TOLERANCE
    _check_spread(steps, _ALPHA_CARBON_DISTANCE, tolerance, _MAX_FAULT_SHARE, step_name)

    distances = compute_distances(atoms["position"], positions.take(residues, axis=0))
    for row in np.flatnonzero(distances > MAX_ATOM_DISTANCE).tolist():
        name = atoms["residue_name"][row]
        if atoms["record"][row] != HETERO and is_amino_acid(name):  # a modified residue may be much larger
            raise InputError(
                f"{_describe_atom(atoms, row)} is {distances[row]:.1f} Å from its Cα: a coordinate is wrong, "
                "or the molecule is split across a periodic box that the file does not state"
            )


def _check_median(lengths: Floats, expected: float, quantity: str) -> None:
    if len(lengths) < _MIN_FAULT_COUNT:
        return
    median = np.sort(lengths)[len(lengths) // 2]
    if abs(median / expected - 1) > _MAX_MEDIAN_ERROR:
        is_nanometres = abs(10 * median / expected - 1) <= _MAX_MEDIAN_ERROR
        cause = "in nanometres, and must be in Å" if is_nanometres else "scaled, scrambled or in shifted columns"
        raise InputError(f"the median {quantity} is {median:.2f} instead of {expected} Å: the coordinates are {cause}")


def _check_spread(lengths: Floats, expected: float, tolerance: float, max_share: float, quantity: str) -> None:
    fault_count = int((np.abs(lengths - expected) > tolerance).sum())
    if _exceeds_share(fault_count, len(lengths), max_share):
        raise InputError(
            f"the {quantity} is not within {tolerance} of {expected} Å for {fault_count} of {len(lengths)} residues: "
            "the coordinates are distorted, scrambled or in shifted columns"
        )


def _exceeds_share(fault_count: int, total_count: int, max_share: float) -> bool:
    return fault_count >= _MIN_FAULT_COUNT and fault_count > max_share * total_count


def _describe_residue(atom: np.void) -> str:
    return f"{atom['residue_name'].decode()} {atom['number']}{chr(atom['insertion_code']).strip(' \0')}"


def _describe_atom(atoms: Atoms, row: int) -> str:
    return f"atom {decode_names(atoms['name'][row : row + 1])[0].decode()} of {_describe_residue(atoms[row])}"
