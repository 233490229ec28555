-- Inherits column comments from: reference_domain, reference_release
CREATE OR REPLACE VIEW reference_domains AS
SELECT chain_id, source, release.name AS release, is_current, domain.name, ranges,
       coalesce(nullif(classification, ''), (
           SELECT class.classification
           FROM reference_class AS class
           JOIN reference_release AS class_release USING (release_id)
           WHERE class_release.is_current AND class_release.source = release.source
             AND (class.chain_id, class.name) = (domain.chain_id, domain.name)
       ), '') AS classification,
       role, release_id
FROM reference_domain AS domain
JOIN reference_release AS release USING (release_id)
-- A user's model whose name is a wwPDB id joins only with tools' answers, which were computed from its file.
WHERE NOT EXISTS (
    SELECT FROM entry JOIN chain USING (entry_id)
    WHERE NOT is_wwpdb AND entry_id ~ '^([1-9][a-z0-9]{3}|pdb_[a-z0-9]{8})$'
      AND chain.chain_id = domain.chain_id AND NOT release.is_method AND domain.chain_length IS NULL
);

COMMENT ON VIEW reference_domains IS 'The published domains of every loaded release, for chains ingested or not.';
COMMENT ON COLUMN reference_domains.release IS 'The release''s name.';
