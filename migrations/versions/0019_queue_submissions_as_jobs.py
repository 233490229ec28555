"""Queue the unfinished uploads and reruns as jobs"""

from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    # Procrastinate's triggers name no schema.
    search_path = op.get_bind().exec_driver_sql("SHOW search_path").scalar_one()
    op.get_bind().exec_driver_sql(f"SET LOCAL search_path = {search_path}, procrastinate")
    # An interrupted submission starts again, with the attempts that it has used.
    op.execute("UPDATE submission SET state = 'waiting' WHERE finished_at IS NULL")
    op.execute(
        """INSERT INTO procrastinate_jobs (queue_name, task_name, priority, lock, args, attempts)
        SELECT 'submissions', 'start_submission', 2, concat('account', ':', account_id),
            jsonb_build_object('submission_id', submission_id), attempts
        FROM submission WHERE finished_at IS NULL ORDER BY submitted_at"""
    )
    # Earlier releases left a stopped worker's jobs in these states, until another worker deferred them again.
    op.execute(
        "UPDATE procrastinate_jobs SET status = 'todo', attempts = 0 WHERE status IN ('aborted', 'failed', 'cancelled')"
    )
    op.get_bind().exec_driver_sql(f"SET LOCAL search_path = {search_path}")
