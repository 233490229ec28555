"""Labelled sets, which are structures with reference choppings, and other methods' answers for them."""

from dataclasses import dataclass
from pathlib import Path

from pipeline.domains.chopping import Chopping, LabelRange, parse_ted
from pipeline.errors import ChopboardError, InputError
from pipeline.evaluation.structure_set import find_by_entry, find_by_path, raise_input_error
from pipeline.io.tables import read_table
from pipeline.io.text import read_lines
from pipeline.references.holland import parse_benchmark_line
from pipeline.references.locating import Locator
from pipeline.solubility.measurements import MeasurementOptions, find_measurement_columns
from pipeline.structure.chain import Chain
from pipeline.structure.inputs import OnInputError, StructureInput
from pipeline.structure.reading import read_entry

REFERENCE_COLUMNS = ("cath", "scop", "reference")

type Domains = list[list[LabelRange]]
type Answers = dict[str, dict[str, Domains]]  # by file name, then by chain id, which is "" if the table has none


@dataclass(frozen=True)
class LabelledChain:
    name: str  # for messages
    files: list[StructureInput]  # the candidates, one of which contains the chain
    chain: str  # empty for a file's only protein chain
    references: dict[str, Domains]
    group: str = ""  # related chains share a group, which a validation split never divides
    may_be_lowercased: bool = False  # the chain id may have been lower-cased
    superfamilies: tuple[str, ...] = ()  # of CATH's domains, in their order

    @property
    def is_multi_domain(self) -> bool:
        """Whether any reference has several domains. This is the classifier's target."""
        return any(len(domains) > 1 for domains in self.references.values())

    @property
    def is_multi_domain_by_all(self) -> bool:
        return all(len(domains) > 1 for domains in self.references.values())

    def load(self) -> LoadedChain:
        """Read the chain and locate the references in it. Raise InputError if no file has the chain."""
        for structure in self.files:
            entry = read_entry(structure.file)
            if not self.chain and len(entry.chain_names) > 1:
                raise InputError("the file has several protein chains, so the labels need a `chain` column")
            for name in (self.chain.upper(), self.chain) if self.may_be_lowercased else (self.chain,):
                if not name or name in entry.chain_names:
                    name = name or entry.chain_names[0]
                    locator = Locator(entry.get_chain(name).labels)
                    references = {
                        source: locator.locate_chopping(domains) for source, domains in self.references.items()
                    }
                    return LoadedChain(structure.name, name, entry.get_chain(name), references)
        file_names = ", ".join(structure.name for structure in self.files)
        raise InputError(f"no such protein chain in {file_names}" if file_names else "no structure file found")


@dataclass(frozen=True)
class LoadedChain:
    file_name: str
    chain_name: str
    chain: Chain
    references: dict[str, Chopping]


def is_solubility_table(path: Path, options: MeasurementOptions) -> bool:
    """Return whether `path` has solubilities and no reference column, or `options` has a non-default value."""
    if options != MeasurementOptions():
        return True
    try:
        return not set(find_measurement_columns(path, options)) & set(REFERENCE_COLUMNS)
    except InputError:
        return path.suffix.lower() == ".xlsx"


def read_labelled_chains(
    path: Path, structures: Path, on_error: OnInputError = raise_input_error
) -> list[LabelledChain]:
    """Read a table with `file` and reference columns, or one of Holland's benchmark files.

    `structures` is a directory or an archive. `on_error` is called for each unreadable archive or member.
    """
    try:
        lines = read_lines(path)
        if records := _parse_benchmark(lines):
            files = find_by_entry(structures, [entry for entry, _, _ in records], on_error)
            return [
                LabelledChain(
                    f"{entry} chain {chain}", files[entry], chain, {"reference": domains}, may_be_lowercased=True
                )
                for entry, chain, domains in records
            ]
        return _parse_reference_table(lines, structures, on_error)
    except InputError as error:
        raise ChopboardError(f"{path}: {error}") from error


def read_answers(path: Path) -> Answers:
    """Read a table with `file` and `chopping`, and keep the first row of each chain."""
    answers: Answers = {}
    try:
        for line_number, row in read_table(read_lines(path), ["file", "chopping"]):
            by_chain = answers.setdefault(Path(row["file"]).name, {})
            by_chain.setdefault(row.get("chain", ""), _parse_chopping_cell(line_number, row["chopping"]))
    except InputError as error:
        raise ChopboardError(f"{path}: {error}") from error
    return answers


def _parse_reference_table(lines: list[str], structures: Path, on_error: OnInputError) -> list[LabelledChain]:
    rows = []
    for line_number, row in read_table(lines, ["file"]):
        references = {name: _parse_chopping_cell(line_number, row[name]) for name in REFERENCE_COLUMNS if row.get(name)}
        if not references:
            raise InputError(f"line {line_number}: no chopping in the columns {', '.join(REFERENCE_COLUMNS)}")
        rows.append((row, references))
    if not rows:
        raise InputError("no labelled chains")
    files = find_by_path(structures, [row["file"] for row, _ in rows], on_error)
    labelled_chains = []
    for row, references in rows:
        if file := files.get(row["file"]):
            chain = row.get("chain", "")
            group = row.get("group", "")
            name = f"{file.location}: chain {chain}" if chain else str(file.location)
            superfamilies = tuple(row.get("superfamilies", "").split())
            labelled_chains.append(LabelledChain(name, [file], chain, references, group, superfamilies=superfamilies))
    return labelled_chains


def _parse_benchmark(lines: list[str]) -> list[tuple[str, str, Domains]]:
    """Return the entry, chain and domains of each line of a Holland benchmark file, or nothing for another format."""
    records: list[tuple[str, str, Domains]] = []
    for line_number, line in enumerate(lines, 1):
        if record := parse_benchmark_line(line):
            records.append(record)
        elif records and line.strip(' \t\n,;"') and not line.startswith("#"):
            raise InputError(f"line {line_number}: expected a chain, a domain count and domains in brackets")
    return records


def _parse_chopping_cell(line_number: int, text: str) -> Domains:
    try:
        return parse_ted(text)
    except InputError as error:
        raise InputError(f"line {line_number}: {error}") from error
