-- One privilege beyond reading results that the role has, directly or through membership. No row if it has none.
WITH member_role AS (SELECT * FROM pg_roles WHERE pg_has_role(CAST(:role AS name), oid, 'MEMBER'))
SELECT 'it is a superuser, or may create roles or replicate' FROM member_role WHERE rolsuper OR rolcreaterole OR rolreplication
UNION ALL
SELECT 'it is a member of ' || rolname FROM member_role WHERE starts_with(rolname, 'pg_')
UNION ALL
SELECT 'it may read ' || name FROM member_role, unnest(CAST(:private_tables AS text[])) AS name
WHERE has_any_column_privilege(member_role.oid, name, 'SELECT')
UNION ALL
SELECT 'it may change ' || relname FROM member_role, pg_class AS relation
WHERE relkind IN ('r', 'v') AND (relnamespace, relowner) = (SELECT relnamespace, relowner FROM pg_class WHERE oid = CAST('chain' AS regclass))
  AND (has_any_column_privilege(member_role.oid, relation.oid, 'INSERT, UPDATE') OR has_table_privilege(member_role.oid, relation.oid, 'DELETE, TRUNCATE'))
LIMIT 1
