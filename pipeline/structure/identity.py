"""Which entry a file holds, and what in the file says so."""

import re
from collections.abc import Collection
from enum import StrEnum
from typing import NamedTuple

from pipeline.structure.file_names import get_file_stem, get_structure_extension
from pipeline.structure.identifiers import UNIPROT_ACCESSION, parse_alphafold_version, parse_wwpdb_id, split_file_name

_ACCESSION_IN_TITLE = re.compile(rf"\(({UNIPROT_ACCESSION})\)\Z")


class Evidence(StrEnum):
    """Why a chain may belong to the wwPDB entry whose id it has, from the weakest reason to the strongest."""

    NONE = "none"  # a predicted model, or a name that is no wwPDB id
    FILE_NAME = "file_name"  # such as 1bpb.pdb, or 3mer.pdb
    CHAIN_FILE_NAME = "chain_file_name"  # such as 1bpb_A.pdb, holding chain A
    RENUMBERED = "renumbered"  # it replaced a chain with records, and has other residue numbers
    RECORDS = "records"  # the file's own records, or an official source

    @property
    def strength(self) -> int:
        return list(Evidence).index(self)

    @property
    def needs_confirmation(self) -> bool:
        """Whether it counts only if a reference's ranges fit the chain exactly."""
        return self not in (Evidence.NONE, Evidence.RECORDS)


class FileFacts(NamedTuple):
    """What `identify_entry` uses of a file's contents."""

    header_id: str = ""
    title: str = ""
    experimental_method: str = ""
    chain_names: Collection[str] = ()  # empty if the only chain has a blank id
    is_predicted: bool = False


def identify_entry(file_name: str, facts: FileFacts) -> tuple[str, Evidence]:
    """Return the entry name of a file that is not from an official source, and the evidence that it is a wwPDB entry.

    >>> identify_entry("1bpb_A.pdb", FileFacts("1BPB", chain_names=["A"]))[0]
    '1bpb'
    >>> identify_entry("6bj9_model.cif", FileFacts("6BJ9", is_predicted=True))[0]
    '6bj9_model'
    """
    stem = get_file_stem(file_name)
    name, named_chain = split_file_name(file_name)
    is_other_chain = _is_other_chain(named_chain, facts.chain_names)
    if header_id := _get_recorded_id(file_name, facts):
        # 1bpb_B.pdb with only a chain A is a relabelled chain, whereas 1bpb_apo.pdb names no chain.
        names_one_chain = len(facts.chain_names) == len(named_chain) == 1 and named_chain.isalpha()
        is_relabelled = is_other_chain and names_one_chain and name == header_id
        return (stem, Evidence.NONE) if is_relabelled else (header_id, Evidence.RECORDS)
    if is_other_chain and stem.lower().startswith("pdb") and not facts.is_predicted:
        return name, Evidence.FILE_NAME  # the wwPDB's prefix marks an id, whatever follows it, as in pdb1ubi_ca.pdb
    if is_other_chain or (parse_alphafold_version(file_name) and not _may_be_alphafold_model(name, facts)):
        return stem, Evidence.NONE
    if facts.is_predicted or not parse_wwpdb_id(name):
        return name, Evidence.NONE
    return name, Evidence.CHAIN_FILE_NAME if named_chain else Evidence.FILE_NAME


def _is_other_chain(named_chain: str, chain_names: Collection[str]) -> bool:
    return bool(named_chain and chain_names) and named_chain.upper() not in map(str.upper, chain_names)


def _get_recorded_id(file_name: str, facts: FileFacts) -> str | None:
    """Return the wwPDB id in the file's records, unless a program has made it up.

    Predictors write the job's name there, and mmCIF writers the input file's name. The wwPDB writes short ids in upper
    case, and states a method.
    """
    is_cif = "cif" in get_structure_extension(file_name)
    is_from_file_name = is_cif and facts.header_id.islower() and not facts.experimental_method
    return None if facts.is_predicted or is_from_file_name else parse_wwpdb_id(facts.header_id)


def _may_be_alphafold_model(model_id: str, facts: FileFacts) -> bool:
    """Return whether the file is a prediction, and its title names no other accession than `model_id` has."""
    accession = _ACCESSION_IN_TITLE.search(facts.title)
    return facts.is_predicted and (not accession or "-F" not in model_id or accession[1] in model_id)
