"""The records that references are read into. A record's first field is its subject, by which releases are compared."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import NamedTuple, TextIO


class Role(StrEnum):
    DOMAIN = "domain"
    TAG = "tag"  # an expression tag, which is not part of the protein
    FRAGMENT = "fragment"  # declared to be in no domain
    MULTICHAIN = "multichain"  # this chain's part of a domain that spans several
    NONE = "none"  # a tool found no domain in the chain


class Hierarchy(StrEnum):
    """The classification whose codes a release uses, whatever its source is named."""

    CATH = "cath"
    SCOP = "scop"
    SCOP2 = "scop2"
    ECOD = "ecod"


class ReferenceDomain(NamedTuple):
    """A published domain, on one chain."""

    chain_id: str
    name: str
    ranges: str  # in TED notation; empty for the whole chain
    classification: str = ""
    role: Role = Role.DOMAIN
    ordinal: int | None = None  # where a source numbers a chain's domains: from 1, or 0 for the only one
    chain_length: int | None = None  # in residues, where the source states it
    is_chain_assumed: bool = False  # the row names only an entry, and `chain_id` is that entry's chain A
    sequence_md5: str | None = None  # of the chain that such a row is for, where the source states it


class FailedInput(NamedTuple):
    """A file for which a tool reports a failure in place of an answer. It is not stored."""

    chain_id: str
    file_name: str


class DomainClass(NamedTuple):
    chain_id: str
    name: str
    classification: str


class ClassName(NamedTuple):
    classification: str
    name: str


class UniprotSegment(NamedTuple):
    chain_id: str
    accession: str
    seqres_start: int
    seqres_end: int
    uniprot_start: int
    uniprot_end: int
    first_label: str | None
    last_label: str | None


class ObsoleteEntry(NamedTuple):
    entry_id: str
    obsolete_on: date | None
    successors: list[str]


type Record = ReferenceDomain | DomainClass | ClassName | UniprotSegment | ObsoleteEntry | FailedInput
type Reader = Callable[[TextIO], Iterator[Record]]


class Content(StrEnum):
    """The type of a file's records. A source has one current release of each type."""

    DOMAINS = "domains"
    CLASSES = "classes"
    NAMES = "names"
    UNIPROT = "uniprot"
    OBSOLETE = "obsolete"


@dataclass(frozen=True)
class ReferenceFormat:
    """A file format, with its reader and the properties of the releases that it gives."""

    source: str | None  # None if the format does not determine it
    read: Reader
    content: Content = Content.DOMAINS
    release_name: re.Pattern[str] | None = None  # finds the release's name in the comments
    signature: re.Pattern[str] | None = None  # identifies the format by the file's head; else a record must parse
    is_method: bool = False  # a tool's answers, which are compared with the references too
    is_cumulative: bool = False  # it is published in parts, so a file adds to the current release
    hierarchy: Hierarchy | None = None
    identify_source: Callable[[str, str], str | None] | None = None  # from the file's name and head, for shared formats
    reader_version: int = 0  # increment it when a file gives other records than before, so that it is read again
