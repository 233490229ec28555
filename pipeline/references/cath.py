"""Readers of CATH's files."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

from pipeline.domains.chopping import LABEL_PATTERN, LABEL_RANGE
from pipeline.errors import InputError
from pipeline.references.lines import build_line_reader, build_prefix_matcher, parse_integer, split_before_text
from pipeline.references.records import (
    ClassName,
    Content,
    DomainClass,
    Hierarchy,
    ReferenceDomain,
    ReferenceFormat,
    Role,
)
from pipeline.references.regions import parse_entry_id
from pipeline.structure.identifiers import WWPDB_ID, build_chain_id

BLANK_CHAIN_NAME = "0"  # also a valid chain name, so only the structure shows which is meant

_CHAIN = rf"{WWPDB_ID}[a-z0-9]{{1,4}}"
_DOMAIN = rf"{_CHAIN}\d\d"
_SUPERFAMILY = re.compile(r"\d+(\.\d+){3}")
_SEGMENT = re.compile(rf"({LABEL_PATTERN}-{LABEL_PATTERN}):(\w+)")
_COUNTS = re.compile(r"D(\d{1,3}) F(\d{1,3})", re.IGNORECASE)
_RELEASE_NAME = re.compile(r"(?<=CATH VERSION: )[\w.]+")


def _split_name(name: str) -> tuple[str, str]:
    """Split a CATH name into the entry id and the remainder."""
    length = 4 if name[0].isdigit() else 12
    return parse_entry_id(name[:length]), name[length:]


def _parse_cath_b(fields: list[str]) -> list[ReferenceDomain]:
    """Parse `10gsA01 v4_2_0 3.40.30.10 2-78:A,187-208:A`."""
    if len(fields) != 4 or not _SUPERFAMILY.fullmatch(fields[2]):
        raise InputError("expected a domain, a version, a superfamily and segments")
    name, _, superfamily, segments = fields
    entry_id = _split_name(name)[0]
    ordinal = int(name[-2:])
    if match := _SEGMENT.fullmatch(segments):  # a fast path, since most domains have one segment
        return [ReferenceDomain(build_chain_id(entry_id, match[2]), name, match[1], superfamily, Role.DOMAIN, ordinal)]
    ranges_by_chain: dict[str, list[str]] = {}
    for segment in segments.split(","):
        if not (match := _SEGMENT.fullmatch(segment)):
            raise InputError(f"{segment[:40]!r} is not a segment such as 2-78:A")
        ranges_by_chain.setdefault(match[2], []).append(match[1])
    role = Role.DOMAIN if len(ranges_by_chain) == 1 else Role.MULTICHAIN
    return [
        ReferenceDomain(build_chain_id(entry_id, chain_name), name, "_".join(ranges), superfamily, role, ordinal)
        for chain_name, ranges in ranges_by_chain.items()
    ]


def _parse_domall(fields: list[str]) -> Iterator[ReferenceDomain]:
    """Parse `1adjA D02 F01  1  A 2 - A 323 -  1  A 324 - A 419 -  A 420 - A 421 - (2)`.

    Each domain is a count of segments and then those segments. Each fragment is a segment and its length.
    """
    if not (counts := _COUNTS.fullmatch(" ".join(fields[1:3]))):
        raise InputError("expected a chain and its counts of domains and fragments, such as 10gsA D02 F01")
    name = fields[0]
    chain_id = build_chain_id(*_split_name(name))
    tokens = iter(fields[3:])
    domain_count, fragment_count = map(int, counts.groups())
    for number in range(1, domain_count + 1):
        ranges = "_".join(_read_segment(tokens) for _ in range(parse_integer(next(tokens, ""))))
        if not ranges:
            raise InputError("a domain has no segment")
        ordinal = 0 if (domain_count, fragment_count) == (1, 0) else number
        yield ReferenceDomain(chain_id, f"{name}{ordinal:02}", ranges, ordinal=ordinal)
    for number in range(1, fragment_count + 1):
        yield ReferenceDomain(chain_id, f"{name}F{number}", _read_segment(tokens), role=Role.FRAGMENT)
        parse_integer(next(tokens, "").strip("()"))
    if next(tokens, None):
        raise InputError("the line has more segments than its counts say")


def _read_segment(tokens: Iterator[str]) -> str:
    """Consume a chain name, a residue number and an insertion code for each end, and return the range of labels."""
    fields = list(islice(tokens, 6))
    if len(fields) == 6 and LABEL_RANGE.fullmatch(
        segment := f"{fields[1]}{fields[2].strip('-')}-{fields[4]}{fields[5].strip('-')}"
    ):
        return segment
    raise InputError(f"{' '.join(fields)[:40]!r} is not a segment such as A 2 - A 78 -")


def _parse_domain_list(fields: list[str]) -> list[DomainClass]:
    """Parse `1oaiA00  1 10 8 10  1 1 1 1 1  59 1.000`."""
    if len(fields) != 12 or not _SUPERFAMILY.fullmatch(superfamily := ".".join(fields[1:5])):
        raise InputError("expected a domain, nine levels, a length and a resolution")
    return [DomainClass(build_chain_id(*_split_name(fields[0][:-2])), fields[0], superfamily)]


def _is_class_name_record(fields: list[str]) -> bool:
    return len(fields) == 3 and fields[2].startswith(":") and fields[0].replace(".", "").isdigit()


def _parse_class_name(fields: list[str]) -> list[ClassName]:
    """Parse `1.10  6e1fA00  :Orthogonal Bundle`. Many superfamilies have no name, and give no record."""
    return [ClassName(fields[0], name)] if (name := fields[2][1:].strip()) else []


_build_format = partial(ReferenceFormat, "cath", hierarchy=Hierarchy.CATH)

CATH_B = _build_format(build_line_reader(build_prefix_matcher(_DOMAIN), _parse_cath_b))
DOMALL = _build_format(build_line_reader(build_prefix_matcher(_CHAIN), _parse_domall), release_name=_RELEASE_NAME)
DOMAIN_LIST = _build_format(
    build_line_reader(build_prefix_matcher(_DOMAIN), _parse_domain_list), Content.CLASSES, _RELEASE_NAME
)
NAMES = _build_format(
    build_line_reader(_is_class_name_record, _parse_class_name, partial(split_before_text, 2)),
    Content.NAMES,
    _RELEASE_NAME,
    reader_version=1,
)
