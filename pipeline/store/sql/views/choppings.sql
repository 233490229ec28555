-- Inherits column comments from: candidate, reference_placement, assignment
CREATE OR REPLACE VIEW choppings AS
SELECT chain_id, method AS source, rank, num_domains, chopping, score, 'complete' AS state, domains, version, qualifiers
FROM all_choppings
WHERE is_default
UNION ALL
SELECT chain_id, placement.source, 1, num_domains::integer, chopping, NULL::double precision,
       state, domains, release.name, coalesce(qualifiers, '{}')
FROM reference_placement AS placement
LEFT JOIN reference_release AS release USING (release_id)
LEFT JOIN chain_qualifiers USING (chain_id)
WHERE domains IS NOT NULL;

COMMENT ON VIEW choppings IS
    'Each method''s answer and alternatives with its default parameters, and each reference''s current release.';
COMMENT ON COLUMN choppings.source IS
    'A method (kludo, chopboard), a reference (such as cath) or another tool (such as chainsaw).';
COMMENT ON COLUMN choppings.state IS 'complete, or partial for a reference that may lack a domain of this chain.';
COMMENT ON COLUMN choppings.version IS 'The method''s version, or the name of the reference''s release.';
COMMENT ON COLUMN choppings.qualifiers IS
    'Which of stale, trained_on, obsolete and withdrawn apply to it. Empty if none does.';
