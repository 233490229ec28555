-- Inherits column comments from: candidate, method_setting
CREATE OR REPLACE VIEW boundaries AS
SELECT chain_id, method, rank::integer, boundary.position, residue_labels[boundary.position] AS residue, confidence
FROM candidate
JOIN method_setting USING (setting_id)
JOIN chain_structure USING (chain_id),
unnest(boundary_positions, boundary_confidences) AS boundary (position, confidence)
WHERE is_default;

COMMENT ON VIEW boundaries IS 'Each change from one domain to another, in the choppings of the method chopboard.';
COMMENT ON COLUMN boundaries.position IS 'The first residue after the change, counted from 1.';
COMMENT ON COLUMN boundaries.residue IS 'That residue''s author label.';
COMMENT ON COLUMN boundaries.confidence IS 'The chance that CATH or SCOP has a boundary within 8 residues.';
