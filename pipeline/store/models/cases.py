"""The comparisons between the choppings of each chain, and their counts. All rows are derived from other tables."""

from sqlalchemy import BigInteger, CheckConstraint, ForeignKey, Index, SmallInteger, Text, text
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped

from pipeline.domains.agreement import AgreementKind
from pipeline.store.models.base import (
    IDENTIFIER,
    Base,
    Identifier,
    define_chain_key,
    define_column,
    define_enum_constraint,
)

NO_VERDICT = "none"
CHANGED_BASIS = "changed"
AGREEMENT_RANK = 1_000_000  # the review rank of every agreement; that of any disagreement is lower
ALL_CHAINS = ""  # the superfamily of a tally that counts every chain
RERUN_SEPARATOR = "@"  # only in the `method` of a non-default setting, such as kludo@7

_PAIR_COLUMNS = ("method", "reference")
_FILTER_COLUMNS = [
    *("kind", "boundary_shift", "method_domains", "reference_domains", "length"),
    *("alternative_matches", "references_differ", "review", "superfamilies"),
    *("qualifiers", "method_versions", "is_upload"),
]
_OVERLAP_ORDER = ("overlap", "chain_id")
_IS_DISAGREEMENT = text("kind <> 'correct'")


class CaseRow(Base):
    __tablename__ = "review_case"
    __table_args__ = (
        define_enum_constraint("kind", AgreementKind),
        CheckConstraint("overlap BETWEEN 0 AND 1 AND iou BETWEEN 0 AND 1 AND ari BETWEEN -1 AND 1", name="in_range"),
        CheckConstraint("(boundary_shift IS NOT NULL) = (kind IN ('correct', 'boundary'))", name="shift_fits_kind"),
        # The index includes every filter column, so that even a selective filter needs only an index-only scan.
        Index(
            "review_case_order", *_PAIR_COLUMNS, "place", "sequence_key", "chain_id", postgresql_include=_FILTER_COLUMNS
        ),
        Index("review_case_by_sequence", "sequence_key", *_PAIR_COLUMNS, "place"),
        Index("review_case_by_superfamily", "superfamilies", postgresql_using="gin"),
        # For selective filters, because there are too many agreements to scan in the order of their rank.
        Index("review_case_by_domains", *_PAIR_COLUMNS, "reference_domains", "method_domains"),
        Index("review_case_by_length", *_PAIR_COLUMNS, "length"),
        Index("review_case_by_shift", *_PAIR_COLUMNS, "boundary_shift"),
        Index("review_case_by_review", *_PAIR_COLUMNS, "review", postgresql_where=text("review <> 'none'")),
        Index("review_case_by_alternative", *_PAIR_COLUMNS, "place", postgresql_where=text("alternative_matches")),
        Index("review_case_by_overlap", *_PAIR_COLUMNS, *_OVERLAP_ORDER, postgresql_where=_IS_DISAGREEMENT),
        Index("review_case_by_kind", *_PAIR_COLUMNS, "kind", *_OVERLAP_ORDER, postgresql_where=_IS_DISAGREEMENT),
        # For the views all_comparisons and disagreements, whose text columns have the default collation.
        Index(
            "review_case_by_setting",
            "reference",
            "setting_id",
            "kind",
            postgresql_ops={"reference": 'COLLATE "default"', "kind": 'COLLATE "default"'},
            postgresql_where=text("setting_id IS NOT NULL"),
        ),
        Index(
            "review_case_disagreements",
            "chain_id",
            "setting_id",
            "reference",
            postgresql_ops={"reference": 'COLLATE "default"'},
            postgresql_include=["kind"],
            postgresql_where=text("""setting_id IS NOT NULL AND kind COLLATE "default" <> 'correct'"""),
        ),
        {"comment": "One source's chopping of a chain against another's."},
    )

    chain_id: Mapped[Identifier] = define_chain_key()
    method: Mapped[Identifier] = define_column(
        "The source that is judged: a method, a tool or a reference.", primary_key=True
    )
    reference: Mapped[Identifier] = define_column(
        "The source that it is held to. This may also be scop_or_cath or verdict.", primary_key=True
    )
    kind: Mapped[Identifier] = define_column("correct, overcut, undercut, boundary or other.")
    overlap: Mapped[float] = define_column("The share of the reference's residues that are in the matching domain.")
    ari: Mapped[float] = define_column("The adjusted Rand index over the reference's residues.")
    iou: Mapped[float] = define_column("Intersection over union of the matched domains, weighted by size.")
    sequence_key: Mapped[int] = define_column("The same for chains with identical sequences.", BigInteger)
    review_rank: Mapped[int] = define_column(
        "Its rank in the queue: by evidence, score and overlap, with agreements last.", name="place"
    )
    length: Mapped[int] = define_column("The chain's number of residues.")
    boundary_shift: Mapped[int | None] = define_column(
        "The longest run of residues in the wrong domain. Null where the domain counts differ."
    )
    method_domains: Mapped[int] = define_column("The method's number of domains.", SmallInteger)
    reference_domains: Mapped[int] = define_column("The reference's number of domains.", SmallInteger)
    evidence: Mapped[int] = define_column(
        "How strongly the other sources suggest that the reference is wrong.", SmallInteger
    )
    alternative_matches: Mapped[bool] = define_column("Whether an alternative of the method agrees with the reference.")
    references_differ: Mapped[bool] = define_column("Whether two of the chain's references disagree.")
    review: Mapped[Identifier] = define_column("none, the verdict's decision, or changed if its basis has changed.")
    superfamilies: Mapped[list[str]] = define_column("The superfamilies of the chain's domains.", ARRAY(IDENTIFIER))
    qualifiers: Mapped[list[str]] = define_column(
        "Which of trained_on, obsolete and withdrawn apply to it.", ARRAY(Text)
    )
    method_versions: Mapped[list[str]] = define_column(
        "The versions of our methods that gave either chopping. The case is stale unless all are current.", ARRAY(Text)
    )
    is_upload: Mapped[bool] = define_column("Whether the chain is of a shared upload. A private one has no cases.")
    setting_id: Mapped[int | None] = define_column(
        "The setting of the method or tool, if the reference is a loaded release or scop_or_cath. The row of a "
        "non-default setting has a method such as kludo@7, and is in neither the review queue nor the tallies.",
        SmallInteger,
        ForeignKey("method_setting.setting_id"),
    )


class TallyRow(Base):
    __tablename__ = "case_tally"
    __table_args__ = (
        Index("case_tally_by_superfamily", "superfamily"),
        {"comment": "How many cases there are of each sort, so that no page has to count them."},
    )

    method: Mapped[Identifier] = define_column("As in the cases.", primary_key=True)
    reference: Mapped[Identifier] = define_column("As in the cases.", primary_key=True)
    superfamily: Mapped[Identifier] = define_column("A superfamily, or empty for all chains.", primary_key=True)
    kind: Mapped[Identifier] = define_column("As in the cases.", primary_key=True)
    method_domains: Mapped[int] = define_column("As in the cases.", SmallInteger, primary_key=True)
    reference_domains: Mapped[int] = define_column("As in the cases.", SmallInteger, primary_key=True)
    qualifiers: Mapped[list[str]] = define_column("As in the cases.", ARRAY(Text), primary_key=True)
    method_versions: Mapped[list[str]] = define_column("As in the cases.", ARRAY(Text), primary_key=True)
    is_upload: Mapped[bool] = define_column("As in the cases.", primary_key=True)
    chains: Mapped[int] = define_column("The number of cases.")


class OutdatedCasesRow(Base):
    __tablename__ = "outdated_cases"
    __table_args__ = (
        {"comment": "The chains whose cases must be recomputed, after a migration or a change of defaults."},
    )

    chain_id: Mapped[Identifier] = define_chain_key()
