"""The placements of the references' current releases on the ingested chains."""

from sqlalchemy import CheckConstraint, ForeignKey, SmallInteger, Text
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped

from pipeline.references.placement import PlacementState
from pipeline.store.models.base import (
    Base,
    Domains,
    Identifier,
    define_chain_key,
    define_column,
    define_enum_constraint,
)
from pipeline.store.models.references import ReleaseRow


class PlacementRow(Base):
    __tablename__ = "reference_placement"
    __table_args__ = (
        define_enum_constraint("state", PlacementState),
        CheckConstraint("(reason IS NULL) = (state = 'complete')", name="reason_fits_state"),
        CheckConstraint("(domains IS NOT NULL) = (state IN ('complete', 'partial'))", name="domains_fit_state"),
        CheckConstraint("num_domains = cardinality(domains)", name="count_fits_domains"),
        {"comment": "A reference's current release, laid on an ingested chain."},
    )

    chain_id: Mapped[Identifier] = define_chain_key()
    source: Mapped[str] = define_column("The reference or tool, such as cath.", primary_key=True)
    release_id: Mapped[int] = define_column("The release.", ForeignKey(ReleaseRow.release_id))
    state: Mapped[str] = define_column("complete, or else not compared: partial, tag, multichain or misfit.")
    reason: Mapped[str | None] = define_column("Why it is not compared.")
    coverage: Mapped[float | None] = define_column(
        "The share of residues in a domain, leaving aside tags, fragments and disorder."
    )
    num_domains: Mapped[int | None] = define_column("The number of domains.", SmallInteger)
    chopping: Mapped[str | None] = define_column("The observed residues' author labels, in TED notation.")
    domains: Mapped[str | None] = define_column("Each domain's residue positions, counted from 1.", Domains)
    names: Mapped[list[str]] = define_column("The domains' names, in the same order.", ARRAY(Text))
    classifications: Mapped[list[str]] = define_column("Their superfamilies or families.", ARRAY(Text))
