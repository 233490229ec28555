"""The saved queries of the SQL console."""

from collections.abc import Sequence

from sqlalchemy import delete, func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from pipeline.errors import LimitError
from pipeline.store.models import SavedQueryRow

MAX_QUERIES_PER_ACCOUNT = 500


def list_queries(session: Session, account_id: int) -> Sequence[SavedQueryRow]:
    return session.scalars(select(SavedQueryRow).filter_by(account_id=account_id).order_by(SavedQueryRow.name)).all()


def save_query(session: Session, account_id: int, name: str, sql: str) -> SavedQueryRow:
    """Insert the query `name` of `account_id`, or replace its `sql` if it exists."""
    other_count = select(func.count()).where(SavedQueryRow.account_id == account_id, SavedQueryRow.name != name)
    if session.scalars(other_count).one() >= MAX_QUERIES_PER_ACCOUNT:
        raise LimitError(f"You can keep {MAX_QUERIES_PER_ACCOUNT} queries. Delete one first.")
    upsert = (
        insert(SavedQueryRow)
        .values(account_id=account_id, name=name, sql=sql)
        .on_conflict_do_update(index_elements=["account_id", "name"], set_={"sql": sql, "saved_at": func.now()})
    )
    return session.scalars(upsert.returning(SavedQueryRow).execution_options(populate_existing=True)).one()


def delete_query(session: Session, account_id: int, query_id: int) -> bool:
    """Delete a query, and return whether `account_id` had it."""
    statement = delete(SavedQueryRow).filter_by(account_id=account_id, query_id=query_id)
    return session.scalar(statement.returning(SavedQueryRow.query_id)) is not None
