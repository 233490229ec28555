"""The ownership of uploaded entries."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped

from pipeline.store.models.accounts import AccountRow
from pipeline.store.models.base import Base, Identifier, define_column, define_relationship
from pipeline.store.models.structures import EntryRow


class UploadRow(Base):
    __tablename__ = "upload"
    __table_args__ = ({"comment": "An entry that a user uploaded, as opposed to one that the operator ingested."},)

    entry_id: Mapped[Identifier] = define_column(
        "The entry.", ForeignKey(EntryRow.entry_id, ondelete="CASCADE", onupdate="CASCADE"), primary_key=True
    )
    account_id: Mapped[int] = define_column("Its owner.", ForeignKey(AccountRow.account_id))
    is_shared: Mapped[bool] = define_column("Whether the other users can see it.", server_default="false")

    entry: Mapped[EntryRow] = define_relationship(back_populates="upload")
    account: Mapped[AccountRow] = define_relationship()
