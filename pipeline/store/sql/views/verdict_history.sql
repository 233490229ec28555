-- Inherits column comments from: verdict
CREATE OR REPLACE VIEW verdict_history AS
SELECT verdict_id, chain_id, decision, source, num_domains, chopping, note, account.name AS curator, decided_at,
       copied_from, cardinality(changes) > 0 AS basis_changed, changes, basis, is_current, origin_verdict_id,
       is_confirmation
FROM verdict
JOIN account USING (account_id),
LATERAL (
    SELECT ARRAY(
        SELECT 'structure' FROM chain WHERE chain.chain_id = verdict.chain_id AND checksum <> input_checksum
        UNION ALL
        -- A source whose chopping is missing or different, or whose state has changed between complete and partial.
        SELECT recorded.key FROM jsonb_each_text(basis) AS recorded
        WHERE NOT EXISTS (
            SELECT FROM choppings
            WHERE (choppings.chain_id, choppings.source, rank, choppings.chopping) = (verdict.chain_id, recorded.key, 1, recorded.value)
              AND (state = 'partial') = (recorded.key = ANY (partial_sources))
            OFFSET 0  -- a look-up for each verdict, never a join with all choppings
        )
        UNION ALL
        -- A reference that had no chopping of the chain when the verdict was recorded.
        SELECT placement.source FROM reference_placement AS placement
        JOIN reference_release USING (release_id)
        WHERE placement.chain_id = verdict.chain_id AND placement.domains IS NOT NULL AND NOT is_method
          AND NOT basis ? placement.source
        UNION ALL
        SELECT 'origin' WHERE is_invalid_copy OR copied_from IS NOT NULL AND origin_verdict_id IS NULL
    ) AS changes
    OFFSET 0  -- computed once for both columns
) AS basis_changes;

COMMENT ON VIEW verdict_history IS 'Every verdict that was ever recorded.';
COMMENT ON COLUMN verdict_history.curator IS 'The name of the user who recorded it.';
COMMENT ON COLUMN verdict_history.basis_changed IS 'Whether changes lists anything, so that the verdict needs review.';
COMMENT ON COLUMN verdict_history.changes IS
    'What has changed since: structure, the names of sources, or origin for a copy that its origin does not support.';
