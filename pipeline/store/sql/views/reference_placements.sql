-- Inherits column comments from: reference_placement
CREATE OR REPLACE VIEW reference_placements AS
SELECT chain_id, placement.source, release.name AS release, state, reason, coverage, chopping, names, classifications
FROM reference_placement AS placement
LEFT JOIN reference_release AS release USING (release_id);

COMMENT ON VIEW reference_placements IS 'How each current release fits each chain, and why it is not compared.';
COMMENT ON COLUMN reference_placements.release IS 'The release''s name.';
