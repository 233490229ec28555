-- Inherits column comments from: obsolete_entry
CREATE OR REPLACE VIEW obsolete_entries AS
WITH obsolete AS NOT MATERIALIZED (
    SELECT * FROM obsolete_entry
    WHERE release_id = (SELECT release_id FROM reference_release WHERE is_current AND content = 'obsolete')
)
SELECT entry_id, obsolete_on, successors, ARRAY(
    WITH RECURSIVE descendant (entry_id) AS (
        SELECT unnest(entry.successors)
        UNION
        SELECT unnest(obsolete.successors) FROM descendant JOIN obsolete ON obsolete.entry_id = descendant.entry_id COLLATE "C"
    )
    SELECT entry_id FROM descendant
    WHERE NOT EXISTS (SELECT FROM obsolete WHERE obsolete.entry_id = descendant.entry_id COLLATE "C")
    ORDER BY entry_id
) AS current_successors
FROM obsolete AS entry
-- A user's model whose name is a wwPDB id must not join with these rows.
WHERE NOT EXISTS (
    SELECT FROM entry AS model
    WHERE NOT is_wwpdb AND model.entry_id ~ '^([1-9][a-z0-9]{3}|pdb_[a-z0-9]{8})$' AND model.entry_id = entry.entry_id
);

COMMENT ON VIEW obsolete_entries IS 'The entries that the wwPDB has removed, ingested or not.';
COMMENT ON COLUMN obsolete_entries.current_successors IS 'Where its line of successors ends today.';
