"""The tables of graph features, predicted solubilities and measurements."""

from datetime import datetime
from typing import Any

from sqlalchemy import (
    BigInteger,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Integer,
    Table,
    Text,
    func,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlalchemy.orm import Mapped

from pipeline.solubility.feature_names import GRAPH_COLUMNS, GRAPH_COUNTS, GRAPH_FEATURES
from pipeline.solubility.measurements import Unit
from pipeline.store.models.base import (
    IDENTIFIER,
    Base,
    Identifier,
    define_chain_key,
    define_column,
    define_enum_constraint,
    define_input_checksum,
)
from pipeline.store.models.structures import EntryRow


def _define_feature_columns(all_nullable: bool) -> list[Column[Any]]:
    return [
        Column(
            name,
            Integer if name in GRAPH_COUNTS else Double,
            nullable=all_nullable or name not in GRAPH_FEATURES,
            comment=description,
        )
        for name, description in GRAPH_COLUMNS.items()
    ]


class PredictionRow(Base):
    __tablename__ = "solubility_prediction"
    __table_args__ = (
        CheckConstraint(
            "predicted BETWEEN predicted_low AND predicted_high AND predicted_low >= 0 AND predicted_high <= 1",
            name="in_range",
        ),
        {"comment": "What the solubility model says of a chain."},
    )

    chain_id: Mapped[Identifier] = define_chain_key()
    predicted: Mapped[float] = define_column("The predicted share that stays in solution in eSOL's assay, from 0 to 1.")
    predicted_low: Mapped[float] = define_column("The low end of its 90% interval.")
    predicted_high: Mapped[float] = define_column("The high end of its 90% interval.")
    eocc_membership: Mapped[float | None] = define_column(
        "EOCC's soft decision, from 0 to 1. Null with no side chains."
    )
    eocc_soluble: Mapped[bool | None] = define_column(
        "EOCC's hard decision: whether the chain is like the very soluble ones."
    )
    drivers: Mapped[dict[str, float]] = define_column(
        "The five properties that move the prediction most, and how far.", JSONB
    )
    model_version: Mapped[str] = define_column("The version of the features, with the model's checksum.")
    input_checksum: Mapped[str] = define_input_checksum()
    is_trained_on: Mapped[bool] = define_column(
        "Whether the model was trained on this sequence, or on nearly the same one.", server_default="false"
    )


class GraphFeatureRow(Base):
    __table__ = Table(
        "graph_feature_set",
        Base.metadata,
        Column(
            "chain_id",
            IDENTIFIER,
            ForeignKey(PredictionRow.chain_id, ondelete="CASCADE"),
            primary_key=True,
            comment="The chain.",
        ),
        *_define_feature_columns(all_nullable=False),
        comment="A chain's 15 graph features. Its prediction has their version and input checksum.",
    )


class EntryFeatureRow(Base):
    __table__ = Table(
        "entry_graph_feature_set",
        Base.metadata,
        Column(
            "entry_id",
            IDENTIFIER,
            ForeignKey(EntryRow.entry_id, ondelete="CASCADE"),
            primary_key=True,
            comment="The entry.",
        ),
        *_define_feature_columns(all_nullable=True),
        Column("chain_ids", ARRAY(Text), nullable=False, comment="The chains that were taken together."),
        Column("reason", Text, comment="Why the features are null, if they could not be computed."),
        Column("features_version", Text, nullable=False, comment="The version of the code that computed them."),
        Column("input_checksum", Text, nullable=False, comment="A SHA-256 of those chains' checksums."),
        comment="The 15 graph features of an entry's chains together.",
    )


class MeasurementSetRow(Base):
    __tablename__ = "label_set"
    __table_args__ = ({"comment": "A loaded table of solubilities."},)

    source: Mapped[Identifier] = define_column("The name of the measurements.", primary_key=True)
    file_name: Mapped[str] = define_column("The file that they were loaded from.")
    checksum: Mapped[str] = define_column("A SHA-256 of its rows.")
    loaded_at: Mapped[datetime] = define_column("When they were loaded.", server_default=func.now())


class MeasurementRow(Base):
    __tablename__ = "solubility_label"
    __table_args__ = (
        define_enum_constraint("unit", Unit),
        CheckConstraint("value >= 0", name="not_negative"),
        {"comment": "A measured solubility, with the names that its row gave the protein."},
    )

    source: Mapped[Identifier] = define_column(
        "The name of the measurements.", ForeignKey(MeasurementSetRow.source, ondelete="CASCADE"), primary_key=True
    )
    line: Mapped[int] = define_column("The row's line in its file.", primary_key=True)
    value: Mapped[float] = define_column("The value as given.")
    unit: Mapped[str] = define_column("percent or fraction.")
    name: Mapped[str | None] = define_column("The gene's or the protein's name.")
    structure: Mapped[Identifier | None] = define_column("A chain's id, or an entry's.", index=True)
    accession: Mapped[Identifier | None] = define_column("A UniProt accession.")
    b_number: Mapped[Identifier | None] = define_column("An E. coli locus, such as b0003.")
    protein: Mapped[Identifier | None] = define_column("That accession, or else the B number's only one.", index=True)
    sequence: Mapped[str | None] = define_column("The sequence.")
    sequence_key: Mapped[int | None] = define_column(
        "As in the chains that have that sequence.", BigInteger, index=True
    )


class LinkRow(Base):
    __tablename__ = "solubility_link"
    __table_args__ = (
        ForeignKeyConstraint(["source", "line"], [MeasurementRow.source, MeasurementRow.line], ondelete="CASCADE"),
        {"comment": "A chain that a measurement may belong to. Triggers on chain and entry keep it current."},
    )

    source: Mapped[Identifier] = define_column("The name of the measurements.", primary_key=True)
    line: Mapped[int] = define_column("The row's line in its file.", primary_key=True)
    chain_id: Mapped[Identifier] = define_column(
        "The chain.", ForeignKey("chain.chain_id", ondelete="CASCADE", onupdate="CASCADE"), primary_key=True, index=True
    )
    linked_by: Mapped[str] = define_column("chain id, entry id, sequence, UniProt or B number.", primary_key=True)
    doubt: Mapped[str | None] = define_column("Why the link is not used. Null if it is.")


class BNumberRow(Base):
    __tablename__ = "b_number"
    __table_args__ = ({"comment": "The protein of an E. coli locus."},)

    b_number: Mapped[Identifier] = define_column("The locus.", primary_key=True)
    accession: Mapped[Identifier] = define_column("Its UniProt accession.", primary_key=True)
