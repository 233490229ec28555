"""Runs migrations in one transaction, one process at a time. They only go forward."""

from alembic import context
from alembic.runtime.migration import MigrationInfo
from sqlalchemy import Connection

from pipeline.store.models import Base
from pipeline.store.postgres.database import Lock, acquire_transaction_lock, connect_to_database
from pipeline.store.user_sql.views import install_views


def run_migrations(connection: Connection) -> None:
    acquire_transaction_lock(connection, Lock.MIGRATION)
    # A change that waits for a long query would block every later query.
    connection.exec_driver_sql("SET LOCAL lock_timeout = '10s'")

    def install_views_at_head(step: MigrationInfo, **_: object) -> None:
        if step.up_revision_id == context.get_head_revision():
            install_views(connection)

    context.configure(
        connection=connection,
        target_metadata=Base.metadata,
        compare_server_default=True,
        on_version_apply=install_views_at_head,
    )
    context.run_migrations()


if caller_connection := context.config.attributes.get("connection"):
    run_migrations(caller_connection)
else:
    with connect_to_database() as engine, engine.begin() as new_connection:
        run_migrations(new_connection)
