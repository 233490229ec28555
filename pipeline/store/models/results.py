"""Method settings, and the results that are computed for each chain."""

from typing import Any

from sqlalchemy import (
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Identity,
    Index,
    Integer,
    SmallInteger,
    Table,
    UniqueConstraint,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlalchemy.orm import Mapped

from pipeline.domains.kludo.feature_names import COUNT_FEATURES, FEATURES
from pipeline.store.models.base import (
    IDENTIFIER,
    Base,
    Domains,
    Identifier,
    define_chain_key,
    define_column,
    define_input_checksum,
    define_relationship,
)
from pipeline.store.models.structures import ChainRow, RunRow


class SettingRow(Base):
    __tablename__ = "method_setting"
    __table_args__ = (
        UniqueConstraint("method", "parameters"),
        Index("method_setting_one_default", "method", unique=True, postgresql_where=text("is_default")),
        {"comment": "A domain method with one set of parameters."},
    )

    setting_id: Mapped[int] = define_column("The setting.", SmallInteger, Identity(), primary_key=True)
    method: Mapped[str] = define_column("The method's name, such as kludo.")
    parameters: Mapped[dict[str, Any]] = define_column("All of its parameters.", JSONB)
    is_default: Mapped[bool] = define_column("Whether these are the method's defaults, which the views show.")
    version: Mapped[str | None] = define_column(
        "The version that results should have. Null for another tool's answers."
    )


class AssignmentRow(Base):
    __tablename__ = "assignment"
    __table_args__ = ({"comment": "A method's work on a chain."},)

    chain_id: Mapped[Identifier] = define_chain_key()
    setting_id: Mapped[int] = define_column(
        "The method.", SmallInteger, ForeignKey(SettingRow.setting_id), primary_key=True
    )
    method_version: Mapped[str] = define_column("The method's version, with its model's checksum.")
    input_checksum: Mapped[str] = define_input_checksum()
    refusal: Mapped[str | None] = define_column("Why the method has no answer for this chain.")
    run_id: Mapped[int] = define_column("The run that computed it.", ForeignKey(RunRow.run_id))
    is_trained_on: Mapped[bool | None] = define_column(
        "Whether the method's model learnt from this sequence, or nearly the same. Null if it cannot tell."
    )

    chain: Mapped[ChainRow] = define_relationship(back_populates="assignments")
    setting: Mapped[SettingRow] = define_relationship()
    candidates: Mapped[list[CandidateRow]] = define_relationship(
        back_populates="assignment", order_by="CandidateRow.rank", passive_deletes="all"
    )


class CandidateRow(Base):
    __tablename__ = "candidate"
    __table_args__ = (
        Index("candidate_by_confidence", "score", postgresql_where=text("boundary_confidences IS NOT NULL")),
        ForeignKeyConstraint(
            ["chain_id", "setting_id"], ["assignment.chain_id", "assignment.setting_id"], ondelete="CASCADE"
        ),
        CheckConstraint("rank >= 1", name="rank_from_one"),
        CheckConstraint("num_domains = cardinality(domains)", name="count_fits_domains"),
        {"comment": "A method's answer, or one of its alternatives."},
    )

    chain_id: Mapped[Identifier] = define_column("The chain.", primary_key=True)
    setting_id: Mapped[int] = define_column("The method.", SmallInteger, primary_key=True)
    rank: Mapped[int] = define_column("1 is the answer, and the alternatives follow.", SmallInteger, primary_key=True)
    num_domains: Mapped[int] = define_column("The number of domains.", SmallInteger)
    chopping: Mapped[str] = define_column(
        "Author labels in TED notation: commas part domains, and underscores segments."
    )
    domains: Mapped[str] = define_column("Each domain's residue positions, counted from 1 in chain order.", Domains)
    score: Mapped[float | None] = define_column(
        "KluDo's silhouette, which is null for one domain; or chopboard's confidence. Null for references."
    )
    ambiguity: Mapped[float | None] = define_column(
        "On the answer: the runner-up's confidence over its own, from 0 to 1."
    )
    boundary_positions: Mapped[list[int] | None] = define_column(
        "The first position after each change of domain, counted from 1.", ARRAY(Integer)
    )
    boundary_confidences: Mapped[list[float] | None] = define_column(
        "For each, the chance that CATH or SCOP has one within 8 residues.", ARRAY(Double)
    )

    assignment: Mapped[AssignmentRow] = define_relationship(back_populates="candidates")


class AnnotationRow(Base):
    __tablename__ = "chain_annotation"
    __table_args__ = ({"comment": "What is known of each residue."},)

    chain_id: Mapped[Identifier] = define_chain_key()
    secondary_structure: Mapped[str] = define_column("One DSSP state a residue: H, G, I, E, B or -.")
    features_version: Mapped[str] = define_column(
        "The version of the code that computed this, and the chain's features."
    )
    input_checksum: Mapped[str] = define_input_checksum()

    kludo_features: Mapped[KludoFeatureRow | None] = define_relationship(passive_deletes="all")


class KludoFeatureRow(Base):
    __table__ = Table(
        "kludo_feature_set",
        Base.metadata,
        Column(
            "chain_id",
            IDENTIFIER,
            ForeignKey(AnnotationRow.chain_id, ondelete="CASCADE"),
            primary_key=True,
            comment="The chain.",
        ),
        *(
            Column(
                name, Integer if name in COUNT_FEATURES else Double, nullable="eigenvalue" in name, comment=description
            )
            for name, description in FEATURES.items()
        ),
        comment="The 78 inputs of KluDo's classifier. The chain's annotation has their version and input checksum.",
    )
