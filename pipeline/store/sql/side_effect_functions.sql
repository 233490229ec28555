-- The built-in functions that any role may call, and that do more than read, or that show other users' queries.
SELECT CAST(CAST(oid AS regprocedure) AS text)
FROM pg_proc
WHERE pronamespace = CAST('pg_catalog' AS regnamespace) AND proacl IS NULL
  AND proname ~ ('^(lo_.*|loread|lowrite|set_config|pg_notify|pg_logical_emit_message|pg_(try_)?advisory_.*'
                 || '|pg_(cancel|terminate)_backend|pg_stat_get_(backend_)?activity)$')
