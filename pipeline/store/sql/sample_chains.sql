-- A sequence's key is a hash, so its index gives a random order.
SELECT sequence_key, predicted, is_trained_on, exclusion, CAST(NULL AS double precision) AS measured, features.*
FROM (SELECT DISTINCT ON (sequence_key) chain_id FROM listed_chain ORDER BY sequence_key, chain_id LIMIT :size) AS drawn
JOIN listed_chain USING (chain_id)
JOIN graph_feature_set AS features USING (chain_id)
