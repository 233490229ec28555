"""A complete analysis: its function, its declaration and its table."""

import os

from sqlalchemy import Column, ForeignKey, Integer, Table, Text
from sqlalchemy.dialects.postgresql import JSONB

from pipeline.analyses import Analysis
from pipeline.store.models import Base

ANALYSIS = Analysis(name="composition", version="1", function=f"{__name__}:compute_composition", table="composition")


def compute_composition(chain):
    counts = {letter: chain.sequence.count(letter) for letter in set(chain.sequence)}
    return {"composition": {"counts": counts, "process_id": os.getpid()}}


def define_table():
    return Table(
        "composition",
        Base.metadata,
        Column("chain_id", Text, ForeignKey("chain.chain_id", ondelete="CASCADE"), primary_key=True),
        Column("version", Text, nullable=False),
        Column("input_checksum", Text, nullable=False),
        Column("counts", JSONB, nullable=False),
        Column("process_id", Integer, nullable=False),
    )
