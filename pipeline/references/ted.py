"""Readers of the files of TED, The Encyclopedia of Domains."""

import re
from functools import partial

from pipeline.domains.chopping import parse_ted
from pipeline.errors import InputError
from pipeline.references.lines import build_line_reader, build_prefix_matcher, parse_integer, split_cells
from pipeline.references.predictions import NO_DOMAIN_VALUES, has_checksum, identify_chain, parse_answer
from pipeline.references.records import Hierarchy, Record, ReferenceDomain, ReferenceFormat

_DOMAIN_NAME = r"(AF-\S+)_TED(\d{2,3})"
_CATH_CODE_COLUMN = 13
_LEVEL_COLUMN = 14
_CATH_CODES = re.compile(r"\d+(\.\d+){2,3}(,\d+(\.\d+){2,3})*")
_TOPOLOGY_DEPTH = 3


def _parse_classification(codes: str, level: str) -> str:
    """Return the distinct CATH codes in `codes`, which has one for each method, truncated to the assignment `level`.

    At level T, Foldclass gives its nearest neighbour's superfamily, but only the topology is assigned.

    >>> [_parse_classification(*row) for row in [("1.10.10.10", "H"), ("1.10.10.10", "T"), ("1.10.260,1.10.260", "T")]]
    ['1.10.10.10', '1.10.10', '1.10.260']
    """
    if codes.lower() in NO_DOMAIN_VALUES:
        return ""
    if not _CATH_CODES.fullmatch(codes):
        raise InputError(f"{codes[:40]!r} is not a CATH label such as 3.40.50.300")
    depth = _TOPOLOGY_DEPTH if level.upper() == "T" else None
    return ",".join(dict.fromkeys(".".join(code.split(".")[:depth]) for code in codes.split(",")))


def _parse_summary(fields: list[str]) -> list[ReferenceDomain]:
    """Parse `AF-A0A000-F1-model_v4_TED01`, a checksum, the consensus level, the segments, and 17 more columns."""
    if len(fields) <= _LEVEL_COLUMN or len(parse_ted(fields[3])) != 1:
        raise InputError("expected a domain, a checksum, a consensus level, segments and eleven more columns")
    model, number = re.findall(_DOMAIN_NAME, fields[0], re.IGNORECASE)[0]
    classification = _parse_classification(fields[_CATH_CODE_COLUMN], fields[_LEVEL_COLUMN])
    chain_id, is_assumed = identify_chain(model)
    return [
        ReferenceDomain(
            chain_id, fields[0], fields[3], classification, ordinal=int(number), is_chain_assumed=is_assumed
        )
    ]


def _parse_consensus(fields: list[str]) -> list[Record]:
    """Parse a chain, a checksum, its length, and the counts and choppings of high, medium and low consensus.

    Low consensus means that only one method found the domain, and TED itself leaves those domains out.
    """
    if len(fields) != 9:
        raise InputError("expected a chain, a checksum, a length, three counts and three choppings")
    chopping = ",".join(part for part in fields[6:8] if part.lower() not in NO_DOMAIN_VALUES)
    domain_count = parse_integer(fields[3]) + parse_integer(fields[4])
    return parse_answer(fields[0], chopping, fields[2], str(domain_count), sequence_md5=fields[1]) if chopping else []


_build_format = partial(ReferenceFormat, "ted", is_cumulative=True, hierarchy=Hierarchy.CATH, reader_version=1)

SUMMARY = _build_format(build_line_reader(build_prefix_matcher(_DOMAIN_NAME), _parse_summary, split_cells))
CONSENSUS = _build_format(build_line_reader(has_checksum, _parse_consensus, split_cells))
