"""Mapping a predictor's tokens, which index its PAE matrix, to the residues of protein chains.

A standard amino acid or nucleotide is one token, and a ligand has one token for each heavy atom. A modified residue has
one for each heavy atom in AlphaFold 3 and Boltz-1, where its Cα atom represents it, and a single token in Boltz-2.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import gemmi
import numpy as np

from pipeline.arrays import Ints
from pipeline.errors import InputError
from pipeline.io.files import File, read_bytes
from pipeline.structure.chain import Chain

TokenLabel = tuple[str, int]  # chain id and residue number

_STANDARD_RESIDUES = frozenset(
    "ALA ARG ASN ASP CYS GLN GLU GLY HIS ILE LEU LYS MET PHE PRO SER THR TRP TYR VAL UNK "  # noqa: SIM905
    "A C G U N DA DC DG DT DN".split()
)


class _Residue(NamedTuple):
    label: TokenLabel
    atom_count: int
    is_standard: bool
    is_polymer: bool


def map_sequential_tokens(token_count: int, model_file: File, chains: Mapping[str, Chain]) -> dict[str, Ints]:
    """Return each chain's token indices, for a matrix whose tokens follow the order of the residues in `model_file`."""
    lengths = [len(chain) for chain in chains.values()]
    if token_count == sum(lengths):
        return dict(zip(chains, np.split(np.arange(token_count), np.cumsum(lengths)[:-1]), strict=False))
    residues, expected_counts = _list_residues(model_file), []
    for is_modified_one_token in (False, True):
        labels: list[TokenLabel] = []
        for residue in residues:
            is_one_token = residue.is_standard or (is_modified_one_token and residue.is_polymer)
            labels += [residue.label] * (1 if is_one_token else residue.atom_count)
        if len(labels) == token_count:
            return map_labelled_tokens(labels, model_file, chains)
        expected_counts.append(str(len(labels)))
    expected = " or ".join(dict.fromkeys(expected_counts))
    raise InputError(f"the matrix has {token_count} rows, but the model has {expected} tokens")


def map_labelled_tokens(labels: Sequence[TokenLabel], model_file: File, chains: Mapping[str, Chain]) -> dict[str, Ints]:
    """Return each chain's token indices, given the chain id and residue number of every token."""
    tokens_by_chain: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, (chain_name, residue_number) in enumerate(labels):
        tokens_by_chain[chain_name][residue_number].append(index)
    token_indices = {}
    for name, chain in chains.items():
        tokens, numbers = tokens_by_chain[name], chain.residue_numbers.tolist()
        if missing := [number for number in numbers if number not in tokens]:
            raise InputError(f"the matrix has no token for residue {missing[0]} of chain {name}")
        # A residue without a Cα atom, such as a terminal cap, has tokens and is in the file, but is not in `chain`.
        extra_labels = {(name, number) for number in tokens.keys() - numbers}
        if extra_labels and not extra_labels <= {residue.label for residue in _list_residues(model_file)}:
            raise InputError(f"chain {name} has {len(tokens)} residues in the matrix, but {len(chain)} in the model")
        first_atoms = np.searchsorted(chain.atom_residues, np.arange(len(chain)))
        alpha_carbon_offsets = np.flatnonzero(chain.atom_names == b"CA") - first_atoms
        token_indices[name] = np.array(
            [
                tokens[number][min(offset, len(tokens[number]) - 1)]
                for number, offset in zip(numbers, alpha_carbon_offsets.tolist(), strict=True)
            ]
        )
    return token_indices


def _list_residues(model_file: File) -> list[_Residue]:
    """Return every residue of the first model in file order, including ligands and nucleotides."""
    try:
        structure = gemmi.read_structure_string(read_bytes(model_file), False, gemmi.CoorFormat.Detect)
        model = structure[0]
    except (RuntimeError, ValueError, IndexError) as error:
        raise InputError(
            "the matrix does not match the protein residues, and the model's other tokens are unreadable"
        ) from error
    structure.remove_hydrogens()
    structure.add_entity_types()
    return [
        _Residue(
            label=(chain.name, residue.seqid.num or 0),
            atom_count=len(residue),
            is_standard=residue.name in _STANDARD_RESIDUES and not _is_ligand(residue),
            is_polymer=not _is_ligand(residue),
        )
        for chain in model
        for residue in chain
    ]


def _is_ligand(residue: gemmi.Residue) -> bool:
    return residue.entity_type != gemmi.EntityType.Polymer
