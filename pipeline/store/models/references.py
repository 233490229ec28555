"""Every loaded release of the references."""

from datetime import date, datetime
from typing import TYPE_CHECKING, Any

from sqlalchemy import ForeignKey, Identity, Index, SmallInteger, Text, UniqueConstraint, func, text
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped

from pipeline.references.records import Content, Role
from pipeline.store.models.base import Base, Identifier, define_column, define_enum_constraint, define_relationship

if TYPE_CHECKING:
    from pipeline.store.models import PlacementRow


class ReleaseRow(Base):
    __tablename__ = "reference_release"
    __table_args__ = (
        define_enum_constraint("content", Content),
        UniqueConstraint("source", "checksum"),
        Index("reference_release_one_current", "source", "content", unique=True, postgresql_where=text("is_current")),
        {"comment": "One loaded file of a reference. Earlier releases are kept."},
    )

    release_id: Mapped[int] = define_column("The release.", Identity(), primary_key=True)
    source: Mapped[str] = define_column("The reference or tool, such as cath.")
    name: Mapped[str] = define_column("The release's name.")
    file_name: Mapped[str] = define_column("The file that it was loaded from.")
    checksum: Mapped[str] = define_column(
        "A SHA-256 of that file after decompression, and of any release that it added to."
    )
    is_current: Mapped[bool] = define_column("Whether this is the release that chains are compared with.")
    loaded_at: Mapped[datetime] = define_column("When it was first loaded.", server_default=func.now())
    content: Mapped[str] = define_column("domains, classes, names, uniprot or obsolete.", server_default="domains")
    is_method: Mapped[bool] = define_column("Whether these are a tool's answers.", server_default="false")
    size: Mapped[int] = define_column("The number of its domains, names, segments or entries.", server_default="0")
    last_subject: Mapped[str | None] = define_column(
        "What the file's last line was about. A file that is cut off lacks it."
    )
    hierarchy: Mapped[str | None] = define_column("Whose classification codes it uses: cath, scop, scop2 or ecod.")
    location: Mapped[str | None] = define_column("The file's path or URL. Null if it was loaded before release 0.4.0.")

    domains: Mapped[list[ReferenceDomainRow]] = define_relationship(back_populates="release", passive_deletes="all")
    placements: Mapped[list[PlacementRow]] = define_relationship(passive_deletes="all")


def _define_release_key() -> Mapped[Any]:
    return define_column("The release.", ForeignKey(ReleaseRow.release_id, ondelete="CASCADE"), primary_key=True)


def _define_listed_chain_key() -> Mapped[Any]:
    return define_column("The chain, which need not be ingested.", primary_key=True)


class ReferenceDomainRow(Base):
    __tablename__ = "reference_domain"
    __table_args__ = (
        define_enum_constraint("role", Role),
        {"comment": "A published domain on one chain, ingested or not."},
    )

    release_id: Mapped[int] = _define_release_key()
    chain_id: Mapped[Identifier] = _define_listed_chain_key()
    name: Mapped[Identifier] = define_column("The reference's name for the domain.", primary_key=True)
    ranges: Mapped[str] = define_column("The published segments in TED notation. Empty for the whole chain.")
    classification: Mapped[str] = define_column("The superfamily or family. Empty where the source has none.")
    role: Mapped[str] = define_column(
        "domain, tag (an expression tag), fragment (declared to be in no domain), "
        "multichain (part of a domain that spans chains) or none (a tool found no domain)."
    )
    ordinal: Mapped[int | None] = define_column(
        "The source's number for it in the chain; 0 for a whole chain.", SmallInteger
    )
    chain_length: Mapped[int | None] = define_column("The chain's length, where the source states it.")
    is_chain_assumed: Mapped[bool] = define_column(
        "Whether the row named only an entry. It is then listed under chain A.", server_default="false"
    )
    sequence_md5: Mapped[str | None] = define_column(
        "The MD5 of the sequence that such a row is for, where it is stated."
    )

    release: Mapped[ReleaseRow] = define_relationship(back_populates="domains")


class DomainClassRow(Base):
    __tablename__ = "reference_class"
    __table_args__ = ({"comment": "A domain's classification, from a list that has no boundaries."},)

    release_id: Mapped[int] = _define_release_key()
    chain_id: Mapped[Identifier] = _define_listed_chain_key()
    name: Mapped[Identifier] = define_column("The reference's name for the domain.", primary_key=True)
    classification: Mapped[str] = define_column("Its superfamily.")


class ClassNameRow(Base):
    __tablename__ = "reference_class_name"
    __table_args__ = ({"comment": "The name of a node in a reference's hierarchy."},)

    release_id: Mapped[int] = _define_release_key()
    classification: Mapped[Identifier] = define_column("The node, such as 3.40.50 or a.1.1.2.", primary_key=True)
    name: Mapped[str] = define_column("Its name.")


class UniprotSegmentRow(Base):
    __tablename__ = "uniprot_segment"
    __table_args__ = ({"comment": "A part of a chain that SIFTS maps to a UniProt sequence."},)

    release_id: Mapped[int] = _define_release_key()
    chain_id: Mapped[Identifier] = _define_listed_chain_key()
    accession: Mapped[Identifier] = define_column("The UniProt accession.", primary_key=True, index=True)
    seqres_start: Mapped[int] = define_column("Its first position in the chain's SEQRES sequence.", primary_key=True)
    seqres_end: Mapped[int] = define_column("Its last position there.", primary_key=True)
    uniprot_start: Mapped[int] = define_column("Its first position in the UniProt sequence.", primary_key=True)
    uniprot_end: Mapped[int] = define_column("Its last position in the UniProt sequence.", primary_key=True)
    first_label: Mapped[str | None] = define_column(
        "The author label of its first residue. Null if that is not observed."
    )
    last_label: Mapped[str | None] = define_column(
        "The author label of its last residue. Null if that is not observed."
    )

    release: Mapped[ReleaseRow] = define_relationship()


class ObsoleteEntryRow(Base):
    __tablename__ = "obsolete_entry"
    __table_args__ = ({"comment": "An entry that the wwPDB has removed."},)

    release_id: Mapped[int] = _define_release_key()
    entry_id: Mapped[Identifier] = define_column("The entry, which need not be ingested.", primary_key=True)
    obsolete_on: Mapped[date | None] = define_column(
        "When it was removed. Null for a model that moved to another archive."
    )
    successors: Mapped[list[str]] = define_column("The entries that replaced it.", ARRAY(Text))
