-- Inherits column comments from: solubility_prediction, solubility_links
CREATE OR REPLACE VIEW solubility AS
SELECT chain_id, measured, predicted, eocc_membership, eocc_soluble, predicted_low, predicted_high, drivers,
       measured_values, measured_units, measured_source, linked_by, model_version, is_trained_on
FROM chain
LEFT JOIN solubility_prediction USING (chain_id)
LEFT JOIN (
    SELECT DISTINCT ON (chain_id)
           chain_id, source AS measured_source, linked_by,
           least(avg(value / CASE unit WHEN 'percent' THEN 100 ELSE 1 END), 1) AS measured,
           array_agg(value ORDER BY line) AS measured_values, array_agg(unit ORDER BY line) AS measured_units
    FROM solubility_links
    WHERE num_nonnulls(doubt) <> 1  -- with IS NULL, the planner would estimate almost no rows, and choose nested loops
    GROUP BY chain_id, linked_by, source
    ORDER BY chain_id, array_position('{chain id,entry id,sequence,UniProt,B number}', linked_by),
             (SELECT loaded_at FROM label_set WHERE label_set.source = solubility_links.source) DESC, source
) AS measurement USING (chain_id);

COMMENT ON VIEW solubility IS 'Each chain''s measured and predicted solubility.';
COMMENT ON COLUMN solubility.measured IS
    'From 0 to 1, capped at 1: the mean of the most directly linked rows, from the latest source that has any.';
COMMENT ON COLUMN solubility.measured_values IS 'Those rows'' values, as given.';
COMMENT ON COLUMN solubility.measured_units IS 'Their units: percent or fraction.';
COMMENT ON COLUMN solubility.measured_source IS 'Their source.';
