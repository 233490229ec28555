"""Reading a file into the form in which it is stored. This runs in worker processes."""

from pathlib import Path

from pipeline.errors import InputError, NoProteinError
from pipeline.examples import STRUCTURES
from pipeline.sources.input_files import InputFile, ReadOptions
from pipeline.store.chains.records import PackedChain, PackedEntry
from pipeline.structure.file_names import get_file_stem
from pipeline.structure.identifiers import BLANK_CHAIN_NAME, derive_entry_name, parse_wwpdb_id
from pipeline.structure.identity import Evidence, FileFacts, identify_entry
from pipeline.structure.reading import Entry, read_entry


def pack_file(options: ReadOptions, input_file: InputFile) -> PackedEntry:
    """Read and identify `input_file`. A file with no protein gives no chains; any other fault raises `InputError`."""
    source_file = None if Path(input_file.location).parent == STRUCTURES else input_file.location
    try:
        entry = read_entry(input_file.file, options.is_predicted)
    except NoProteinError:
        return PackedEntry(input_file.entry_id or derive_entry_name(Path(input_file.file.name)), source_file, [])
    stated_name = derive_entry_name(Path(input_file.file.name), entry.header_id)
    if input_file.entry_id not in (None, stated_name):
        raise InputError(f"it holds {stated_name}, and not {input_file.entry_id}")
    if not all(map(str.isprintable, [input_file.file.name, *entry.chains])):
        raise InputError("its name or a chain id contains control characters, or is not valid text")
    chains = [
        PackedChain(
            author_chain=None if entry.has_blank_chain and name == BLANK_CHAIN_NAME else name,
            sequence=chain.sequence,
            labels=chain.labels,
            checksum=chain.compute_checksum(),
            atoms=chain.pack(),
            full_sequence=entry.full_sequences.get(name),
        )
        for name, chain in entry.chains.items()
    ]
    is_predicted = any(chain.is_predicted for chain in entry.chains.values())
    if options.as_model:
        name = _get_model_name(input_file.file.name)
        evidence = Evidence.NONE
    elif options.is_official:
        name = stated_name
        evidence = Evidence.RECORDS
    else:
        name, evidence = identify_entry(input_file.file.name, _collect_facts(entry, is_predicted))
    return PackedEntry(
        name=name,
        source_file=source_file,
        chains=chains,
        title=entry.title or None,
        experimental_method=entry.experimental_method or None,
        model_count=entry.model_count,
        is_predicted=is_predicted,
        is_official=options.is_official,
        rejected=entry.rejected,
        evidence=evidence,
        fingerprint=input_file.fingerprint,
        legacy_name=stated_name,
    )


def _collect_facts(entry: Entry, is_predicted: bool) -> FileFacts:
    chain_names = [] if entry.has_blank_chain else entry.chain_names
    return FileFacts(entry.header_id, entry.title, entry.experimental_method, chain_names, is_predicted)


def _get_model_name(file_name: str) -> str:
    """Return the stem of `file_name`, with `-model` appended if it is a wwPDB id."""
    stem = get_file_stem(file_name)
    return f"{stem}-model" if parse_wwpdb_id(stem) else stem
