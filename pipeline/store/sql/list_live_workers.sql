-- The server releases a worker's advisory lock when its connection closes, so a killed worker is excluded at once.
-- A worker on a frozen or unreachable machine is excluded when its heartbeat times out.
SELECT worker.id, application_name AS name
FROM procrastinate.procrastinate_workers AS worker
JOIN pg_locks ON (locktype, classid::bigint, objid::bigint, objsubid) = ('advisory', :lock_space, worker.id, 2)
LEFT JOIN pg_stat_activity USING (pid)
WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database())
  AND last_heartbeat > now() - make_interval(secs => :heartbeat_timeout_seconds)
