"""Choosing a chain's protein atoms: no water, ligands, nucleotides, hydrogens or second conformers."""

import numpy as np

from pipeline.arrays import Floats, Ints, Mask
from pipeline.errors import InputError
from pipeline.structure.amino_acids import is_amino_acid
from pipeline.structure.atoms import (
    ALPHA_CARBON,
    HETERO,
    MAX_ALPHA_CARBON_DISTANCE,
    MAX_PEPTIDE_BOND_LENGTH,
    POLYMER,
    UNKNOWN_ENTITY,
    Atoms,
    compute_distances,
    decode_names,
    encode_name,
    filter_peptide_bonds,
    get_alpha_carbons,
    get_backbone,
    get_label_keys,
    get_residue_indices,
    select_atoms,
)
from pipeline.structure.chain import Chain
from pipeline.structure.residues import group_residues
from pipeline.structure.simulation import filter_placeholders, select_heavy_atoms
from pipeline.structure.validation import check_dropped_atoms, check_molecule

MAX_CHAIN_LENGTH = 10_000


def select_protein(atoms: Atoms) -> Atoms:
    """Return the protein among one author chain's `atoms`. Each of its residues has one atom named CA.

    Raises InputError if too many atoms have to be dropped.
    """
    atoms = select_heavy_atoms(atoms)
    if not len(atoms):
        return atoms
    is_placeholder, is_alpha_carbon = filter_placeholders(atoms), atoms["name"] == ALPHA_CARBON
    if is_alpha_carbon.sum() > 1 and is_placeholder[is_alpha_carbon].all():
        raise InputError("the atoms overlap: their coordinates are placeholders, such as (0, 0, 0)")
    if is_placeholder.all():
        return atoms[:0]
    grouped = group_residues(select_atoms(atoms, ~is_placeholder))
    protein = _select_protein_residues(grouped.atoms) if len(grouped.atoms) else grouped.atoms
    check_dropped_atoms(protein, grouped.incomplete_residues, grouped.conflicting_atoms)
    return protein


def build_chain(atoms: Atoms) -> Chain:
    """Convert one molecule's `atoms`. Raises InputError if they fail validation."""
    alpha_carbons = get_alpha_carbons(atoms)
    if len(alpha_carbons) > MAX_CHAIN_LENGTH:
        raise InputError(f"{len(alpha_carbons)} residues are more than the limit of {MAX_CHAIN_LENGTH}")
    check_molecule(atoms)
    insertion_codes = alpha_carbons["insertion_code"].copy().view("S1")
    return Chain(
        residue_names=alpha_carbons["residue_name"].copy(),
        residue_numbers=alpha_carbons["number"].copy(),
        insertion_codes=np.where(np.strings.isalpha(insertion_codes), insertion_codes, b""),
        b_values=np.nan_to_num(alpha_carbons["b_value"]),
        atom_residues=get_residue_indices(atoms),
        atom_names=decode_names(atoms["name"].copy()),
        coordinates=np.rint(atoms["position"] * 1000) / 1000,
    )


def _select_protein_residues(atoms: Atoms) -> Atoms:
    """Keep amino acids that the file counts as polymer, and any residue whose backbone is bonded into the chain."""
    residues, alpha_carbons = get_residue_indices(atoms), get_alpha_carbons(atoms)
    is_known = np.fromiter(map(is_amino_acid, alpha_carbons["residue_name"].tolist()), bool)
    is_backbone = (atoms["name"] == encode_name(b"N")) | (atoms["name"] == encode_name(b"C"))
    order = np.flatnonzero(is_known | (np.bincount(residues, is_backbone) == 2))
    if not len(order):
        return atoms[:0]
    backbone = get_backbone(atoms, residues)
    order = order[_find_chain_order(alpha_carbons[order], backbone[:, order])]
    order = order[_filter_polymer(alpha_carbons.take(order), backbone[:, order], is_known[order])]

    ranks = np.full(len(alpha_carbons), -1)
    ranks[order] = np.arange(len(order))
    atom_ranks = ranks[residues]
    atoms = select_atoms(atoms, atom_ranks >= 0)
    return atoms.take(atom_ranks[atom_ranks >= 0].argsort(kind="stable")) if (np.diff(order) < 0).any() else atoms


def _find_chain_order(alpha_carbons: Atoms, backbone: Floats) -> Ints:
    """Return the file's order of the residues, or their order by number if that has more peptide bonds.

    Some programs list modified residues after all others, and a PDBQT torsion tree lists residues in any order.
    """
    labels, file_order = get_label_keys(alpha_carbons), np.arange(len(alpha_carbons))
    if (np.diff(labels) > 0).all() or len(np.unique(labels)) < len(labels):
        return file_order
    orders = [file_order, alpha_carbons["number"].argsort(kind="stable"), labels.argsort()]
    return max(orders, key=lambda order: int(filter_peptide_bonds(*backbone[:, order]).sum()))


def _filter_polymer(alpha_carbons: Atoms, backbone: Floats, is_known: Mask) -> Mask:
    def filter_ends(is_linked: Mask) -> Mask:
        return np.append(is_linked, False) | np.append(False, is_linked)

    positions, nitrogens, carbons = backbone
    is_bonded = filter_ends(compute_distances(positions[:-1], positions[1:]) < MAX_ALPHA_CARBON_DISTANCE)
    # The entity type is unknown in a PDB file that has no TER record.
    is_hetero = alpha_carbons["record"] == HETERO
    is_unknown = alpha_carbons["entity_type"] == UNKNOWN_ENTITY
    is_polymer = alpha_carbons["entity_type"] == POLYMER
    is_declared_ligand = is_hetero & ~is_polymer & ~is_unknown
    if is_declared_ligand.any():  # a modified residue may be listed after the TER record
        has_peptide_bond = compute_distances(carbons[:-1], nitrogens[1:]) < MAX_PEPTIDE_BOND_LENGTH
        is_successor = has_peptide_bond & (np.diff(alpha_carbons["number"]) == 1)
        fragments = np.append(0, (~is_successor).cumsum())
        is_declared_ligand &= np.bincount(fragments, ~is_declared_ligand)[fragments] == 0
    is_selected = is_known & (is_polymer | is_unknown & ~is_hetero) | is_bonded & ~is_declared_ligand
    # After a TER record, an isolated residue in ATOM records belongs to the chain if the chain continues after it.
    return is_selected | is_known & ~is_hetero & np.logical_or.accumulate(is_selected[::-1])[::-1]
