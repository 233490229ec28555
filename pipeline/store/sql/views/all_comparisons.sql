-- Inherits column comments from: method_setting, review_case
CREATE OR REPLACE VIEW all_comparisons AS
SELECT chain_id, method_setting.method, parameters, is_default, reference COLLATE "default" AS reference,
       kind COLLATE "default" AS kind, overlap, ari, boundary_shift, iou,
       CASE WHEN method_versions[1] <> version THEN array_prepend('stale', qualifiers) ELSE qualifiers END AS qualifiers
FROM review_case
JOIN method_setting USING (setting_id);

COMMENT ON VIEW all_comparisons IS 'The comparisons, for every stored set of parameters.';
COMMENT ON COLUMN all_comparisons.reference IS 'A source such as cath, or scop_or_cath for the verdict against both.';
COMMENT ON COLUMN all_comparisons.qualifiers IS
    'Which of stale, trained_on, obsolete and withdrawn apply to it. Empty if none does.';
