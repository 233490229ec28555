-- Inherits column comments from: review_case
CREATE OR REPLACE VIEW agreement AS
SELECT method, reference, kind, method_domains::integer, reference_domains::integer, sum(chains)::integer AS chains
FROM case_tally
WHERE superfamily = '' AND chains > 0
  AND qualifiers = '{}' AND method_versions <@ ARRAY(SELECT version FROM method_setting WHERE is_default)
GROUP BY method, reference, kind, method_domains, reference_domains;

COMMENT ON VIEW agreement IS
    'How many cases without a qualifier there are of each sort. It is kept up to date, so it answers at once.';
COMMENT ON COLUMN agreement.chains IS 'The number of chains that are not stale, trained on, obsolete or withdrawn.';
