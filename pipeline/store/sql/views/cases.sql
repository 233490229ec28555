-- Inherits column comments from: review_case
CREATE OR REPLACE VIEW cases AS
SELECT chain_id, method, reference, kind, overlap, ari, boundary_shift, iou, method_domains::integer,
       reference_domains::integer, evidence::integer, alternative_matches, references_differ, review, superfamilies,
       CASE WHEN method_versions <@ ARRAY(SELECT version FROM method_setting WHERE is_default) THEN qualifiers
            ELSE array_prepend('stale', qualifiers) END AS qualifiers
FROM review_case
WHERE method NOT LIKE '%@%';  -- the rows of non-default settings are only in all_comparisons

COMMENT ON VIEW cases IS 'The curators'' queue: each source against each other one, references and verdicts included.';
COMMENT ON COLUMN cases.qualifiers IS
    'Which of stale, trained_on, obsolete and withdrawn apply to it. Empty if none does.';
