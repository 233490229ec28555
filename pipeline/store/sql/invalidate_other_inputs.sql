-- Clears the fingerprints of the unofficial inputs that list one of :chain_ids and are not its source_file.
WITH other_input AS (
    SELECT DISTINCT location
    FROM chain
    JOIN input USING (entry_id)
    WHERE chain_id = ANY (CAST(:chain_ids AS text[])) AND chain_id = ANY (input.chain_ids)
      AND location IS DISTINCT FROM source_file AND NOT input.is_official
)
UPDATE input SET stamp = NULL
WHERE location IN (
    SELECT location FROM other_input
    UNION ALL
    -- and the archives that they are in
    SELECT archive.location
    FROM input AS archive
    JOIN other_input ON starts_with(other_input.location, archive.location || '/')
    WHERE archive.entry_id IS NULL
)
