-- Every query of the solubility page and API reads chains from this subquery. `exclusion` is the reason why a chain
-- is left out of the headline figures, or null.
SELECT chain_id, sequence_key, predicted, is_trained_on,
       CASE
           WHEN qualifiers IS NOT NULL THEN qualifiers[cardinality(qualifiers)]
           WHEN (model_version = :model_version AND input_checksum = checksum) IS NOT TRUE THEN 'stale'
           WHEN is_trained_on THEN 'trained_on'
       END AS exclusion
FROM chain LEFT JOIN solubility_prediction USING (chain_id) LEFT JOIN chain_qualifiers USING (chain_id)
WHERE NOT EXISTS (SELECT FROM upload WHERE upload.entry_id = chain.entry_id AND NOT (is_shared AND :includes_uploads))
