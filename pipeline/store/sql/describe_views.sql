SELECT view, obj_description(attrelid, 'pg_class') AS view_comment,
       attname AS name, format_type(atttypid, NULL) AS type, col_description(attrelid, attnum) AS comment
FROM unnest(CAST(:views AS text[])) WITH ORDINALITY AS listed (view, position)
JOIN pg_attribute ON attrelid = CAST(view AS regclass) AND attnum > 0
ORDER BY position, attnum
