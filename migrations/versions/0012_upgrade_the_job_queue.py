"""Upgrade the job queue to Procrastinate 3.12"""

from pathlib import Path

from alembic import op
from procrastinate.schema import SchemaManager

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    """Apply Procrastinate's own migrations, unless revision 0004 has just installed its current schema."""
    connection = op.get_bind()
    if connection.exec_driver_sql("SELECT to_regtype('procrastinate.procrastinate_lock_mode')").scalar():
        return
    search_path = connection.exec_driver_sql("SHOW search_path").scalar()
    connection.exec_driver_sql("SET LOCAL search_path = procrastinate")
    for script in sorted(Path(SchemaManager.get_migrations_path()).glob("03.1[12].*.sql")):
        # All revisions share one transaction, in which an index cannot be built concurrently.
        statements = script.read_text(encoding="utf-8").replace(" CONCURRENTLY", "")
        connection.exec_driver_sql(statements.replace("%", "%%"))
    connection.exec_driver_sql("SELECT set_config('search_path', %s, true)", (search_path,))
