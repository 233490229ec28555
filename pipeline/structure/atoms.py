"""The atom table that every parser fills, and queries on it."""

import sys

import gemmi
import numpy as np
from numpy.typing import NDArray

from pipeline.arrays import Floats, Ints, Mask

MAX_ALPHA_CARBON_DISTANCE = 4.3  # Å between bonded residues; 3.8 in a trans peptide
MAX_PEPTIDE_BOND_LENGTH = 2.5  # Å; 1.33 in an ideal peptide
MISSING_NUMBER = np.iinfo(np.int32).min
HETERO = ord("H")
UNKNOWN_ENTITY = gemmi.EntityType.Unknown.value
POLYMER = gemmi.EntityType.Polymer.value
NON_POLYMER = gemmi.EntityType.NonPolymer.value

ATOM_DTYPE = np.dtype(
    [
        ("position", "3f8"),
        ("name", "u8"),  # eight bytes of text as an integer, which compares faster; see `encode_name`
        ("residue_name", "S8"),
        ("segment", "S4"),
        ("row", "i4"),  # index among the file's atom records
        ("part", "i4"),  # changes at each TER record, or with `label_asym_id`
        ("residue", "i4"),  # identifies the residue, once `group_residues` has set it
        ("number", "i4"),
        ("b_value", "f4"),
        ("insertion_code", "u1"),
        ("conformer", "u1"),  # 0 if the atom has no alternative location id
        ("record", "u1"),  # HETERO for HETATM
        ("entity_type", "u1"),
    ],
    align=True,
)

type Atoms = NDArray[np.void]


def encode_name(name: bytes) -> np.uint64:
    """Convert an atom name to its value in the `name` column."""
    return np.uint64(int.from_bytes(name.ljust(8, b"\0"), sys.byteorder))


def decode_names(names: NDArray[np.uint64]) -> NDArray[np.bytes_]:
    return np.ascontiguousarray(names).view("S8")


ALPHA_CARBON = encode_name(b"CA")


def select_atoms(atoms: Atoms, mask: Mask) -> Atoms:
    """Return `atoms[mask]`, which is `atoms` itself if `mask` is all true."""
    return atoms if mask.all() else atoms.compress(mask)


def get_alpha_carbons(atoms: Atoms) -> Atoms:
    return atoms.compress(atoms["name"] == ALPHA_CARBON)


def get_distinct_names(atoms: Atoms) -> list[bytes]:
    return decode_names(np.unique(atoms["name"])).tolist()


def filter_names(atoms: Atoms, names: list[bytes]) -> Mask:
    return np.isin(atoms["name"], np.array(names, "S8").view("u8"))


def filter_changes(*columns: np.ndarray) -> Mask:
    """Mark the first row, and each row that differs from its predecessor in any of `columns`."""
    changes = np.zeros(len(columns[0]), bool)
    changes[:1] = True
    for column in columns:
        changes[1:] |= column[1:] != column[:-1]
    return changes


def get_label_keys(atoms: Atoms) -> Ints:
    """Return an integer for each atom that sorts by residue number, then by insertion code."""
    return atoms["number"].astype(np.int64) * 256 + atoms["insertion_code"]


def get_residue_indices(atoms: Atoms) -> Ints:
    return filter_changes(atoms["residue"]).cumsum() - 1


def get_positions(atoms: Atoms, residue_indices: Ints, name: bytes) -> Floats:
    """Return the (residues, 3) positions of the atom `name`, with NaN for the residues that lack it."""
    rows = np.flatnonzero(atoms["name"] == encode_name(name))
    positions = np.full((residue_indices[-1] + 1, 3), np.nan)
    positions[residue_indices.take(rows)] = atoms.take(rows)["position"]
    return positions


def compute_distances(first: Floats, second: Floats) -> Floats:
    offsets = first - second
    return np.sqrt(np.einsum("...i,...i", offsets, offsets))


def filter_peptide_bonds(alpha_carbons: Floats, nitrogens: Floats, carbons: Floats) -> Mask:
    """Mark the bonded pairs of successive residues. Where N or C is NaN, the Cα distance alone decides."""
    is_close = compute_distances(alpha_carbons[:-1], alpha_carbons[1:]) < MAX_ALPHA_CARBON_DISTANCE
    return is_close & ~(compute_distances(carbons[:-1], nitrogens[1:]) > MAX_PEPTIDE_BOND_LENGTH)


def get_backbone(atoms: Atoms, residue_indices: Ints) -> Floats:
    """Return the (3, residues, 3) positions of CA, N and C, in the order that `filter_peptide_bonds` takes."""
    return np.array([get_positions(atoms, residue_indices, name) for name in (b"CA", b"N", b"C")])


def group_by_chain(atoms: Atoms, chain_indices: Ints, chain_ids: list[str]) -> dict[str, Atoms]:
    """Split `atoms` by their indices into `chain_ids`. Chains and atoms keep their file order."""
    if (chain_indices == chain_indices[0]).all():
        return {chain_ids[chain_indices[0]]: atoms}
    order = chain_indices.argsort(kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(chain_indices[order])) + 1)
    return {chain_ids[chain_indices[rows[0]]]: atoms.take(rows) for rows in sorted(groups, key=lambda rows: rows[0])}
