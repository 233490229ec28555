-- The chains of private uploads, unless the current role can read the tables and its session does not hide them.
CREATE OR REPLACE VIEW visible.hidden_chain AS
SELECT chain_id, entry_id
FROM upload
JOIN chain USING (entry_id)
WHERE NOT is_shared AND NOT (
    has_table_privilege(CAST('upload' AS regclass), 'SELECT')
    AND coalesce(current_setting('chopboard.visible_entry', true), entry_id) = entry_id
)
