-- Inherits column comments from: all_comparisons
CREATE OR REPLACE VIEW comparisons AS
SELECT chain_id, method, reference, kind, overlap, ari, boundary_shift, iou, qualifiers
FROM all_comparisons
WHERE is_default;

COMMENT ON VIEW comparisons IS 'Each method''s answer against each complete reference, and against both at once.';
