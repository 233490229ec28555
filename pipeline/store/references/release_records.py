"""Writing and reading a release's records in bulk."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import psycopg
from sqlalchemy import Connection, exists, func, insert, inspect, literal, select

from pipeline.errors import InputError
from pipeline.references.records import (
    ClassName,
    Content,
    DomainClass,
    ObsoleteEntry,
    Record,
    ReferenceDomain,
    Role,
    UniprotSegment,
)
from pipeline.store.models import (
    Base,
    ClassNameRow,
    DomainClassRow,
    ObsoleteEntryRow,
    ReferenceDomainRow,
    ReleaseRow,
    UniprotSegmentRow,
)
from pipeline.store.models.bulk import copy_values, match_any
from pipeline.store.postgres.database import describe_database_error


class RecordTable(NamedTuple):
    model: type[Base]
    column_names: tuple[str, ...]  # the record's fields, of which the first is the subject


RECORD_TABLES: dict[str, RecordTable] = {
    Content.DOMAINS: RecordTable(ReferenceDomainRow, ReferenceDomain._fields),
    Content.CLASSES: RecordTable(DomainClassRow, DomainClass._fields),
    Content.NAMES: RecordTable(ClassNameRow, ClassName._fields),
    Content.UNIPROT: RecordTable(UniprotSegmentRow, UniprotSegment._fields),
    Content.OBSOLETE: RecordTable(ObsoleteEntryRow, ObsoleteEntry._fields),
}


def copy_records(connection: Connection, release: ReleaseRow, records: Iterable[Record]) -> str | None:
    """Store `records` in `release`, and return the subject of the last one, or None if there is none."""
    model, column_names = RECORD_TABLES[release.content]
    key = (release.release_id,)
    last_subject = None

    def generate_rows() -> Iterator[tuple[object, ...]]:
        nonlocal last_subject
        for record in records:
            last_subject = record[0]
            yield key + record

    try:
        copy_values(connection, model, ("release_id", *column_names), generate_rows())
    except psycopg.errors.UniqueViolation as error:
        raise InputError(f"a record is listed twice ({error.diag.message_detail})") from error
    except (psycopg.DataError, psycopg.errors.ProgramLimitExceeded) as error:
        raise InputError(f"a record cannot be stored ({describe_database_error(error)})") from error
    return last_subject


def inherit_records(
    connection: Connection, release: ReleaseRow, base: ReleaseRow, failed_chain_ids: Collection[str]
) -> None:
    """Copy to `release` the records of `base` for the subjects that `release` lacks.

    An empty answer for a chain in `failed_chain_ids` is not copied, since it may record the same failure.
    """
    model, column_names = RECORD_TABLES[release.content]
    table = inspect(model).tables[0]
    newer = table.alias()
    subject = column_names[0]
    is_replaced = exists().where(newer.c.release_id == release.release_id, newer.c[subject] == table.c[subject])
    query = select(literal(release.release_id), *table.c[column_names])
    query = query.where(table.c.release_id == base.release_id, ~is_replaced)
    if failed_chain_ids:
        query = query.where(~(match_any(table.c.chain_id, failed_chain_ids) & (table.c.role == Role.NONE)))
    connection.execute(insert(model).from_select(["release_id", *column_names], query))


def analyse_record_table(connection: Connection, content: str) -> None:
    connection.exec_driver_sql(f"ANALYZE {inspect(RECORD_TABLES[content].model).tables[0].name}")


def count_records(connection: Connection, release: ReleaseRow) -> int:
    """Return the number of records. A domain that spans chains counts once; fragments and empty answers do not."""
    columns = RECORD_TABLES[release.content].model.__table__.c
    if release.content == Content.DOMAINS:
        query = select(func.count(columns.name.distinct())).where(columns.role.not_in([Role.FRAGMENT, Role.NONE]))
    else:
        query = select(func.count())
    return connection.execute(query.where(columns.release_id == release.release_id)).scalar_one()


def load_domains(connection: Connection, release_id: int, chain_ids: Collection[str]) -> list[ReferenceDomain]:
    """Return the release's domains on `chain_ids`, ordered by chain id and name."""
    columns = ReferenceDomainRow.__table__.c
    query = select(*columns[ReferenceDomain._fields]).order_by(columns.chain_id, columns.name)
    query = query.where(columns.release_id == release_id, match_any(columns.chain_id, chain_ids))
    return list(map(ReferenceDomain._make, connection.execute(query)))
