-- Inherits column comments from: candidate, method_setting, assignment
CREATE OR REPLACE VIEW all_choppings AS
SELECT chain_id, method, parameters, is_default, rank::integer, num_domains::integer, chopping, score, domains,
       method_version AS version,
       array_remove(ARRAY[
           CASE WHEN method_version <> method_setting.version THEN 'stale' END, CASE WHEN is_trained_on THEN 'trained_on' END
       ], NULL) || qualifiers AS qualifiers
FROM candidate
JOIN method_setting USING (setting_id)
LEFT JOIN assignment USING (chain_id, setting_id)
LEFT JOIN chain_qualifiers USING (chain_id);

COMMENT ON VIEW all_choppings IS 'Each method''s answer and alternatives, for every stored set of parameters.';
COMMENT ON COLUMN all_choppings.version IS 'The method''s version, with its model''s checksum.';
COMMENT ON COLUMN all_choppings.qualifiers IS
    'Which of stale, trained_on, obsolete and withdrawn apply to it. Empty if none does.';
