-- The structure files whose path is one of :stems and an extension. A slash follows a full stop in byte order.
SELECT location, entry_id
FROM unnest(CAST(:stems AS text[])) AS stem,
LATERAL (
    SELECT location, entry_id FROM input
    WHERE location > stem || '.' AND location < stem || '/' AND entry_id IS NOT NULL
    OFFSET 0  -- one index scan for each stem
) AS matching
