"""Reading a structure file's protein chains."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from pipeline.errors import InputError, LimitError, NoProteinError
from pipeline.io.files import File
from pipeline.structure.chain import Chain
from pipeline.structure.file_names import STRUCTURE_FILES
from pipeline.structure.full_sequence import FullSequence, FullSequences, UnalignedSequence
from pipeline.structure.identifiers import BLANK_CHAIN_NAME, derive_entry_name, parse_wwpdb_id
from pipeline.structure.models import Molecule, collect_molecules
from pipeline.structure.parsed_file import ParsedFile
from pipeline.structure.parsing import parse_structure
from pipeline.structure.prediction import is_predicted_model
from pipeline.structure.selection import build_chain

MAX_CHAIN_NAME_LENGTH = 200
MAX_STATED_RESIDUE_COUNT = 10_000_000  # summed over a file's chains


@dataclass(frozen=True)
class Entry:
    """The protein chains of a file's first model, and those of later models that are other molecules."""

    name: str
    header_id: str  # the id in the file's own records, as written; empty if it has none
    title: str
    experimental_method: str
    model_count: int
    chains: dict[str, Chain]  # by author chain id, in file order
    rejected: dict[str, str]  # why each of the other protein chains cannot be used
    has_blank_chain: bool  # the chain named A has no id in the file
    full_sequences: Mapping[str, FullSequence] = field(default_factory=dict)  # for the chains whose file states one

    def get_chain(self, name: str) -> Chain:
        if name in self.rejected:
            raise InputError(self.rejected[name])
        if name not in self.chains:
            raise InputError(f"no such protein chain; the file has {', '.join(self.chain_names)}")
        return self.chains[name]

    @property
    def chain_names(self) -> list[str]:
        return [*self.chains, *self.rejected]


def read_entry(file: File, is_predicted: bool | None = None) -> Entry:
    """Read a structure file in any supported format. If `is_predicted` is None, it is inferred from the contents."""
    if isinstance(file, Path) and file.is_dir() and os.access(file, os.R_OK):
        raise InputError(f"the directory has no {STRUCTURE_FILES}")
    with np.errstate(all="ignore"):  # coordinates may be NaN or huge until `build_chain` rejects them
        parsed, molecules = _read_molecules(file)
        chains, rejected = {}, {}
        for name, molecule in molecules.items():
            try:
                chains[name] = _build_named_chain(name, molecule)
            except InputError as error:
                rejected[name] = str(error)
    if is_predicted is None:
        is_predicted = is_predicted_model(chains.values(), parsed.header, parsed.header_id, parsed.experimental_method)
    blank_names = [name for name, molecule in molecules.items() if not molecule.chain_id]
    return Entry(
        name=derive_entry_name(Path(file.name), parsed.header_id),
        header_id=parsed.header_id,
        title=" ".join(parsed.title.split()),
        experimental_method=parsed.experimental_method,
        model_count=parsed.model_count,
        # `replace` discards the cached properties, so it is called only where the default is wrong.
        chains={name: replace(chain, is_predicted=True) for name, chain in chains.items()} if is_predicted else chains,
        rejected=rejected,
        has_blank_chain=[name for name in blank_names if "-" not in name] == [BLANK_CHAIN_NAME],
        full_sequences=_collect_full_sequences(parsed, molecules, chains),
    )


def _read_molecules(file: File) -> tuple[ParsedFile, dict[str, Molecule]]:
    try:
        parsed = parse_structure(file)
        is_deposited = bool(parse_wwpdb_id(parsed.header_id) and parsed.experimental_method)
        molecules = collect_molecules(parsed, is_deposited)
    except (RuntimeError, ValueError, IndexError) as error:
        cause = re.sub(r"^(?:string|data):(\d+)\S*", r"line \1:", str(error).partition("\n")[0])
        raise InputError(f"not a valid PDB or mmCIF file ({cause.rstrip(': ')})") from error
    if not molecules:
        raise NoProteinError("no protein chain found")
    return parsed, molecules


def _build_named_chain(name: str, molecule: Molecule) -> Chain:
    if len(name) > MAX_CHAIN_NAME_LENGTH:
        raise InputError(f"its id is longer than the limit of {MAX_CHAIN_NAME_LENGTH} characters")
    if molecule.error:
        raise InputError(molecule.error)
    return build_chain(molecule.atoms)


def _collect_full_sequences(
    parsed: ParsedFile, molecules: dict[str, Molecule], chains: dict[str, Chain]
) -> FullSequences:
    unaligned = {}
    for name, chain in chains.items():
        molecule = molecules[name]
        if stated := parsed.get_stated_sequence(molecule.chain_id, molecule.alpha_carbons["row"]):
            has_conformers = np.bincount(chain.atom_residues, molecule.atoms["conformer"]) > 0
            unaligned[name] = UnalignedSequence(chain, stated, has_conformers)
    if sum(len(inputs.stated.residue_names) for inputs in unaligned.values()) > MAX_STATED_RESIDUE_COUNT:
        raise LimitError(f"the chains' stated sequences exceed the limit of {MAX_STATED_RESIDUE_COUNT:,} residues")
    return FullSequences(unaligned)
