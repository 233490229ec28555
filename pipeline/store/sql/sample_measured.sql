-- The sample is drawn first, so that only its measurements are averaged.
-- A condition on `exclusion` would be applied to every chain, measured or not, so it only orders them.
SELECT sequence_key, predicted, is_trained_on, exclusion, features.*,
       (SELECT measured FROM solubility WHERE chain_id = drawn.chain_id)
FROM (
    SELECT * FROM measured_chain WHERE predicted IS NOT NULL
    ORDER BY :prefer_included AND exclusion IS NOT NULL, hashtext(chain_id) LIMIT :size
) AS drawn
JOIN graph_feature_set AS features USING (chain_id)
