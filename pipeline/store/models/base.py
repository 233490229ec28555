"""The declarative bases, column types and column factories of the models."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any

from sqlalchemy import CheckConstraint, DateTime, Double, ForeignKey, MetaData, Text, TypeDecorator, cast
from sqlalchemy.dialects.postgresql import ARRAY, INT4MULTIRANGE
from sqlalchemy.orm import DeclarativeBase, Mapped, Relationship, mapped_column, relationship

IDENTIFIER = Text(collation="C")  # sorts by bytes, whatever the server's locale

Identifier = Annotated[str, "identifier"]


class Domains(TypeDecorator[str]):
    """An `int4multirange[]` that is selected as text, which parses several times faster than range objects."""

    impl = ARRAY(INT4MULTIRANGE)
    cache_ok = True

    def column_expression(self, column: Any) -> Any:
        return cast(column, Text)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "%(table_name)s_pkey",
            "fk": "%(table_name)s_%(column_0_N_name)s_fkey",
            "uq": "%(table_name)s_%(column_0_N_name)s_key",
            "ix": "%(table_name)s_%(column_0_N_name)s_idx",
            "ck": "%(table_name)s_%(constraint_name)s",
        }
    )
    type_annotation_map = {str: Text, Identifier: IDENTIFIER, float: Double, datetime: DateTime(timezone=True)}  # noqa: RUF012


class ViewBase(DeclarativeBase):
    """The base of read-only classes that map views. Migrations ignore its metadata."""


def define_relationship(**options: Any) -> Relationship[Any]:
    """Return a relationship that raises unless the query loads it explicitly."""
    return relationship(lazy="raise", **options)


def define_column(comment: str, *arguments: Any, **options: Any) -> Mapped[Any]:
    """Return a mapped column with the SQL `comment`, which every column must have."""
    return mapped_column(*arguments, comment=comment, **options)


def define_chain_key() -> Mapped[Any]:
    return define_column("The chain.", ForeignKey("chain.chain_id", ondelete="CASCADE"), primary_key=True)


def define_input_checksum() -> Mapped[Any]:
    return define_column("The checksum of the chain that this was computed from.")


def define_enum_constraint(name: str, values: Iterable[str]) -> CheckConstraint:
    sql_values = ", ".join(f"'{value}'" for value in values)
    return CheckConstraint(f"{name} IN ({sql_values})", name=f"known_{name}")
