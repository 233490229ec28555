-- Inherits column comments from: chain
CREATE OR REPLACE VIEW chain_qualifiers AS
SELECT chain_id, array_agg(qualifier ORDER BY qualifier) AS qualifiers
FROM (
    SELECT chain_id, 'obsolete' AS qualifier
    FROM chain JOIN entry USING (entry_id) JOIN obsolete_entry USING (entry_id)
    WHERE is_wwpdb AND release_id = (SELECT release_id FROM reference_release WHERE is_current AND content = 'obsolete')
    UNION ALL
    SELECT chain_id, 'withdrawn' FROM chain WHERE is_withdrawn
) AS qualified
GROUP BY chain_id;

COMMENT ON VIEW chain_qualifiers IS 'The chains that are obsolete or withdrawn.';
COMMENT ON COLUMN chain_qualifiers.qualifiers IS
    'obsolete if the wwPDB has removed its entry, and withdrawn if its file no longer contains it.';
