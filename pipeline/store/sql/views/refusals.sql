-- Inherits column comments from: assignment, method_setting
CREATE OR REPLACE VIEW refusals AS
SELECT chain_id, method, parameters, is_default, refusal AS reason
FROM assignment
JOIN method_setting USING (setting_id)
WHERE refusal IS NOT NULL;

COMMENT ON VIEW refusals IS 'The chains for which a method has no answer.';
COMMENT ON COLUMN refusals.reason IS 'Why it has none.';
