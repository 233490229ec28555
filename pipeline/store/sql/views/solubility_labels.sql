-- Inherits column comments from: solubility_label, label_set
CREATE OR REPLACE VIEW solubility_labels AS
SELECT source, line, name, structure, accession, b_number, sequence, value, unit,
       CASE WHEN chain_ids IS NOT NULL THEN 'linked' WHEN doubt IS NOT NULL THEN 'ambiguous' ELSE 'unlinked' END AS state,
       CASE
           WHEN chain_ids IS NOT NULL THEN NULL
           WHEN doubt IS NOT NULL THEN doubt
           WHEN num_nonnulls(structure, protein, sequence) > 0 THEN 'no ingested chain is known to be this protein'
           WHEN b_number IS NOT NULL THEN 'its B number has no accession in any loaded table of both'
           ELSE 'it names no structure, accession, B number or sequence'
       END AS reason,
       coalesce(chain_ids, '{}') AS chain_ids, file_name, loaded_at
FROM solubility_label AS label
JOIN label_set USING (source),
LATERAL (
    SELECT array_agg(DISTINCT chain_id) FILTER (WHERE doubt IS NULL) AS chain_ids,
           string_agg(DISTINCT doubt, '; ') AS doubts
    FROM solubility_link AS link WHERE (link.source, link.line) = (label.source, label.line)
) AS links,
coalesce(doubts, CASE WHEN protein IS NULL AND b_number IN (SELECT b_number FROM b_number)
    THEN 'its B number has several accessions'
END) AS doubt;

COMMENT ON VIEW solubility_labels IS 'Every measured solubility as it was given, and whether it is linked to chains.';
COMMENT ON COLUMN solubility_labels.state IS 'linked, ambiguous or unlinked.';
COMMENT ON COLUMN solubility_labels.reason IS 'Why it is not linked.';
COMMENT ON COLUMN solubility_labels.chain_ids IS 'The chains that it is linked to.';
