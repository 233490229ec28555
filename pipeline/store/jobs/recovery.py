"""The recovery that Procrastinate lacks: noticing at once that a worker has died, and retrying its jobs.

Procrastinate leaves a dead worker's jobs running until something retries them, and can only tell a dead worker by a
heartbeat that has been missing for a long time. So each worker also holds an advisory lock, which the server releases
when its connection closes.
"""

from sqlalchemy import BigInteger, Connection, Integer, Text, cast, column, exists, func, literal_column, select, table

from pipeline.store.jobs.job_queue import SCHEMA, extend_search_path
from pipeline.store.named_sql import load_sql

HEARTBEAT_TIMEOUT_SECONDS = 60
_WORKER_LOCK_SPACE = 0x43484F57  # "CHOW"
_NAME_PREFIX = "chopboard "

_JOBS = table("procrastinate_jobs", column("id"), column("status"), column("worker_id"), schema=SCHEMA)
_LIVE_WORKERS = (
    load_sql("list_live_workers")
    .bindparams(lock_space=_WORKER_LOCK_SPACE, heartbeat_timeout_seconds=HEARTBEAT_TIMEOUT_SECONDS)
    .columns(id=BigInteger, name=Text)
    .subquery()
)


def acquire_worker_lock(connection: Connection, worker_id: int, name: str | None) -> None:
    """Mark `worker_id` as live until `connection` closes. `list_worker_names` shows it if it has a `name`."""
    if name:
        connection.execute(select(func.set_config("application_name", _NAME_PREFIX + name, False)))
    connection.execute(select(func.pg_advisory_lock(_WORKER_LOCK_SPACE, cast(worker_id, Integer))))


def list_worker_names(connection: Connection) -> list[str]:
    names = connection.scalars(select(_LIVE_WORKERS.c.name).where(_LIVE_WORKERS.c.name.startswith(_NAME_PREFIX)))
    return sorted(name.removeprefix(_NAME_PREFIX) for name in names)


def retry_stalled_jobs(connection: Connection) -> None:
    """Retry the running jobs that have no live worker. Each keeps its position, and its `attempts` rises by one."""
    extend_search_path(connection)
    has_live_worker = exists().where(_LIVE_WORKERS.c.id == _JOBS.c.worker_id)
    stalled = select(_JOBS.c.id).where(_JOBS.c.status == literal_column("'doing'"), ~has_live_worker)
    job_id = stalled.with_for_update(skip_locked=True).cte().c.id
    connection.execute(select(func.procrastinate_retry_job_v2(job_id, None, None, None, None)))
