"""Ingestion runs, entries, chains and their coordinates."""

from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING

from sqlalchemy import BigInteger, CheckConstraint, ForeignKey, Identity, Index, Integer, Text, func, text
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped

from pipeline.store.models.base import (
    Base,
    Identifier,
    define_chain_key,
    define_column,
    define_enum_constraint,
    define_relationship,
)
from pipeline.structure.identity import Evidence

if TYPE_CHECKING:
    from pipeline.store.models import AnnotationRow, AssignmentRow, PlacementRow, PredictionRow, UploadRow, VerdictRow

SEED_LENGTH = 8
# A query uses an index on an expression only if its expression is identical.
SEQUENCE_SEEDS = f"string_to_array(regexp_replace(residues, '(.{{{SEED_LENGTH}}})', '\\1 ', 'g'), ' ')"
ENTRY_WORDS = (
    "to_tsvector('english', regexp_replace((entry_id || ' ') || left(coalesce(title, ''), 2000), '\\W|_', ' ', 'g'))"
)
# The views of references repeat this predicate exactly, to find the few models whose name is a wwPDB id.
_IS_NAMED_LIKE_WWPDB = "NOT is_wwpdb AND entry_id ~ '^([1-9][a-z0-9]{3}|pdb_[a-z0-9]{8})$'"


class ChainStatus(StrEnum):
    PENDING = "pending"
    DONE = "done"
    SKIPPED = "skipped"
    FAILED = "failed"


class RunRow(Base):
    __tablename__ = "run"
    __table_args__ = ({"comment": "One ingestion."},)

    run_id: Mapped[int] = define_column("The run.", Identity(), primary_key=True)
    command: Mapped[str] = define_column("ingest, sync, retry, upload or rerun.", server_default="ingest")
    sources_file: Mapped[str | None] = define_column("The file that a sync followed.")
    program_version: Mapped[str] = define_column("Chopboard's version.")
    started_at: Mapped[datetime] = define_column("When it began.", server_default=func.now())
    finished_at: Mapped[datetime | None] = define_column("When it ended. Null while it runs, or if it was interrupted.")
    failure_count: Mapped[int | None] = define_column("How many failures it reported, once it has ended.")
    new_chains: Mapped[int] = define_column("How many chains it added.", server_default="0")


class EntryRow(Base):
    __tablename__ = "entry"
    __table_args__ = (
        Index("entry_by_word", text(ENTRY_WORDS), postgresql_using="gin"),
        Index("entry_named_like_wwpdb", "entry_id", postgresql_where=text(_IS_NAMED_LIKE_WWPDB)),
        {"comment": "A wwPDB entry, or a user's own model."},
    )

    entry_id: Mapped[Identifier] = define_column("A lower-case wwPDB id, or a model's file name.", primary_key=True)
    is_wwpdb: Mapped[bool] = define_column(
        "Whether its source, its records or its fit to a reference show it to be a wwPDB entry."
    )
    title: Mapped[str | None] = define_column("The title in the file.")
    experimental_method: Mapped[str | None] = define_column("The experimental method in the file.")

    chains: Mapped[list[ChainRow]] = define_relationship(back_populates="entry", passive_deletes="all")
    upload: Mapped[UploadRow | None] = define_relationship(back_populates="entry", passive_deletes="all")


class ChainRow(Base):
    __tablename__ = "chain"
    __table_args__ = (
        define_enum_constraint("status", ChainStatus),
        define_enum_constraint("entry_evidence", Evidence),
        CheckConstraint("length > 0 AND length = char_length(sequence)", name="length_fits_sequence"),
        CheckConstraint("(reason IS NOT NULL) = (status IN ('skipped', 'failed'))", name="reason_fits_status"),
        CheckConstraint("chain_id = entry_id || '_' || coalesce(author_chain, 'A')", name="id_fits_names"),
        Index("chain_unfinished", "status", postgresql_where=text("status <> 'done'")),
        Index("chain_withdrawn", "chain_id", postgresql_where=text("is_withdrawn")),
        Index("chain_unassessed", "chain_id", postgresql_where=text("entry_evidence IS NULL AND NOT is_official")),
        {"comment": "A protein chain."},
    )

    chain_id: Mapped[Identifier] = define_column("The entry, an underscore and the author chain id.", primary_key=True)
    entry_id: Mapped[Identifier] = define_column(
        "The entry.", ForeignKey(EntryRow.entry_id, ondelete="CASCADE"), index=True
    )
    author_chain: Mapped[str | None] = define_column("The author chain id. Null where the file leaves it blank.")
    length: Mapped[int] = define_column("The number of residues that have coordinates.")
    sequence: Mapped[str] = define_column(
        "Those residues in one-letter code. A modified residue has its parent's letter."
    )
    status: Mapped[str] = define_column("pending, done, skipped (no method can answer for it) or failed.")
    reason: Mapped[str | None] = define_column("Why the chain was skipped or failed.")
    checksum: Mapped[str] = define_column("A SHA-256 of the chain's atoms, which the file's format does not change.")
    source_file: Mapped[str | None] = define_column(
        "The file or URL that it was read from. Null for a bundled example."
    )
    model_count: Mapped[int] = define_column("The number of models in that file.")
    run_id: Mapped[int] = define_column("The run that read it.", ForeignKey(RunRow.run_id))
    is_predicted: Mapped[bool] = define_column("Whether it is a predicted model, with pLDDT.", server_default="false")
    is_official: Mapped[bool] = define_column(
        "Whether it came from a wwPDB mirror, or was downloaded by its id.", server_default="false"
    )
    is_withdrawn: Mapped[bool] = define_column(
        "Whether its file has changed, and no longer has it.", server_default="false"
    )
    finished_at: Mapped[datetime | None] = define_column("When computing last ended, in whatever status.", index=True)
    sequence_key: Mapped[int] = define_column("The first 64 bits of the sequence's MD5.", BigInteger, index=True)
    entry_evidence: Mapped[str | None] = define_column(
        "Why it may be a wwPDB chain: none, file_name, chain_file_name, renumbered or records. Null until assessed."
    )
    fits_reference: Mapped[bool] = define_column(
        "Whether a reference's ranges confirm evidence that is weaker than records.", server_default="false"
    )

    entry: Mapped[EntryRow] = define_relationship(back_populates="chains")
    run: Mapped[RunRow] = define_relationship()
    structure: Mapped[StructureRow] = define_relationship(passive_deletes="all")
    annotation: Mapped[AnnotationRow | None] = define_relationship(passive_deletes="all")
    prediction: Mapped[PredictionRow | None] = define_relationship(passive_deletes="all")
    assignments: Mapped[list[AssignmentRow]] = define_relationship(back_populates="chain", passive_deletes="all")
    placements: Mapped[list[PlacementRow]] = define_relationship(passive_deletes="all")
    verdicts: Mapped[list[VerdictRow]] = define_relationship(
        back_populates="chain", order_by="VerdictRow.verdict_id", passive_deletes="all"
    )

    @property
    def secondary_structure(self) -> str | None:
        return self.annotation.secondary_structure if self.annotation else None


class SequenceRow(Base):
    __tablename__ = "sequence"
    __table_args__ = (
        # With `fastupdate`, the lookup of each seed would scan the whole pending list.
        Index("sequence_by_seed", text(SEQUENCE_SEEDS), postgresql_using="gin", postgresql_with={"fastupdate": "off"}),
        {"comment": "Each distinct sequence, for searching."},
    )

    sequence_key: Mapped[int] = define_column("As in its chains.", BigInteger, primary_key=True, autoincrement=False)
    residues: Mapped[Identifier] = define_column("The sequence.")


class StructureRow(Base):
    __tablename__ = "chain_structure"
    __table_args__ = ({"comment": "A chain's coordinates, so that computing needs no file."},)

    chain_id: Mapped[Identifier] = define_chain_key()
    residue_labels: Mapped[list[str]] = define_column("Each residue's author number and insertion code.", ARRAY(Text))
    atoms: Mapped[bytes] = define_column("The heavy atoms of one conformer, packed.", deferred=True)
    full_sequence: Mapped[str | None] = define_column(
        "The sequence in SEQRES or entity_poly, with the unobserved residues. Null if the file has none."
    )
    label_seq_ids: Mapped[list[int] | None] = define_column(
        "Each observed residue's position in the full sequence, counted from 1.", ARRAY(Integer)
    )
