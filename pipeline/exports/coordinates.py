"""Coordinates as mmCIF, which allows any chain name and residue name."""

from collections.abc import Iterator

import gemmi
import numpy as np

from pipeline.arrays import Mask
from pipeline.exports.records import ExportRecord
from pipeline.structure.amino_acids import get_element
from pipeline.structure.chain import Chain
from pipeline.structure.full_sequence import FullSequence

_OUTPUT_GROUPS = gemmi.MmcifOutputGroups(
    False, atoms=True, entity=True, entity_poly=True, entity_poly_seq=True, group_pdb=True, auth_all=True
)


def format_domains_cif(record: ExportRecord, domain_index: int | None = None) -> str:
    """Return a data block for each domain, or only for the one with `domain_index`. Its title describes `record`."""
    chain = record.unpack_chain()
    membership = record.chopping.to_membership(len(chain))
    ranges = record.chopping.to_ted(record.labels).split(",")
    document = gemmi.cif.Document()
    for index in range(len(record.chopping)) if domain_index is None else [domain_index]:
        block = document.add_new_block(record.get_domain_name(index))
        block.set_pair("_struct.title", gemmi.cif.quote(f"Domain {ranges[index]} by {record.description}"))
        structure = _build_structure(chain, membership == index, record.chain_name, record.full_sequence)
        structure.update_mmcif_block(block, _OUTPUT_GROUPS)
    return document.as_string()


def format_chain_cif(block_name: str, chain: Chain, chain_name: str, full_sequence: FullSequence | None) -> str:
    """Return the whole chain as one data block."""
    document = gemmi.cif.Document()
    structure = _build_structure(chain, np.ones(len(chain), bool), chain_name, full_sequence)
    structure.update_mmcif_block(document.add_new_block(block_name), _OUTPUT_GROUPS)
    return document.as_string()


def _build_structure(
    chain: Chain, selected: Mask, chain_name: str, full_sequence: FullSequence | None
) -> gemmi.Structure:
    """Build a structure of the residues in the mask `selected`, of shape (residues,).

    They keep their author labels, and their label_seq_id if the chain has a `full_sequence`.
    """
    selection = chain.select(selected)
    label_seq_ids = (
        np.array(full_sequence.label_seq_ids)[selected].tolist() if full_sequence else range(1, len(selection) + 1)
    )
    polymer = gemmi.Chain(chain_name)
    polymer.append_residues(list(_build_residues(selection, list(label_seq_ids))))
    model = gemmi.Model(1)
    model.add_chain(polymer)
    structure = gemmi.Structure()
    structure.add_model(model)
    structure.setup_entities()
    if full_sequence:
        structure.entities[0].full_sequence = _list_residue_names(chain, full_sequence)
    return structure


def _list_residue_names(chain: Chain, full_sequence: FullSequence) -> list[str]:
    """Return the full sequence's residue names. An observed residue keeps its own name, such as MSE."""
    names = [gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA) or "UNK" for letter in full_sequence.residues]
    for label_seq_id, name in zip(full_sequence.label_seq_ids, chain.residue_names.tolist(), strict=True):
        names[label_seq_id - 1] = name.decode(errors="replace")
    return names


def _build_residues(chain: Chain, label_seq_ids: list[int]) -> Iterator[gemmi.Residue]:
    """Yield gemmi's residues. Each atom has its residue's Cα B value, which is the only one stored."""
    atom_offsets = np.searchsorted(chain.atom_residues, range(len(chain) + 1))
    for index, label_seq_id in enumerate(label_seq_ids):
        residue = gemmi.Residue()
        residue.name = chain.residue_names[index].decode(errors="replace")
        residue.label_seq = label_seq_id
        residue.seqid = gemmi.SeqId(int(chain.residue_numbers[index]), chain.insertion_codes[index].decode() or " ")
        residue.entity_type = gemmi.EntityType.Polymer
        residue.subchain = "A"
        for atom_index in range(atom_offsets[index], atom_offsets[index + 1]):
            atom = gemmi.Atom()
            atom.name = chain.atom_names[atom_index].decode(errors="replace")
            atom.element = gemmi.Element(get_element(chain.atom_names[atom_index]))
            atom.pos = gemmi.Position(*chain.coordinates[atom_index])
            atom.b_iso = chain.b_values[index]
            residue.add_atom(atom)
        yield residue
