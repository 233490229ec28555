"""Readers of SCOP's, SCOPe's and SCOP2's files.

Bio.SCOP rejects the multi-letter chain names of large entries, so it is not used.
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import TextIO

from pipeline.errors import InputError
from pipeline.references.lines import build_line_reader, build_prefix_matcher, split_before_text
from pipeline.references.records import ClassName, Content, Hierarchy, Record, ReferenceDomain, ReferenceFormat
from pipeline.references.regions import parse_entry_id, split_domain_by_chain
from pipeline.structure.identifiers import parse_wwpdb_id

_TAG_CLASS = "l"
_FAMILY = re.compile(r"[a-z](\.\d+){3}")
_NAMED_LEVELS = ("cl", "cf", "sf", "fa")  # the lower ones have no classification of their own
_RELEASE_NAME = re.compile(r"SCOPe? release [\w.-]+")
_SCOP2_LINEAGE = re.compile(r"TP=\d+,CL=(\d+),CF=(\d+),SF=(\d+),FA=\d+", re.IGNORECASE)


def _parse_cla(fields: list[str]) -> list[ReferenceDomain]:
    """Parse `d1bpba1  1bpb  A:88-148  a.60.12.1  ...`. The name is lower-cased, so the region gives the chain name."""
    if fields[0][1] in "sS":  # known from the literature only, so there are no coordinates
        return []
    entry_id = parse_wwpdb_id(fields[1]) if len(fields) >= 4 else None
    if not entry_id or not _FAMILY.fullmatch(family := fields[3].lower()):
        raise InputError("expected a domain, an entry, regions and a family")
    return split_domain_by_chain(entry_id, fields[0], fields[2], family, is_tag=family[0] == _TAG_CLASS)


def _is_description(fields: list[str]) -> bool:
    return len(fields) == 5 and fields[0].isdigit() and fields[1].lower() in (*_NAMED_LEVELS, "dm", "sp", "px")


def _parse_description(fields: list[str]) -> list[ClassName]:
    """Parse `46458  sf  a.1.1  -  Globin-like`."""
    return [ClassName(fields[2].lower(), fields[4])] if fields[1].lower() in _NAMED_LEVELS else []


def _parse_scop2(fields: list[str]) -> list[ReferenceDomain]:
    """Parse a family domain in five fields, a superfamily domain in five, and the lineage.

    The superfamily domain is returned, since it is the structural unit. A family domain may span several.
    """
    if len(fields) != 11 or not (lineage := _SCOP2_LINEAGE.fullmatch(fields[10])):
        raise InputError("expected a family domain, a superfamily domain and their lineage")
    return split_domain_by_chain(parse_entry_id(fields[6]), fields[5], fields[7], ".".join(lineage.groups()))


def _read_scop2(stream: TextIO) -> Iterator[Record]:
    """Yield each superfamily domain once, although it is listed for each of its family domains."""
    seen_keys = set()
    for domain in build_line_reader(build_prefix_matcher(r"\d{7}"), _parse_scop2)(stream):
        if domain[:2] not in seen_keys:
            seen_keys.add(domain[:2])
            yield domain


_build_format = partial(ReferenceFormat, "scop", release_name=_RELEASE_NAME, hierarchy=Hierarchy.SCOP)

SCOP_CLA = _build_format(build_line_reader(build_prefix_matcher(r"[deg][1-9s][a-z0-9]{3}[\w.]{2,}"), _parse_cla))
SCOP_DES = _build_format(
    build_line_reader(_is_description, _parse_description, partial(split_before_text, 4)),
    Content.NAMES,
    reader_version=1,
)
SCOP2_CLA = ReferenceFormat("scop2", _read_scop2, release_name=_RELEASE_NAME, hierarchy=Hierarchy.SCOP2)
