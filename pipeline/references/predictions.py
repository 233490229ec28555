"""Readers of the output of Chainsaw, Merizo, UniDoc and other tools."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, islice
from pathlib import PureWindowsPath
from typing import TextIO

from pipeline.domains.chopping import parse_ted
from pipeline.errors import InputError
from pipeline.references.lines import build_line_reader, parse_integer, read_bounded_lines, read_by_column, split_cells
from pipeline.references.records import FailedInput, Reader, Record, ReferenceDomain, ReferenceFormat, Role
from pipeline.structure.file_names import get_file_stem
from pipeline.structure.identifiers import build_chain_id, split_file_name
from pipeline.structure.model_names import parse_model_name

NO_DOMAIN_VALUES = ("", "na", "null", "none", "nan", "-")

_FAILURE_VALUE = re.compile(r"no_ss|(segmentation )?failed.*|error", re.IGNORECASE)  # NO_SS is UniDoc's
_FAILURE_LINE = re.compile(
    r'"?(?:([^\t,;"]+?)"?[\s,;"]+(?:[0-9a-f]{32}[\s,;"]+)?segmentation failed\b|cannot find file at ([^\t,;"\n]+))',
    re.IGNORECASE,
)
_MAX_FAILURE_LINE_LENGTH = 1000
_MD5 = re.compile(r"[0-9a-f]{32}", re.IGNORECASE)
_MONOMER_ID = re.compile(r"AF-.*-F\d+")
_NAME_COLUMNS = ("file", "filename", "input", "chain_id")
_TABLE_HEADER = re.compile(rf"(?im)^(?=.*\b({'|'.join(_NAME_COLUMNS)})\b).*\bchopping\b")
_TED_TOOL = re.compile(r"(?<![a-z])(?:chainsaw|merizo|unidoc)(?![a-z])")
_CHAINSAW_HEADER = re.compile(r"(?im)^\W*chain_id\W+sequence_md5\b")
_SEVEN_COLUMNS = re.compile(r"(?i)\b[0-9a-f]{32}(?:[\t ]+\S+){5}")
_MAX_HEADER_LINE = 5
_MERIZO_COLUMNS = ["input", "nres", "nres_dom", "nres_ndr", "ndom", "piou", "runtime", "result"]


def identify_chain(file_name: str, chain_name: str = "") -> tuple[str, bool]:
    """Return the id of the chain that a row names, and whether the row omits the chain, so that A is assumed."""
    name = PureWindowsPath(file_name).name
    entry_id, file_chain_name = parse_model_name(get_file_stem(name)) or split_file_name(name)
    if chain_name and file_chain_name and chain_name.upper() != file_chain_name.upper():
        entry_id = get_file_stem(name)  # as in ingestion, a file that names another chain is a model of its own
    return build_chain_id(entry_id, chain_name or file_chain_name), not (
        chain_name or file_chain_name or _MONOMER_ID.fullmatch(entry_id)
    )


def parse_answer(
    file_name: str,
    chopping: str,
    length: str = "",
    domain_count: str = "",
    chain_name: str = "",
    sequence_md5: str = "",
) -> list[Record]:
    """Return the records of one row. The optional arguments are empty strings where the row lacks them."""
    chain_id, is_chain_assumed = identify_chain(file_name, chain_name)
    if _FAILURE_VALUE.fullmatch(chopping):
        return [FailedInput(chain_id, file_name)]
    domains = [] if chopping.lower() in NO_DOMAIN_VALUES else parse_ted(chopping)
    if domain_count and parse_integer(domain_count) != len(domains):
        raise InputError(f"the chopping has {len(domains)} domains, but the row says {domain_count}")
    empty_record = ReferenceDomain(
        chain_id,
        f"{chain_id}_00",
        "",
        role=Role.NONE,
        chain_length=parse_integer(length) if length else None,
        is_chain_assumed=is_chain_assumed,
        sequence_md5=sequence_md5.lower() if is_chain_assumed and _MD5.fullmatch(sequence_md5) else None,
    )
    return [
        empty_record._replace(name=f"{chain_id}_{number:02}", ranges="_".join(map("-".join, ranges)), role=Role.DOMAIN)
        for number, ranges in enumerate(domains, 1)
    ] or [empty_record]


def has_checksum(fields: list[str]) -> bool:
    return not re.match(r"#+( |$)", fields[0]) and any(map(_MD5.fullmatch, fields[1:3]))


def find_ted_tool(file_name: str) -> str | None:
    """Return the one tool of TED's pipeline that `file_name` names, as in `chopping_merizo.txt`."""
    tools = set(_TED_TOOL.findall(file_name.lower()))
    return tools.pop() if len(tools) == 1 else None


def _identify_tool(file_name: str, head: str) -> str | None:
    """Return the tool that wrote a file in Chainsaw's format, or None if `file_name` and `head` do not determine it.

    TED's pipeline writes all three tools' answers in Chainsaw's first six columns, without a header.
    """
    if _CHAINSAW_HEADER.search(head):
        return "chainsaw"
    return find_ted_tool(file_name) or ("chainsaw" if _SEVEN_COLUMNS.search(head) else None)


def _parse_failure(line: str) -> FailedInput | None:
    """Parse `1abc.pdb  Segmentation failed.` or `Cannot find file at 1abc.pdb`, which Merizo prints among its rows."""
    if ("ailed" in line or "annot" in line) and (match := _FAILURE_LINE.match(line[:_MAX_FAILURE_LINE_LENGTH])):
        file_name = (match[1] or match[2]).strip()
        return FailedInput(identify_chain(file_name)[0], file_name)
    return None


def _parse_chainsaw(fields: list[str]) -> list[Record]:
    """Parse `chain_id sequence_md5 nres ndom chopping confidence time_sec`."""
    if len(fields) not in (6, 7) or not _MD5.fullmatch(fields[1]):
        raise InputError("expected a file, a checksum, a length, a count, a chopping, a confidence and a time")
    file_name, sequence_md5, length, domain_count, chopping = fields[:5]
    return parse_answer(file_name, chopping, length, domain_count, sequence_md5=sequence_md5)


def _has_counts(fields: list[str]) -> bool:
    return len(fields) >= 5 and all(re.fullmatch(r"\d+([.,]0+)?", field) for field in fields[1:5])


def _parse_merizo(fields: list[str]) -> list[Record]:
    """Parse `input nres nres_dom nres_ndr ndom pIoU runtime result`."""
    if len(fields) not in (7, 8):
        raise InputError("expected a file, three lengths, a count, a confidence, a time and a chopping")
    return parse_answer(fields[0], "".join(fields[7:]), fields[1], fields[4])


def _parse_merizo_row(row: dict[str, str]) -> list[Record]:
    if failure := _parse_failure("\t".join(filter(None, row.values()))):
        return [failure]
    return parse_answer(row["input"], row["result"], row.get("nres", ""), row["ndom"])


def _read_merizo(stream: TextIO) -> Iterator[Record]:
    """Read by position, or by name below a header with other columns than Merizo's own."""
    required_columns = ["input", "ndom", "result"]
    rows = [re.findall(r"\w+", line.lower()) for line in islice(read_bounded_lines(stream), _MAX_HEADER_LINE)]
    stream.seek(0)
    if any(names != _MERIZO_COLUMNS and set(required_columns) <= set(names) for names in rows):
        return read_by_column(read_bounded_lines(stream), required_columns, _parse_merizo_row)
    return build_line_reader(_has_counts, _parse_merizo, split_cells, _parse_failure)(stream)


def _parse_chopping_row(row: dict[str, str]) -> list[Record]:
    if not (name := next((row[column] for column in _NAME_COLUMNS if row.get(column)), None)):
        raise InputError(f"no name in the columns {', '.join(_NAME_COLUMNS)}")
    if row.get("state", "").lower() == "partial" or (row.get("rank") and parse_integer(row["rank"]) != 1):
        return []  # an exported partial reference or alternative is no complete answer
    if sum(map(bool, row.values())) == 1:
        raise InputError("no chopping; write NULL where no domain was found")
    domain_count = row.get("num_domains") or row.get("ndom", "")
    return parse_answer(
        name, row["chopping"], row.get("nres", ""), domain_count, row.get("chain", ""), row.get("sequence_md5", "")
    )


def _read_choppings(stream: TextIO) -> Iterator[Record]:
    return read_by_column(read_bounded_lines(stream), ["chopping"], _parse_chopping_row)


def _deduplicate(read: Reader) -> Reader:
    """Wrap `read` for concatenated runs. A chain may be repeated, but only with the same answer or a failure."""

    def read_deduplicated(stream: TextIO) -> Iterator[Record]:
        answer_hashes: dict[str, int] = {}
        for (chain_id, is_failure), records in groupby(
            read(stream), lambda record: (record[0], type(record) is FailedInput)
        ):
            domains = tuple(dict.fromkeys(records))
            if is_failure or chain_id not in answer_hashes:
                yield from domains
            if is_failure:
                continue
            has_repeated_names = len({domain[1] for domain in domains}) < len(domains)
            if answer_hashes.setdefault(chain_id, hash(domains)) != hash(domains) or has_repeated_names:
                raise InputError(f"{chain_id} has two different answers; keep one, or give each file a chain column")

    return read_deduplicated


def _build_tool_format(source: str | None, read: Reader) -> ReferenceFormat:
    return ReferenceFormat(source, _deduplicate(read), is_method=True, is_cumulative=True, reader_version=1)


CHAINSAW = replace(
    _build_tool_format("chainsaw", build_line_reader(has_checksum, _parse_chainsaw, split_cells, _parse_failure)),
    identify_source=_identify_tool,
)
MERIZO = _build_tool_format("merizo", _read_merizo)
CHOPPINGS = replace(_build_tool_format(None, _read_choppings), signature=_TABLE_HEADER)
