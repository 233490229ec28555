-- For each table, the columns that refer to chain.chain_id, directly or through a series of foreign keys.
WITH RECURSIVE referring_column (table_oid, column_number) AS (
    SELECT attrelid, attnum FROM pg_attribute WHERE attrelid = CAST('chain' AS regclass) AND attname = 'chain_id'
    UNION
    SELECT conrelid, conkey[array_position(confkey, column_number)]
    FROM referring_column
    JOIN pg_constraint ON contype = 'f' AND confrelid = table_oid AND column_number = ANY (confkey)
)
SELECT nspname, relname, array_agg(CAST(attname AS text))
FROM referring_column
JOIN pg_attribute ON attrelid = table_oid AND attnum = column_number
JOIN pg_class ON pg_class.oid = table_oid
JOIN pg_namespace ON pg_namespace.oid = relnamespace
WHERE table_oid <> CAST('chain' AS regclass) AND has_table_privilege(table_oid, 'UPDATE')
GROUP BY nspname, relname
