-- Inherits column comments from: candidate, method_setting, assignment
CREATE OR REPLACE VIEW confidences AS
SELECT chain_id, method, rank::integer, chopping, score AS confidence, ambiguity, is_trained_on
FROM candidate
JOIN method_setting USING (setting_id)
JOIN assignment USING (chain_id, setting_id)
WHERE is_default AND boundary_confidences IS NOT NULL;

COMMENT ON VIEW confidences IS 'How far each chopping of the method chopboard can be trusted.';
COMMENT ON COLUMN confidences.confidence IS 'The chance that it is correct against CATH or SCOP.';
