"""Loading the choppings of chains from every source: methods, references, tools and verdicts."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, case, select

from pipeline.domains.cases import VERDICT_SOURCE, SourceType
from pipeline.domains.chopping import Boundary, Chopping, parse_ted
from pipeline.errors import InputError
from pipeline.references.locating import Locator
from pipeline.references.placement import PlacementState
from pipeline.references.superfamilies import get_superfamily
from pipeline.store.models import (
    AssignmentRow,
    CandidateRow,
    ChainRow,
    PlacementRow,
    ReleaseRow,
    SettingRow,
    StructureRow,
    VerdictRow,
)
from pipeline.store.models.bulk import match_any
from pipeline.store.results.chopping_columns import parse_stored_boundaries, parse_stored_chopping


@dataclass(frozen=True)
class SourceChopping:
    """A chopping with its provenance. `chopping` and its TED notation `text` are None if it does not fit the chain."""

    source: str
    version: str
    text: str | None
    chopping: Chopping | None
    source_type: SourceType = SourceType.METHOD
    is_loaded: bool = False  # from a release, as the references and other tools' answers are
    rank: int = 1
    score: float | None = None
    boundaries: Sequence[Boundary] | None = None  # as in a Candidate
    ambiguity: float | None = None
    is_trained_on: bool | None = None
    is_stale: bool = False  # computed by another version of the method than the current one
    state: str = PlacementState.COMPLETE
    reason: str | None = None
    names: Sequence[str] = ()
    classifications: Sequence[str] = ()
    hierarchy: str | None = None  # of the classifications
    setting_id: int | None = None  # this, `parameters` and `run_id` are set only for a rerun
    parameters: Mapping[str, Any] | None = None
    run_id: int = 0

    @property
    def key(self) -> str:
        """Its identifier in the chain: `cath`, `kludo:2` for an alternative, or `kludo@7` for a rerun."""
        return self.source + (f"@{self.setting_id}" if self.setting_id else "") + f":{self.rank}" * (self.rank > 1)

    @property
    def confidence(self) -> float | None:
        return None if self.boundaries is None else self.score

    @property
    def is_answer(self) -> bool:
        return self.key == self.source

    @property
    def is_complete(self) -> bool:
        return self.state == PlacementState.COMPLETE

    @property
    def superfamilies(self) -> list[str | None]:
        """The superfamily code of each domain."""
        return [get_superfamily(self.hierarchy or self.source, code) for code in self.classifications]


def load_choppings(
    connection: Connection, chain_ids: Sequence[str], alternatives: bool = False, reruns: bool = False
) -> dict[str, list[SourceChopping]]:
    """Return the choppings of each chain in `chain_ids`.

    The order is: built-in methods' answers, references, tools' answers, the verdict, then the `alternatives` and the
    `reruns` (the latest first) if they are requested.
    """
    choppings = defaultdict(list)
    for chain_id, chopping in (
        *_load_candidates(connection, chain_ids, alternatives, reruns),
        *_load_placements(connection, chain_ids),
        *load_verdict_choppings(connection, chain_ids),
    ):
        choppings[chain_id].append(chopping)
    for chain_choppings in choppings.values():
        chain_choppings.sort(key=_get_sort_key)
    return choppings


def _get_sort_key(chopping: SourceChopping) -> tuple[object, ...]:
    return (
        bool(chopping.setting_id),
        -chopping.run_id,
        chopping.setting_id or 0,
        chopping.rank > 1,
        chopping.source_type == SourceType.VERDICT,
        chopping.is_loaded,
        chopping.source_type == SourceType.METHOD,
        chopping.source,
        chopping.rank,
    )


def _load_candidates(
    connection: Connection, chain_ids: Sequence[str], alternatives: bool, reruns: bool
) -> Iterator[tuple[str, SourceChopping]]:
    query = (
        select(CandidateRow, SettingRow.method, AssignmentRow.method_version, AssignmentRow.run_id)
        .add_columns(
            AssignmentRow.is_trained_on, case((~SettingRow.is_default, SettingRow.parameters)).label("parameters")
        )
        .add_columns((AssignmentRow.method_version != SettingRow.version).label("is_stale"))
        .join(CandidateRow.assignment)
        .join(AssignmentRow.setting)
        .where(match_any(CandidateRow.chain_id, chain_ids), match_any(AssignmentRow.chain_id, chain_ids))
    )
    query = query if alternatives else query.where(CandidateRow.rank == 1)
    for row in connection.execute(query if reruns else query.where(SettingRow.is_default)):
        candidate = SourceChopping(
            row.method,
            row.method_version,
            row.chopping,
            parse_stored_chopping(row.domains),
            rank=row.rank,
            score=row.score,
            boundaries=parse_stored_boundaries(row.boundary_positions, row.boundary_confidences),
            ambiguity=row.ambiguity,
            is_trained_on=row.is_trained_on,
            is_stale=row.is_stale,
            setting_id=row.setting_id if row.parameters else None,
            parameters=row.parameters or None,
            run_id=row.run_id if row.parameters else 0,
        )
        yield row.chain_id, candidate


def _load_placements(connection: Connection, chain_ids: Sequence[str]) -> Iterator[tuple[str, SourceChopping]]:
    query = select(PlacementRow, ReleaseRow.name, ReleaseRow.is_method, ReleaseRow.hierarchy).join(ReleaseRow)
    for row in connection.execute(query.where(match_any(PlacementRow.chain_id, chain_ids))):
        placement = SourceChopping(
            row.source,
            row.name,
            row.chopping,
            None if row.domains is None else parse_stored_chopping(row.domains),
            SourceType.METHOD if row.is_method else SourceType.REFERENCE,
            is_loaded=True,
            state=row.state,
            reason=row.reason,
            names=row.names,
            classifications=row.classifications,
            hierarchy=row.hierarchy,
        )
        yield row.chain_id, placement


def load_verdict_choppings(connection: Connection, chain_ids: Sequence[str]) -> Iterator[tuple[str, SourceChopping]]:
    """Yield each chain's id with the domains of its current verdict, if that has any."""
    labels = select(StructureRow.residue_labels).where(StructureRow.chain_id == VerdictRow.chain_id).scalar_subquery()
    query = (
        select(VerdictRow.chain_id, VerdictRow.verdict_id, VerdictRow.chopping, VerdictRow.domains)
        .add_columns(case((VerdictRow.input_checksum != ChainRow.checksum, labels)))
        .join(VerdictRow.chain)
        .where(match_any(VerdictRow.chain_id, chain_ids), VerdictRow.is_current, VerdictRow.domains.is_not(None))
    )
    for chain_id, verdict_id, text, domains, new_labels in connection.execute(query).all():
        with suppress(InputError):
            chopping = parse_stored_chopping(domains or "")
            if new_labels:
                chopping = _locate_in_new_atoms(chopping, text or "", new_labels)
            shown_text = chopping.to_ted(new_labels) if new_labels else text
            yield chain_id, SourceChopping(VERDICT_SOURCE, str(verdict_id), shown_text, chopping, SourceType.VERDICT)


def _locate_in_new_atoms(chopping: Chopping, text: str, labels: Sequence[str]) -> Chopping:
    """Locate `text` in `labels` if the positions in `chopping` are outdated, as release 0.3.0 could leave them."""
    is_in_range = all(stop <= len(labels) for domain in chopping.domains for _, stop in domain)
    return (
        chopping
        if is_in_range and chopping.to_ted(labels) == text
        else Locator(labels).locate_chopping(parse_ted(text))
    )
