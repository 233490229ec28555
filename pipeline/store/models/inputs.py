"""The tables of the inputs that ingestion has read, and of those that failed."""

from datetime import datetime

from sqlalchemy import ForeignKey, Text, func
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped

from pipeline.store.models.base import Base, Identifier, define_column
from pipeline.store.models.structures import RunRow


class InputRow(Base):
    __tablename__ = "input"
    __table_args__ = ({"comment": "A file, archive or feed, as it was when it was last read."},)

    location: Mapped[Identifier] = define_column(
        "Its path or URL. A member's path goes through its archive.", primary_key=True
    )
    options: Mapped[str] = define_column("How it was read.")
    stamp: Mapped[str | None] = define_column("Changes whenever the contents do. Null if it must be read again.")
    entry_id: Mapped[Identifier | None] = define_column("The entry in a structure file.", index=True)
    chain_ids: Mapped[list[str]] = define_column("The chains that it holds.", ARRAY(Text), server_default="{}")
    is_official: Mapped[bool] = define_column(
        "Whether it is the wwPDB's or AlphaFold DB's own.", server_default="false"
    )
    revised_at: Mapped[datetime | None] = define_column("When the wwPDB last changed it, for the wwPDB's own files.")


class FailedInputRow(Base):
    __tablename__ = "failed_input"
    __table_args__ = ({"comment": "A file or a source that could not be used."},)

    subject: Mapped[Identifier] = define_column("Its path or URL.", primary_key=True)
    reason: Mapped[str] = define_column("Why it failed.")
    failed_at: Mapped[datetime] = define_column("When it last failed.", server_default=func.now())
    run_id: Mapped[int] = define_column("The run that met it.", ForeignKey(RunRow.run_id))
