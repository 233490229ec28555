"""PDB ids, UniProt accessions and AlphaFold DB ids, as users type and list them."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pipeline.errors import InputError
from pipeline.io.tables import is_comment
from pipeline.io.text import read_lines
from pipeline.sources.directories import ErrorHandler
from pipeline.structure.identifiers import UNIPROT_ACCESSION, parse_wwpdb_id, split_file_name
from pipeline.structure.model_names import parse_model_name

ID_DESCRIPTION = "a PDB id, a UniProt accession or an AlphaFold DB id"

_LIST_EXTENSIONS = (".txt", ".csv", ".tsv", ".list", ".lst", ".ids")
_ACCESSION = re.compile(rf"(?:AF-)?({UNIPROT_ACCESSION})(?:-F\d+)?")
_ID_COLUMN = re.compile(
    r"(pdb|uniprot(kb)?|entry|accession|structure|alphafold( ?db)?|afdb|model(?=.*id)([ _]?entity)?|id)"
    r"([ _-]?(id|code|accession|ac))?s?",
    re.IGNORECASE,
)
_ATOM_RECORDS = ("ATOM  ", "HETATM", "_atom_site.")
_PROSE_COMMENT = re.compile(r"#+ [^\t]*, ")
_TRAILING_COMMENT = re.compile(r"(^|\s)#.*")


class Identifier(NamedTuple):
    text: str  # the id in the request to the provider
    is_predicted: bool  # whether the provider is AlphaFold DB
    model_id: str | None = None  # the only model to take from AlphaFold DB's response


def parse_identifier(text: str) -> Identifier | None:
    """Parse an id. A chain or a model version after it is dropped, since whole and current entries are downloaded.

    >>> [parse_identifier(text).text for text in ("1ABC", "pdb_00001abc", "1abc:B", "p00547", "af-0000000365840314")]
    ['1abc', '1abc', '1abc', 'P00547', 'AF-0000000365840314']
    >>> parse_identifier("AF-P00547-F1_A")
    Identifier(text='P00547', is_predicted=True, model_id='AF-P00547-F1')
    """
    text = text.strip()
    model_id = model[0] if (model := parse_model_name(text)) else None
    if match := _ACCESSION.fullmatch(model_id or text.upper()):
        return Identifier(match[1], True, model_id)
    if model_id:
        return Identifier(model_id, True, model_id)
    entry_id = parse_wwpdb_id(split_file_name(re.sub("[:.](?=.$)", "_", text))[0]) if "." not in text[:-2] else None
    return Identifier(entry_id, False) if entry_id else None


def is_id_list(path: Path) -> bool:
    """Return whether `path` has the extension of a list and no atom records."""
    try:
        if path.suffix.lower() not in _LIST_EXTENSIONS or not path.is_file():
            return False
        return not any(line.startswith(_ATOM_RECORDS) for line in read_lines(path))
    except InputError, OSError:  # reading it as a structure reports the cause
        return False


def read_id_list(path: Path, on_error: ErrorHandler) -> list[Identifier]:
    """Read ids between spaces or separators, or a table's column of them. Titles and comments are skipped."""
    identifiers: list[Identifier] = []
    for line_number, words, is_in_table in _read_words(path):
        parsed = [parse_identifier(word) for word in words]
        if all(parsed):
            identifiers += filter(None, parsed)
            continue
        # Among other words, four digits are a year or a count.
        unambiguous = [
            identifier for word, identifier in zip(words, parsed, strict=True) if identifier and not word.isdigit()
        ]
        if unambiguous == parsed[:1]:  # one id, and then its description
            identifiers += unambiguous
        elif identifiers or is_in_table or unambiguous[:1] == parsed[:1]:
            identifiers += unambiguous
            on_error(path.absolute(), f"line {line_number}: {words[parsed.index(None)][:40]!r} is not {ID_DESCRIPTION}")
    if not identifiers:
        raise InputError("no PDB ids, UniProt accessions or AlphaFold DB ids found")
    return list(dict.fromkeys(identifiers))


def _read_words(path: Path) -> Iterator[tuple[int, list[str], bool]]:
    """Yield each line's number, its words, and whether they are from the id column of a table."""
    header: list[str] = []
    id_column = 0
    separator = None
    has_ids = False
    for line_number, line in enumerate(read_lines(path), 1):
        line_separator = separator or next((character for character in "\t;|" if character in line), ",")
        cells = _split_cells(line_number, line, line_separator)
        id_columns = [index for index, cell in enumerate(cells) if _ID_COLUMN.fullmatch(cell.lstrip("# "))]
        if id_columns and not _PROSE_COMMENT.match(line) and (not has_ids or cells == header or len(cells) == 1):
            if sum(map(bool, cells)) > 1:
                header = cells
                separator = line_separator
                id_column = min(id_columns, key=lambda index: cells[index].lower() == "id")
            continue
        if header:
            cells = [] if is_comment(cells, len(header)) else cells[id_column : id_column + 1]
        words = _TRAILING_COMMENT.sub("", " ".join(cells)).replace(",", " ").split()
        has_ids = has_ids or bool(words and parse_identifier(words[0]) and not words[0].isdigit())
        yield line_number, [word.strip("'\"") for word in words], bool(header)


def _split_cells(line_number: int, line: str, separator: str) -> list[str]:
    try:
        is_quoted = '"' in line
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if is_quoted else None
    except csv.Error as error:
        raise InputError(f"line {line_number}: not a list of ids ({error})") from error
    return [cell.strip().strip("'") for cell in cells or line.split(separator)]
