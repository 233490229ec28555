"""Accounts, credentials and secrets. No view exposes these tables."""

from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING

from sqlalchemy import ForeignKey, Identity, Index, func, text
from sqlalchemy.orm import Mapped

from pipeline.store.models.base import Base, define_column, define_enum_constraint, define_relationship

if TYPE_CHECKING:
    from pipeline.store.models import SavedQueryRow


class CredentialKind(StrEnum):
    LINK = "link"
    SESSION = "session"
    TOKEN = "token"


class AccountRow(Base):
    __tablename__ = "account"
    __table_args__ = (
        Index("account_one_name", text("lower(name)"), unique=True),
        {"comment": "A user of the web service."},
    )

    account_id: Mapped[int] = define_column("The user.", Identity(), primary_key=True)
    name: Mapped[str] = define_column("The name that they sign in with, and that their verdicts show.")
    password_hash: Mapped[str | None] = define_column("A salted scrypt hash. Null until a password is set.")
    is_active: Mapped[bool] = define_column(
        "False once the user is removed. Their verdicts stay.", server_default="true"
    )
    created_at: Mapped[datetime] = define_column("When they were added.", server_default=func.now())

    credentials: Mapped[list[CredentialRow]] = define_relationship(back_populates="account")
    saved_queries: Mapped[list[SavedQueryRow]] = define_relationship(back_populates="account")

    @property
    def has_password(self) -> bool:
        return self.password_hash is not None


class CredentialRow(Base):
    __tablename__ = "credential"
    __table_args__ = (
        define_enum_constraint("kind", CredentialKind),
        {"comment": "A random secret that stands for a user."},
    )

    credential_id: Mapped[int] = define_column("The credential.", Identity(), primary_key=True)
    account_id: Mapped[int] = define_column("The user.", ForeignKey(AccountRow.account_id), index=True)
    kind: Mapped[str] = define_column("link (to sign in once), session (of a browser) or token (for the API).")
    digest: Mapped[str] = define_column("The secret's SHA-256.", unique=True)
    label: Mapped[str] = define_column("What a token is for.", server_default="")
    created_at: Mapped[datetime] = define_column("When it was issued.", server_default=func.now())
    expires_at: Mapped[datetime | None] = define_column("When it lapses. Null for a token.")

    account: Mapped[AccountRow] = define_relationship(back_populates="credentials")


class SecretRow(Base):
    __tablename__ = "secret"
    __table_args__ = ({"comment": "A random value that is made on first use."},)

    name: Mapped[str] = define_column("What it is for.", primary_key=True)
    value: Mapped[str] = define_column("The value.")
