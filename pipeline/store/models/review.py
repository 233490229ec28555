"""Verdicts, saved queries and submissions."""

from datetime import datetime
from enum import StrEnum
from typing import Any
from uuid import UUID

from sqlalchemy import BigInteger, CheckConstraint, ForeignKey, Identity, Index, Text, UniqueConstraint, func, text
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlalchemy.orm import Mapped

from pipeline.store.models.accounts import AccountRow
from pipeline.store.models.base import (
    Base,
    Domains,
    Identifier,
    define_column,
    define_enum_constraint,
    define_relationship,
)
from pipeline.store.models.structures import ChainRow


class Decision(StrEnum):
    ACCEPTED = "accepted"
    EDITED = "edited"
    FRAGMENT = "fragment"
    UNPACKED = "unpacked"
    AMBIGUOUS = "ambiguous"
    WITHDRAWN = "withdrawn"


class SubmissionState(StrEnum):
    WAITING = "waiting"
    READING = "reading"
    CUTTING = "cutting"
    DONE = "done"
    FAILED = "failed"


class VerdictRow(Base):
    __tablename__ = "verdict"
    __table_args__ = (
        define_enum_constraint("decision", Decision),
        CheckConstraint("(domains IS NOT NULL) = (decision IN ('accepted', 'edited'))", name="domains_fit_decision"),
        CheckConstraint("(source IS NOT NULL) = (decision = 'accepted')", name="source_fits_decision"),
        Index("verdict_one_current", "chain_id", unique=True, postgresql_where=text("is_current")),
        Index("verdict_flagged", "verdict_id", postgresql_where=text("is_flagged")),
        {"comment": "A curator's decision on a chain. A later one takes its place, and both are kept."},
    )

    verdict_id: Mapped[int] = define_column("The verdict, numbered in order.", BigInteger, Identity(), primary_key=True)
    chain_id: Mapped[Identifier] = define_column(
        "The chain.", ForeignKey(ChainRow.chain_id, onupdate="CASCADE"), index=True
    )
    decision: Mapped[str] = define_column("accepted, edited, fragment, unpacked, ambiguous, or withdrawn for none.")
    source: Mapped[str | None] = define_column("Whose chopping was accepted.")
    num_domains: Mapped[int | None] = define_column("The number of domains, where it was accepted or edited.")
    chopping: Mapped[str | None] = define_column("Those domains' author labels, in TED notation.")
    domains: Mapped[str | None] = define_column("Each domain's residue positions at the time, counted from 1.", Domains)
    note: Mapped[str] = define_column("The curator's note.")
    account_id: Mapped[int] = define_column("The curator.", ForeignKey(AccountRow.account_id))
    decided_at: Mapped[datetime] = define_column("When it was recorded.", server_default=func.now())
    copied_from: Mapped[Identifier | None] = define_column(
        "The identical chain that the curator saw. Null for this one."
    )
    input_checksum: Mapped[str] = define_column("The chain's checksum at the time.")
    basis: Mapped[dict[str, str]] = define_column("Each source's chopping of the chain at the time.", JSONB)
    is_current: Mapped[bool] = define_column("Whether it is the chain's latest.")
    origin_verdict_id: Mapped[int | None] = define_column(
        "The verdict that this one is a copy of. Null if it is no copy, or if that verdict was deleted.",
        BigInteger,
        ForeignKey("verdict.verdict_id", ondelete="SET NULL"),
        index=True,
    )
    is_confirmation: Mapped[bool] = define_column(
        "Whether it repeats the verdict before it, which the curator confirmed.", server_default="false"
    )
    partial_sources: Mapped[list[str]] = define_column(
        "The references in basis that were partial at the time.", ARRAY(Text), server_default="{}"
    )
    is_invalid_copy: Mapped[bool] = define_column(
        "Whether it is a copy by release 0.3.0 that its origin does not support.", server_default="false"
    )
    is_flagged: Mapped[bool] = define_column(
        "Whether it is in the view verdicts with basis_changed. Stored so that an index can list these.",
        server_default="false",
    )

    chain: Mapped[ChainRow] = define_relationship(back_populates="verdicts")
    account: Mapped[AccountRow] = define_relationship()
    origin: Mapped[VerdictRow | None] = define_relationship(remote_side="VerdictRow.verdict_id")


class SavedQueryRow(Base):
    __tablename__ = "saved_query"
    __table_args__ = (UniqueConstraint("account_id", "name"), {"comment": "A query that a user keeps in the console."})

    query_id: Mapped[int] = define_column("The query.", Identity(), primary_key=True)
    account_id: Mapped[int] = define_column("Its owner.", ForeignKey(AccountRow.account_id))
    name: Mapped[str] = define_column("Its name.")
    sql: Mapped[str] = define_column("Its text.")
    saved_at: Mapped[datetime] = define_column("When it was saved.", server_default=func.now())

    account: Mapped[AccountRow] = define_relationship(back_populates="saved_queries")


class SubmissionRow(Base):
    __tablename__ = "submission"
    __table_args__ = (
        define_enum_constraint("state", SubmissionState),
        CheckConstraint("(file_name IS NULL) <> (parameters IS NULL)", name="upload_or_rerun"),
        Index("submission_unfinished", "submitted_at", postgresql_where=text("finished_at IS NULL")),
        {"comment": "An upload, or a rerun of a chain with other parameters."},
    )

    submission_id: Mapped[UUID] = define_column(
        "The submission.", primary_key=True, server_default=func.gen_random_uuid()
    )
    account_id: Mapped[int] = define_column("Who submitted it.", ForeignKey(AccountRow.account_id), index=True)
    file_name: Mapped[str | None] = define_column("An upload's name.")
    contents: Mapped[bytes | None] = define_column("An upload's bytes, until it is finished.", deferred=True)
    parameters: Mapped[dict[str, Any] | None] = define_column(
        "A rerun's departures from KluDo's defaults.", JSONB(none_as_null=True)
    )
    chain_ids: Mapped[list[str]] = define_column("Its chains, once they are known.", ARRAY(Text), server_default="{}")
    state: Mapped[str] = define_column("waiting, reading, cutting, done or failed.", server_default="waiting")
    problems: Mapped[list[str]] = define_column(
        "What went wrong, for the whole or a chain.", ARRAY(Text), server_default="{}"
    )
    attempts: Mapped[int] = define_column("How often work on it has begun.", server_default="0")
    submitted_at: Mapped[datetime] = define_column("When it was submitted.", server_default=func.now())
    finished_at: Mapped[datetime | None] = define_column("When it was done, or failed.")

    account: Mapped[AccountRow] = define_relationship()
