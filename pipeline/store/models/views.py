"""Read-only classes for the views that the service reads. The views are defined in store/sql/views."""

from datetime import datetime

from sqlalchemy import BigInteger, Text
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlalchemy.orm import Mapped, mapped_column

from pipeline.store.models.base import ViewBase


class _VerdictColumns:
    verdict_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    chain_id: Mapped[str]
    decision: Mapped[str]
    source: Mapped[str | None]
    num_domains: Mapped[int | None]
    chopping: Mapped[str | None]
    note: Mapped[str]
    curator: Mapped[str]
    decided_at: Mapped[datetime]
    copied_from: Mapped[str | None]
    origin_verdict_id: Mapped[int | None] = mapped_column(BigInteger)
    is_confirmation: Mapped[bool]
    basis: Mapped[dict[str, str]] = mapped_column(JSONB)
    basis_changed: Mapped[bool]
    changes: Mapped[list[str]] = mapped_column(ARRAY(Text))


class CurrentVerdictView(_VerdictColumns, ViewBase):
    __tablename__ = "verdicts"


class VerdictHistoryView(_VerdictColumns, ViewBase):
    __tablename__ = "verdict_history"

    is_current: Mapped[bool]
