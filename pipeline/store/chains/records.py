"""The records that the store exchanges with worker processes. This module imports no database library."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from pipeline.analyses import Analysis, AnalysisResult
from pipeline.domains.chopping import Candidate
from pipeline.structure.chain import Chain
from pipeline.structure.full_sequence import FullSequence
from pipeline.structure.identifiers import BLANK_CHAIN_NAME, build_chain_id
from pipeline.structure.identity import Evidence

UPLOAD_PREFIX = "upload:"


def is_upload(source_file: str | None) -> bool:
    return (source_file or "").startswith(UPLOAD_PREFIX)


def compute_sequence_key(sequence: str) -> int:
    """Return the first 64 bits of the MD5 of `sequence`, as a signed integer."""
    return int.from_bytes(hashlib.md5(sequence.encode(), usedforsecurity=False).digest()[:8], signed=True)


@dataclass(frozen=True, eq=False)
class PackedChain:
    """A chain as it is stored. `atoms` is the result of `Chain.pack`. Instances compare by identity."""

    author_chain: str | None
    sequence: str
    labels: list[str]
    checksum: str
    atoms: bytes
    full_sequence: FullSequence | None = None

    @property
    def name(self) -> str:
        return self.author_chain or BLANK_CHAIN_NAME

    @cached_property
    def unpacked(self) -> Chain:
        return Chain.unpack(self.atoms)


@dataclass(frozen=True)
class PackedEntry:
    """The chains and the metadata of one file."""

    name: str
    source_file: str | None  # None for a bundled example, which any other file may replace
    chains: list[PackedChain]
    title: str | None = None
    experimental_method: str | None = None
    model_count: int = 1
    is_predicted: bool = False
    is_official: bool = False
    rejected: dict[str, str] = field(default_factory=dict)  # the reason for each unusable chain, by chain name
    evidence: Evidence = Evidence.NONE
    fingerprint: str | None = None  # the file's
    legacy_name: str | None = None  # the name that its header or file name states, under which it may be stored

    @property
    def is_upload(self) -> bool:
        return is_upload(self.source_file)

    @property
    def chains_by_id(self) -> dict[str, PackedChain]:
        return {build_chain_id(self.name, chain.name): chain for chain in self.chains}


@dataclass(frozen=True)
class Setting:
    """A method with one set of parameters."""

    setting_id: int
    method: str
    version: str
    parameters: Any


@dataclass(frozen=True)
class AnalysisTask:
    """A stored chain, with the settings and the analyses for which it has no current result."""

    chain_id: str
    checksum: str
    is_predicted: bool
    atoms: bytes
    settings: Sequence[Setting]
    analyses: Sequence[Analysis] = ()

    @property
    def input_key(self) -> tuple[str, str, bool]:
        """The values that must be unchanged in the table `chain` for the task's results to be saved."""
        return self.chain_id, self.checksum, self.is_predicted

    def without_analyses(self) -> Self:
        """Return this task with only its methods, for a rerun. Saving its results leaves every analysis as stored."""
        return replace(self, analyses=())


@dataclass(frozen=True)
class ChainResults:
    """The results of one `AnalysisTask`. `analyses` is keyed by name, and the other mappings by setting id."""

    labels: list[str]
    analyses: dict[str, AnalysisResult]
    candidates: dict[int, list[Candidate]] = field(default_factory=dict)
    refusals: dict[int, str] = field(default_factory=dict)
    is_trained_on: dict[int, bool | None] = field(default_factory=dict)
