-- Inherits column comments from: candidate
CREATE OR REPLACE VIEW domain_consensus AS
WITH domain AS NOT MATERIALIZED (
    SELECT chain_id, source, number::integer, split_part(chopping, ',', number::integer) AS ranges, residues
    FROM choppings, unnest(domains) WITH ORDINALITY AS numbered (residues, number)
    WHERE rank = 1 AND state = 'complete'
      AND source NOT IN (SELECT source FROM reference_release WHERE is_current AND NOT is_method)
)
SELECT chain_id, source AS method, number AS domain, ranges, methods,
       CASE cardinality(methods) WHEN 1 THEN 'low' WHEN 2 THEN 'medium' ELSE 'high' END AS level
FROM domain AS subject,
LATERAL (
    SELECT array_agg(other.source::text ORDER BY other.source) AS methods
    FROM domain AS other
    WHERE other.chain_id = subject.chain_id
      AND (SELECT sum(upper(span) - lower(span)) FROM unnest(subject.residues * other.residues) AS span)
          >= 0.7 * (SELECT sum(upper(span) - lower(span)) FROM unnest(subject.residues + other.residues) AS span)
) AS agreeing;

COMMENT ON VIEW domain_consensus IS
    'Each domain in each method''s or tool''s answer, with the methods that find it too.';
COMMENT ON COLUMN domain_consensus.method IS 'One of our methods, or another tool.';
COMMENT ON COLUMN domain_consensus.domain IS 'Its number in that answer, from 1.';
COMMENT ON COLUMN domain_consensus.ranges IS 'Its author labels, in TED notation.';
COMMENT ON COLUMN domain_consensus.methods IS
    'Those with a domain whose intersection over union with this one is 0.7 or more.';
COMMENT ON COLUMN domain_consensus.level IS
    'As in TED: high for three methods or more, medium for two, and low for one.';
